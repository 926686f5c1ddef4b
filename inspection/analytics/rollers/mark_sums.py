"""Add up the marks of some boards, by their line and source or by where on the face they are."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Sum
from more_itertools import batched, map_reduce

from inspection.analysis.diagnosis import STRENGTH_LEVELS, group_pitches
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.sums.adding import (
    COST_AMOUNTS,
    RUN_AMOUNTS,
    Row,
    add_lists,
    added_up,
    cell_rows,
    source_shares,
)
from inspection.analytics.sums.marks import (
    ANY,
    UNMATCHED,
    SourceKey,
    by_source,
    middle_mm,
    range_key,
    stronger_than,
    tenth_of,
)
from inspection.analytics.sums.scope import Cover, Scope
from inspection.analytics.tally import Tally, place_among
from inspection.analytics.totals import Cost
from inspection.models import CellSum, SourceSum
from inspection.models.changes import IDS_AT_ONCE, quarter_of

from .counted_marks import counted_rows

_REPEATING_SHARE = 0.25  # of a source's runs that must have a longer repeat for it to be believed
_COUNTS = "boards", "priced"
_SOURCE_AMOUNTS = *_COUNTS, *RUN_AMOUNTS
_SOURCE_KEYS = "marks", *SourceKey._fields


class MarkOrigin(NamedTuple):
    """A source on one line, as an address names it."""

    line: int
    source: str


@dataclass(frozen=True)
class MarkSums:
    """What the marks of one source come to."""

    boards: int
    damaged: int
    pitch_mm: float | None
    repeat_mm: float | None
    strength: float | None  # the mean over its boards of the strongest run on each
    stronger: dict[float, int]  # the boards with marks above each of `STRENGTH_LEVELS`, if those were read
    cost: Cost


class MarkRows:
    """The rows of `SourceSum` for a selection, stored or made on the spot. With a source chosen, all are its."""

    def __init__(self, query: BoardQuery) -> None:
        self.query = query
        source = query.chosen.source or None
        stored = query.stored_marks(SourceSum.objects.all(), source) if query.has_summed_sources else None
        self.tally = Tally(query.scope, query.tally.boards, stored)

    @cached_property
    def unsummed(self) -> list[Row]:
        """Return the rows of the boards that have no stored ones, for each batch and quarter of an hour."""
        return self._unsummed(self.tally.cover(), ())

    def _unsummed(self, cover: Cover | None, edges: Sequence[datetime]) -> list[Row]:
        def group(runs: list[Row]) -> dict[SourceKey, list[Row]]:
            if self.query.chosen.source:  # the marks have been filtered by source already
                return {SourceKey(ANY): runs}
            return {key: own for key, own in by_source(runs).items() if key.source != ANY}

        groups: dict[tuple[Any, ...], list[list[Any]]] = defaultdict(list)
        for board, runs in self.query.unsummed(cover):
            when = quarter_of(board["first_at"]), bisect_right(edges, board["first_at"])
            for marks, key, sign, run_amounts in source_shares(board, runs, group):
                groups[board["batch"], *when, marks, *key].append([sign, sign * board["priced"], *run_amounts])
        names = "batch", "quarter", "place", *_SOURCE_KEYS, *_SOURCE_AMOUNTS
        return [dict(zip(names, [*keys, *add_lists(lists)], strict=True)) for keys, lists in groups.items()]

    def by_time(self, edges: Sequence[datetime]) -> list[MarkSums]:
        """Return the sums of the chosen source from each edge to the next."""
        return self._with_stored(self._unsummed(self.tally.cover(edges), edges), edges, _SOURCE_AMOUNTS)

    def costs_by_time(self, edges: Sequence[datetime]) -> list[MarkSums]:
        """Return `by_time` without the pitch and the mean strength. It is faster where edges cut through quarters."""
        boards = self.query.but(source="").tally.unsummed(self.tally.cover(edges))
        rows = counted_rows(boards, self.query.chosen.of_marks, place_among(edges))
        return self._with_stored(rows, edges, (*_COUNTS, *COST_AMOUNTS))

    def _with_stored(
        self, unsummed: Iterable[Row], edges: Sequence[datetime], amounts: Sequence[str]
    ) -> list[MarkSums]:
        cover, places = self.tally.cover(edges), defaultdict(list)
        for row in unsummed:
            places[row["place"]].append(row)
        if cover and cover.periods:
            sums = {f"sum_{name}": Sum(name) for name in amounts}
            for pk, *values in self.tally.in_periods(cover).values_list("period", "marks").annotate(**sums):
                row = dict(zip(["marks", *amounts], values, strict=True))
                places[bisect_right(edges, cover.periods[pk].span.start)].append(row)
        return [_summed(places[place], self.query.scope) for place in range(1, len(edges))]

    def stored(self, sets: list[str], keys: list[str], amounts: Collection[str]) -> list[Row]:
        """Return the stored rows of those sets of marks, added up by source and the further keys."""
        cover = self.tally.cover()
        if not (cover and cover.periods):
            return []
        rows = self.tally.in_periods(cover).filter(marks__in=sets)
        rows = rows if self.query.chosen.source else rows.exclude(source=ANY)
        sums = rows.values_list(*keys, *_SOURCE_KEYS).annotate(**{f"sum_{name}": Sum(name) for name in amounts})
        return [dict(zip([*keys, *_SOURCE_KEYS, *amounts], row, strict=True)) for row in sums]


class OriginFinder:
    """Tells which of some sources a row of `SourceSum` belongs to."""

    def __init__(self, origins: Iterable[MarkOrigin], chosen_source: str) -> None:
        self._chosen = chosen_source
        self._by_tenth: dict[tuple[int, int], str] = {}
        for line, source in origins:
            if UNMATCHED in source and not chosen_source:
                low, high = (tenth_of(float(end)) for end in source.split(UNMATCHED))
                self._by_tenth |= {(line, tenth): source for tenth in range(low, high + 1)}

    def origin_of(self, line: int, source: str, low_tenth: int, high_tenth: int) -> MarkOrigin | None:
        """Return a row's source. It is None for a row that spans two groups of pitches, as its boards count in both."""
        if self._chosen or source != UNMATCHED:
            return MarkOrigin(line, self._chosen or source)
        group = self._by_tenth.get((line, low_tenth))
        return MarkOrigin(line, group) if group and group == self._by_tenth.get((line, high_tenth)) else None


