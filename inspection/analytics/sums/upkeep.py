"""Bring the summary tables up to date with the boards, in short steps that no other writer has to wait for."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from django.db import IntegrityError
from django.db.models import Q, QuerySet
from django.utils import timezone
from more_itertools import batched

from inspection.jobs.slices import in_slices, one_slice
from inspection.models import (
    Batch,
    Board,
    BoardSum,
    CauseSum,
    CellSum,
    OpenSum,
    PieceSum,
    SourceSum,
    StaleSpan,
    SumPeriod,
)
from inspection.models.changes import IDS_AT_ONCE, INSTANT, QUARTER, quarter_of
from inspection.models.sums import Detail, Layered, Sums

from .adding import Row, added_up, amounts_of, cause_rows, cell_rows, in_layers, piece_rows, read_boards, source_rows
from .columns import AMOUNTS, IS_OPEN, KINDS, REVIEW, SPLITS, boards_with_kinds, is_true
from .spans import Span, stale_spans

TABLES: tuple[type[Sums], ...] = BoardSum, CauseSum, PieceSum, SourceSum, CellSum, OpenSum
STEP_BOARDS = 10_000
_WORK_SECONDS = 5
_REST_PER_SECOND = 1  # seconds of rest for each second of work
_STEP_TIME = timedelta(days=1)
_ROWS_AT_ONCE = 200  # in one write, as SQLite has one lock for all writers
_SETTLING = timedelta(seconds=30)  # a line's newest boards are still being inspected
KEPT_RETIRED = timedelta(minutes=10)  # longer than any page or report takes

Rows = dict[type[Sums], list[Row]]


class _Outrun(Exception):
    """Another worker has summed the same boards meanwhile."""


def keep_up() -> None:
    """Do a worker's share of the summing, and then rest, so that inspection has most of its time."""
    started = time.monotonic()
    add_up(_WORK_SECONDS)
    time.sleep(_REST_PER_SECOND * (time.monotonic() - started))


def add_up(seconds: float = float("inf")) -> None:
    """Sum the boards that have changed, the newest batch first, for about that long at most."""
    deadline = time.monotonic() + seconds
    now = timezone.now()
    horizon = (now - _SETTLING).replace(second=0, microsecond=0)  # it moves once a minute, and so do a line's sums
    for batch, spans in sorted(stale_spans(StaleSpan.objects.all()).items(), reverse=True):
        for piece in _pieces(batch, _due(spans, horizon, now + 2 * QUARTER)):
            with suppress(_Outrun):
                _add_up_piece(piece)
            if time.monotonic() > deadline:
                return


def _due(spans: list[Span], horizon: datetime, soon: datetime) -> list[Span]:
    """Widen the spans to whole quarters, and leave out the time from the horizon to `soon`."""
    due: list[Span] = []
    for batch, start, end in spans:
        if horizon <= start < soon:
            continue
        end = min(_ceiling(end), horizon) if start < horizon and end < soon else _ceiling(end)
        if due and quarter_of(start) <= due[-1].end:
            due[-1] = due[-1]._replace(end=max(end, due[-1].end))
        else:
            due.append(Span(batch, quarter_of(start), end))
    return due


def _ceiling(moment: datetime) -> datetime:
    return quarter_of(moment - INSTANT) + QUARTER


def _pieces(batch: int, spans: list[Span]) -> Iterator[Span]:
    """Cut the spans at quarters, into pieces of at most about `STEP_BOARDS` boards and one day."""
    for _, start, end in spans:
        while start < end:
            times = Board.with_deleted.filter(Span(batch, start, end).of_boards).order_by("captured_at")
            limits = [end]
            if first := times.values_list("captured_at", flat=True).first():
                limits.append(_ceiling(first + _STEP_TIME))
                limits += [_ceiling(last + INSTANT) for (last,) in times.values_list("captured_at")[STEP_BOARDS:][:1]]
            piece = Span(batch, start, min(limits))
            yield piece
            start = piece.end


def _add_up_piece(piece: Span) -> None:
    """Replace the periods of a piece. It holds no lock until all is written.

    The notes are read before the boards, so a board that changes meanwhile keeps its note.
    """
    notes = list(StaleSpan.objects.filter(piece.overlapping, batch_id=piece.batch).values_list("pk", "start", "end"))
    if not notes:
        return
    quarters = _sum_boards(piece)
    current = SumPeriod.objects.filter(batch=piece.batch, retired_at=None)
    days = {*map(_day_of, quarters), *current.filter(piece.overlapping, is_day=False).values_list("day", flat=True)}
    kept, replaced = defaultdict(list), []
    for period in current.filter(day__in=days):
        if period.is_day or piece.start <= period.start < _ceiling(piece.end):
            replaced.append(period)
        else:
            kept[period.day].append(period.pk)
    new = [_write(piece.batch, _day_of(quarter), False, rows) for quarter, rows in quarters.items()]
    for day in days:
        parts = [rows for quarter, rows in quarters.items() if _day_of(quarter) == day]
        if parts or kept[day]:
            new.append(_write(piece.batch, day, True, _joined([*parts, _stored(kept[day])])))
    # A quarter that ends after the horizon is replaced whole, so its rest is stale too.
    stale = [(start, end) for _, start, end in notes] + [(one.start, one.end) for one in replaced if not one.is_day]
    _switch([pk for pk, _, _ in notes], [period.pk for period in replaced], new, _left_over(piece, stale))


