"""The tables of batches, their boards and the boards' images."""

import random
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from django.conf import settings
from django.db import models, transaction
from django.db.models.functions import Lower
from django.db.models.lookups import Exact
from django.urls import reverse
from django.utils import timezone

from inspection.vision.continuous.faces import fault_reason
from inspection.vision.image_files.naming import BoardFiles, Slot, in_order, missing_slot
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.correction import read_corrections
from inspection.vision.pipeline import InspectionRequest
from inspection.vision.reasons import Code

from .changes import NotingChanges, NotingUpdates, Summed, SummedRow, note_span
from .lines import Cameras, Goods, Line, Scaled
from .names import SharedNameField

if TYPE_CHECKING:
    from .results import Verdict

Row = TypeVar("Row", bound=models.Model)


def draw_lot() -> float:
    """Draw the random number that gives a new board its place in the audit."""
    return random.random()


class NotDeleted(models.Manager[Row]):
    """A manager that leaves out the rows that have been deleted, and are only kept out of sight."""

    def get_queryset(self) -> models.QuerySet[Row, Any]:
        return super().get_queryset().filter(deleted_at=None)


class Batch(Cameras, Goods, Summed):
    """Boards of one line that share their goods and their camera set-up."""

    TO_BOARD = "boards__"
    SUMMED_FIELDS = ("width_mm", "thickness_mm")

    name = models.CharField(max_length=200)
    line = models.ForeignKey(Line, models.PROTECT, related_name="batches")
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True)
    source = models.TextField(blank=True)  # the manifest or folder that was imported, or a stream's intake channel
    upload_key = models.CharField(max_length=32, default="", db_default="", db_index=True)  # alike within one upload
    is_stream = models.BooleanField(default=False)  # its boards came one by one, from a watched folder or the API
    time = models.DateTimeField(null=True, blank=True)  # by default, when its first board was photographed
    time_is_given = models.BooleanField(default=False, db_default=False)  # by a person; it is then its boards' time too
    shift = SharedNameField("shift", max_length=200, blank=True)  # of its boards where the schedule has none
    deleted_at = models.DateTimeField(null=True)
    is_being_erased = models.BooleanField(default=False, db_default=False)  # so it can no longer be restored
    # Set if it only holds a board that was removed from that batch, until the board is restored or erased.
    taken_from = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    # Set if a person has applied a rule set to it in place of that of its goods.
    chosen_rules = models.ForeignKey("RuleSet", models.SET_NULL, null=True, blank=True, related_name="+")
    known_species = models.CharField(max_length=200, blank=True)  # labels every board that has no species of its own
    species_split = models.CharField(max_length=5, blank=True)  # of the whole batch, from its first such label on
    synthetic = models.BooleanField(default=False, db_index=True)
    # With no scale, a board of known size gives one: both axes from width and length, or square pixels from width.
    known_board = models.CharField(max_length=200, blank=True)
    known_width_mm = models.FloatField(null=True, blank=True)
    known_length_mm = models.FloatField(null=True, blank=True)
    # If a camera changed while the batch ran: for each change, its first board's id and the `corrections` before it.
    earlier_corrections = models.JSONField(default=list, db_default=[])

    objects = NotDeleted.from_queryset(NotingUpdates)()
    with_deleted = NotingUpdates.as_manager()

    class Meta:
        indexes = [models.Index(fields=["line", "time"])]

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        """Its name with its supplier and product, which tell apart the batches of one manifest or one shift."""
        return ", ".join(filter(None, [self.name, self.supplier, self.product]))

    def save(self, **options: Any) -> None:
        """Save the batch, and note its sums as outdated if its size has changed.

        A new size changes the volume and money of all its boards.
        """
        if self._state.adding or not self.bears_on_sums(options.get("update_fields")):
            return super().save(**options)
        with transaction.atomic(savepoint=False):
            if not Batch.with_deleted.filter(
                pk=self.pk, width_mm=self.width_mm, thickness_mm=self.thickness_mm
            ).exists():
                times = Board.with_deleted.filter(batch=self).order_by("captured_at").values_list("captured_at")
                if (first := times.first()) and (last := times.last()):
                    note_span(self.pk, *first, *last)
            return super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("batch", args=[self.pk])

    @property
    def setup(self) -> CameraSetup:
        width_mm = None if self.scale or self.known_length_mm else self.known_width_mm
        return replace(super().setup, board_width_mm=width_mm)


