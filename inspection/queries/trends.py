"""Totals over time, and over the face of a board."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import numpy as np
from django.utils import timezone

from ..cells import count_cells
from ..rollups.blocks import Column
from .found import Found, moment_of
from .selection import Selection
from .totals import Totals

_MOST_PERIODS = 72


def _midnight(local: datetime, days_back: int = 0) -> datetime:
    return datetime.combine(local.date() - timedelta(days_back), time(), local.tzinfo)


@dataclass(frozen=True)
class Unit:
    name: str
    longest: timedelta
    label: str
    floor: Callable[[datetime], datetime]  # by the mill's clock

    def start(self, moment: datetime) -> datetime:
        return self.floor(timezone.localtime(moment)).astimezone(UTC)


_UNITS = (
    Unit("quarter of an hour", timedelta(minutes=15), "%H:%M", lambda local: local),
    Unit("hour", timedelta(hours=1), "%a %H:%M", lambda local: local.replace(minute=0)),
    Unit("day", timedelta(hours=25), "%d %b", _midnight),
    Unit("week", timedelta(days=7, hours=1), "%d %b", lambda local: _midnight(local, local.weekday())),
    Unit("month", timedelta(days=31, hours=1), "%b %Y", lambda local: _midnight(local, local.day - 1)),
)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    label: str
    chosen: Selection
    totals: Totals


@dataclass(frozen=True)
class Trend:
    unit: Unit
    periods: list[Period]

    def of(self, found: Found) -> list[Totals]:
        """Of some of its boards, in the same periods."""
        return found.tally.by_time(
            [*(period.start for period in self.periods), *(last.end for last in self.periods[-1:])]
        )


def trend(found: Found) -> Trend:
    chosen, quarters = found.chosen, found.tally.rows.quarter[found.tally.judged]
    if not len(quarters):
        return Trend(_UNITS[0], [])
    first, last = moment_of(quarters.min()), moment_of(quarters.max())
    unit = next((unit for unit in _UNITS if last - first < _MOST_PERIODS * unit.longest), _UNITS[-1])
    edges = [unit.start(first)]
    while edges[-1] <= last:
        edges.append(unit.start(edges[-1] + unit.longest))
    periods = []
    for (start, end), part in zip(pairwise(edges), found.tally.by_time(edges), strict=True):
        own = chosen.but(since=max(start, chosen.since or start), until=min(end, chosen.until or end))
        periods.append(Period(start, end, timezone.localtime(start).strftime(unit.label), own, part))
    return Trend(unit, periods)


def damage_by_cell(found: Found) -> dict[str, list[int]]:
    """For each face, how many boards have damage against the rules in each cell."""
    touched: dict[str, list[Column]] = defaultdict(list)
    for block, own in found.marks():
        faults = np.flatnonzero(own & block.marks.is_fault)
        faces = block.marks.face.take(faults)
        for code in np.flatnonzero(np.bincount(faces)):
            marks = faults.compress(faces == code)
            starts = np.flatnonzero(np.diff(block.marks.board.take(marks), prepend=-1))
            touched[block.faces[code]].append(np.bitwise_or.reduceat(block.marks.cells.take(marks), starts))
    return {face: count_cells(np.concatenate(touched[face])) for face in sorted(touched, reverse=True)}
