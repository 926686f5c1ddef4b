"""Describe what a mill allows in a piece of timber, and what it gets for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from inspection.vision.classes import CRACK, KNOT_HOLE, MEASURED_CLASSES, OTHER_DAMAGE, ROLLER_MARKS, Classes
from inspection.vision.results import Finding


@dataclass(frozen=True)
class Limit:
    """One rule about a class of defect.

    No metre of a face may touch more than `per_metre` of the findings it counts.
    """

    defect: str
    from_mm: float = 0.0
    above_strength: float | None = None
    per_metre: int = 0
    face: str = ""  # empty for every face

    def covers(self, finding: Finding) -> bool:
        """Tell whether a finding has this limit's class, face and size, whatever its strength."""
        return (
            finding.defect == self.defect
            and (not self.face or finding.face.casefold() == self.face.casefold())
            and finding.size_mm >= self.from_mm
        )

    def counts(self, finding: Finding) -> bool:
        """Tell whether a finding counts against this limit."""
        return self.covers(finding) and (
            self.above_strength is None or finding.strength is None or finding.strength > self.above_strength
        )

    def describe(self, classes: Classes) -> str:
        words = [f"at most {self.per_metre} in a metre" if self.per_metre else "none"]
        if self.from_mm:
            words.append(f"from {self.from_mm:g} mm")
        if self.above_strength is not None:
            words.append(f"stronger than {self.above_strength:g}")
        if self.face:
            words.append(f"on the {self.face} face")
        return f"{classes(self.defect).title}: {' '.join(words)}"


USUAL_LIMITS = (
    Limit(ROLLER_MARKS, above_strength=3.5),  # about one real face in five has stronger marks
    Limit(OTHER_DAMAGE),
    Limit(CRACK, from_mm=150.0),
    Limit(KNOT_HOLE),
    *map(Limit, MEASURED_CLASSES),
)


@dataclass(frozen=True)
class Rules:
    """The limits that a piece must meet, the lengths that it may be cut to, and their prices."""

    limits: tuple[Limit, ...] = USUAL_LIMITS
    lengths_mm: tuple[int, ...] = tuple(range(1800, 6001, 300))
    prices: Mapping[int, float] = field(default_factory=dict)  # of a metre or a cubic metre, for every length or none

    @property
    def least_mm(self) -> dict[str, float]:
        """Give, for each class that is limited, the size of the smallest finding that matters."""
        return {limit.defect: limit.from_mm for limit in sorted(self.limits, key=lambda limit: -limit.from_mm)}

    def value(self, length_mm: int) -> float:
        """Give the value of a piece of an allowed length. With no prices, a metre is as good as any other."""
        return length_mm * self.prices.get(length_mm, 1.0) / 1000

    def best_length(self, within_mm: float) -> int | None:
        """Give the most valuable allowed length that fits, if any does."""
        fitting = (length for length in self.lengths_mm if length <= within_mm)
        return max(fitting, key=lambda length: (self.value(length), length), default=None)

    def worth(self, sound_mm: float) -> float:
        """Give the value of a sound piece of any length.

        One shorter than all that are allowed has the shortest's price.
        """
        if best := self.best_length(sound_mm):
            return self.value(best)
        shortest = min(self.lengths_mm)
        return self.value(shortest) * sound_mm / shortest
