"""Work out what a cause costs a board, which is how much more the board would be worth without it.

A cause is any set of a board's findings, such as those of one class or of one roller. Its **shared loss** is what it
would cost on top of that if the board had no other defect. Both are given as shares of the board's sound value, which
is what it would fetch with no defect at all.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspection.vision.extents import Extents

from .boards import BoardTable
from .grades import Declared, Piece, Rules
from .solving import solve

DIVERSION = -1  # stands among a cause's findings for the width or species that has diverted the board
DECIMALS = 9  # of a share
LEAST_SHARE = 1e-6  # anything less is an error of rounding

Cause = frozenset[int]  # by the indexes of its findings
Sold = tuple[str, int]  # a piece's grade and length


@dataclass(frozen=True)
class JudgedBoard:
    """A board with what its verdict sells of it, and the causes whose costs are wanted."""

    extents: Extents
    declared: Declared
    sold: Sequence[Sold]
    is_diverted: bool
    causes: Mapping[Hashable, Cause]

    @property
    def every_cause(self) -> Cause:
        return frozenset(range(DIVERSION, len(self.extents.findings)))

    def of_classes(self, names: Iterable[str]) -> Cause:
        """Return the findings of these classes."""
        wanted = {number for number, name in enumerate(self.extents.classes) if name in names}
        return frozenset(n for n, defect in enumerate(self.extents.findings["defect"].tolist()) if defect in wanted)


class TrueCost(NamedTuple):
    """One cause's cost and shared loss on one board, and what would be sold without it."""

    cost_share: float
    shared_share: float
    sold_without: list[Sold]


@dataclass(frozen=True)
class Valuation:
    """What a board fetches, and would fetch with no defect. Each is a price times metres."""

    value: float
    sound_value: float

    @property
    def lost_share(self) -> float:
        return self.share(self.sound_value - self.value)

    def share(self, value: float) -> float:
        """Return a value as a share of the sound value."""
        return round(value / self.sound_value, DECIMALS) if self.sound_value else 0.0


@dataclass(frozen=True)
class Costing:
    """A board's valuation, what would be sold of it with no defect, and the cost of each of its causes."""

    valuation: Valuation
    sound: list[Sold]
    costs: dict[Hashable, TrueCost]


def as_sold(pieces: Iterable[Piece], rules: Rules) -> list[Sold]:
    """Return the grade of each piece, and the length that it is sold as. A person may have cut it to any length."""
    sold = []
    for piece in pieces:
        product = rules.best_product(piece.grade, piece.length_mm)
        sold.append((piece.grade, product.length_mm if product else piece.length_mm))
    return sold


def value_of(sold: Iterable[Sold], length_mm: int, prices: Rules) -> float:
    """Value a board of this length that gives those pieces."""
    return prices.value_of((Piece(0, piece_mm, grade) for grade, piece_mm in sold), length_mm)


def valuation_of(sold: Iterable[Sold], sound: Iterable[Sold], length_mm: int, prices: Rules) -> Valuation:
    """Value a board as it is and as it would be with no defect. Prices that came later may favour the former."""
    value = value_of(sold, length_mm, prices)
    return Valuation(value, max(value, value_of(sound, length_mm, prices)))


def cost_boards(boards: Sequence[JudgedBoard], rules: Rules, prices: Rules) -> list[Costing]:
    """Grade the boards again by their rules, without each cause and with each cause alone, and value what they give."""
    if rules.divert_wrong_species or rules.divert_under_width_mm is not None:
        rules = replace(rules, divert_wrong_species=False, divert_under_width_mm=None)
    trials = [(number, left_out) for number, board in enumerate(boards) for left_out in _trials(board)]
    table = BoardTable(
        [_without(boards[number].extents, left_out) for number, left_out in trials],
        [boards[number].declared for number, _ in trials],
    )
    solutions = solve(table, rules)
    sold: list[dict[Cause, list[Sold]]] = [{} for _ in boards]
    for row, (number, left_out) in enumerate(trials):
        is_diverted = boards[number].is_diverted and DIVERSION not in left_out
        sold[number][left_out] = [] if is_diverted else [(one.grade, one.length_mm) for one in solutions.pieces(row)]
    return [_costing(board, own, prices) for board, own in zip(boards, sold, strict=True)]


def _without(board: Extents, left_out: Cause) -> Extents:
    return board.with_findings(np.delete(board.findings, list(left_out - {DIVERSION})))


def _trials(board: JudgedBoard) -> set[Cause]:
    """Return each set of causes that the board has to be graded without."""
    every, causes = board.every_cause, board.causes.values()
    return {frozenset(), every, *causes, *(every - cause for cause in causes)}


def _costing(board: JudgedBoard, sold_without: Mapping[Cause, list[Sold]], prices: Rules) -> Costing:
    every, length_mm = board.every_cause, round(board.extents.length_mm)
    valuation = valuation_of(board.sold, sold_without[every], length_mm, prices)
    values = {left_out: value_of(sold, length_mm, prices) for left_out, sold in sold_without.items()}

    def within_loss(gain: float) -> float:
        """A verdict of an earlier release, or later prices, could make a gain negative or larger than the loss."""
        return min(max(valuation.share(gain), 0.0), valuation.lost_share)

    costs = {}
    for name, cause in board.causes.items():
        cost = within_loss(values[cause] - values[frozenset()])
        alone = within_loss(values[every] - values[every - cause])
        costs[name] = TrueCost(cost, round(max(alone - cost, 0.0), DECIMALS), sold_without[cause])
    return Costing(valuation, sold_without[every], costs)
