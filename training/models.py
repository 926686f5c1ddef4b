"""The tables of training runs, comparisons, promotions and extracted patches."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from inspection.models import Board, Job, LabelRevision, RuleSetVersion, TrainedModel
from inspection.vision.nets.card import DECISION_RULES
from inspection.vision.nets.networks import PUBLISHED_NETWORKS, STRIP, network_title
from inspection.vision.results import Identification, unpack
from training.engine.evaluation.tally import GRADE_KEYS


class Run(models.Model):
    """What a model was trained on, and how. It is unfinished until it has a model."""

    task = models.CharField(max_length=20)
    network = models.CharField(max_length=30)
    minutes = models.FloatField()
    seed = models.IntegerField()
    start = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")
    imagenet = models.BooleanField(default=False)  # with neither this nor a start, it begins with random weights
    weights_folder = models.TextField(blank=True)
    may_start_random = models.BooleanField(default=False)  # if ImageNet's weights cannot be had
    in_full = models.BooleanField(null=True)  # every layer of a patch network learns; by default in a published one
    combined = models.BooleanField(default=False)  # a patch network finds all mechanical damage, not only periodic
    clean_only = models.BooleanField(default=True)  # the patch set for species
    rule = models.CharField(max_length=10, choices=list(DECISION_RULES.items()), default="mean")
    synthetic = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    job = models.OneToOneField(Job, models.PROTECT, null=True)  # none for a run in a terminal
    cancelled = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    lacks_weights = models.BooleanField(default=False)  # that is the error
    left_out = models.JSONField(default=list)  # why any labelled face could not be used
    curve = models.JSONField(default=list)  # [seconds, loss on train, loss on val] at each checkpoint
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def labelled_boards(self) -> int:
        """Return the number of labelled boards in the run's snapshot."""
        return self.entries.exclude(revision=None, species="").count()

    @property
    def trains_in_full(self) -> bool:
        return self.network in PUBLISHED_NETWORKS if self.in_full is None else self.in_full

    @property
    def network_title(self) -> str:
        return self.model.network_title if self.model else network_title(self.network, self.trains_in_full)

    @property
    def origin(self) -> str:
        """Return the weights that the run starts from, in words."""
        if self.start or self.imagenet:
            return self.start.name if self.start else "ImageNet"
        return "scratch" if self.network == STRIP else "random weights"

    @property
    def seconds_done(self) -> float:
        return min(self.curve[-1][0], 60 * self.minutes) if self.curve else 0.0

    @property
    def state(self) -> str:
        if self.model_id:
            return "finished"
        if self.cancelled:
            return "cancelled"
        if self.error:
            return "failed"
        if self.job is None:
            return "in a terminal"
        return "training" if self.job.state == Job.State.RUNNING else "waiting"


class SnapshotEntry(models.Model):
    """Pins a board and its labels for as long as the run's record exists."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="entries")
    board = models.ForeignKey(Board, models.PROTECT, related_name="+")
    # None for an unlabelled board, on which the starting model keeps the new one from forgetting.
    revision = models.ForeignKey(LabelRevision, models.PROTECT, null=True, related_name="+")
    species = models.CharField(max_length=200, blank=True)
    species_split = models.CharField(max_length=5, blank=True)

    def __str__(self) -> str:
        return f"{self.run}: {self.board}"


class Comparison(models.Model):
    """Models scored on the same test boards, with the labels and rules of one moment."""

    task = models.CharField(max_length=20, default="damage")
    created_at = models.DateTimeField(auto_now_add=True)
    rules = models.ForeignKey(RuleSetVersion, models.PROTECT)
    contenders = models.ManyToManyField(TrainedModel, related_name="comparisons")
    job = models.OneToOneField(Job, models.PROTECT)
    costs = models.JSONField(default=dict)  # {model id: {"parameters": count, "patch_ms": time}}

    def __str__(self) -> str:
        return f"Comparison {self.pk}"

    @property
    def progress(self) -> dict[str, int]:
        """Return how many of its boards are done, and how many there are."""
        waiting = models.Q(problem="", packed_labels=None)
        return self.boards.aggregate(done=models.Count("id", filter=~waiting), total=models.Count("id"))


class ComparedBoard(models.Model):
    """One test board of a comparison, with the labels that the models are scored against."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="boards")
    board = models.ForeignKey(Board, models.PROTECT, related_name="+")
    revision = models.ForeignKey(LabelRevision, models.PROTECT, null=True, related_name="+")  # for damage
    species = models.CharField(max_length=200, blank=True)  # or the label for species
    problem = models.TextField(blank=True)  # why it could not be used
    packed_labels = models.BinaryField(null=True)  # as findings, once it has been scored
    tally_of_nothing = models.JSONField(null=True)  # what reporting nothing would score

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.comparison}: {self.board}"


class Trial(models.Model):
    """The result and the scores of one model on one test board."""

    board = models.ForeignKey(ComparedBoard, models.CASCADE, related_name="trials")
    model = models.ForeignKey(TrainedModel, models.PROTECT, related_name="+")
    packed = models.BinaryField()
    tally = models.JSONField()
    milliseconds = models.FloatField()

    def __str__(self) -> str:
        return f"Trial {self.pk}"

    @property
    def species(self) -> Identification | None:
        return unpack(bytes(self.packed)).species

    @property
    def grades(self) -> list[str]:
        """Name the grade that the labels give and the one that the model does. Either is empty if there is none."""
        named = ((key.removeprefix(prefix) for key in self.tally if key.startswith(prefix)) for prefix in GRADE_KEYS)
        return [next(names, "") for names in named]


class Promotion(models.Model):
    """The record that a model was put to work in place of another.

    Either may be none, since a mill can do without a species model.
    """

    task = models.CharField(max_length=20, default="damage")
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")
    previous = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)

    def __str__(self) -> str:
        return f"{self.previous} to {self.model}"


class Extraction(models.Model):
    """The patches that the published methods cut from one board, kept to be looked at."""

    board = models.OneToOneField(Board, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT)
    problems = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Patches of {self.board}"


class ExtractedPatch(models.Model):
    """One patch of an extraction, with its picture and label."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="patches")
    task = models.CharField(max_length=20)
    face = models.TextField()
    place = models.TextField()
    label = models.CharField(max_length=20)
    jpeg = models.BinaryField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.face}, {self.place}"
