"""Split the lost value by its causes, the costliest first."""

from collections.abc import Iterable
from dataclasses import dataclass

from inspection.analytics.sums.adding import COST_AMOUNTS, cause_rows
from inspection.mill.classes import defect_classes
from inspection.models import CauseSum
from inspection.models.summaries import DIVERTED, OVERRIDDEN, SHARED
from inspection.vision.classes import Classes

from .board_query import BoardQuery
from .breakdown import Breakdown
from .totals import Cost, Totals

TWICE = "(twice)"  # not a cause, but what is taken off so that the causes add up to the whole loss
_OTHER_TITLES = {
    OVERRIDDEN: "Overridden by a person",
    DIVERTED: "Wrong width or species",
    SHARED: "Shared by several causes",
    TWICE: "Counted under two causes",
}
_LEAST_SHARE = 1e-4  # of the loss; anything less is an error of rounding
_AMOUNTS = "boards", "priced", *COST_AMOUNTS


@dataclass(frozen=True)
class Cause:
    """One cause of loss, with what the boards would be worth more without it, and that as a share of the whole loss."""

    name: str
    title: str
    cost: Cost
    share: float

    @property
    def is_single(self) -> bool:
        """Say whether it is one thing that could be put right, and not a row that makes the table add up."""
        return self.name not in (SHARED, TWICE)


def cause_title(name: str, classes: Classes) -> str:
    """Return the words for a class of defect, or for one of the other causes."""
    return _OTHER_TITLES.get(name) or classes(name).title


def causes(query: BoardQuery) -> list[Cause]:
    """Return the causes of the boards' loss."""
    rows = Breakdown(query, CauseSum, ["cause"], _AMOUNTS, cause_rows).whole()
    costs = [(row["cause"], Cost(*(row[name] for name in _AMOUNTS))) for row in rows]
    if query.scope.is_being_repriced:
        costs = [(name, cost.without_money()) for name, cost in costs]
    return ranked(costs, query.totals)


def ranked(costs: Iterable[tuple[str, Cost]], whole: Totals) -> list[Cause]:
    """Return the causes in order, so that they add up to the whole's loss.

    Where either of two causes could be taken away to save a board, both have its loss. A last row takes it off again.
    """
    classes, loss = defect_classes(), whole.weight_of(whole.loss) or 1
    rows = sorted(costs, key=lambda row: (row[0] == SHARED, -whole.weight_of(row[1]), row[0]))
    named = sum((cost for _, cost in rows), Cost())
    twice = Cost(0, whole.priced, whole.forgone_mm - named.cost_mm, whole.lost_money - named.cost_money)
    if whole.weight_of(twice) < -_LEAST_SHARE * loss:
        rows.append((TWICE, twice))
    return [Cause(name, cause_title(name, classes), cost, whole.weight_of(cost) / loss) for name, cost in rows]
