"""Gather what an operator needs to know of a running line: its last boards, its pace, its shift and its alarms."""

import threading
from dataclasses import dataclass
from datetime import timedelta

from cachetools import TTLCache, cached
from django.utils import timezone

from inspection.analysis.schedule import Period
from inspection.analytics.rollers.suspects import Suspect, suspect_of
from inspection.mill.line_queries import on_line
from inspection.models import Alert, Board, Decision, Line, Verdict

from .board_query import BoardQuery
from .outturn import GradeShare, Outturn
from .selection import Selection
from .totals import Totals

_SEARCHED_BATCHES = 5
_SHIFT_FIGURES_SECONDS = 5  # for which they are reused, so that screens take little from inspection


@dataclass(frozen=True)
class ShownPiece:
    """A piece that is kept, with its grade's place from 1 for the best."""

    start_mm: int
    end_mm: int
    grade: str
    grade_number: int

    @property
    def length_mm(self) -> int:
        return self.end_mm - self.start_mm


@dataclass(frozen=True)
class ShownBoard:
    """A board as the machine was told of it, or as the model judged it if the line has no machine."""

    board: Board
    verdict: Verdict | None  # a board may have had its fallback before it is inspected
    decision: Decision | None

    @property
    def is_fallback(self) -> bool:
        return bool(self.decision and self.decision.fallback)

    @property
    def is_unsent(self) -> bool:
        return bool(self.decision and self.decision.state != Decision.State.SENT)

    @property
    def length_mm(self) -> int:
        """Its length, or 0 if it has no face to draw."""
        inspection = self.verdict and self.verdict.inspection
        return round(inspection.length_mm or 0) if inspection and inspection.face_count else 0

    @property
    def pieces(self) -> list[ShownPiece]:
        """The pieces to cut. A board that went to the fallback bin has none."""
        if self.verdict is None or self.is_fallback:
            return []
        rules = self.verdict.rules.value
        return [ShownPiece(*piece, rules.rank(piece.grade) + 1) for piece in self.verdict.value.pieces]

    @property
    def waste(self) -> list[ShownPiece]:
        """The stretches around the pieces, which have no grade."""
        edges = [0, *(edge for piece in self.pieces for edge in (piece.start_mm, piece.end_mm)), self.length_mm]
        stretches = zip(edges[::2], edges[1::2], strict=True) if self.pieces else ()
        return [ShownPiece(start, end, "", 0) for start, end in stretches if end > start]

    @property
    def main_piece(self) -> ShownPiece | None:
        grade = self.verdict and self.verdict.value.grade
        return next((piece for piece in self.pieces if piece.grade == grade), None)


def latest_board_ids(line: Line, count: int) -> list[int]:
    """Return the ids of the line's last streamed boards, newest first."""
    ids: list[int] = []
    for batch in line.batches.filter(is_stream=True).order_by("-time", "-id")[:_SEARCHED_BATCHES]:
        ids += batch.boards.order_by("-id").values_list("pk", flat=True)[:count]
    return sorted(ids, reverse=True)[:count]


def latest_boards(line: Line, count: int) -> list[ShownBoard]:
    """Return the line's last boards that have a verdict or a fallback, newest first."""
    rows = Board.objects.filter(pk__in=latest_board_ids(line, 3 * count)).order_by("-id")
    rows = rows.select_related("verdict__inspection", "verdict__rules", "decision")
    boards = [
        ShownBoard(board, board.verdict and board.verdict.models_own, getattr(board, "decision", None))
        for board in rows.defer("verdict__inspection__packed", "verdict__packed")
    ]
    is_known = (one for one in boards if one.is_fallback or (one.verdict and not _is_on_its_way(one.decision)))
    return list(is_known)[:count]


def _is_on_its_way(decision: Decision | None) -> bool:
    return bool(decision and decision.closed_at is None and decision.due_at > timezone.now())


def boards_a_minute(line: Line) -> int:
    """Count the boards that the line's cameras have seen in the last minute."""
    now = timezone.now()
    recent = Board.objects.filter(captured_at__range=(now - timedelta(minutes=1), now))
    return recent.filter(on_line(line, "batch"), batch__is_stream=True).count()


@cached(TTLCache(maxsize=100, ttl=_SHIFT_FIGURES_SECONDS), condition=threading.Condition())
def shift_outturn(line: Line, shift: Period) -> tuple[Totals, list[GradeShare]]:
    """Return the totals and the grades of the shift so far, as the dashboard gives them."""
    query = BoardQuery(Selection(since=shift.start, until=shift.end, line=line))
    return query.totals, Outturn(query).grades


def open_alerts(line: Line) -> list[tuple[Alert, Suspect | None]]:
    """Return the line's incidents that are going on, those that nobody has acknowledged and those of rollers first."""
    alerts = [(alert, suspect_of(alert)) for alert in line.alerts.filter(ended_at=None)]
    return sorted(alerts, key=lambda pair: (pair[0].acknowledged_at is not None, pair[1] is None))
