"""Count one source's marked boards and their cost in the database, where they are too many to read one by one.

This says in SQL what `sums.adding.source_shares` says of the boards and the costs.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Case, Count, Exists, F, FloatField, OuterRef, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce

from inspection.analytics.sums.adding import Row
from inspection.analytics.sums.marks import MARK_SETS
from inspection.judging.amounts import lost_share
from inspection.models import Board, Mark

_MARK_FIELDS = "is_fault", "decides", "strength", "rollers", "pitch_mm", "face", "cells", "cost_share", "shared_share"


def counted_rows(boards: QuerySet[Board], of_marks: Q, place: Any) -> Iterator[Row]:
    """Yield a row for each value of `place` and each set of marks. Only the set of all marks has the costs.

    `boards` comes from `boards_with_kinds`, and `of_marks` chooses the marks of one source.
    """
    runs = boards.filter(job=None).alias(**{name: F(f"marks__{name}") for name in _MARK_FIELDS})
    runs = runs.alias(mark_id=F("marks__id")).filter(of_marks, mark_id__isnull=False)
    costs = _costs(of_marks)
    counts = {}
    for number, in_set in enumerate(MARK_SETS.values()):
        counts[f"boards_{number}"] = Count("pk", distinct=True, filter=in_set or None)
        counts[f"priced_{number}"] = Count("pk", distinct=True, filter=in_set & Q(is_priced=True))
    rows: Iterable[Any] = runs.values(stretch=place).annotate(**counts, **costs)
    for row in rows:
        for number, marks in enumerate(MARK_SETS):
            own = {"marks": marks, "boards": row[f"boards_{number}"], "priced": row[f"priced_{number}"]}
            yield {"place": row["stretch"], **own, **{name: 0.0 if marks else row[name] for name in costs}}


def _costs(of_marks: Q) -> dict[str, Sum]:
    """Return the sums of `COST_AMOUNTS`. Before grades, a board's first deciding mark has its whole loss."""
    earlier = Mark.objects.filter(of_marks, board=OuterRef("pk"), decides=True, pk__lt=OuterRef("mark_id"))
    whole_loss = Case(When(Q(decides=True) & ~Exists(earlier), then=lost_share()))
    shares: dict[str, Any] = {"cost": Coalesce("cost_share", whole_loss), "shared": F("shared_share")}
    values = {"mm": F("sound_mm"), "money": F("value_money") + F("lost_money")}
    return {
        f"{name}_{unit}": Sum(share * value, default=0.0, output_field=FloatField())
        for name, share in shares.items()
        for unit, value in values.items()
    }
