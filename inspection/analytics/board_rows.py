"""Turn a list of boards into the rows of a CSV file or a workbook."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.db.models import Case, F, Q, Value, When
from django.utils import timezone

from inspection.judging.amounts import DECIMALS, MEASURED, board_figures, in_m3, in_money
from inspection.mill.shifts import Schedule

from .board_query import BoardQuery
from .listing import in_pieces, listed_ids


def board_rows(query: BoardQuery) -> tuple[list[str], Iterator[list[Any]]]:
    """Return the names of the columns and a row for each board. Times are by the mill's clock."""

    def if_done(value: Any, condition: Q = MEASURED) -> Case:
        return Case(When(condition, then=value))

    columns: dict[str, Any] = {
        "board": "name",
        "captured_at": "captured_at",
        "line": "batch__line__name",
        "batch": "batch__name",
        "shift": "batch__shift",
        "supplier": "batch__supplier",
        "product": "batch__product",
        "customer": "batch__customer",
        "package": "package",
        "position": "position",
        "declared_species": "batch__declared_species",
        "species": if_done(F("verdict__species__title"), Q(job=None)),
        "verdict": Case(When(job=None, then=F("verdict__outcome")), default=Value("waiting")),
        **{name: if_done(F(f"summary__{name}")) for name in ("length_mm", "lost_mm")},
        **{name: if_done(F(f"verdict__{name}")) for name in ("keep_start_mm", "keep_end_mm")},
        "lost_m3": if_done(in_m3(F("summary__lost_mm"))),
        "lost_money": if_done(in_money("lost_worth")),
        "lost_to": if_done(F("summary__reason")),
        "rule": if_done(F("verdict__rule")),
        "reason": if_done(F("verdict__reason"), Q(job=None)),
        "provisional": Case(When(batch__line__proven_at=None, then=True), default=False),
        "synthetic": "batch__synthetic",
        **board_figures(),
    }
    zone, schedule = timezone.get_current_timezone(), Schedule.current()

    def rows() -> Iterator[list[Any]]:
        pieces = (boards.values_list(*columns.values()) for boards in in_pieces(listed_ids(query)))
        for name, time, line, batch, typed_shift, *rest in chain.from_iterable(pieces):
            values = [round(value, DECIMALS) if type(value) is float else value for value in rest]
            local_time = time.astimezone(zone).replace(tzinfo=None, microsecond=0)
            yield [name, local_time, line, batch, schedule.shift_of(time, typed_shift), *values]

    return list(columns), rows()
