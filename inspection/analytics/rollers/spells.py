"""Count each source's boards over time, to find since when it has been marking them.

Many boards are first counted by the day. For each source, the days around the starts and ends that a page names are
then counted again by the quarter of an hour, so those times are as exact for a year as for a shift.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import cache, cached_property
from operator import add
from typing import NamedTuple

import numpy as np
from django.db.models import Q, Sum
from django.utils import timezone
from more_itertools import chunked

from inspection.analysis.diagnosis import STRENGTH_LEVELS
from inspection.analytics.selection import IS_JUDGED
from inspection.analytics.sums.marks import SourceKey, stronger_than, sums_from
from inspection.analytics.sums.scope import Cover, StoredPeriod, no_day
from inspection.analytics.sums.spans import any_of, id_list
from inspection.analytics.tally import Tally
from inspection.grading.verdict import DECIDED
from inspection.models.changes import INSTANT, QUARTER

from .mark_sums import MarkOrigin, MarkRows, OriginFinder
from .onsets import NAMED_SPELLS, Spell, spell_of

MOST_BOARDS_BY_QUARTER = 120_000  # two shifts of a fast line
_SETS = ["", *map(stronger_than, STRENGTH_LEVELS)]


class _Day(NamedTuple):
    line: int
    date: date


class _Count(NamedTuple):
    """Some marked boards: the number of their first quarter, and how many are in each set of marks."""

    quarter: int
    boards: Sequence[int]


class Spells:
    """The latest spell of each of some sources, which are given in the order in which pages show them.

    Spells are worked out when they are asked for, `at_once` neighbours together.
    """

    def __init__(self, marks: MarkRows, origins: list[MarkOrigin], at_once: int) -> None:
        self._marks = marks
        self._origins = origins
        self._at_once = at_once
        self._output = marks.query.but(source="")
        self._origin_of = cache(OriginFinder(origins, marks.query.chosen.source).origin_of)
        self._zone = timezone.get_default_timezone()
        self._known: dict[MarkOrigin, Spell | None] = {}
        self._judged_in: dict[int, int] = {}  # by the id of a period

    def of(self, origin: MarkOrigin) -> Spell | None:
        """Return the latest spell of one of the sources, or None if it has marked no judged board."""
        if origin not in self._known:
            self._work_out(next(some for some in chunked(self._origins, self._at_once) if origin in some))
        return self._known[origin]

    def _work_out(self, origins: list[MarkOrigin]) -> None:
        """Count more and more days by the quarter, until each source's named times lie within such days."""
        are_few = self._output.totals.boards <= MOST_BOARDS_BY_QUARTER
        days = {origin: [day for day in sorted(self._days) if day.line == origin.line] for origin in origins}
        counts = {} if are_few else self._count(days, by_quarter=False)
        fine: dict[MarkOrigin, set[_Day]] = {origin: set() for origin in origins}
        wanted = days if are_few else {origin: [] for origin in origins}
        while wanted:
            counts |= self._count(wanted, by_quarter=True)
            unsettled = {}
            for origin, new in wanted.items():
                fine[origin].update(new)
                series = sorted(row for day in days[origin] for row in counts[origin, day])
                quarters, judged, *marked = np.array(series, np.int64).reshape(-1, 2 + len(_SETS)).T
                self._known[origin] = spell = spell_of(quarters.tolist(), judged, marked)
                if needed := set(self._days_around(spell, days[origin])) - fine[origin]:
                    unsettled[origin] = list(needed)
            wanted = unsettled

    def _days_around(self, spell: Spell | None, days: list[_Day]) -> Iterator[_Day]:
        """Yield the days on which the named spells begin and end, and beyond each the next day with boards."""
        dates = [day.date for day in days]
        for one in (spell, *spell.earlier[:NAMED_SPELLS]) if spell else ():
            first = bisect_left(dates, self._date_of(one.start))
            before = max(0, first - 1) if one.is_onset else first
            yield from days[before : first + 1]
            if one.end:
                last = bisect_left(dates, self._date_of(one.end - INSTANT))
                yield from days[last : last + 2]

    def _count(
        self, wanted: dict[MarkOrigin, list[_Day]], by_quarter: bool
    ) -> dict[tuple[MarkOrigin, _Day], list[list[int]]]:
        """Return for those sources and days rows of a quarter's number, its judged boards and its marked boards.

        Unless `by_quarter`, each day has one row, under the number of its first quarter.
        """
        sources: dict[_Day, list[MarkOrigin]] = defaultdict(list)
        for origin, days in wanted.items():
            for day in days:
                sources[day].append(origin)
        if not sources:
            return {}

        def in_quarters(period: StoredPeriod) -> bool:
            return self._day_of(period) in sources

        split = in_quarters if by_quarter else no_day
        judged, marked = self._judged(split, sources), self._marked(split, sources)
        counts = {}
        for day, origins in sources.items():
            first = min(judged[day], default=0)
            for origin in origins:
                rows = {quarter: [quarter, boards, *[0] * len(_SETS)] for quarter, boards in judged[day].items()}
                if rows and not by_quarter:
                    rows = {first: [first, sum(judged[day].values()), *[0] * len(_SETS)]}
                for quarter, boards in marked[origin, day]:
                    if row := rows.get(quarter if by_quarter else first):
                        row[2:] = map(add, row[2:], boards)
                counts[origin, day] = list(rows.values())
        return counts

    def _judged(self, in_quarters: Callable[[StoredPeriod], bool], days: Container[_Day]) -> dict[_Day, Counter[int]]:
        """Return the judged boards of those days, by the first quarter of the periods that they are in."""
        counts: dict[_Day, Counter[int]] = defaultdict(Counter)
        for (day, quarter), boards in self._unsummed.items():
            counts[day][quarter] += boards
        periods = self._periods(self._tally.cover(in_quarters=in_quarters), days)
        if unread := {pk: period for pk, period in periods.items() if pk not in self._judged_in}:
            self._judged_in |= dict.fromkeys(unread, 0)
            self._judged_in.update(
                self._tally.in_periods(Cover(unread, [])).values_list("period").annotate(Sum("boards"))
            )
        for pk, period in periods.items():
            if self._judged_in[pk]:
                counts[self._day_of(period)][_number(period.span.start)] += self._judged_in[pk]
        return counts

    def _marked(
        self, in_quarters: Callable[[StoredPeriod], bool], sources: dict[_Day, list[MarkOrigin]]
    ) -> dict[tuple[MarkOrigin | None, _Day], list[_Count]]:
        """Return the marked boards of those days' sources."""
        counts = defaultdict(list)
        for row in self._marks.unsummed:
            day = _Day(self._lines[row["batch"]], self._date_of(row["quarter"]))
            origin = self._origin_of(day.line, *(row[name] for name in SourceKey._fields))
            boards = [row["boards"] if row["marks"] == name else 0 for name in _SETS]
            counts[origin, day].append(_Count(_number(row["quarter"]), boards))
        periods = self._periods(self._marks.tally.cover(in_quarters=in_quarters), sources)
        alike = defaultdict(list)
        for pk, period in periods.items():
            alike[tuple(sources[self._day_of(period)])].append(pk)
        conditions = [Q(period__in=id_list(ids)) & self._of_sources(origins) for origins, ids in alike.items()]
        if conditions:
            rows = self._marks.tally.in_periods(Cover(periods, [])).filter(any_of(conditions), marks__in=_SETS)
            sums = {f"in_{n}": Sum("boards", filter=Q(marks=name), default=0) for n, name in enumerate(_SETS)}
            places = {pk: (self._day_of(period), _number(period.span.start)) for pk, period in periods.items()}
            for pk, source, low, high, *boards in rows.values_list("period", *SourceKey._fields).annotate(**sums):
                day, quarter = places[pk]
                counts[self._origin_of(day.line, source, low, high), day].append(_Count(quarter, boards))
        return counts

    def _of_sources(self, origins: Iterable[MarkOrigin]) -> Q:
        """Return the condition for the rows of those sources. With a source chosen, all rows are its own."""
        if self._marks.query.chosen.source:
            return Q()
        return any_of([condition for origin in origins if (condition := sums_from(origin.source))])

    def _periods(self, cover: Cover | None, days: Container[_Day]) -> dict[int, StoredPeriod]:
        return {pk: period for pk, period in cover.periods.items() if self._day_of(period) in days} if cover else {}

    @cached_property
    def _tally(self) -> Tally:
        """Return the judged boards of the lines."""
        return self._output.only(IS_JUDGED).tally

    @cached_property
    def _unsummed(self) -> Counter[tuple[_Day, int]]:
        """Return the number of judged boards that are in no period, by their day and quarter."""
        boards = (board for board, _ in self._output.unsummed(self._tally.cover()) if board["outcome"] in DECIDED)
        return Counter(
            (_Day(self._lines[board["batch"]], self._date_of(board["first_at"])), _number(board["first_at"]))
            for board in boards
        )

    @cached_property
    def _days(self) -> set[_Day]:
        """Return the days on which each line may have had boards."""
        cover = self._tally.cover()
        return {day for day, _ in self._unsummed}.union(map(self._day_of, cover.periods.values() if cover else ()))

    @cached_property
    def _lines(self) -> dict[int, int]:
        return {pk: batch.line for pk, batch in self._output.scope.batch_rows.items()}

    def _day_of(self, period: StoredPeriod) -> _Day:
        return _Day(self._lines[period.span.batch], period.day)

    def _date_of(self, moment: datetime) -> date:
        return moment.astimezone(self._zone).date()


def _number(moment: datetime) -> int:
    """Return the number of its quarter of an hour since 1970."""
    return int(moment.timestamp() // QUARTER.total_seconds())
