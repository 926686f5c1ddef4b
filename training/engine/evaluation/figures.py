"""Turn the tallies of many boards into figures with 95% intervals.

An interval comes from giving the boards random weights (the Bayesian bootstrap). That alone has no width when all
boards agree, however few they are. So each end is taken with one more board, which goes wholly that way. For a count of
boards this is the interval of Clopper and Pearson, and for two models' difference in one it is the sign test.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.nets.card import DECISION_RULES

from .tally import COMBINED, Tally

_DRAWS = 4000
MIN_BOARDS = 5  # that count towards a figure; with fewer, its interval would hold nearly every value


@dataclass(frozen=True)
class Measure:
    """A measure is the ratio of two sums over boards, or the mean of several such ratios."""

    title: str
    part: str
    whole: str
    more_is_better: bool | None  # None where neither way is better in itself
    note: str = ""
    each: tuple[str, ...] = ("",)  # what follows `part` and `whole` in the keys of each ratio
    most: float = 1.0  # that a board which goes wholly one way would give


@dataclass(frozen=True)
class Figure:
    """A figure is a measure's value with its interval."""

    value: float
    low: float
    high: float
    is_too_few: bool = False  # its boards are, and the interval then holds every possible value


class Scores:
    """These are one model's tallies. Models that are compared are scored on the same boards, in the same order."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self.tallies = tallies

    @cached_property
    def totals(self) -> Tally:
        totals: Tally = defaultdict(int)
        for tally in self.tallies:
            for key, value in tally.items():
                totals[key] += value
        return dict(totals)

    def total(self, key: str) -> float:
        return self.totals.get(key, 0)

    def figure(self, measure: Measure) -> Figure | None:
        """Return the measure with its interval, or None if no board has anything to count."""
        counts = self._counts(measure)
        _, wholes = counts
        if not (boards := int(wholes.any(axis=0).sum())):
            return None
        value = float(_ratios(counts, np.ones((wholes.shape[1], 1)))[0])
        if boards < MIN_BOARDS:
            return Figure(value, 0.0, measure.most, is_too_few=True)
        usual_whole = wholes.sum(axis=1) / boards
        extremes = [np.array([share * usual_whole, usual_whole]) for share in (0, measure.most)]
        return _with_interval(value, [_resampled(counts, extra) for extra in extremes])

    def change(self, measure: Measure, other: "Scores") -> Figure | None:
        """Return the change from the other model to this one, board by board, which cancels the luck of the draw.

        The one more board is the average of those on which the models differ, won first by one and then by the other.
        """
        new, old = self.figure(measure), other.figure(measure)
        if new is None or old is None:
            return None
        if new.is_too_few or old.is_too_few:
            return Figure(new.value - old.value, -1.0, 1.0, is_too_few=True)
        ours, theirs = self._counts(measure), other._counts(measure)
        more_parts, more_wholes = (ours - theirs).sum(axis=1)
        leads = more_parts - more_wholes * (new.value + old.value) / 2
        counted = leads != 0 if leads.any() else ours[1].any(axis=0)
        higher, lower = np.where(leads > 0, ours, theirs), np.where(leads > 0, theirs, ours)
        extras = higher[..., counted].mean(axis=2), lower[..., counted].mean(axis=2)
        changes = [_resampled(ours, one) - _resampled(theirs, two) for one, two in (extras, extras[::-1])]
        return _with_interval(new.value - old.value, changes)

    def standing(self, measure: Measure, other: "Scores") -> str:
        change = self.change(measure, other)
        if change is None or change.value == 0:
            return "" if change is None else "same"
        if change.low <= 0 <= change.high:
            return "within noise"
        if measure.more_is_better is None:
            return "higher" if change.value > 0 else "lower"
        return "better" if (change.value > 0) == measure.more_is_better else "worse"

    def _counts(self, measure: Measure) -> Plane:
        """Its axes are the part and the whole, the measure's ratios, and the boards."""
        keys = [[key + suffix for suffix in measure.each] for key in (measure.part, measure.whole)]
        return np.array([[[tally.get(key, 0) for tally in self.tallies] for key in row] for row in keys], float)


def _ratios(counts: Plane, weights: Plane) -> Plane:
    """Return the measure for each column of weights. A ratio with nothing to count is left out of the mean."""
    parts, wholes = counts[:, counts[1].any(axis=1)] @ weights
    return (parts / wholes).mean(axis=0)


def _resampled(counts: Plane, one_more_board: Plane) -> Plane:
    with_it = np.dstack([counts, one_more_board])
    return _ratios(with_it, _weights(with_it.shape[2]))


@lru_cache(maxsize=1)
def _weights(boards: int) -> Plane:
    return np.random.default_rng(0).exponential(size=(boards, _DRAWS))


def _with_interval(value: float, resamples: Sequence[Plane]) -> Figure:
    ends = np.percentile(resamples, (2.5, 97.5), axis=1)
    return Figure(value, min(value, float(ends.min())), max(value, float(ends.max())))


MISSED = Measure(
    "Damage missed",
    "missed_mm",
    "faulty_mm",
    False,
    "the share of what no grade allows that stays in the kept wood",
)
LOST = Measure(
    "Good wood cut",
    "lost_mm",
    "length_mm",
    False,
    "the share of all length that is cut although the labels would keep it",
)
YIELD = Measure(
    "Yield", "kept_mm", "length_mm", None, "the share of all length that is kept; missed damage raises it too"
)
RIGHT = Measure(
    "Boards right", "right", "boards", True, "those in their grade, with no damage left in and no good wood cut"
)
RIGHT_GRADE = Measure("Right grade", "right_grade", "graded", True, "the share of boards that get their labels' grade")
VALUE = Measure(
    "Value",
    "value",
    "labels_value",
    None,
    "against the value by the labels; above 100%, boards are graded too high",
    most=2.0,
)
HEADLINE = RIGHT_GRADE, VALUE, MISSED, LOST, YIELD, RIGHT
ROLLER_MARKS = (
    Measure("Patch accuracy", "patches right", "patches", True),
    Measure("Jaccard, undamaged", "jaccard", "faces", True),
    Measure("IoU, damaged", "marks both_mm", "marks either_mm", True),
    Measure("Faces falsely flagged", "faces falsely flagged", "faces", False),
    Measure("Faces missed", "faces missed", "faces", False),
)
ALL_DAMAGE = tuple(replace(one, part=COMBINED + one.part, whole=COMBINED + one.whole) for one in ROLLER_MARKS)
SPECIES_HEADLINE = (
    Measure("Named rightly", "right", "boards", True, "the share of boards that get the name of their label"),
    Measure("Named wrongly", "wrong", "boards", False, "those that get another name"),
    Measure("Unsure or unknown", "not named", "boards", False, "those that get no name"),
)


def published_species_measures(species: Sequence[str]) -> list[Measure]:
    """Return the thesis's measures.

    It knows no "unsure", so they hold every patch and board to its likeliest species.
    """
    return [
        Measure("Patch accuracy", "patches right", "patches", True),
        Measure("Patch F1", "f1 part ", "f1 whole ", True, each=tuple(species)),
        *(Measure(title, f"right by {rule}", "boards", True) for rule, title in DECISION_RULES.items()),
    ]


def class_measures(name: str) -> tuple[Measure, Measure]:
    return Measure("Precision", f"hits {name}", f"found {name}", True), Measure(
        "Recall", f"hits {name}", f"labels {name}", True
    )
