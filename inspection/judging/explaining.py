"""Give the grounds of a stored verdict, for a board's page and for reports."""

from dataclasses import dataclass

from inspection.grading.explanation import Explanation, explain, unchecked
from inspection.grading.verdict import judge
from inspection.models import Board, Verdict
from inspection.vision.classes import Classes

from .declared import declared_of


@dataclass(frozen=True)
class Grounds:
    """Why a board has its verdict, and what that verdict did not check."""

    explanation: Explanation  # empty if the verdict is not what the rules give, such as a person's
    unchecked: list[str]


def grounds_of(board: Board, verdict: Verdict, classes: Classes) -> Grounds:
    """Work the grounds out from the verdict's own findings and rules.

    An override, or a verdict of an earlier release, may differ from what those give now. Only its stored reason is then
    true of it, so it gets no explanation.
    """
    result, rules, stored = verdict.result, verdict.rules.value, verdict.value
    if stored.outcome == "review":
        return Grounds(Explanation(), [])
    declared, model = declared_of(board.batch, rules), verdict.inspection.model
    is_checked_by_eye = verdict.revision is not None and verdict.revision.is_complete
    gaps = unchecked(result, rules, model.classes if model and not is_checked_by_eye else None, classes, declared)
    if verdict.override_id:
        return Grounds(Explanation(), gaps)
    fresh = judge(result, rules, classes, declared)
    if (fresh.outcome, fresh.pieces) != (stored.outcome, stored.pieces):
        return Grounds(Explanation(), gaps)
    return Grounds(explain(result, rules, fresh, classes, declared), gaps)
