"""Work out from a board's current labels and override whether it still waits for review."""

from django.utils import timezone

from inspection.grading.grades import Rules
from inspection.labels.revisions import NO_LABELS, newest_revision
from inspection.models import Board, Inspection, LabelRevision, Override
from inspection.vision.results import BoardResult

from .override_spans import has_lost_its_span


def live_override(board: Board, inspection: Inspection) -> Override | None:
    """Return the newest override, unless it was taken back or the board's images have changed since."""
    last = board.overrides.select_related("author").order_by("id").last()
    return last if last and last.outcome and last.signature == inspection.signature else None


def why_lapsed(override: Override, inspection: Inspection, rules: Rules) -> str:
    """Say why a person must set this override again, or nothing if it holds."""
    if has_lost_its_span(override, inspection):
        return "The camera set-up has changed since this board's trim was set, and the trim no longer fits its faces."
    if override.grade and override.grade not in (grade.name for grade in rules.grades):
        return f"This board was given the grade {override.grade}, which its rules no longer have."
    return ""


def is_looked_over(revision: LabelRevision | None, result: BoardResult) -> bool:
    """Say whether a person has checked every image that the result shows. One that came later was not checked."""
    keys = (image.key for face in result.faces for image in face.images)
    return bool(revision and revision.is_complete and all(revision.images.get(k, NO_LABELS)["checked"] for k in keys))


def settle_review(board: Board, inspection: Inspection, result: BoardResult, rules: Rules) -> None:
    """Set or clear `reviewed_at`, which only repeats these facts so that the queue can search them."""
    override = live_override(board, inspection)
    is_done = (
        not why_lapsed(override, inspection, rules)
        if override
        else is_looked_over(newest_revision(board), result) or (board.reviewed_at and board.set_asides.exists())
    )
    if bool(is_done) != bool(board.reviewed_at):
        board.reviewed_at = timezone.now() if is_done else None
        Board.with_deleted.filter(pk=board.pk).update(reviewed_at=board.reviewed_at)
