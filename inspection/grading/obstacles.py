"""Say what keeps one piece of one board out of a grade: the limits, the findings, and what they measure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from inspection.vision.extents import TENTHS

from .boards import FAR_MM, LANE, BoardTable, Whole
from .checks import METRE_MM, TotalCheck, offenders
from .fitting import Fitter, Terms
from .limits import COUNTS, TOTALS, Limit
from .solving import best_piece

Span = tuple[int, int]
_MOST_SUSPECTS = 30  # among more faults than this, no small one decides anything


@dataclass(frozen=True)
class Obstacle:
    """One limit that one side of a piece breaks."""

    grade: str
    limit: Limit
    face: str
    findings: tuple[int, ...]  # by index, the largest first; of a limit on a metre, those in the worst one
    involved: tuple[int, ...]  # all that take part in breaking it, in any metre
    measured: float | None  # in the limit's unit; None if it allows none at all
    allowed: float

    @property
    def is_joint(self) -> bool:
        """Tell whether the findings break the limit only together, by their number or their total."""
        return self.measured is not None and self.limit.measure in COUNTS + TOTALS

    @property
    def excess(self) -> float:
        """Tell how many times the allowed amount is measured."""
        return self.measured / self.allowed if self.measured and self.allowed else math.inf


def find_obstacles(fitter: Fitter, grade: int, span: Span) -> tuple[Obstacle, ...]:
    """List what keeps a span of the fitter's only board out of a grade.

    Where either face may be the better one or the pith face, the choice with the fewest obstacles counts.
    """
    name = fitter.rules.grades[grade].name
    return min((tuple(_against(fitter, name, fit.terms, span)) for fit in fitter.fits(grade)), key=len)


def _against(fitter: Fitter, grade: str, terms: Terms, span: Span) -> Iterator[Obstacle]:
    table = fitter.table
    for limit, sides in terms:
        counted = table.counted(limit, fitter.rules.ignored_mm)
        if not len(counted):
            continue
        zone_mm = min(math.ceil(limit.zone_mm), span[1] - span[0])
        ends = (span[0], span[0] + zone_mm), (span[1] - zone_mm, span[1])
        for lane in np.flatnonzero(sides[0]).tolist():
            for zone in dict.fromkeys(ends) if limit.zone == "ends" else [span]:
                if found := _measure(fitter, limit, counted, lane, zone):
                    worst, involved, measured = found
                    face, allowed = table.boards[0].faces[lane][0], float(table.allowed(limit, np.array([lane]))[0])
                    yield Obstacle(
                        grade, limit, face, tuple(worst.tolist()), tuple(involved.tolist()), measured, allowed
                    )


def _measure(
    fitter: Fitter, limit: Limit, counted: Whole, lane: int, span: Span
) -> tuple[Whole, Whole, float | None] | None:
    """Give the worst findings, all that are involved, and what the worst measure, if they break the limit."""
    table, (start, end) = fitter.table, (span[0] * TENTHS, span[1] * TENTHS)
    own = counted[(table.lane[counted] == lane) & (table.start[counted] < end) & (table.end[counted] > start)]
    if not len(own):
        return None
    own = own[np.argsort(-table.size[own], kind="stable")]
    if limit.allows_none:
        return own, own, None
    if limit.measure in COUNTS:
        reach = (METRE_MM if limit.measure == "count_per_metre" else FAR_MM) * TENTHS
        firsts = table.end[own][:, None]
        windows = (table.end[own] >= firsts) & (table.start[own] < firsts + reach)
        values = windows.sum(axis=1)
    elif limit.measure in TOTALS:
        total = fitter.total(limit, counted)
        length = min(end - start, METRE_MM * TENTHS) if limit.measure == "length_per_metre" else end - start
        starts = np.unique(np.concatenate([table.start[own], table.end[own] - length]).clip(start, end - length))
        starts = np.append(starts, [start, end - length])
        windows = (table.end[own] > starts[:, None]) & (table.start[own] < starts[:, None] + length)
        whole = TotalCheck(table, limit, total, table.is_seen).whole(np.array([lane]), np.array([span[1] - span[0]]))
        values = (100 * (total.at(lane * LANE + starts + length) - total.at(lane * LANE + starts)) / whole).round(9)
    else:
        own = offenders(table, limit, own)
        own = own[np.argsort(-table.measured(limit, own), kind="stable")]
        return (own, own, float(table.measured(limit, own)[0])) if len(own) else None
    if values.max() <= limit.most:
        return None
    return own[windows[values.argmax()]], own[windows[values > limit.most].any(axis=0)], float(values.max())


def decisive(fitter: Fitter, obstacles: Sequence[Obstacle]) -> tuple[Limit, int]:
    """Return the limit without whose findings the board would give most in that grade, and likewise one finding.

    Between equals, it is the one that would cost most alone.
    """
    grade = fitter.rules.rank(obstacles[0].grade)
    by_limit: dict[Limit, set[int]] = {}
    for obstacle in obstacles:
        by_limit.setdefault(obstacle.limit, set()).update(obstacle.involved)
    everything = set(range(len(fitter.table.rows)))
    limit = list(by_limit)[_costliest(fitter, grade, list(by_limit.values()), everything)]
    suspects = sorted(by_limit[limit], key=lambda index: (-fitter.table.longest[index], index))[:_MOST_SUSPECTS]
    return limit, suspects[_costliest(fitter, grade, [{index} for index in suspects], by_limit[limit])]


def _costliest(fitter: Fitter, grade: int, suspects: list[set[int]], among: set[int]) -> int:
    if len(suspects) == 1:
        return 0
    table = fitter.table.keeping([*(among - suspect for suspect in suspects), *suspects])
    tried = Fitter(table, fitter.rules)
    products = [one for one in fitter.rules.products if one.grade == grade]
    gains = np.array([*(one.gain for one in products), 0])[best_piece(tried, products, np.arange(table.count))[0]]
    (gain, gain_alone), (longest, longest_alone) = gains.reshape(2, -1), tried.longest_mm(grade).reshape(2, -1)
    return max(range(len(suspects)), key=lambda i: (gain[i], longest[i], -gain_alone[i], -longest_alone[i]))


def whole_span(table: BoardTable) -> Span:
    """Give the span from end to end of a table's only board."""
    return 0, math.ceil(table.length_mm[0])
