"""Remove a line that was made by mistake."""

from django.db import transaction
from django.db.models import ProtectedError, QuerySet

from inspection.intake.changes.erasing import begin_erasing, check_not_pinned, delete_rows
from inspection.intake.changes.pending_changes import SMALL_IMAGES, CannotGoOn, Lane, Step, catch_up, schedule
from inspection.models import Batch, Line, PendingChange, TakenFile, Watch


class LineInUse(Exception):
    """The line has boards that would be lost with it. The message says what to do."""


def check_removable(line: Line) -> None:
    """Raise LineInUse unless all of the line's batches have been deleted."""
    if count := line.batches.count():
        raise LineInUse(f"{line} cannot be removed while it has batches ({count}). Delete them first, or rename it.")


def remove_line(line: Line) -> bool:
    """Remove the line with all that belongs to it, and erase its deleted batches. Raises LineInUse.

    Returns whether it is gone. Otherwise it had so much that a worker is finishing the work.
    """
    check_removable(line)
    in_use = LineInUse(
        f"{line} cannot be removed: a training run or a comparison has used its boards, or some are arriving now. "
        "It can still be renamed."
    )
    batches = list(Batch.with_deleted.filter(line=line, deleted_at__isnull=False))
    try:
        for batch in batches:
            check_not_pinned(batch)
    except ProtectedError:
        raise in_use from None
    with transaction.atomic():
        Watch.objects.filter(line=line).update(paused=True)
        line.camera_sources.update(paused=True)
        for batch in batches:
            begin_erasing(batch)
        schedule(_REMOVE, line)
    if not catch_up(line):
        return False
    if Line.objects.filter(pk=line.pk).exists():
        raise in_use
    return True


def _forget_taken_files(change: PendingChange, files: QuerySet[TakenFile]) -> None:
    if Batch.with_deleted.filter(line=change.line).exists():
        raise CannotGoOn("it still has batches")
    delete_rows(change, files)


_REMOVE = Step(
    "remove line",
    _forget_taken_files,
    lambda change: TakenFile.objects.filter(watch__line=change.line_id),
    size=2000,
    small=SMALL_IMAGES,
    finish=lambda change: change.line.delete(),
    lane=Lane.ERASING,
)
STEPS = (_REMOVE,)
