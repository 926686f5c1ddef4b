from django.conf import settings
from django.db import models
from django.urls import reverse

from inspection.models import Board, Job, LabelRevision, RuleSet, TrainedModel


class Run(models.Model):
    """What a model was trained on, and how. It is unfinished until it has a model."""

    task = models.CharField(max_length=20)
    network = models.CharField(max_length=30)
    minutes = models.FloatField()
    seed = models.IntegerField()
    start = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")  # none: from scratch
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    job = models.OneToOneField(Job, models.PROTECT, null=True)  # none for a run in a terminal
    cancelled = models.BooleanField(default=False)
    error = models.TextField(blank=True)
    left_out = models.JSONField(default=list)  # why any labelled face could not be used
    curve = models.JSONField(default=list)  # [seconds, loss on train, loss on val] at each checkpoint
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def labelled_boards(self) -> int:
        return self.entries.exclude(revision=None).count()

    @property
    def seconds_done(self) -> float:
        return min(self.curve[-1][0], 60 * self.minutes) if self.curve else 0.0

    @property
    def state(self) -> str:
        if self.model_id or self.cancelled or self.error:
            return "finished" if self.model_id else "cancelled" if self.cancelled else "failed"
        return "in a terminal" if self.job is None else "training" if self.job.state == Job.State.RUNNING else "waiting"


class SnapshotEntry(models.Model):
    """Pins a board and its labels for as long as the run's record exists."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="entries")
    board = models.ForeignKey(Board, models.PROTECT, related_name="+")
    # None for an unlabelled board, on which the starting model keeps the new one from forgetting.
    revision = models.ForeignKey(LabelRevision, models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"{self.run}: {self.board}"


class Comparison(models.Model):
    """Models scored on the same test boards, with the labels and rules of one moment."""

    created_at = models.DateTimeField(auto_now_add=True)
    rules = models.ForeignKey(RuleSet, models.PROTECT)
    contenders = models.ManyToManyField(TrainedModel, related_name="comparisons")
    job = models.OneToOneField(Job, models.PROTECT)

    def __str__(self) -> str:
        return f"Comparison {self.pk}"


class ComparedBoard(models.Model):
    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="boards")
    revision = models.ForeignKey(LabelRevision, models.PROTECT, related_name="+")
    problem = models.TextField(blank=True)  # why it could not be used
    packed_labels = models.BinaryField(null=True)  # as findings, once it has been scored
    tally_of_nothing = models.JSONField(null=True)  # what reporting nothing would score

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.comparison}: {self.revision}"


class Trial(models.Model):
    """One model on one test board."""

    board = models.ForeignKey(ComparedBoard, models.CASCADE, related_name="trials")
    model = models.ForeignKey(TrainedModel, models.PROTECT, related_name="+")
    packed = models.BinaryField()
    tally = models.JSONField()
    milliseconds = models.FloatField()

    def __str__(self) -> str:
        return f"Trial {self.pk}"


class Promotion(models.Model):
    model = models.ForeignKey(TrainedModel, models.PROTECT, related_name="+")
    previous = models.ForeignKey(TrainedModel, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)

    def __str__(self) -> str:
        return f"{self.previous} to {self.model}"
