"""Describe one limit of a grade: which findings it is about, what it measures of them, and how much it allows."""

from dataclasses import dataclass
from typing import Literal

from inspection.vision.classes import Classes

Measure = Literal[
    "count_per_metre",
    "count",
    "diameter",
    "across",
    "length",
    "size",
    "strength",
    "length_per_metre",
    "length_percent",
    "area_percent",
]
Side = Literal["all", "faces", "better", "edges"]
Zone = Literal["", "ends", "edges"]

MEASURES: dict[Measure, str] = {
    "count_per_metre": "number in the worst metre",
    "count": "number in the piece",
    "diameter": "mean diameter, mm",
    "across": "size across the board, mm",
    "length": "length along the board, mm",
    "size": "longer side, mm",
    "strength": "strength",
    "length_per_metre": "total length in the worst metre, mm",
    "length_percent": "share of the length, %",
    "area_percent": "share of the face, %",
}
SIDES: dict[Side, str] = {
    "all": "every side",
    "faces": "the worse face",
    "better": "the better face",
    "edges": "the edges",
}
ZONES: dict[Zone, str] = {"": "anywhere", "ends": "near the ends", "edges": "near the edges"}

COUNTS: tuple[Measure, ...] = "count_per_metre", "count"
SIZES: tuple[Measure, ...] = "diameter", "across", "length", "size"  # these may grow with the board's width
TOTALS: tuple[Measure, ...] = "length_per_metre", "length_percent", "area_percent"

_AMOUNTS: dict[Measure, str] = {
    "count_per_metre": "{} in a metre",
    "count": "{} in the piece",
    "diameter": "{} mm",
    "across": "{} mm across",
    "length": "{} mm long",
    "size": "{} mm",
    "strength": "strength {}",
    "length_per_metre": "{} mm in a metre",
    "length_percent": "{}% of the length",
    "area_percent": "{}% of the face",
}


@dataclass(frozen=True)
class Limit:
    """The most that a grade allows of some classes of defect, on each side that it is about. The default is none."""

    classes: tuple[str, ...]
    measure: Measure = "count_per_metre"
    most: float = 0
    width_percent: float = 0  # this share of the side's width is added to `most`
    from_mm: float = 0  # smaller findings do not count
    by_longest_side: bool = False  # `from_mm` is about a knot's longer side, and not its mean diameter
    above_strength: float | None = None  # lighter marks do not count
    side: Side = "all"
    face: str = ""  # if it is only about the side of this name
    zone: Zone = ""
    zone_mm: float = 0  # from the ends of the piece, or from the edges of the side

    @property
    def allows_none(self) -> bool:
        return not (self.most or self.width_percent)

    def amount(self, value: float) -> str:
        """Write a value of what this limit measures, with its unit."""
        return _AMOUNTS[self.measure].format(f"{round(value, 2):g}")

    def title(self, classes: Classes) -> str:
        """Name the limit's classes."""
        first, *others = (classes(name).title for name in self.classes)
        return ", ".join([first, *map(str.lower, others)])

    @property
    def conditions(self) -> list[str]:
        """Word what a finding must be like, and where, to count."""
        words = []
        if self.from_mm:
            words.append(f"from {self.from_mm:g} mm")
        if self.above_strength is not None:
            words.append(f"stronger than {self.above_strength:g}")
        if self.zone:
            words.append(f"within {self.zone_mm:g} mm of the {self.zone}")
        return words

    def describe(self, classes: Classes) -> str:
        """Put the whole limit in words."""
        words = ["none" if self.allows_none else f"at most {self.amount(self.most)}"]
        if self.width_percent:
            words.append(f"plus {self.width_percent:g}% of the width")
        words += self.conditions
        if self.face:
            words.append(f"on the {self.face} face")
        elif self.side in ("better", "edges"):
            words.append(f"on {SIDES[self.side]}")
        return f"{self.title(classes)}: {' '.join(words)}"
