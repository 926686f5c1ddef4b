"""Tags that show a board's grade and value in the same way on every page."""

import math

from django import template

from inspection.grading.verdict import DECIDED
from inspection.mill.grades import shade_of
from inspection.models import Board, Inspection, Mill, RuleSetVersion, Verdict
from inspection.packages.contents import package_url
from inspection.storage.pictures import PREVIEW_PX
from inspection.units import money
from inspection.vision.drawing.render import MARGIN_MM, preview_span_mm

register = template.Library()
register.filter("package_url", package_url)

_USUAL_MM = 4800, 150  # the length and width to expect of a board with no scale


@register.filter
def shade(grade: str, rules: RuleSetVersion) -> str:
    """Return the class that gives a grade its colour, by its place among the rules' grades."""
    return shade_of(rules.grade_names.index(grade))


@register.filter
def sold_mm(verdict: Verdict | None) -> int:
    """Return the length of all pieces that a verdict sells."""
    return sum(length_mm for _, length_mm in verdict.sold) if verdict else 0


@register.simple_tag
def mill_currency() -> str:
    """Return the currency that all stored values are in."""
    return Mill.current().currency


@register.filter
def value_in_money(board: Board) -> str:
    """Write what a board fetches, or nothing if that takes prices or sizes that are not known."""
    summary = getattr(board, "summary", None)
    if not (board.current and summary and summary.outcome in DECIDED) or summary.value_money is None:
        return ""
    return money(summary.value_money)


@register.filter
def value_as_share(board: Board) -> str:
    """Write a board's value as a share of what it would fetch with no defect, which needs no prices."""
    summary = getattr(board, "summary", None)
    if not (board.current and summary and summary.sound_mm) or summary.lost_share is None:
        return ""
    return f"{1 - summary.lost_share:z.0%}"


@register.simple_tag
def preview_size(inspection: Inspection) -> tuple[int, int]:
    """Return about the size of a board's picture in a list, so that the list does not jump when the picture comes."""
    length_mm, width_mm = inspection.length_mm or _USUAL_MM[0], inspection.width_mm or _USUAL_MM[1]
    face_px = (width_mm + 2 * MARGIN_MM) * PREVIEW_PX / preview_span_mm(length_mm, width_mm)
    return PREVIEW_PX, inspection.face_count * math.ceil(face_px)