def _day_of(quarter: datetime) -> date:
    return quarter.astimezone(timezone.get_default_timezone()).date()


def _sum_boards(piece: Span) -> dict[datetime, Rows]:
    """Return the rows of each quarter that has boards."""
    boards = boards_with_kinds().filter(piece.of_boards)
    quarters: dict[datetime, Rows] = defaultdict(lambda: defaultdict(list))
    for some in read_boards(boards, KINDS | AMOUNTS | SPLITS | REVIEW | {"is_open": is_true(IS_OPEN)}):
        for board, runs in some:
            rows = quarters[quarter_of(board["first_at"])]
            rows[BoardSum].append(board)
            rows[CauseSum] += cause_rows(board)
            rows[PieceSum] += piece_rows(board)
            rows[SourceSum] += source_rows(board, runs)
            rows[CellSum] += cell_rows(board, runs)
            if board["is_open"]:
                midnight = board["inspected_at"].astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
                rows[OpenSum].append(board | {"inspected_at": midnight})
        quarters.update({quarter: _joined([rows]) for quarter, rows in quarters.items()})
    return quarters


def _joined(parts: list[Rows]) -> Rows:
    return {
        table: added_up((row for part in parts for row in part[table]), table.KEYS, amounts_of(table))
        for table in TABLES
    }


def _stored(periods: list[int]) -> Rows:
    """Return the finest rows of those periods."""
    rows: Rows = {}
    for table in TABLES:
        finest = Q(detail=Detail.SPECIES_AND_GRADE) if issubclass(table, Layered) else Q()
        rows[table] = list(map(dict, table._default_manager.filter(finest, period__in=periods).values()))
    return rows


def _write(batch: int, day: date, is_day: bool, rows: Rows) -> int:
    """Store a period that no page reads yet, and return its id."""
    start = min(row["first_at"] for row in rows[BoardSum])
    end = max(row["last_at"] for row in rows[BoardSum]) + INSTANT
    period = SumPeriod.objects.create(
        batch_id=batch, day=day, is_day=is_day, start=start, end=end, retired_at=timezone.now()
    )
    for table, own in rows.items():
        stored = (table(period=period, **row) for row in in_layers(table, own))
        in_slices(stored, table._default_manager.bulk_create, _ROWS_AT_ONCE)
    return period.pk


def _left_over(piece: Span, stale: Iterable[tuple[datetime, datetime]]) -> list[StaleSpan]:
    """Return notes for what the stale times hold outside the piece."""
    starts, ends = zip(*stale, strict=True)
    sides = (min(starts), piece.start), (piece.end, max(ends))
    return [
        StaleSpan(batch_id=piece.batch, quarter=quarter_of(start), start=start, end=end)
        for start, end in sides
        if start < end
    ]


def _switch(notes: list[int], replaced: list[int], new: list[int], left_over: list[StaleSpan]) -> None:
    """Put the new periods in place of the old ones and the notes, unless another worker has touched any of those."""
    periods = SumPeriod.objects
    try:
        with one_slice():
            count = sum(StaleSpan.objects.filter(pk__in=some).delete()[0] for some in batched(notes, IDS_AT_ONCE))
            count += periods.filter(pk__in=replaced, retired_at=None).update(retired_at=timezone.now())
            count += periods.filter(pk__in=new).update(retired_at=None)
            if count != len(notes) + len(replaced) + len(new):
                raise _Outrun
            StaleSpan.objects.bulk_create(left_over)
    except IntegrityError:  # both have made the first period of a day
        raise _Outrun from None


def remove_unused() -> None:
    """Delete the periods that no page can still be reading, and those of erased batches."""
    is_old = Q(retired_at__lt=timezone.now() - KEPT_RETIRED)
    unused: QuerySet[SumPeriod] = SumPeriod.objects.filter(is_old | ~Q(batch__in=Batch.with_deleted.all()))
    for pk in list(unused.values_list("pk", flat=True)):
        with one_slice():
            SumPeriod.objects.filter(pk=pk).delete()
