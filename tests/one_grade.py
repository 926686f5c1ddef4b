"""Rule sets of one grade, for tests in which a defect is either allowed or cut away."""

from inspection.grading.rule_files import from_old_rules
from inspection.grading.template import USUAL_LENGTHS_MM
from inspection.vision.classes import MEASURED_CLASSES

USUAL_LIMITS = (
    {"defect": "roller_marks", "above_strength": 3.5},
    {"defect": "other_damage"},
    {"defect": "crack", "from_mm": 150},
    {"defect": "knot_missing"},
    *({"defect": name} for name in MEASURED_CLASSES),
)


def one_grade_rules(limits=USUAL_LIMITS, lengths_mm=USUAL_LENGTHS_MM, price=None, per_cubic_metre=True):
    """With no arguments, these are the initial rules of release 0.5, as an upgrade leaves them. A price is in €."""
    return from_old_rules(limits, lengths_mm, [price] * len(lengths_mm) if price else [], "€", per_cubic_metre)


def tolerating(strength):
    """Returns rules that only cut away roller marks stronger than this."""
    return one_grade_rules([{"defect": "roller_marks", "above_strength": strength}])
