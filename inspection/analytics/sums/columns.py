"""Say in SQL what one board gives to each column of the summary tables.

The stored sums are made from these expressions, and boards that are not yet summed are read through them, under the
same names. So one condition, such as `Q(outcome="trim")`, serves for both.

To sum something new, add it to `AMOUNTS`, to the model `Amounts` and to `Totals`. To group or filter by something new,
add it to `KINDS` and to the model `BoardSum`. The migration then notes every batch as stale.
"""

from functools import cache
from typing import Any

from django.db.models import BooleanField, Case, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce

from inspection.grading.verdict import OUTCOME_TITLES
from inspection.judging import amounts
from inspection.judging.amounts import JUDGED, in_m3, in_money
from inspection.models import Board, Verdict
from inspection.models.boards import intact

WAITING = "waiting"
ANOMALOUS_FROM = 1.0  # the anomaly score of wood unlike any in training

_IS_DONE = Q(job=None, verdict__isnull=False)
_IS_DAMAGED = Q(job=None, summary__is_damaged=True)
_IS_LISTED = JUDGED & Q(summary__sound_worth__isnull=False)
_HAS_THICKNESS = Q(batch__thickness_mm__isnull=False)
_IS_PRICED = _IS_LISTED & (Q(summary__per_cubic_metre=False) | _HAS_THICKNESS)
_IS_MEASURED = JUDGED & _HAS_THICKNESS


def is_true(condition: Q) -> Case:
    """Return the condition as a value that is never null."""
    return Case(When(condition, then=True), default=False, output_field=BooleanField())


def _count(condition: Q) -> Case:
    return Case(When(condition, then=1), default=0)


def _if_judged(amount: Any, nothing: float) -> Coalesce:
    return Coalesce(Case(When(JUDGED, then=amount)), nothing)


# A board of an early release has a verdict and, until a worker gets to it, no summary.
_OUTCOME = Coalesce("summary__outcome", Subquery(Verdict.objects.filter(pk=OuterRef("verdict")).values("outcome")))

KINDS: dict[str, Any] = {
    "found_species": F("summary__species_id"),
    "outcome": Case(When(_IS_DONE, then=_OUTCOME), default=Value(WAITING)),
    "grade": amounts.grade(),
    "rules": Case(When(_IS_DONE, then="summary__rules_id")),
    "is_damaged": is_true(_IS_DAMAGED),
    "is_priced": is_true(_IS_PRICED),
    "is_measured": is_true(_IS_MEASURED),
}

AMOUNTS: dict[str, Any] = {
    "boards": Value(1),
    **{str(name): _count(Q(outcome=name)) for name in OUTCOME_TITLES},
    "damaged": _count(_IS_DAMAGED),
    "listed": _count(_IS_LISTED),
    "priced": _count(_IS_PRICED),
    "measured": _count(_IS_MEASURED),
    "length_mm": _if_judged("summary__length_mm", 0),
    "lost_mm": _if_judged("summary__lost_mm", 0),
    "lost_m3": _if_judged(in_m3(F("summary__lost_mm")), 0.0),
    "lost_money": _if_judged(in_money("lost_worth"), 0.0),
    "sold_mm": _if_judged(amounts.sold_mm(), 0),
    "sold_m3": _if_judged(in_m3(amounts.sold_mm()), 0.0),
    "value_money": _if_judged(amounts.value_money(), 0.0),
    "sound_mm": _if_judged(amounts.sound_mm(), 0),
    "forgone_mm": _if_judged(amounts.sound_mm() * amounts.lost_share(), 0.0),
}

# These are read to split a board's amounts by its pieces and by the causes of its loss.
SPLITS: dict[str, Any] = {
    "sold": F("summary__pieces"),
    "costs": F("summary__costs"),
    "main_cause": F("summary__reason"),
}
# That takes these of the other columns too. `boards_with_kinds` has resolved them already.
SPLIT_COLUMNS = SPLITS | {
    name: F(name)
    for name in (
        *("outcome", "grade", "boards", "priced", "sound_mm", "forgone_mm", "value_money", "lost_money"),
        *("sold_mm", "sold_m3", "lost_mm", "lost_m3"),
    )
}

# A board is open for review while nobody has reviewed it and it has all its images.
IS_OPEN = _IS_DONE & intact() & Q(reviewed_at=None)

REVIEW: dict[str, Any] = {
    "inspected_at": F("verdict__inspection__created_at"),
    "needs_look": is_true(Q(verdict__outcome="review")),
    "cause": F("verdict__cause"),
    "is_anomalous": is_true(Q(verdict__inspection__anomaly__gte=ANOMALOUS_FROM)),
    "highest_anomaly": F("verdict__inspection__anomaly"),
}


@cache
def _with_columns() -> QuerySet[Board]:
    """Return all boards with the expressions resolved. That takes longer than most queries, so it is done once."""
    return Board.with_deleted.order_by().alias(**KINDS).alias(**AMOUNTS)


def boards_with_kinds() -> QuerySet[Board]:
    """Return all boards, deleted ones too, ready to be queried by the names in `KINDS` and `AMOUNTS`."""
    return _with_columns().all()
