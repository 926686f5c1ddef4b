"""The tables of lines: their camera set-ups, what runs on them, their watched folders and the mill's shifts."""

from dataclasses import asdict
from typing import Any, cast

from django.conf import settings
from django.db import models
from django.urls import reverse

from inspection.analysis.schedule import ShiftPlan
from inspection.vision.image_files.naming import DEFAULT_PATTERN, Layout
from inspection.vision.imaging.camera import Axis, CameraSetup, FaceView, Scale
from inspection.vision.imaging.correction import read_corrections

from .names import NameField, SharedNameField


class Scaled(models.Model):
    """A row that may have a scale, in millimetres per pixel along and across the board."""

    mm_per_px_along = models.FloatField(null=True, blank=True)
    mm_per_px_across = models.FloatField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def scale(self) -> Scale | None:
        known = self.mm_per_px_along and self.mm_per_px_across
        return Scale(cast(float, self.mm_per_px_along), cast(float, self.mm_per_px_across)) if known else None

    @scale.setter
    def scale(self, scale: Scale | None) -> None:
        self.mm_per_px_along, self.mm_per_px_across = (scale.along, scale.across) if scale else (None, None)


class Cameras(Scaled):
    """A row that has a camera set-up.

    A line holds its current set-up. A batch keeps a copy, so that moving a camera does not change old boards.
    """

    FIELDS = (
        "mm_per_px_along",
        "mm_per_px_across",
        "name_pattern",
        "along",
        "overlap_mm",
        "faces",
        "places",
        "corrections",
    )

    name_pattern = models.CharField(max_length=200, default=DEFAULT_PATTERN)
    along = models.CharField(max_length=1, blank=True, choices=[("x", "Left to right"), ("y", "Top to bottom")])
    overlap_mm = models.FloatField(null=True, blank=True)
    faces = models.JSONField(default=dict)  # each face's `FaceView`
    places = models.JSONField(default=list)  # [face, number] of each image that a whole board has, if known
    corrections = models.JSONField(default=dict, db_default={})  # the `Correction` of each face that needs one

    class Meta:
        abstract = True

    @property
    def cameras(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.FIELDS}

    def copy_cameras(self, other: "Cameras") -> None:
        for name, value in other.cameras.items():
            setattr(self, name, value)

    @property
    def layout(self) -> Layout:
        """The face and number of each image that a whole board has."""
        return frozenset((face, number) for face, number in self.places)

    @property
    def setup(self) -> CameraSetup:
        views = {
            name: FaceView(**values | {"scale": values["scale"] and Scale(**values["scale"])})
            for name, values in self.faces.items()
        }
        return CameraSetup(
            self.scale,
            None,
            cast(Axis | None, self.along or None),
            self.overlap_mm,
            views,
            read_corrections(self.corrections),
        )

    def set_view(self, face: str, view: FaceView) -> None:
        values = asdict(view)
        del values["correction"]  # it is kept apart, since a face has a view only once its direction is known
        self.faces = self.faces | {face: values}

    def rescale(self, scale: Scale | None) -> None:
        """Set one scale for every face."""
        self.scale, self.faces = scale, {name: values | {"scale": None} for name, values in self.faces.items()}


class Line(Cameras):
    """A production line, with the cameras that photograph its boards."""

    name = NameField(max_length=200, unique=True)
    confirmed_at = models.DateTimeField(null=True)  # when its set-up was checked on a board
    trial_since = models.DateTimeField(null=True)  # when its cameras last changed after a trial
    proven_at = models.DateTimeField(null=True)  # until then it is on trial, and its verdicts are provisional
    # How long images stay. None until someone has chosen, and nothing is removed meanwhile; 0 is for ever.
    keep_streamed_days = models.PositiveIntegerField(null=True, blank=True)  # from its watched folder and the API
    keep_uploaded_days = models.PositiveIntegerField(null=True, blank=True)  # uploaded or imported
    board_bytes = models.BigIntegerField(null=True, blank=True)  # of the images of the board that set it up
    calibrated_at = models.DateTimeField(null=True, blank=True)  # when its cameras were last learned from enough boards
    calibration_note = models.TextField(blank=True, default="", db_default="")  # what the last calibration found
    synthetic = models.BooleanField(default=False, db_default=False)  # the live demo's, which moves no real machine

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("line", args=[self.pk])

    @property
    def is_on_trial(self) -> bool:
        return self.proven_at is None


