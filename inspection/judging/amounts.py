"""Give SQL expressions for one board's volume and money."""

from typing import Any

from django.db.models import Case, F, FloatField, Q, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast, Coalesce, NullIf

from inspection.grading.rule_files import ONLY_GRADE
from inspection.grading.verdict import DECIDED
from inspection.models import Board

JUDGED = Q(job=None, summary__outcome__in=DECIDED)
MEASURED = JUDGED & Q(summary__length_mm__gt=0)
FIGURES = "grade", "produced_mm", "produced_m3", "value_money", "value_recovery"
DECIMALS = 5


def section_m2() -> Combinable:
    """Return the board's cross-section.

    Timber is sold by its declared size. The cameras measure its width, but not its thickness.
    """
    return Coalesce(F("batch__width_mm"), F("summary__width_mm")) * F("batch__thickness_mm") / 1e6


def in_money(field: str) -> Combinable:
    """Return a worth of the board's summary as money, whether its price is by the metre or by the cubic metre."""
    return F(f"summary__{field}") * Case(When(summary__per_cubic_metre=True, then=section_m2()), default=1.0)


def value_money() -> Combinable:
    """Return what the board fetches. It is null without the prices and sizes that it takes to tell."""
    return in_money("sound_worth") - in_money("lost_worth")


def in_m3(length_mm: Combinable) -> Combinable:
    """Return the volume of that length of the board."""
    return length_mm * section_m2() / 1000.0


# A summary from before grades lacks the columns below. Until a worker gets to it, they follow from those that it has.


def grade() -> Combinable:
    """Return the grade of the board's most valuable piece, or an empty text if nothing is sold of it."""
    is_sold = Q(job=None, summary__outcome__in=("accept", "trim"))
    return Case(When(is_sold, then=Coalesce("summary__grade", Value(ONLY_GRADE))), default=Value(""))


def sold_mm() -> Combinable:
    """Return the length of the pieces that are sold."""
    return Coalesce("summary__sold_mm", F("summary__length_mm") - F("summary__lost_mm"))


def sound_mm() -> Combinable:
    """Return the length that would be sold of the board if it had no defect."""
    return Coalesce("summary__sound_mm", "summary__length_mm")


def lost_share() -> Combinable:
    """Return the share of its sound value that the board loses."""
    by_price = F("summary__lost_worth") / NullIf("summary__sound_worth", 0.0)
    by_length = Cast("summary__lost_mm", FloatField()) / NullIf(Cast("summary__length_mm", FloatField()), 0.0)
    return Coalesce("summary__lost_share", by_price, by_length, 0.0)


def board_figures() -> dict[str, Any]:
    """Return what exports and the API say that a board comes to. Each is null where it is not known."""
    figures = {
        "produced_mm": sold_mm(),
        "produced_m3": in_m3(sold_mm()),
        "value_money": value_money(),
        "value_recovery": 1.0 - lost_share(),
    }
    measured = {name: Case(When(MEASURED, then=figure)) for name, figure in figures.items()}
    return {"grade": NullIf(grade(), Value("")), **measured}


def figures_of(board: Board) -> dict[str, Any]:
    """Return the figures of a board that was read with `board_figures`. One that has only just come has none."""
    return rounded({name: getattr(board, name, None) for name in FIGURES})


def rounded(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record with its fractions as exports and the API give them."""
    return {name: round(value, DECIMALS) if isinstance(value, float) else value for name, value in record.items()}


def loses_to(cause: str) -> Q:
    """Return the condition for the boards that lose value to a cause, alone or together with others."""
    return JUDGED & (Q(summary__costs__has_key=cause) | Q(summary__costs__isnull=True, summary__reason=cause))
