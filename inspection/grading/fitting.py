"""Find where on many boards a piece of some grade and length fits."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import product

import numpy as np

from .boards import FAR_MM, BoardTable, Mask, Whole
from .checks import Barriers, Breaches, Check, EndZones, RunningTotal, TotalCheck, find_breaches
from .grades import EITHER_FACE, Rules
from .limits import TOTALS, Limit

NOWHERE = FAR_MM  # the start of a piece that does not fit
Terms = list[tuple[Limit, Mask]]  # limits, each with the sides that must meet it


def ways_to_meet(table: BoardTable, rules: Rules, grade: int) -> Iterator[Terms]:
    """Yield the terms of a grade for each choice of the better face and the pith face. Meeting one set is enough."""
    own, lower = rules.grades[grade], rules.grades[min(grade + 1, len(rules.grades) - 1)]
    pith_faces = [np.zeros_like(table.is_seen)]
    if rules.pith_face == EITHER_FACE and lower is not own:
        pith_faces = [table.wide_face(0), table.wide_face(1)]
    elif rules.pith_face:
        pith_faces = [table.named(rules.pith_face)]
    has_better = any(limit.side == "better" for limit in own.limits + lower.limits)
    for pith, number in product(pith_faces, range(2 if has_better else 1)):
        sides = {
            "all": table.is_seen,
            "faces": table.is_wide,
            "edges": table.is_edge,
            "better": table.wide_face(number),
        }
        yield [
            (limit, sides[limit.side] & own_sides & (table.named(limit.face) if limit.face else True))
            for limits, own_sides in ((own.limits, ~pith), (lower.limits, pith))
            if own_sides.any()
            for limit in limits
        ]


class Fit:
    """One set of terms, ready to be tried on pieces of the table's boards."""

    def __init__(self, fitter: "Fitter", terms: Terms) -> None:
        self.terms = terms
        table = fitter.table
        everywhere: list[Breaches] = []
        self._checks: list[Check] = []
        for limit, sides in terms:
            counted = table.counted(limit, fitter.rules.ignored_mm)
            if not len(counted):
                continue
            checks: list[Check] = []
            breaches = []
            if limit.measure in TOTALS and not limit.allows_none:
                total = fitter.total(limit, counted)
                checks.append(TotalCheck(table, limit, total, sides))
                if limit.measure == "length_per_metre":
                    breaches.append(_on(sides, total.full_metres(limit.most)))
            else:
                breaches.append(_on(sides, find_breaches(table, limit, counted)))
            if limit.zone == "ends":
                checks.append(Barriers(table, breaches))
                self._checks += [EndZones(check, math.ceil(limit.zone_mm)) for check in checks]
            else:
                self._checks += checks
                everywhere += breaches
        self.barriers = Barriers(table, everywhere)
        self.longest_mm = self.barriers.longest_mm(fitter.from_mm, fitter.until_mm)  # no longer piece can fit

    def next_start(self, boards: Whole, start_mm: Whole, length_mm: Whole) -> Whole:
        for check in (self.barriers, *self._checks):
            start_mm = np.minimum(check.next_start(boards, start_mm, length_mm), NOWHERE)
        return start_mm

    def first_start(self, boards: Whole, from_mm: Whole, until_mm: Whole, length_mm: Whole) -> Whole:
        """Slide each piece on from `from_mm` until it fits, and give its start, or `NOWHERE`."""
        found = np.full(len(boards), NOWHERE)
        pieces = np.flatnonzero((length_mm <= self.longest_mm[boards]) & (from_mm + length_mm <= until_mm))
        start_mm = from_mm[pieces]
        while len(pieces):
            moved_mm = self.next_start(boards[pieces], start_mm, length_mm[pieces])
            fits = moved_mm == start_mm
            found[pieces[fits]] = start_mm[fits]
            goes_on = ~fits & (moved_mm + length_mm[pieces] <= until_mm[pieces])
            pieces, start_mm = pieces[goes_on], moved_mm[goes_on]
        return found


def _on(sides: Mask, breaches: Breaches) -> Breaches:
    if not len(breaches.lane) or sides.all():
        return breaches
    is_on = sides.ravel()[breaches.lane]
    return Breaches(*(column[is_on] for column in breaches))


class Fitter:
    """Tries pieces of a table's boards against the grades of some rules."""

    def __init__(self, table: BoardTable, rules: Rules) -> None:
        self.table, self.rules = table, rules
        self.from_mm: Whole = np.full(table.count, rules.end_trim_mm)
        self.until_mm: Whole = table.seen_mm - rules.end_trim_mm
        self._fits: dict[int, list[Fit]] = {}
        self._totals: dict[tuple[str, int], RunningTotal] = {}

    def total(self, limit: Limit, counted: Whole) -> RunningTotal:
        """Add findings up once for all the grades that limit them. The table keeps each list, so its id is stable."""
        key = limit.measure, id(counted)
        if key not in self._totals:
            self._totals[key] = RunningTotal(self.table, limit, counted)
        return self._totals[key]

    def fits(self, grade: int) -> list[Fit]:
        """List the ways to meet a grade."""
        if grade not in self._fits:
            self._fits[grade] = [Fit(self, terms) for terms in ways_to_meet(self.table, self.rules, grade)]
        return self._fits[grade]

    def longest_mm(self, grade: int) -> Whole:
        """Give, for each board, a length that no piece of this grade can exceed."""
        return reduce(np.maximum, (fit.longest_mm for fit in self.fits(grade)))

    def first_start(self, grade: int, boards: Whole, length_mm: Whole, from_mm: Whole | None = None) -> Whole:
        """Give the first place on each board where a piece of this grade and length can start, or `NOWHERE`."""
        from_mm = self.from_mm[boards] if from_mm is None else from_mm
        starts = [fit.first_start(boards, from_mm, self.until_mm[boards], length_mm) for fit in self.fits(grade)]
        return np.min(starts, axis=0)

    def meets(self, grade: int, boards: Whole, start_mm: Whole, length_mm: Whole) -> Mask:
        """Tell whether each of these pieces meets a grade's limits, whatever its length."""
        return np.any([fit.next_start(boards, start_mm, length_mm) == start_mm for fit in self.fits(grade)], axis=0)