class LineDraft(Cameras):
    """A set-up in the making, which changes nothing until it is confirmed."""

    line = models.OneToOneField(Line, models.CASCADE, related_name="draft")
    files = models.JSONField()  # the SHA-256 of each image of one board, by its path

    def __str__(self) -> str:
        return f"Set-up of {self.line}"


class Goods(models.Model):
    """What the mill says that its boards are."""

    FIELDS_OF_GOODS = "supplier", "product", "customer", "declared_species", "length_mm", "width_mm", "thickness_mm"

    supplier = SharedNameField("supplier", max_length=200, blank=True)
    product = SharedNameField("product", max_length=200, blank=True)
    customer = SharedNameField("customer", max_length=200, blank=True)
    declared_species = SharedNameField("declared_species", max_length=200, blank=True)
    length_mm = models.FloatField(null=True, blank=True)
    width_mm = models.FloatField(null=True, blank=True)
    thickness_mm = models.FloatField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def goods(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.FIELDS_OF_GOODS}

    @property
    def dimensions(self) -> str:
        """Its sizes as the trade writes them, such as "50 × 150 mm". Sizes that make no cross-section are named."""
        sizes = {"thick": self.thickness_mm, "wide": self.width_mm, "long": self.length_mm}
        if self.thickness_mm and self.width_mm:
            return " × ".join(f"{size:g}" for size in sizes.values() if size) + " mm"
        return ", ".join(f"{size:g} mm {word}" for word, size in sizes.items() if size)


class ProductionRun(Goods):
    """What runs on a line from one moment until the next such row."""

    line = models.ForeignKey(Line, models.CASCADE, related_name="production_runs")
    since = models.DateTimeField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)

    class Meta:
        db_table = "inspection_running"
        ordering = ["since", "id"]
        indexes = [models.Index(fields=["line", "since"])]

    def __str__(self) -> str:
        return f"{self.line} from {self.since}"


class Watch(models.Model):
    """The folder from which a line's boards are taken."""

    line = models.OneToOneField(Line, models.CASCADE, related_name="watch")
    folder = models.CharField(max_length=1000)
    paused = models.BooleanField(default=False)
    delete_taken = models.BooleanField(default=False)
    ignore_before = models.DateTimeField(null=True)  # until the watcher has marked the older files as taken
    # What the watcher last saw.
    landmarks = models.JSONField(null=True)  # by which it tells the folder from an empty mount point
    scanned_at = models.DateTimeField(null=True)
    backlog = models.IntegerField(default=0)  # files not yet taken
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.folder


class TakenFile(models.Model):
    """A file of a watched folder that has been taken in or left out, and is passed over until it changes."""

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="taken")
    path = models.TextField()
    stamp = models.CharField(max_length=50)  # its size and time then

    class Meta:
        constraints = [models.UniqueConstraint(fields=["watch", "path"], name="one_row_per_watched_file")]

    def __str__(self) -> str:
        return self.path


class Shift(models.Model):
    """One shift of the mill's weekly schedule."""

    name = SharedNameField("shift", max_length=200)
    starts = models.TimeField()
    ends = models.TimeField()
    weekdays = models.JSONField()

    class Meta:
        ordering = ["starts", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def plan(self) -> ShiftPlan:
        return ShiftPlan(self.name, self.starts, self.ends, frozenset(self.weekdays))
