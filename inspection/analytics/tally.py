"""Add up some boards: from the stored sums as far as those reach, and the rest from the boards' own rows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from django.db.models import Case, F, Max, Min, QuerySet, Sum, Value, When

from inspection.analytics.sums.columns import AMOUNTS
from inspection.analytics.sums.scope import BatchRow, Cover, Scope, StoredPeriod, no_day
from inspection.analytics.sums.spans import Span, id_list, in_spans
from inspection.models import Board, BoardSum

from .totals import Totals, added

Key = TypeVar("Key", bound=Hashable)

_STORED_EXTENT = Min("first_id"), Max("last_id"), Min("first_at"), Max("last_at")
_LIVE_EXTENT = Min("pk"), Max("pk"), Min("captured_at"), Max("captured_at")


class TallyPart(NamedTuple):
    """Some chosen boards of one batch, with the range of their ids and times."""

    batch: int
    first_id: int
    last_id: int
    first_at: datetime
    last_at: datetime
    totals: Totals


@dataclass(frozen=True)
class Tally:
    """One choice of boards, put both to the boards and to a summary table. Both are then narrowed to the scope."""

    scope: Scope
    boards: QuerySet[Board]
    stored: QuerySet[Any] | None  # None if no summary table can tell these boards from the others
    # The fields of `Totals` that it fills, each with where a stored row has it.
    amounts: Mapping[str, Any] = field(default_factory=lambda: {name: F(name) for name in AMOUNTS})
    _of_periods: dict[int, list[TallyPart]] = field(default_factory=dict, init=False, compare=False)
    _of_spans: dict[Hashable, list[TallyPart]] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def parts(self) -> list[TallyPart]:
        """Return all its boards, in the fewest parts."""
        return self.parts_of(self.cover())

    @cached_property
    def whole(self) -> Totals:
        """Return the totals of all its boards."""
        return added(part.totals for part in self.parts)

    @cached_property
    def batches(self) -> list[BatchRow]:
        """Return the batches in which it has boards."""
        return [self.scope.batch_rows[pk] for pk in sorted({part.batch for part in self.parts})]

    @cached_property
    def times(self) -> tuple[datetime, datetime] | None:
        """Return the times of its first and its last board, or None if it has no boards."""
        if "parts" in vars(self):  # they have been read already
            parts = self.parts
            return (min(part.first_at for part in parts), max(part.last_at for part in parts)) if parts else None
        cover = self.cover()
        ends = [
            *self.in_periods(cover).aggregate(*_STORED_EXTENT[2:]).values(),
            *self.unsummed(cover).aggregate(*_LIVE_EXTENT[2:]).values(),
        ]
        times = [end for end in ends if end]
        return (min(times), max(times)) if times else None

    def by_batch(self, key: Callable[[BatchRow], Key]) -> dict[Key, Totals]:
        """Return the totals of each group of batches that have the same key."""
        return _by_key((key(self.scope.batch_rows[part.batch]), part.totals) for part in self.parts)

    def by_time(self, edges: Sequence[datetime]) -> list[Totals]:
        """Return the totals from each edge to the next."""
        parts = self.parts_of(self.cover(edges), edges)
        totals = _by_key((bisect_right(edges, part.first_at), part.totals) for part in parts)
        return [totals.get(place, Totals()) for place in range(1, len(edges))]

    def by_kind(self, kind: str) -> dict[Any, Totals]:
        """Return the totals for each value of one of `KINDS`."""
        cover = self.cover()
        if self.stored is not None and self.stored.model is not BoardSum:
            return Tally(self.scope, self.boards, None).by_kind(kind)
        rows = []
        if cover and cover.periods:
            rows += _grouped(self.in_periods(cover), [kind, "period__batch__synthetic"], self._stored_sums)
        if cover is None or cover.spans:
            rows += _grouped(self.unsummed(cover), [F(kind), "batch__synthetic"], self._live_sums)
        return _by_key((key, self._totals(amounts, is_synthetic)) for key, is_synthetic, *amounts in rows)

    def cover(
        self, edges: Sequence[datetime] = (), in_quarters: Callable[[StoredPeriod], bool] = no_day
    ) -> Cover | None:
        """Return `Scope.cover`, or None if every board must be read from its own row."""
        return None if self.stored is None else self.scope.cover(edges, in_quarters)

    def quarters_of(self, batches: Container[int]) -> Cover | None:
        """Return the cover of those batches alone, in quarters of an hour."""
        cover = self.cover(in_quarters=lambda day: day.span.batch in batches)
        return cover and cover.of_batches(batches)

    def in_periods(self, cover: Cover | None) -> QuerySet[Any]:
        """Return its stored rows in the cover."""
        if self.stored is None or cover is None:
            return BoardSum.objects.none()
        return self.stored.filter(period__in=id_list(cover.periods))

    def unsummed(self, cover: Cover | None) -> QuerySet[Board]:
        """Return its boards that are in none of the cover's periods."""
        if cover is None:
            return self.boards.filter(self.scope.of_boards)
        return self.boards.filter(in_spans(cover.spans)) if cover.spans else self.boards.none()

    def parts_of(self, cover: Cover | None, edges: Sequence[datetime] = ()) -> list[TallyPart]:
        """Return its boards in the cover, in parts that reach over none of the edges for which that was made."""
        parts = self._stored_parts(cover) if cover else []
        if cover is None or cover.spans:
            parts += self._live_parts(cover, edges if cover is None else _between_spans(edges, cover.spans))
        return parts

    def _live_parts(self, cover: Cover | None, edges: Sequence[datetime]) -> list[TallyPart]:
        """Return the parts of the boards that are in none of the cover's periods."""
        key = cover and tuple(cover.spans), tuple(edges)
        if key not in self._of_spans:
            keys = [place_among(edges), "batch"] if edges else ["batch"]
            live = _grouped(self.unsummed(cover), keys, [*_LIVE_EXTENT, *self._live_sums])
            self._of_spans[key] = self._as_parts(row[len(keys) - 1 :] for row in live)
        return self._of_spans[key]

    def _stored_parts(self, cover: Cover) -> list[TallyPart]:
        """Return the parts of the cover's periods. The covers of one page share most, and each is read once."""
        if unread := {pk: period for pk, period in cover.periods.items() if pk not in self._of_periods}:
            rows = _grouped(self.in_periods(Cover(unread, [])), ["period"], [*_STORED_EXTENT, *self._stored_sums])
            self._of_periods.update({pk: [] for pk in unread})
            self._of_periods.update({pk: self._as_parts([(unread[pk].span.batch, *rest)]) for pk, *rest in rows})
        return [part for pk in cover.periods for part in self._of_periods[pk]]

    def _as_parts(self, rows: Iterable[Sequence[Any]]) -> list[TallyPart]:
        known = self.scope.batch_rows  # another batch may have come since they were read
        parts = (
            TallyPart._make([*row[:5], self._totals(row[5:], known[row[0]].synthetic)])
            for row in rows
            if row[0] in known
        )
        return [part for part in parts if part.totals.boards]

    @property
    def _stored_sums(self) -> list[Sum]:
        return [Sum(amount) for amount in self.amounts.values()]

    @property
    def _live_sums(self) -> list[Sum]:
        return [Sum(name) for name in self.amounts]

    def _totals(self, amounts: Sequence[Any], is_synthetic: bool) -> Totals:
        values = dict(zip(self.amounts, amounts, strict=True))
        totals = Totals(**values, synthetic=values["boards"] if is_synthetic else 0)
        return totals.without_money() if totals.listed and self.scope.is_being_repriced else totals


def place_among(edges: Sequence[datetime]) -> Case:
    """Return in SQL how many of the edges a board's time has reached."""
    return Case(*(When(captured_at__lt=edge, then=n) for n, edge in enumerate(edges)), default=Value(len(edges)))


def _between_spans(edges: Sequence[datetime], spans: list[Span]) -> list[datetime]:
    """Return those of the edges that it takes to keep the spans' boards apart. Each costs time in a query."""
    places = {n for span in spans for n in range(bisect_right(edges, span.start), bisect_right(edges, span.end) + 1)}
    return [edges[place] for place in sorted(places)[:-1]]


def _grouped(rows: QuerySet[Any], keys: list[Any], sums: list[Any]) -> list[Any]:
    return list(rows.values_list(*keys).annotate(**{f"sum_{number}": one for number, one in enumerate(sums)}))


def _by_key(pairs: Iterable[tuple[Key, Totals]]) -> dict[Key, Totals]:
    groups = defaultdict(list)
    for key, totals in pairs:
        groups[key].append(totals)
    return {key: added(own) for key, own in groups.items()}
