"""Work out a board's summary and marks from its current verdict."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

from inspection.formats.values.names import name_key
from inspection.grading.true_costs import (
    DECIMALS,
    DIVERSION,
    LEAST_SHARE,
    Cause,
    Costing,
    JudgedBoard,
    Sold,
    Valuation,
    as_sold,
    cost_boards,
    value_of,
)
from inspection.models import Board, Mark, Mill, RuleSetVersion, Summary, Verdict
from inspection.models.summaries import DIVERTED, OVERRIDDEN, SHARED
from inspection.vision.classes import Classes
from inspection.vision.extents import Extents
from inspection.vision.results import BoardResult

from .declared import declared_of
from .marks import all_marks, by_source, telling, worst


class Pricing:
    """The price list that values the boards which one version of the rules judged."""

    def __init__(self, rules: RuleSetVersion) -> None:
        self.version = rules.price_list()

    @cached_property
    def is_money(self) -> bool:
        """Say whether its prices are in the mill's currency. So all stored money is in one, and can be added up."""
        return self.version.has_prices and name_key(self.version.currency) == name_key(Mill.current().currency)

    def write(self, summary: Summary, valuation: Valuation, sold: Sequence[Sold]) -> None:
        """Put a measured board's value, and that of its pieces, in its summary."""
        prices = self.version.value
        summary.lost_share = valuation.lost_share
        summary.pieces = [[*one, valuation.share(value_of([one], one[1], prices))] for one in sold]
        summary.sound_worth = valuation.sound_value if self.is_money else None
        summary.lost_worth = valuation.sound_value - valuation.value if self.is_money else None
        summary.per_cubic_metre = self.is_money and prices.per_cubic_metre


def summarise(board: Board, verdict: Verdict, result: BoardResult, classes: Classes) -> None:
    """Store the board's summary and marks. Call this in the transaction that makes the verdict current."""
    length_mm, pricing, judgement = _counted_length_mm(verdict, result), Pricing(verdict.rules), verdict.value
    summary = Summary(
        board=board,
        rules=verdict.rules,
        outcome=verdict.outcome,
        species_id=verdict.species_id,
        length_mm=length_mm,
        lost_mm=max(0, length_mm - judgement.kept_mm(length_mm)),
        width_mm=(result.width_mm or 0) if length_mm else 0,
        grade=judgement.grade or "",
        pieces=[],
        sound_pieces=[],
        sold_mm=0,
        sound_mm=0,
        lost_share=0,
        costs={},
        costed_by=pricing.version.pk,
    )
    sources = _sources(board, verdict, result, classes)
    if length_mm:
        _add_value(summary, sources, judged_board(board, verdict, result.extents), verdict, pricing)
    marks = [mark for source in sources for mark in telling(source)]
    summary.is_damaged = any(mark.is_fault for mark in marks)
    summary.save()
    Mark.objects.filter(board=board).delete()
    Mark.objects.bulk_create(marks)


def judged_board(board: Board, verdict: Verdict, extents: Extents) -> JudgedBoard:
    """Return the board, ready to be graded again, with each class that its rules limit and any diversion as causes.

    A person's verdict does not follow from the findings, so an overridden board has no causes.
    """
    rules, judgement = verdict.rules.value, verdict.value
    sold = as_sold(judgement.pieces, rules)
    judged = JudgedBoard(extents, declared_of(board.batch, rules), sold, bool(judgement.diverted), {})
    if verdict.override_id:
        return judged
    causes: dict[Hashable, Cause] = {name: own for name in rules.limited_classes if (own := judged.of_classes([name]))}
    return replace(judged, causes=causes | ({DIVERTED: frozenset([DIVERSION])} if judgement.diverted else {}))


def _add_value(
    summary: Summary, sources: list[list[Mark]], judged: JudgedBoard, verdict: Verdict, pricing: Pricing
) -> None:
    """Fill in a measured board's value and the costs of its causes, and those of its marks' sources."""
    of_sources: dict[Hashable, Cause] = {n: frozenset(mark.index for mark in own) for n, own in enumerate(sources)}
    asked = judged if verdict.override_id else replace(judged, causes={**judged.causes, **of_sources})
    (costing,) = cost_boards([asked], verdict.rules.value, pricing.version.value)
    pricing.write(summary, costing.valuation, judged.sold)
    summary.sound_pieces = costing.sound
    summary.sold_mm, summary.sound_mm = (sum(mm for _, mm in pieces) for pieces in (judged.sold, costing.sound))
    summary.costs = costs = _split_loss(costing, judged, bool(verdict.override_id))
    single = (name for name in costs if name != SHARED)
    summary.reason = max(single, key=lambda name: costs[name], default="")
    for number, source in enumerate(sources):
        if cost := costing.costs.get(number):
            mark = worst(source)
            mark.cost_share, mark.shared_share = cost.cost_share, cost.shared_share
            mark.decides = cost.cost_share > 0
            mark.is_fault = mark.is_fault or mark.decides


def _split_loss(costing: Costing, judged: JudgedBoard, is_overridden: bool) -> dict[str, tuple[float, float]]:
    """Return the cost and the shared loss of each cause that has either, and under `SHARED` what none costs alone."""
    costs = {str(name): costing.costs[name][:2] for name in judged.causes if any(costing.costs[name][:2])}
    rest = round(costing.valuation.lost_share - sum(cost for cost, _ in costs.values()), DECIMALS)
    return costs | ({OVERRIDDEN if is_overridden else SHARED: (rest, 0.0)} if rest > LEAST_SHARE else {})


def marked_findings(board: Board, verdict: Verdict, result: BoardResult, classes: Classes) -> set[int]:
    """Return the indexes of the findings that `summarise` stores as marks."""
    return {mark.index for source in _sources(board, verdict, result, classes) for mark in telling(source)}


def _sources(board: Board, verdict: Verdict, result: BoardResult, classes: Classes) -> list[list[Mark]]:
    if not _counted_length_mm(verdict, result):
        return []
    is_waived = verdict.override_id and verdict.outcome == "accept"
    return by_source(all_marks(board, result, set() if is_waived else set(verdict.faults), classes))


def _counted_length_mm(verdict: Verdict, result: BoardResult) -> int:
    return 0 if verdict.outcome == "review" else round(result.length_mm or 0)
