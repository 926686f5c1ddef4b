"""Erase a batch for good: first its images and their files, then its boards and small pictures, and last itself."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import partial

from django.db import transaction
from django.db.models import ProtectedError, Q, QuerySet
from django.utils import timezone

from inspection.intake.arrivals import FRESH
from inspection.intake.new_boards import lock
from inspection.jobs.clock import cautious_now
from inspection.jobs.outages import FileRefused
from inspection.jobs.slices import in_slices
from inspection.models import Batch, Image, ManifestRow, PendingChange
from inspection.models.boards import pinning_links
from inspection.storage import originals, small_pictures

from .batches import UNDO_PERIOD
from .pending_changes import SMALL_IMAGES, CannotGoOn, Lane, Step, catch_up, schedule

_FILES_AT_ONCE = 200


def erase_expired_batches() -> None:
    """Erase those that can no longer be restored. One that is pinned stays hidden, as the record of that."""
    is_due = Q(deleted_at__lt=cautious_now() - UNDO_PERIOD) | Q(is_being_erased=True)
    for batch in Batch.with_deleted.filter(is_due, pending_changes=None):
        with suppress(ProtectedError, Batch.DoesNotExist):
            erase_batch(batch)


def erase_batch(batch: Batch) -> None:
    """Erase it with those of its originals that no other batch has. A worker finishes a large one.

    Raises ProtectedError if a training run, a comparison or a claim pins one of its boards.
    """
    check_not_pinned(batch)
    begin_erasing(batch)
    catch_up(batch)


def check_not_pinned(batch: Batch) -> None:
    """Raise ProtectedError if anything points to one of the batch's boards by a protected foreign key."""
    for link in pinning_links():
        if pin := link.field.model._base_manager.filter(**{f"{link.field.name}__batch": batch}).first():
            raise ProtectedError(f"A board of {batch} is pinned.", {pin})


@transaction.atomic
def begin_erasing(batch: Batch) -> None:
    """Take the batch out of all figures, end its undo period, and schedule the rest."""
    lock(batch)
    batch.refresh_from_db(fields=["deleted_at"])
    batch.deleted_at, batch.is_being_erased = batch.deleted_at or timezone.now(), True
    batch.save(update_fields=["deleted_at", "is_being_erased"])
    for step in (_IMAGES, _MANIFEST, _BOARDS):
        schedule(step, batch)


def delete_rows(change: PendingChange, rows: QuerySet) -> None:
    """Delete a slice. No sum is noted as outdated, since a deleted batch has none that count."""
    try:
        rows.model._base_manager.filter(pk__in=rows.values("pk")).delete()
    except ProtectedError:
        raise CannotGoOn("a board has been pinned meanwhile") from None


def _remove_files(change: PendingChange, images: QuerySet[Image]) -> None:
    """The rows go after their files, as their locks hold back a file that arrives again."""
    assert change.batch and change.batch.deleted_at
    digests = set(images.filter(removed_at=None, sha256__gt="").values_list("sha256", flat=True))
    since = max(change.batch.deleted_at, timezone.now() - 2 * FRESH)
    remove = partial(_remove_own_files, change.batch, since)
    try:
        in_slices(sorted(digests), remove, _FILES_AT_ONCE, originals.FIRST_REMOVED)
    except FileRefused as error:
        raise CannotGoOn(str(error)) from None


def _remove_own_files(batch: Batch, since: datetime, digests: Collection[str]) -> None:
    locked = Image.objects.filter(sha256__in=digests).select_for_update().order_by("pk")
    rows = list(locked.values_list("sha256", "batch", "stored_at"))
    own = {sha256 for sha256, _, _ in rows}.difference(sha256 for sha256, holder, _ in rows if holder != batch.pk)
    if any(stored_at > since for sha256, _, stored_at in rows if sha256 in own):
        raise CannotGoOn("one of its files has just arrived again")
    originals.note_gone(own)
    for sha256 in own:
        originals.delete(sha256)


_erasing = partial(Step, write=delete_rows, lane=Lane.ERASING)
_IMAGES = _erasing(
    "erase images",
    rows=lambda change: Image.objects.filter(batch=change.batch_id),
    size=1000,
    small=SMALL_IMAGES,
    prepare=_remove_files,
)
_MANIFEST = _erasing(
    "erase manifest",
    rows=lambda change: ManifestRow.objects.filter(batch=change.batch_id),
    size=2000,
    small=SMALL_IMAGES,
)
_BOARDS = _erasing(
    "erase boards",
    size=100,
    prepare=lambda change, boards: small_pictures.delete_files(boards),
    finish=lambda change: change.owner.delete(),
)
STEPS = (_IMAGES, _MANIFEST, _BOARDS)