class Board(Scaled, SummedRow):
    """One sawn board. Its scale, when set, comes from a manifest and overrides its batch's."""

    TO_BOARD = ""
    SUMMED_FIELDS = ("batch", "captured_at", "job", "verdict", "reviewed_at")

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="boards")
    name = models.TextField()
    captured_at = models.DateTimeField(default=timezone.now, db_index=True)
    package = models.CharField(max_length=200, blank=True)
    position = models.IntegerField(null=True)  # in its package
    declared_length_mm = models.FloatField(null=True)  # posted with it, in place of its batch's
    deleted_at = models.DateTimeField(null=True)  # as its batch's, so that lists need no join
    split = models.CharField(max_length=5, choices=[(name, name) for name in ("train", "val", "test")])
    # A manifest or a training run fixes the split. Until then, an audit may take the board for testing.
    split_is_fixed = models.BooleanField(default=False)
    lot = models.FloatField(default=draw_lot, db_index=True)  # a random number from 0 to 1; the lowest are audited
    reviewed_at = models.DateTimeField(null=True)
    species = models.CharField(max_length=200, blank=True)  # a label, unlike the batch's declared species
    missing = models.JSONField(default=list)  # [face, number] of each image that it seems to lack
    removed_places = models.JSONField(null=True)  # [face, number] of each image that a person took off it
    signature = models.CharField(max_length=64)  # of its images and what it lacks; a new one means a new inspection
    # The job is set while the board waits to be inspected or judged.
    job = models.ForeignKey("inspection.Job", models.PROTECT, null=True, related_name="boards", db_index=False)
    verdict = models.ForeignKey("inspection.Verdict", models.SET_NULL, null=True, related_name="+")  # the current one

    objects = NotDeleted.from_queryset(NotingChanges)()
    with_deleted = NotingChanges.as_manager()

    class Meta:
        ordering = ["-batch_id", "id"]
        indexes = [
            models.Index(fields=["-batch", "id"]),
            models.Index(fields=["batch", "captured_at"], name="board_by_time_in_batch"),
            models.Index(Lower("name"), "captured_at", name="board_by_name"),
            models.Index(fields=["package"], name="board_by_package"),
            models.Index(fields=["job"], condition=models.Q(job__isnull=False), name="waiting_boards"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("board", args=[self.pk])

    @property
    def setup(self) -> CameraSetup:
        setup = self.batch.setup
        for first_id, corrections in reversed(self.batch.earlier_corrections):
            if self.pk < first_id:
                setup = replace(setup, corrections=read_corrections(corrections))
        return setup.with_scale(self.scale) if self.scale else setup

    @property
    def current(self) -> "Verdict | None":
        """The verdict that counts. A board that waits for a job has none."""
        return None if self.job_id else self.verdict

    @property
    def inspection_request(self) -> InspectionRequest:
        length_mm = self.declared_length_mm or self.batch.length_mm
        images = self.images.all()
        noted = [(image.face, image.details["camera_faults"]) for image in images if "camera_faults" in image.details]
        faults = tuple(fault_reason(Code[name], face) for face, names in noted for name in names) if noted else None
        return InspectionRequest(
            self._files_of(images), self.setup, length_mm, self.batch.width_mm, camera_faults=faults
        )

    @property
    def files(self) -> BoardFiles:
        """The slots of its images in order, with an empty one for each image that it lacks."""
        return self._files_of(self.images.all())

    def _files_of(self, images: Iterable["Image"]) -> BoardFiles:
        slots = [image.slot for image in images]
        return BoardFiles(
            self.name, in_order([*slots, *(missing_slot(self.name, face, n) for face, n in self.missing)])
        )


def is_named(name: str) -> Exact:
    """Return a filter for the boards of a name, in upper or lower case, in the form that their index serves."""
    return Exact(Lower("name"), Lower(models.Value(name)))


class Image(Summed):
    """A file as it came. One that could not be read has a refusal and no content."""

    SUMMED_FIELDS = ("removed_at",)

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="images")
    board = models.ForeignKey(Board, models.SET_NULL, null=True, related_name="images")
    path = models.TextField()
    board_name = models.TextField()
    face = models.TextField()
    number = models.IntegerField(null=True)
    sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    picture_sha256 = models.CharField(max_length=64, null=True)  # noqa: DJ001  # without notes, such as its time
    width_px = models.IntegerField(null=True)
    height_px = models.IntegerField(null=True)
    size_bytes = models.BigIntegerField(null=True)
    file_time = models.DateTimeField(null=True)
    details = models.JSONField(default=dict)  # what its manifest row or request said about its board
    refusal = models.TextField(blank=True)
    replaced = models.BooleanField(default=False)  # by a retake, or removed; kept for the inspections that read it
    is_new = models.BooleanField(null=True)  # true from its arrival in a batch until the batch is next sorted
    stored_at = models.DateTimeField(default=timezone.now)  # when its file last arrived
    removed_at = models.DateTimeField(null=True)  # since when its file is gone; alike in all rows of one file

    objects = NotingUpdates.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["batch", "board_name"]),
            models.Index(fields=["batch", "path"]),
            models.Index(fields=["batch", "sha256"], condition=models.Q(removed_at=None), name="stored_images"),
            models.Index(fields=["batch"], condition=~models.Q(refusal=""), name="refused_images"),
            models.Index(fields=["batch", "board"], condition=models.Q(board=None), name="unsorted_images"),
            models.Index(fields=["picture_sha256"], condition=models.Q(picture_sha256__isnull=False), name="pictures"),
        ]

    def __str__(self) -> str:
        return self.path

    @property
    def size_px(self) -> tuple[int, int]:
        return self.width_px or 0, self.height_px or 0

    @property
    def slot(self) -> Slot:
        return Slot(str(self.pk), self.path, self.board_name, self.face, self.number)


def intact(board: str = "pk") -> models.Q:
    """Return a filter for boards that still have all their images. `board` is the path to the board from the rows."""
    return ~models.Q(models.Exists(Image.objects.filter(board=models.OuterRef(board), removed_at__isnull=False)))


def pinning_links() -> list[models.ManyToOneRel]:
    """Return the protected foreign keys by which training snapshots, comparisons and claims pin their boards."""
    links = Board._meta.get_fields(include_hidden=True)
    return [link for link in links if isinstance(link, models.ManyToOneRel) and link.on_delete is models.PROTECT]
