"""Work out what a supplier's defects have cost, by grading each board again without them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from django.db.models import Q, QuerySet
from more_itertools import batched, map_reduce

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.sums.spans import any_of
from inspection.analytics.totals import Cost, Totals
from inspection.grading.true_costs import LEAST_SHARE, Costing, JudgedBoard, Sold, TrueCost, cost_boards
from inspection.judging import amounts
from inspection.judging.summaries import Pricing, judged_board
from inspection.models import Board, RuleSetVersion
from inspection.models.summaries import OVERRIDDEN, SHARED
from inspection.vision.results import unpack_extents

MOST_GRADED = 60_000  # for one claim: a fast line's shift
_GRADED_AT_ONCE = 400
_ALL_CLAIMED = "(claimed)"  # as a cause


@dataclass(frozen=True)
class ClaimedBoard:
    """A board that would be worth more without the claimed causes."""

    id: int
    name: str
    captured_at: datetime
    package: str
    causes: list[str]
    pieces: Sequence[Sold]
    pieces_without: Sequence[Sold]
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


def work_out_claim(query: BoardQuery, causes: Collection[str], most: int) -> Claim | None:
    """Return the claim for those causes, or None if it would bill more than `most` boards or read far more."""
    # Several causes may cost something together although none does alone, and an old summary names only one cause.
    involved = [*causes, SHARED] if len(causes) > 1 else causes
    is_old = amounts.JUDGED & Q(summary__costs__isnull=True, summary__lost_mm__gt=0)
    boards = query.boards.filter(any_of([is_old, *map(amounts.loses_to, involved)]))
    ids = list(boards.order_by("captured_at", "id").values_list("pk", flat=True)[: MOST_GRADED + 1])
    if len(ids) > MOST_GRADED:
        return None
    claimed, by_cause, shared = [], defaultdict[str, Cost](Cost), Cost()
    for board, judged, costing in _costed(ids, causes):
        costs = _claimed_costs(board, costing, causes)
        whole = costs.pop(_ALL_CLAIMED)
        if whole.shared_share:
            shared += _as_cost(board, costing, whole.shared_share)
        if not whole.cost_share:
            continue
        shares = {name: one.cost_share for name, one in costs.items() if one.cost_share}
        if (rest := whole.cost_share - sum(shares.values())) > LEAST_SHARE:
            shares[SHARED] = rest
        for name, share in shares.items():
            by_cause[name] += _as_cost(board, costing, share)
        named = [name for name, one in costs.items() if one.cost_share or one.shared_share] or list(costs)
        about = board.pk, board.name, board.captured_at, board.package, named
        claimed.append(
            ClaimedBoard(*about, judged.sold, whole.sold_without, _as_cost(board, costing, whole.cost_share))
        )
        if len(claimed) > most:
            return None
    return Claim(sorted(claimed, key=lambda one: (one.captured_at, one.id)), by_cause, shared)


def _costed(ids: list[int], causes: Collection[str]) -> Iterator[tuple[Board, JudgedBoard, Costing]]:
    """Grade the boards again without each of the causes that they have, and without all of those."""
    versions = cache(lambda pk: RuleSetVersion.objects.get(pk=pk))
    for some in batched(ids, _GRADED_AT_ONCE):
        boards: QuerySet[Board] = Board.objects.filter(pk__in=some, verdict__isnull=False)
        loaded = boards.select_related("batch", "summary", "verdict__inspection")
        for pk, own in map_reduce(loaded, lambda board: board.summary.rules_id).items():
            rules = versions(pk)
            judged = [_with_claimed_causes(board, rules, causes) for board in own]
            yield from zip(own, judged, cost_boards(judged, rules.value, Pricing(rules).version.value), strict=True)


def _with_claimed_causes(board: Board, rules: RuleSetVersion, causes: Collection[str]) -> JudgedBoard:
    verdict = board.verdict
    assert verdict
    verdict.rules = rules
    judged = judged_board(board, verdict, unpack_extents(bytes(verdict.packed or verdict.inspection.packed)))
    own = {name: cause for name, cause in judged.causes.items() if name in causes}
    return replace(judged, causes=own | {_ALL_CLAIMED: frozenset().union(*own.values())})


def _claimed_costs(board: Board, costing: Costing, causes: Collection[str]) -> dict[str, TrueCost]:
    """Return the costs of the claimed causes. An overridden board owes its whole loss to the override."""
    if board.verdict and board.verdict.override_id and OVERRIDDEN in causes:
        return dict.fromkeys((OVERRIDDEN, _ALL_CLAIMED), TrueCost(costing.valuation.lost_share, 0.0, costing.sound))
    return {str(name): cost for name, cost in costing.costs.items()}


def _as_cost(board: Board, costing: Costing, share: float) -> Cost:
    """Return a share of the board's sound value as a cost."""
    sound_money = board.summary.in_money(board.summary.sound_worth)
    sound_mm = sum(length_mm for _, length_mm in costing.sound)
    return Cost(1, 0 if sound_money is None else 1, share * sound_mm, share * (sound_money or 0))