def mark_sums(marks: MarkRows) -> dict[MarkOrigin, MarkSums]:
    """Return the sums of each source. Pitches that fit no roller are grouped, the commonest first."""
    chosen, batches = marks.query.chosen, marks.query.scope.batch_rows
    line = "period__batch__line"
    rows = marks.stored([""], [line], _SOURCE_AMOUNTS) + marks.stored(["faults", "deciding"], [line], _COUNTS)
    rows += [row | {line: batches[row["batch"]].line} for row in marks.unsummed]
    pitches: dict[int, Counter[float]] = defaultdict(Counter)
    for row in rows:
        if row["source"] == UNMATCHED and not row["marks"] and row["runs"]:
            pitches[row[line]][middle_mm(row["low_tenth"])] += row["runs"]
    groups = [
        MarkOrigin(pk, range_key(tenth_of(group.from_mm), tenth_of(group.to_mm)))
        for pk, counts in pitches.items()
        for group in group_pitches(counts)
    ]
    finder = OriginFinder(groups, chosen.source)
    by_origin = defaultdict(list)
    for row in rows:
        if origin := finder.origin_of(row[line], row["source"], row["low_tenth"], row["high_tenth"]):
            by_origin[origin].append(row)
    return {origin: _summed(own, marks.query.scope) for origin, own in by_origin.items()}


def _summed(rows: list[Row], scope: Scope) -> MarkSums:
    sets = map_reduce(rows, lambda row: row["marks"])

    def total(amount: str, marks: str = "") -> Any:
        return sum(row.get(amount, 0) for row in sets.get(marks, ()))

    runs, repeats, strengths = total("runs"), total("repeats"), total("strengths")
    # Marks that cost nothing alone may still share a loss, and some boards must tell whether that is in money.
    counted = next((marks for marks in ("deciding", "faults") if total("boards", marks)), "")
    cost = Cost(total("boards", counted), total("priced", counted), *map(total, COST_AMOUNTS))
    return MarkSums(
        boards=total("boards"),
        damaged=total("boards", "faults"),
        pitch_mm=total("pitch_sum_mm") / runs if total("pitch_sum_mm") else None,
        repeat_mm=total("repeat_sum_mm") / repeats if repeats > _REPEATING_SHARE * runs else None,
        strength=total("strength_sum") / strengths if strengths else None,
        stronger={level: total("boards", stronger_than(level)) for level in STRENGTH_LEVELS},
        cost=cost.without_money() if cost.priced and scope.is_being_repriced else cost,
    )


def damage_by_cell(query: BoardQuery) -> dict[str, list[int]]:
    """Return for each face how many boards have damage against the rules in each cell."""
    chosen = query.chosen
    faces = CellSum.objects.filter(face=chosen.face) if chosen.face else CellSum.objects.all()
    is_plain = chosen.marks in ("", "faults") and chosen.cell is None
    stored = query.stored_marks(faces, chosen.source) if is_plain else None
    tally = Tally(query.scope, query.tally.boards, stored)
    counts = defaultdict(list)
    cover = tally.cover()
    if cover and cover.periods:
        for face, own in tally.in_periods(cover).values_list("face", "counts"):
            counts[face].append(own)
    rows = (row for board, runs in query.unsummed(cover) for row in cell_rows(board, runs) if row["source"] == ANY)
    for some in batched(rows, IDS_AT_ONCE):
        for row in added_up(some, ["face"], ["counts"]):
            counts[row["face"]].append(row["counts"])
    return {face: add_lists(counts[face]) for face in sorted(counts, reverse=True)}
