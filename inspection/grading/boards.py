"""Lay many boards out as columns, so that NumPy judges them all at once. One board is a table of one.

Each side of each board is a **lane**. The lanes lie end to end on one axis, far apart, so that one sorted array serves
all of them.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from inspection.vision.classes import defect_class
from inspection.vision.extents import EXTENT, HUNDREDTHS, TENTHS, Extents

from .grades import UNDECLARED, Declared
from .limits import Limit

Whole = NDArray[np.int64]
Mask = NDArray[np.bool_]
Real = NDArray[np.float64]

FAR_MM = 2**20 - 1  # beyond the end of any board
LANE = 2**25  # tenths of a millimetre from the start of one lane to the next


class BoardTable:
    """The sides and findings of some boards. Arrays about sides have a row per board and a column per side."""

    def __init__(self, boards: Sequence[Extents], declared: Sequence[Declared] | None = None) -> None:
        self.boards, self.declared = boards, declared or [UNDECLARED] * len(boards)
        self.count = len(boards)
        self.seen_mm = np.array([board.seen_mm for board in boards], np.int64).clip(0, FAR_MM - 1)
        self.length_mm = np.array([board.length_mm for board in boards], float)
        self._lay_out_sides()
        self._lay_out_findings()
        self._counted: dict[object, Whole] = {}

    def _lay_out_sides(self) -> None:
        counts = np.array([len(board.faces) for board in self.boards], np.int64)
        self.sides = int(counts.max(initial=1))
        self.is_seen: Mask = np.arange(self.sides) < counts[:, None]
        faces = list(chain.from_iterable(board.faces for board in self.boards))
        self._face_names = np.full(self.is_seen.shape, "", object)
        measured_mm, self.is_edge = np.zeros(self.is_seen.shape), np.zeros(self.is_seen.shape, bool)
        self._face_names[self.is_seen] = [face[0].casefold() for face in faces]
        measured_mm[self.is_seen] = [face[1] for face in faces]
        self.is_edge[self.is_seen] = [face[2] for face in faces]
        self.is_wide: Mask = self.is_seen & ~self.is_edge
        self.measured_width_mm: Real = measured_mm.max(axis=1)
        self.declared_width_mm = np.array([one.width_mm or 0 for one in self.declared], float)
        thickness_mm = np.array([one.thickness_mm or 0 for one in self.declared], float)[:, None]
        self.side_width_mm: Real = np.where(
            self.is_edge,
            np.where(thickness_mm > 0, thickness_mm, measured_mm),
            np.where(self.declared_width_mm > 0, self.declared_width_mm, self.measured_width_mm)[:, None],
        )

    def _lay_out_findings(self) -> None:
        self.rows = np.frombuffer(b"".join(board.rows for board in self.boards), EXTENT)
        counts = np.array([len(board.rows) // EXTENT.itemsize for board in self.boards], np.int64)
        names = list(chain.from_iterable(board.classes for board in self.boards))
        self._class_numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        numbers = np.array([self._class_numbers[name] for name in names], np.int32)
        first_name = np.cumsum([0, *(len(board.classes) for board in self.boards)])[:-1]
        self._defect = numbers[first_name.repeat(counts) + self.rows["defect"]]
        self.lane: Whole = (np.arange(self.count) * self.sides).repeat(counts) + self.rows["face"]
        self.start: Whole = np.minimum(self.rows["start"], FAR_MM * TENTHS).astype(np.int64)
        self.end: Whole = np.minimum(self.rows["end"], FAR_MM * TENTHS).astype(np.int64)

    @cached_property
    def longest(self) -> Whole:
        return np.maximum(self.end - self.start, self.rows["across"])

    @cached_property
    def size(self) -> Whole:
        """Give the size by which a finding is too small to count: a knot's mean diameter, or else the longer side."""
        is_knot = np.array([defect_class(name).is_knot for name in self._class_numbers], bool)
        return np.where(is_knot[self._defect], self.rows["diameter"], self.longest)

    def named(self, face: str) -> Mask:
        """Mark the sides of this name."""
        return self._face_names == face.casefold()

    def wide_face(self, number: int) -> Mask:
        """Mark each board's first or second wide face. If only one was photographed, it stands for both."""
        counts = np.maximum(self.is_wide.sum(axis=1, keepdims=True), 1)
        return self.is_wide & (self.is_wide.cumsum(axis=1) - 1 == number % counts)

    def counted(self, limit: Limit, ignored_mm: float) -> Whole:
        """List the findings that count for a limit, on whichever side they are."""
        zone_mm = limit.zone_mm if limit.zone == "edges" else None
        key = limit.classes, limit.from_mm, limit.by_longest_side, limit.above_strength, zone_mm, ignored_mm
        if key not in self._counted:
            is_wanted = np.array([name in limit.classes for name in self._class_numbers], bool)
            found = np.flatnonzero(is_wanted.take(self._defect))
            if ignored_mm:
                found = found[self.size[found] / TENTHS > ignored_mm]
            if limit.from_mm:
                found = found[(self.longest if limit.by_longest_side else self.size)[found] / TENTHS >= limit.from_mm]
            if limit.above_strength is not None:
                found = found[self.rows["strength"][found] / HUNDREDTHS > limit.above_strength]
            if zone_mm is not None:
                found = found[self.rows["from_edge"][found] / TENTHS < zone_mm]
            self._counted[key] = found
        return self._counted[key]

    def measured(self, limit: Limit, findings: Whole) -> Real:
        """Give each finding's size or strength, as a limit on single findings takes it."""
        if limit.measure == "strength":
            return self.rows["strength"][findings] / HUNDREDTHS
        if limit.measure == "length":
            return (self.end[findings] - self.start[findings]) / TENTHS
        return (self.longest if limit.measure == "size" else self.rows[limit.measure])[findings] / TENTHS

    def allowed(self, limit: Limit, lanes: Whole) -> Real:
        """Give the most that a limit allows in each of these lanes."""
        return (limit.most + limit.width_percent * self.side_width_mm.ravel()[lanes] / 100).round(6)

    def keeping(self, choices: Iterable[Collection[int]]) -> "BoardTable":
        """Make a table of this one's only board, once with each choice of its findings."""
        boards = [self.boards[0].with_findings(self.rows[sorted(kept)]) for kept in choices]
        return BoardTable(boards, [self.declared[0]] * len(boards))
