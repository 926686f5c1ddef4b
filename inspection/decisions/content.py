"""Work out what a board's message says at this moment: its grade, cuts and bin, or why it is a fallback."""

from dataclasses import asdict, dataclass, field
from datetime import timedelta
from typing import Any

from inspection.grading.verdict import DECIDED
from inspection.jobs import clock
from inspection.models import Board, Decision, Output, Verdict

from .message import Cut

MARGIN = timedelta(milliseconds=30)  # for sending, so that the machine has its message by the deadline
_MOST_CLOCK_ERROR = timedelta(seconds=2)

Fallback = Decision.Fallback


@dataclass(frozen=True)
class Content:
    """The fields of a `Decision` that are settled just before it is sent."""

    bin: int
    fallback: int = Fallback.NONE
    grade: str = ""
    grade_number: int = 0
    cuts: list[dict[str, Any]] = field(default_factory=list)


def is_late(decision: Decision) -> bool:
    """Tell whether it is too late for anything but a fallback. It is, too, if the clock has been set back since."""
    return not decision.imaged_at - _MOST_CLOCK_ERROR < clock.now() < decision.due_at - MARGIN


def content_of(decision: Decision, output: Output) -> Content | None:
    """Return what to send now, or None while there is still time to wait for the verdict."""
    fallback_bin = output.fallback_bin or 0
    if decision.fallback:  # a test, or a fallback that the machine may have got already
        return Content(fallback_bin, decision.fallback)
    board = Board.objects.select_related("verdict__rules").filter(pk=decision.board_id or 0).first()
    verdict = board and board.current and board.current.models_own
    if board is None or (verdict and verdict.outcome not in DECIDED):
        return Content(fallback_bin, Fallback.NEEDS_A_LOOK)
    if is_late(decision):
        return Content(fallback_bin, Fallback.LATE)
    if not verdict:
        return None
    return _sorted(verdict, output) or Content(fallback_bin, Fallback.NO_BIN)


def _sorted(verdict: Verdict, output: Output) -> Content | None:
    """Return the verdict's bins, or None if the line lacks one of them."""
    judgement, rules = verdict.value, verdict.rules.value
    if judgement.grade is None:
        own_bin = output.diverted_bin if judgement.diverted else output.reject_bin
        return None if own_bin is None else Content(own_bin)
    if any(piece.grade not in output.bins for piece in judgement.pieces):
        return None
    cuts = [
        Cut(piece.start_mm, piece.end_mm, piece.grade, rules.rank(piece.grade) + 1, output.bins[piece.grade])
        for piece in judgement.pieces
    ]
    grade = judgement.grade
    return Content(output.bins[grade], Fallback.NONE, grade, rules.rank(grade) + 1, [asdict(cut) for cut in cuts])
