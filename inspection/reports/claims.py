"""Work out what a supplier's defects have cost, by grading each board again without them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.totals import Cost, Totals
from inspection.judging import amounts


@dataclass(frozen=True)
class ClaimedBoard:
    """A board that would be worth more without the claimed causes. A piece is its grade and its length."""

    id: int
    name: str
    captured_at: datetime
    package: str
    causes: list[str]
    pieces: list[tuple[str, int]]
    pieces_without: list[tuple[str, int]]
    cost: Cost


@dataclass(frozen=True)
class Claim:
    """The boards that are billed, in the order of their times, and what each cause has cost them."""

    boards: list[ClaimedBoard]
    causes: dict[str, Cost]
    shared: Cost  # with causes that are not claimed, and so not billed

    @property
    def totals(self) -> Totals:
        """Return totals whose loss is the claim."""
        cost = sum((board.cost for board in self.boards), Cost())
        return Totals(cost.boards, cost.boards, priced=cost.priced, forgone_mm=cost.cost_mm, lost_money=cost.cost_money)


def work_out_claim(query: BoardQuery, causes: Sequence[str], most: int) -> Claim | None:
    """Return the claim for those causes, or None if it would bill more than `most` boards."""
    rows = query.boards.filter(amounts.JUDGED, summary__reason__in=causes).order_by("captured_at", "id")
    boards, by_cause = [], defaultdict(Cost)
    lost = amounts.sound_mm() * amounts.lost_share(), amounts.in_money("lost_worth")
    for *board, cause, mm, money in rows.values_list("pk", "name", "captured_at", "package", "summary__reason", *lost):
        cost = Cost(1, int(money is not None), mm, money or 0)
        boards.append(ClaimedBoard(*board, [cause], [], [], cost))
        by_cause[cause] += cost
    return Claim(boards, by_cause, Cost()) if len(boards) <= most else None
