"""The built-in rule sets.

`en-1611-1` follows the two-face grades of EN 1611-1, and is no certified grading. Its limits on knots come
second-hand, from a public grader that cites the standard. The others are an example.
"""

from dataclasses import replace

from inspection.vision.classes import BLUE_STAIN, CRACK, KNOT_HOLE, MEASURED_CLASSES, OTHER_DAMAGE, ROLLER_MARKS, WANE

from .grades import Grade, Rules
from .limits import Limit

TEMPLATE_NAME = "en-1611-1"
USUAL_LENGTHS_MM = tuple(range(1800, 6001, 300))

_SOUND_KNOTS, _DEAD_KNOT = ("live_knot", "knot_with_crack"), "dead_knot"
_NONE, _ANY = "none", "any"
_PRICES = {"G2-0": 340, "G2-1": 300, "G2-2": 250, "G2-3": 200, "G2-4": 140}
_TABLE: dict[Limit, tuple[float | str, ...]] = {
    Limit(_SOUND_KNOTS, "diameter", width_percent=10, side="faces"): (10, 20, 35, 50, _ANY),
    Limit((_DEAD_KNOT,), "diameter", width_percent=10, side="faces"): (0, 10, 20, 50, _ANY),
    Limit((KNOT_HOLE,), "diameter", width_percent=10, side="faces"): (_NONE, _NONE, 15, 40, _ANY),
    Limit((*_SOUND_KNOTS, _DEAD_KNOT, KNOT_HOLE), "count_per_metre", side="faces"): (2, 4, 6, _ANY, _ANY),
    Limit((CRACK,), "length_percent", side="faces"): (10, 25, 50, 75, _ANY),
    Limit(("resin",), "length_per_metre", side="faces"): (75, 100, 200, 300, _ANY),
    Limit(("marrow",), "length_percent", side="faces"): (_NONE, 20, 50, _ANY, _ANY),
    Limit((BLUE_STAIN,), "area_percent", side="faces"): (_NONE, _NONE, 10, 50, _ANY),
    Limit((WANE,), "across", side="faces"): (3, 5, 10, 20, _ANY),
    Limit((ROLLER_MARKS,), "strength"): (2.5, 3, 3.5, 5, _ANY),
    Limit((OTHER_DAMAGE,), "size"): (_NONE, _NONE, 30, 100, _ANY),
    Limit(MEASURED_CLASSES): (_NONE,) * 5,
}


def _column(index: int) -> tuple[Limit, ...]:
    cells = ((limit, row[index]) for limit, row in _TABLE.items() if row[index] != _ANY)
    return tuple(
        replace(limit, width_percent=0) if isinstance(most, str) else replace(limit, most=most) for limit, most in cells
    )


TEMPLATE = Rules(
    tuple(
        Grade(name, _column(index), dict.fromkeys(USUAL_LENGTHS_MM, price))
        for index, (name, price) in enumerate(_PRICES.items())
    ),
    ignored_mm=10,
)
TEMPLATES = {TEMPLATE_NAME: TEMPLATE}
