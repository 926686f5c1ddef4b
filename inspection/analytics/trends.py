"""Add boards up over time, for the columns of a chart."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

from django.utils import timezone

from inspection.models.changes import quarter_of

from .board_query import BoardQuery
from .selection import IS_JUDGED, Selection
from .tally import TallyPart
from .totals import Totals

_MANY_PARTS = 30


def _midnight(local: datetime, days_back: int = 0) -> datetime:
    return datetime.combine(local.date() - timedelta(days_back), time(), local.tzinfo)


@dataclass(frozen=True)
class Unit:
    """The length of a chart's columns, such as a day."""

    name: str
    longest: timedelta
    label: str
    floor: Callable[[datetime], datetime]  # by the mill's clock
    most: int = 72  # columns in one chart

    def start(self, moment: datetime) -> datetime:
        """Return the start of the column that holds that moment."""
        return self.floor(timezone.localtime(moment)).astimezone(UTC)


_UNITS = (
    Unit("quarter of an hour", timedelta(minutes=15), "%H:%M", lambda local: local, most=36),
    Unit("hour", timedelta(hours=1), "%a %H:%M", lambda local: local.replace(minute=0)),
    Unit("day", timedelta(hours=25), "%d %b", _midnight),
    Unit("week", timedelta(days=7, hours=1), "%d %b", lambda local: _midnight(local, local.weekday())),
    Unit("month", timedelta(days=31, hours=1), "%b %Y", lambda local: _midnight(local, local.day - 1)),
)


@dataclass(frozen=True)
class TrendPeriod:
    """One column of a chart, with the selection of its boards and their totals."""

    start: datetime
    end: datetime
    label: str
    chosen: Selection
    totals: Totals


@dataclass(frozen=True)
class Trend:
    """The columns of a chart, oldest first."""

    unit: Unit
    periods: list[TrendPeriod]

    @property
    def edges(self) -> list[datetime]:
        """Return the start of each period, and the end of the last."""
        return [*(period.start for period in self.periods), *(period.end for period in self.periods[-1:])]


def _judged_times(query: BoardQuery, parts: list[TallyPart]) -> tuple[datetime, datetime] | None:
    """Return the times of the first and the last judged board, given the parts that have any.

    A part is at most a day, so among many the ends of the outer ones are near enough for a chart.
    """
    first, last = min(parts, key=lambda part: part.first_at), max(parts, key=lambda part: part.last_at)
    if len(parts) > _MANY_PARTS or all(part.totals.judged == part.totals.boards for part in (first, last)):
        return first.first_at, last.last_at
    return query.only(IS_JUDGED).tally.times


def trend(query: BoardQuery) -> Trend:
    """Return the totals of each period from the first judged board to the last, in the finest unit that fits."""
    chosen = query.chosen
    judged = [part for part in query.tally.parts if part.totals.judged]
    times = _judged_times(query, judged) if judged else None
    if not times:
        return Trend(_UNITS[0], [])
    first, last = map(quarter_of, times)
    unit = next((unit for unit in _UNITS if last - first < unit.most * unit.longest), _UNITS[-1])
    edges = [unit.start(first)]
    while edges[-1] <= last:
        edges.append(unit.start(edges[-1] + unit.longest))
    periods = []
    for (start, end), part in zip(pairwise(edges), query.tally.by_time(edges), strict=True):
        own = chosen.but(since=max(start, chosen.since or start), until=min(end, chosen.until or end))
        periods.append(TrendPeriod(start, end, timezone.localtime(start).strftime(unit.label), own, part))
    return Trend(unit, periods)
