"""Check pieces of many boards against the limits of a grade.

Every check answers one question: if this piece fails, where is the first place that a piece of its length could start?
A piece that passes keeps its own start. Sliding a piece on until no check moves it finds the first place where it fits,
to the millimetre, in a few steps.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from inspection.vision.extents import TENTHS

from .boards import FAR_MM, LANE, BoardTable, Mask, Whole
from .limits import COUNTS, Limit

METRE_MM = 1000
_BITS = FAR_MM.bit_length()


class Check(Protocol):
    def next_start(self, boards: Whole, start_mm: Whole, length_mm: Whole) -> Whole:
        """Give each piece's own start if it passes, or else a later one before which all pieces of its length fail."""


class Breaches(NamedTuple):
    """Places that break a limit. A piece must end at `before_mm` or sooner, or start at `after_mm` or later."""

    lane: Whole
    before_mm: Whole
    after_mm: Whole


def _breaches(before: Whole, after: Whole) -> Breaches:
    """Make breaches from places on the axis of the lanes."""
    lane = before // LANE
    return Breaches(lane, (before - lane * LANE) // TENTHS, -((lane * LANE - after) // TENTHS))


def offenders(table: BoardTable, limit: Limit, counted: Whole) -> Whole:
    """List the findings that break a limit on single findings."""
    if limit.allows_none:
        return counted
    return counted[table.measured(limit, counted) > table.allowed(limit, table.lane[counted])]


def find_breaches(table: BoardTable, limit: Limit, counted: Whole) -> Breaches:
    """Find where single findings break a limit, or where too many stand together."""
    is_crowd = limit.measure in COUNTS and not limit.allows_none
    findings = counted if is_crowd else offenders(table, limit, counted)
    if not len(findings):
        return Breaches(findings, findings, findings)
    origins = table.lane[findings] * LANE
    starts, ends = origins + table.start[findings], origins + table.end[findings]
    if not is_crowd:
        return _breaches(starts, ends)
    # A stretch touches as many findings as start before its end, less those that end before its start.
    starts = np.sort(starts)[int(limit.most) :]
    ends = np.sort(ends)[: len(starts)]
    reach_mm = METRE_MM if limit.measure == "count_per_metre" else FAR_MM
    is_close = starts - ends < reach_mm * TENTHS
    return _breaches(starts[is_close], ends[is_close])


class Barriers:
    """All the breaches on some boards, whichever side they are on, in order along each board."""

    def __init__(self, table: BoardTable, breaches: list[Breaches]) -> None:
        origins = np.arange(table.count) << 2 * _BITS
        keys = [origins, origins | FAR_MM << _BITS]  # each board begins and ends with a barrier that stops no piece
        keys += [
            (one.lane // table.sides << _BITS | one.before_mm) << _BITS | one.after_mm
            for one in breaches
            if len(one.lane)
        ]
        packed = np.sort(np.concatenate(keys))
        self._before = packed >> _BITS
        self._reach = np.maximum.accumulate(self._before & ~FAR_MM | packed & FAR_MM) & FAR_MM

    def next_start(self, boards: Whole, start_mm: Whole, length_mm: Whole) -> Whole:
        last = self._before.searchsorted((boards << _BITS) + (start_mm + length_mm).clip(1, FAR_MM)) - 1
        return np.maximum(start_mm, self._reach[last])

    def stretches(self, from_mm: Whole, until_mm: Whole) -> tuple[Whole, Whole, Whole]:
        """Give the board, start and end of stretches, such that every piece that passes lies within one of them."""
        boards = self._before[:-1] >> _BITS
        starts = np.maximum(self._reach[:-1], from_mm[boards])
        return boards, starts, np.minimum(self._before[1:] & FAR_MM, until_mm[boards])

    def longest_mm(self, from_mm: Whole, until_mm: Whole) -> Whole:
        """Give the length of each board's longest piece that passes."""
        boards, starts, ends = self.stretches(from_mm, until_mm)
        return np.maximum.reduceat(ends - starts, boards.searchsorted(np.arange(len(from_mm)))).clip(0)


class RunningTotal:
    """How much length or area some findings have taken up by each place on the axis of the lanes, in whole numbers."""

    def __init__(self, table: BoardTable, limit: Limit, counted: Whole) -> None:
        origins = table.lane[counted] * LANE
        self.starts, self.ends = origins + table.start[counted], origins + table.end[counted]
        weights = np.ones(len(counted), np.int64)
        if limit.measure == "area_percent":
            weights = table.rows["breadth"][counted].astype(np.int64)
        places = np.concatenate([[-LANE], self.starts, self.ends])
        order = places.argsort()
        self._places, self._slopes = places[order], np.concatenate([[0], weights, -weights])[order].cumsum()
        if limit.measure == "length_percent":
            self._slopes = self._slopes.clip(0, 1)  # findings that overlap along the board count once
        self._totals = np.concatenate([[0], (self._slopes[:-1] * np.diff(self._places)).cumsum()])
        self.by_lane = np.bincount(table.lane[counted], weights * (self.ends - self.starts), table.is_seen.size)

    def at(self, places: Whole) -> Whole:
        last = self._places.searchsorted(places, "right") - 1
        return self._totals[last] + self._slopes[last] * (places - self._places[last])

    def overshoot(self, starts: Whole, ends: Whole, most: Whole) -> Whole:
        """Give the millimetres by which each stretch's start must move on, for the rest to hold no more than `most`."""
        needed = self.at(ends) - most
        over = np.flatnonzero(self.at(starts) < needed)
        last = self._totals.searchsorted(needed[over]) - 1
        places = self._places[last] - (self._totals[last] - needed[over]) // self._slopes[last]
        moves = np.zeros(len(starts), np.int64)
        moves[over] = -((starts[over] - places) // TENTHS)
        return moves

    def full_metres(self, most_mm: float) -> Breaches:
        """Find the metres that hold too much, among those that start or end with a finding."""
        starts = np.concatenate([self.starts, np.maximum(self.ends - METRE_MM * TENTHS, self.ends // LANE * LANE)])
        starts = starts[self.by_lane[starts // LANE] > most_mm * TENTHS]
        starts = starts[self.at(starts + METRE_MM * TENTHS) - self.at(starts) > most_mm * TENTHS]
        # Only a piece that holds the whole metre is ruled out here. `TotalCheck` sees to a piece's first and last.
        return _breaches(starts + METRE_MM * TENTHS - 1, starts + 1)


@dataclass(frozen=True)
class TotalCheck:
    """A limit on the length or area that findings add up to, on the chosen sides."""

    table: BoardTable
    limit: Limit
    total: RunningTotal
    sides: Mask

    def whole(self, lanes: Whole, length_mm: Whole) -> Whole:
        """Give the total that would measure 100%, or 100 mm, in pieces of these lengths."""
        if self.limit.measure == "length_per_metre":
            return np.full(len(lanes), 100 * TENTHS)
        if self.limit.measure == "length_percent":
            return length_mm * TENTHS
        return length_mm * TENTHS * np.rint(self.table.side_width_mm.ravel()[lanes] * TENTHS).astype(np.int64)

    def next_start(self, boards: Whole, start_mm: Whole, length_mm: Whole) -> Whole:
        pieces, sides = self.sides[boards].nonzero()
        lanes = boards[pieces] * self.table.sides + sides
        most = (self.whole(lanes, length_mm[pieces]) * self.limit.most / 100).round(6).astype(np.int64)
        may_fail = self.total.by_lane[lanes] > most
        if not may_fail.any():
            return start_mm
        pieces, lanes, most = pieces[may_fail], lanes[may_fail], most[may_fail]
        starts, lengths = lanes * LANE + start_mm[pieces] * TENTHS, length_mm[pieces] * TENTHS
        ends = starts + lengths
        if self.limit.measure == "length_per_metre":
            metre = np.minimum(lengths, METRE_MM * TENTHS)
            first = self.total.overshoot(starts, starts + metre, most)
            moves = np.maximum(first, self.total.overshoot(ends - metre, ends, most))
        else:
            moves = self.total.overshoot(starts, ends, most)
        moved = start_mm.copy()
        np.maximum.at(moved, pieces, start_mm[pieces] + moves)
        return moved


@dataclass(frozen=True)
class EndZones:
    """A check that is only about the two ends of each piece."""

    check: Check
    zone_mm: int

    def next_start(self, boards: Whole, start_mm: Whole, length_mm: Whole) -> Whole:
        zone_mm = np.minimum(length_mm, self.zone_mm)
        rest_mm = length_mm - zone_mm
        far = self.check.next_start(boards, start_mm + rest_mm, zone_mm) - rest_mm
        return np.maximum(self.check.next_start(boards, start_mm, zone_mm), far)
