"""Estimate rates from a random sample of boards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.96  # standard deviations, for 95%
_FEWEST_FOR_RATIO = 20


@dataclass(frozen=True)
class Rate:
    """A share of boards, with Wilson's 95% interval, which stays honest for few boards and for none misjudged."""

    count: int
    total: int

    @property
    def value(self) -> float:
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        middle = (self.count + _Z**2 / 2) / (self.total + _Z**2)
        reach = _Z * math.sqrt(self.count * (1 - self.value) + _Z**2 / 4) / (self.total + _Z**2)
        return max(0.0, middle - reach), min(1.0, middle + reach)

    def total_to_settle(self, limit: float, most: int) -> int | None:
        """Return how large a sample at this rate would leave the limit outside the interval, if under `most`."""
        for total in range(max(self.total, 1), most):
            low, high = Rate(round(self.value * total), total).interval
            if not low <= limit <= high:
                return total
        return None


@dataclass(frozen=True)
class Ratio:
    """The ratio of two sums over a sample of boards. Each pair holds one board's part and whole."""

    pairs: Sequence[tuple[float, float]]

    @property
    def value(self) -> float | None:
        whole = sum(whole for _, whole in self.pairs)
        return sum(part for part, _ in self.pairs) / whole if whole else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Give the 95% interval by the normal approximation, which needs a fair number of boards."""
        count, value = len(self.pairs), self.value
        if value is None or count < _FEWEST_FOR_RATIO:
            return None
        squares = sum((part - value * whole) ** 2 for part, whole in self.pairs)
        reach = _Z * math.sqrt(squares * count / (count - 1)) / sum(whole for _, whole in self.pairs)
        return max(0.0, value - reach), value + reach


def surprise(count: int, total: int, rate: float) -> float:
    """Return how unlikely a count is at this rate.

    Chance alone strays this far from `rate` at most once in e to this power, however few the boards.
    """
    parts = (count, total * rate), (total - count, total * (1 - rate))
    return sum(seen * math.log(seen / expected) for seen, expected in parts if seen)
