"""Work out how far a verdict is from the right one, which a board's labels give."""

from dataclasses import dataclass

import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.results import BoardResult, Finding

from .boards import BoardTable
from .fitting import Fitter
from .grades import Declared, Rules
from .obstacles import find_obstacles, whole_span
from .verdict import Judgement


@dataclass(frozen=True)
class Misjudgement:
    """How a verdict compares with the one that the board's labels give. All of these can be added up over boards."""

    length_mm: int
    kept_mm: int
    best_kept_mm: int
    faulty_mm: int  # that not even the lowest grade allows
    missed_mm: int  # of that, what the verdict keeps
    lost_mm: int
    graded: bool  # by either; a board that is too short for any grade says nothing about a model
    right_grade: bool
    value: float  # in metres of the dearest timber, so that boards with other price lists can be added
    labels_value: float

    @property
    def is_right(self) -> bool:
        return self.right_grade == self.graded and not (self.missed_mm or self.lost_mm)


def misjudgement(
    verdict: Judgement, right: Judgement, truth: BoardResult, rules: Rules, declared: Declared
) -> Misjudgement:
    """Compare a verdict with the right one, on the board as it truly is."""
    table = BoardTable([truth.extents], [declared])
    obstacles = find_obstacles(Fitter(table, rules), len(rules.grades) - 1, whole_span(table))
    faulty = covered([truth.findings[index] for one in obstacles for index in one.involved], truth.seen_mm)
    kept, best = _kept(verdict, truth.seen_mm), _kept(right, truth.seen_mm)
    faulty[best] = False  # where a rule allows a few in a metre, the right piece holds some
    kept_mm, best_kept_mm = int(kept.sum()), int(best.sum())
    dearest = max(price for grade in rules.grades for price in grade.prices.values())
    return Misjudgement(
        length_mm=truth.seen_mm,
        kept_mm=kept_mm,
        best_kept_mm=best_kept_mm,
        faulty_mm=int(faulty.sum()),
        missed_mm=int(faulty[kept].sum()),
        lost_mm=max(0, best_kept_mm - kept_mm),
        graded=bool(verdict.grade or right.grade),
        right_grade=bool(right.grade) and verdict.grade == right.grade,
        value=verdict.value / dearest,
        labels_value=right.value / dearest,
    )


def _kept(verdict: Judgement, length_mm: int) -> Plane:
    kept = np.full(length_mm, verdict.outcome == "accept")
    for start, end in verdict.spans_mm:
        kept[start:end] = True
    return kept


def covered(findings: list[Finding], length_mm: int) -> Plane:
    """Mark each millimetre of the board that one of the findings covers."""
    covered = np.zeros(length_mm, bool)
    for finding in findings:
        covered[max(0, round(finding.start_mm)) : round(finding.end_mm)] = True
    return covered
