"""Find the stored periods that answer a question about some batches and times, and the boards to read one by one.

A day's sums serve if none of its boards has changed and the question does not cut through it. Otherwise its quarters
are tried likewise. What is left is a few spans, whose boards are read from their own rows. So each board counts exactly
once.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Max, Min, Q, QuerySet

from inspection.formats.values.names import name_key
from inspection.mill.shifts import Schedule
from inspection.models import Backfill, Batch, Board, StaleSpan, SumPeriod
from inspection.models.changes import EARLIEST, INSTANT, LATEST

from .spans import Span, in_spans, stale_spans

MOST_UNSUMMED_BOARDS = 60_000  # that a page reads one by one after an upgrade: a fast line's shift


class BatchRow(NamedTuple):
    """What the sums need to know of a batch. It is looked up for each question, so a correction needs no new sums."""

    id: int
    line: int
    supplier: str
    product: str
    customer: str
    thickness_mm: float | None
    width_mm: float | None
    shift: str
    declared_species: str
    synthetic: bool


class StoredPeriod(NamedTuple):
    """A row of `SumPeriod`."""

    id: int
    day: date
    span: Span


@dataclass(frozen=True)
class Cover:
    """Stored periods and spans of boards that hold each board of a scope once."""

    periods: dict[int, StoredPeriod]
    spans: list[Span]

    def of_batches(self, ids: Container[int]) -> "Cover":
        periods = {pk: period for pk, period in self.periods.items() if period.span.batch in ids}
        return Cover(periods, [span for span in self.spans if span.batch in ids])


def no_day(day: StoredPeriod) -> bool:
    """Ask `Scope.cover` for no day in quarters."""
    return False


@dataclass(frozen=True, eq=False)
class Scope:
    """The boards of some batches, between two times and in one shift. It keeps what it reads, for one request."""

    batches: QuerySet[Batch]
    since: datetime = EARLIEST
    until: datetime = LATEST
    shift: str = ""
    may_lag: bool = False  # after an upgrade, it may leave out the batches that have no sums yet
    _covers: dict[object, Cover] = field(default_factory=dict, init=False)

    @cached_property
    def batch_rows(self) -> dict[int, BatchRow]:
        return {row[0]: BatchRow(*row) for row in self.batches.order_by().values_list(*BatchRow._fields)}

    @cached_property
    def is_lagging(self) -> bool:
        """Say whether it leaves out boards that an upgrade has not yet summed, as they are too many to read."""
        unsummed = [span for span in self._all_stale if span.start == EARLIEST] if self.may_lag else []
        if not unsummed:
            return False
        boards = Board.with_deleted.filter(in_spans(map(self._clipped, unsummed))).order_by()
        return boards[MOST_UNSUMMED_BOARDS:].exists()

    @cached_property
    def is_being_repriced(self) -> bool:
        """Say whether older boards still have earlier prices, which may be in another currency."""
        return Backfill.objects.filter(kind=Backfill.Kind.PRICES).exists()

    def cover(self, edges: Sequence[datetime] = (), in_quarters: Callable[[StoredPeriod], bool] = no_day) -> Cover:
        """Return a cover in which no period has boards on both sides of an edge, and those days come in quarters."""
        key = tuple(edges), in_quarters
        if key not in self._covers:
            periods, spans = self._sorted_out(edges, in_quarters, by_shift=bool(self.shift))
            taken = {period.id: period for period in periods if self._holds(period.span)}
            self._covers[key] = Cover(taken, self._joined(spans, [period.span for period in periods]))
        return self._covers[key]

    @cached_property
    def of_boards(self) -> Q:
        """Return the condition for all its boards, for a question that the stored sums cannot answer."""
        if self.is_lagging:
            return in_spans(self._all_spans)
        return Q(batch__in=self.batches.values("pk")) & self.of_times(None)

    def of_times(self, batches: Container[int] | None) -> Q:
        """Return the condition for its time and shift, which is shorter if it need only hold in some batches."""
        if self.shift:
            return in_spans(span for span in self._all_spans if batches is None or span.batch in batches)
        since = Q(captured_at__gte=self.since) if self.since > EARLIEST else Q()
        return since & (Q(captured_at__lt=self.until) if self.until < LATEST else Q())

    @cached_property
    def _all_spans(self) -> list[Span]:
        periods, spans = self._sorted_out((), no_day, by_shift=bool(self.shift))
        return self._joined([*spans, *(period.span for period in periods)], [])

    def shifts_by_batch(self) -> dict[int, list[str]]:
        """Return the names of the shifts in which each batch has boards, in the order of the day."""
        periods, spans = self._sorted_out((), no_day, by_shift=True)
        worked = {(period.span.batch, self._shift_of(period.span)) for period in periods}
        unsure = defaultdict(list)  # a changed span may be empty
        for span in spans:
            name = self._shift_of(span)
            if (span.batch, name) not in worked:
                unsure[name].append(span)
        for name, own in unsure.items():
            batches = Board.with_deleted.filter(in_spans(own)).order_by().values_list("batch", flat=True).distinct()
            worked.update((batch, name) for batch in batches)
        order = self._schedule.names
        names = defaultdict(list)
        for batch, name in sorted(worked, key=lambda pair: order.index(pair[1]) if pair[1] in order else len(order)):
            if name:
                names[batch].append(name)
        return names

    @cached_property
    def _schedule(self) -> Schedule:
        return Schedule.current()

    @cached_property
    def _all_stale(self) -> list[Span]:
        """Return the stale spans. They are read before the periods, so one that is made meanwhile loses no board."""
        notes = StaleSpan.objects.filter(batch_id__in=self.batches.values("pk"))
        return [span for batch, own in stale_spans(notes).items() if batch in self.batch_rows for span in own]

    @cached_property
    def _stale(self) -> dict[int, list[Span]]:
        spans = defaultdict(list)
        for span in self._all_stale:
            spans[span.batch].append(span)
        return spans

    @cached_property
    def _days(self) -> list[StoredPeriod]:
        return self._periods(Q(is_day=True, batch__in=self.batches.values("pk")))

    def _periods(self, condition: Q) -> list[StoredPeriod]:
        periods = SumPeriod.objects.filter(condition, start__lt=self.until, end__gt=self.since, retired_at=None)
        rows = periods.values_list("pk", "day", "batch", "start", "end")
        return [
            StoredPeriod(pk, day, Span(batch, *times)) for pk, day, batch, *times in rows if batch in self.batch_rows
        ]

    def _sorted_out(
        self, edges: Sequence[datetime], in_quarters: Callable[[StoredPeriod], bool], by_shift: bool
    ) -> tuple[list[StoredPeriod], list[Span]]:
        """Return periods and spans that each lie wholly inside or wholly outside the scope."""
        stale = self._stale
        limits = sorted({self.since, self.until, *edges})

        def serves(period: StoredPeriod) -> bool:
            batch, start, end = period.span
            return not (
                (batch in stale and any(other.start < end and start < other.end for other in stale[batch]))
                or bisect_right(limits, start) != bisect_left(limits, end)
                or (by_shift and self._schedule.period_at(start).end < end)
            )

        whole, split = [], set()
        for day in self._days:
            if serves(day) and not in_quarters(day):
                whole.append(day)
            else:
                split.add((day.span.batch, day.day))
        spans = [span for span in self._all_stale if not (span.start == EARLIEST and self.is_lagging)]
        if split:
            batches, days = zip(*split, strict=True)
            for quarter in self._periods(Q(is_day=False, batch__in=set(batches), day__in=set(days))):
                if (quarter.span.batch, quarter.day) not in split:
                    continue
                if serves(quarter):
                    whole.append(quarter)
                else:
                    spans.append(quarter.span)
        if by_shift:
            return whole, list(self._cut_at_shifts(self._trimmed(spans)))
        return whole, [span for span in map(self._clipped, spans) if span.start < span.end]

    def _clipped(self, span: Span) -> Span:
        return Span(span.batch, max(span.start, self.since), min(span.end, self.until))

    def _trimmed(self, spans: list[Span]) -> Iterator[Span]:
        """Clip the spans to the scope's time. Those of an upgrade have no end, so they get their boards' times."""
        endless = [self._clipped(span) for span in spans if span.end == LATEST]
        boards = Board.with_deleted.filter(in_spans(endless)).order_by().values_list("batch")
        for batch, first, last in boards.annotate(Min("captured_at"), Max("captured_at")) if endless else ():
            yield Span(batch, first, last + INSTANT)
        yield from (self._clipped(span) for span in spans if span.end != LATEST)

    def _cut_at_shifts(self, spans: Iterable[Span]) -> Iterator[Span]:
        for batch, start, end in spans:
            if start < end:
                edges = [start, *self._schedule.edges_between(start, end), end]
                yield from (Span(batch, *ends) for ends in pairwise(edges))

    def _shift_of(self, span: Span) -> str:
        return self._schedule.shift_of(span.start, self.batch_rows[span.batch].shift)

    def _holds(self, span: Span) -> bool:
        return self.since <= span.start < self.until and (
            not self.shift or name_key(self._shift_of(span)) == name_key(self.shift)
        )

    def _joined(self, spans: list[Span], others: list[Span]) -> list[Span]:
        """Return the spans that it holds, joined wherever no other boards lie between them."""
        batches = {span.batch for span in spans}
        every = [(span, self._holds(span)) for span in spans] + [(one, False) for one in others if one.batch in batches]
        joined: list[Span] = []
        others_until: dict[int, datetime] = {}
        for span, is_held in sorted(every):
            reach = others_until.get(span.batch, EARLIEST)
            if not is_held:
                others_until[span.batch] = max(reach, span.end)
            elif joined and joined[-1].batch == span.batch and reach <= joined[-1].start:
                joined[-1] = joined[-1]._replace(end=max(joined[-1].end, span.end))
            else:
                joined.append(span)
        return joined
