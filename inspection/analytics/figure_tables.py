"""Give the figures of some boards as plain records, which the API and the exported tables share."""

from collections.abc import Iterable
from typing import Any

from inspection.judging.amounts import DECIMALS, rounded

from .outturn import GradeShare, TallyRow
from .overview import Overview
from .totals import Cost, Totals

Record = dict[str, Any]
Table = tuple[list[str], list[list[Any]]]

TALLY_COLUMNS = "thickness_mm", "width_mm", "grade", "length_mm", "pieces", "total_mm", "volume_m3", "value_money"


def totals_record(totals: Totals) -> Record:
    """Return the headline figures. Volume is None unless a board has a thickness, and money unless one has a price."""
    counts = "boards", "judged", "accept", "trim", "reject", "review", "waiting", "unmeasured", "unpriced"
    return rounded(
        {
            **{name: getattr(totals, name) for name in counts},
            "length_mm": totals.length_mm,
            "lost_mm": totals.lost_mm,
            "yield_share": totals.kept_share,
            "value_recovery": totals.recovery,
            "produced_mm": totals.sold_mm,
            "produced_m3": totals.sold_m3 if totals.measured else None,
            "value_money": totals.value_money if totals.priced else None,
            "lost_money": totals.lost_money if totals.priced else None,
        }
    )


def grade_record(one: GradeShare, whole: Totals) -> Record:
    """Return one grade's outturn among boards with those totals. The rejected boards have None as their grade."""
    return rounded(
        {
            "grade": one.grade or None,
            "share": one.share,
            "pieces": one.pieces,
            "total_mm": one.length_mm,
            "volume_m3": one.volume_m3 if whole.measured else None,
            "value_money": one.money if whole.priced else None,
        }
    )


def cost_record(cost: Cost, whole: Totals) -> Record:
    """Return a cause's cost and shared loss, as lengths of flawless timber and, if there are prices, in money."""
    return rounded(
        {
            "boards": cost.boards,
            "cost_mm": cost.cost_mm,
            "shared_mm": cost.shared_mm,
            "cost_money": cost.cost_money if whole.priced else None,
            "shared_money": cost.shared_money if whole.priced else None,
        }
    )


def tally_record(row: TallyRow) -> Record:
    return rounded({name: getattr(row, name) for name in TALLY_COLUMNS})


def tally_table(rows: Iterable[TallyRow]) -> Table:
    """Return the names of the tally's columns, and its rows."""
    return list(TALLY_COLUMNS), [list(tally_record(row).values()) for row in rows]


def outturn_table(shown: Overview, by: str) -> Table:
    """Return the columns and rows of the figures and grade shares of all boards, and then of each of their groups."""
    groups = [(group.name, group.totals, group.grades) for group in shown.groups(by)]
    columns = [by, *totals_record(shown.totals), *(f"share of {one.title}" for one in shown.outturn.grades)]
    return columns, [
        [name, *totals_record(totals).values(), *(round(one.share, DECIMALS) for one in grades)]
        for name, totals, grades in [("(all)", shown.totals, shown.outturn.grades), *groups]
    ]
