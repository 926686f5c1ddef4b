"""Figures from the tallies of many boards, with intervals by bootstrap over boards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inspection.vision.arrays import Plane

from .tally import Tally

_DRAWS = 1000
MIN_BOARDS = 5  # with fewer, resampling says nothing about noise


@dataclass(frozen=True)
class Measure:
    """The ratio of two sums over boards."""

    title: str
    part: str
    whole: str
    more_is_better: bool | None  # None where neither way is better in itself
    note: str = ""


@dataclass(frozen=True)
class Figure:
    value: float
    low: float
    high: float


class Scores:
    """One model's tallies. Models scored on the same boards, in the same order, share their resamples."""

    def __init__(self, tallies: Sequence[Tally]) -> None:
        self.tallies = tallies
        self._draws = np.random.default_rng(0).integers(len(tallies), size=(_DRAWS, len(tallies)))

    def total(self, key: str) -> float:
        return sum(tally.get(key, 0) for tally in self.tallies)

    def figure(self, measure: Measure) -> Figure | None:
        if not self.total(measure.whole):
            return None
        return Figure(self.total(measure.part) / self.total(measure.whole), *_interval(self._resampled(measure)))

    def change(self, measure: Measure, other: "Scores") -> Figure | None:
        """From the other model to this one, board by board, which cancels the luck of which boards were tested."""
        new, old = self.figure(measure), other.figure(measure)
        if new is None or old is None:
            return None
        return Figure(new.value - old.value, *_interval(self._resampled(measure) - other._resampled(measure)))

    def standing(self, measure: Measure, other: "Scores") -> str:
        change = self.change(measure, other)
        if change is None or change.value == 0:
            return "" if change is None else "same"
        if change.low <= 0 <= change.high or len(self.tallies) < MIN_BOARDS:
            return "within noise"
        if measure.more_is_better is None:
            return "higher" if change.value > 0 else "lower"
        return "better" if (change.value > 0) == measure.more_is_better else "worse"

    def _resampled(self, measure: Measure) -> Plane:
        part, whole = (
            np.array([tally.get(key, 0) for tally in self.tallies], float)[self._draws].sum(axis=1)
            for key in (measure.part, measure.whole)
        )
        return part / np.where(whole > 0, whole, np.nan)


def _interval(values: Plane) -> list[float]:
    values = values[np.isfinite(values)]
    return np.percentile(values, (2.5, 97.5)).tolist() if len(values) else [-np.inf, np.inf]


MISSED = Measure(
    "Damage missed",
    "missed_mm",
    "faulty_mm",
    False,
    "the share of what should be cut away that stays in the kept wood",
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
RIGHT = Measure("Boards right", "right", "boards", True, "those with no damage left in and no good wood cut")
HEADLINE = MISSED, LOST, YIELD, RIGHT
ROLLER_MARKS = (
    Measure("Patch accuracy", "patches right", "patches", True),
    Measure("Jaccard, undamaged", "jaccard", "faces", True),
    Measure("IoU, damaged", "marks both_mm", "marks either_mm", True),
    Measure("Faces falsely flagged", "faces falsely flagged", "faces", False),
    Measure("Faces missed", "faces missed", "faces", False),
)


def class_measures(name: str) -> tuple[Measure, Measure]:
    return Measure("Precision", f"hits {name}", f"found {name}", True), Measure(
        "Recall", f"hits {name}", f"labels {name}", True
    )
