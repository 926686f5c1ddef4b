"""Choose the grades and lengths that make the most of each board, for many boards at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from .boards import BoardTable, Mask, Real, Whole
from .fitting import NOWHERE, Fitter
from .grades import Piece, Product, Rules

Diversion = Literal["", "under_width", "wrong_species"]
DIVERSIONS: tuple[Diversion, ...] = "", "under_width", "wrong_species"
_ACCEPT, _TRIM, _REJECT = range(3)
_OUTCOMES = np.array(["accept", "trim", "reject"])


@dataclass(frozen=True)
class Solutions:
    """The best solution of each board of a table.

    Arrays about pieces have a row for each board, and a column for its first and its second piece along the board.
    """

    rules: Rules
    grades: Whole  # of the pieces, by index; -1 where there is none
    lengths_mm: Whole  # 0 where there is none
    starts_mm: Whole  # the first places where they fit
    grade: Whole  # of each board's most valuable piece, or -1
    value: Real  # with the chips
    sound_value: Real  # of the same board with no findings
    outcome_codes: Whole
    diversions: Whole  # indexes into `DIVERSIONS`

    @property
    def outcomes(self) -> list[str]:
        return _OUTCOMES[self.outcome_codes].tolist()

    @property
    def sold_mm(self) -> Whole:
        return self.lengths_mm.sum(axis=1)

    def pieces(self, board: int) -> tuple[Piece, ...]:
        """Give a board's pieces, each in the first place where it fits."""
        columns = (column[board].tolist() for column in (self.starts_mm, self.lengths_mm, self.grades))
        return tuple(
            Piece(start_mm, start_mm + length_mm, self.rules.grades[grade].name)
            for start_mm, length_mm, grade in zip(*columns, strict=True)
            if length_mm
        )


def solve(table: BoardTable, rules: Rules) -> Solutions:
    """Find the most valuable solution of each board. About 2,000 boards in a table are quickest."""
    return solve_with(Fitter(table, rules), rules.products)


def solve_with(fitter: Fitter, products: Sequence[Product]) -> Solutions:
    """Find the most valuable solution of each board that is made of these products, given from the best down."""
    table, rules = fitter.table, fitter.rules
    grade_of, length_of, gain_of = (np.array(column) for column in zip(*products, Product(-1, 0, 0.0), strict=True))
    diversions = _diversions(table, rules)
    chosen, starts_mm = np.full((table.count, 2), -1), np.zeros((table.count, 2), np.int64)
    chosen[:, 0], starts_mm[:, 0] = best_piece(fitter, products, np.flatnonzero(diversions == 0))
    if rules.cuts_in_two and products:
        _cut_in_two(fitter, products, chosen, starts_mm)
    lengths_mm = length_of[chosen]
    sold_mm = lengths_mm.sum(axis=1)
    sound_mm, sound_gain = _sound(rules, fitter.until_mm - fitter.from_mm)
    is_whole = _meet_a_grade(fitter, (sold_mm >= sound_mm) & (diversions == 0))
    chips = rules.chips_price * table.length_mm / 1000
    return Solutions(
        rules,
        grade_of[chosen],
        lengths_mm,
        starts_mm,
        grade_of[np.where(chosen[:, 1] < 0, chosen[:, 0], chosen.min(axis=1))],
        gain_of[chosen].sum(axis=1) + chips,
        sound_gain + chips,
        np.where(is_whole, _ACCEPT, np.where(sold_mm > 0, _TRIM, _REJECT)),
        diversions,
    )


def _diversions(table: BoardTable, rules: Rules) -> Whole:
    diversions = np.zeros(table.count, np.int64)
    if rules.divert_wrong_species:
        pairs = zip(table.boards, table.declared, strict=True)
        is_wrong = [bool(a.species and b.species and a.species.casefold() != b.species.casefold()) for a, b in pairs]
        diversions[is_wrong] = DIVERSIONS.index("wrong_species")
    if rules.divert_under_width_mm is not None:
        is_narrow = (table.declared_width_mm - table.measured_width_mm).round(1) > rules.divert_under_width_mm
        diversions[is_narrow] = DIVERSIONS.index("under_width")
    return diversions


def best_piece(fitter: Fitter, products: Sequence[Product], boards: Whole) -> tuple[Whole, Whole]:
    """Try the products from the best down, and give each board's first that fits, or -1, and its start."""
    chosen, starts_mm = np.full(fitter.table.count, -1), np.zeros(fitter.table.count, np.int64)
    for index, (grade, length_mm, _) in enumerate(products):
        if not len(boards):
            break
        tried = boards[fitter.longest_mm(grade)[boards] >= length_mm]
        if len(tried):
            found_mm = fitter.first_start(grade, tried, np.full(len(tried), length_mm))
            fits = found_mm != NOWHERE
            chosen[tried[fits]], starts_mm[tried[fits]] = index, found_mm[fits]
            boards = boards[chosen[boards] < 0]
    return chosen, starts_mm


def _cut_in_two(fitter: Fitter, products: Sequence[Product], chosen: Whole, starts_mm: Whole) -> None:
    """Put two pieces in the place of a board's one, where they are worth more.

    The first piece leaves most room if it lies in the first place where it fits, so only the second has to be sought.
    """
    grade_of, length_of, gain_of = (np.array(column) for column in zip(*products, strict=True))
    kerf_mm, shortest_mm = fitter.rules.kerf_mm, length_of.min()
    best = np.where(chosen[:, 0] < 0, np.inf, gain_of[chosen[:, 0]])
    room_mm = fitter.until_mm - fitter.from_mm - kerf_mm
    may_fit = length_of <= np.array([fitter.longest_mm(grade) for grade in grade_of]).T  # for each board and product
    may_fit &= (length_of <= room_mm[:, None] - shortest_mm) & np.isfinite(best)[:, None]
    boards, firsts = may_fit.nonzero()
    first_mm = _first_starts(fitter, boards, grade_of[firsts], length_of[firsts])
    may_fit[boards, firsts] = fits = first_mm != NOWHERE
    boards, firsts, first_mm = boards[fits], firsts[fits], first_mm[fits]
    free_mm = first_mm + length_of[firsts] + kerf_mm
    for second in np.flatnonzero(may_fit.any(axis=0)):
        gains = (gain_of[firsts] + gain_of[second]).round(9)
        has_room = free_mm + length_of[second] <= fitter.until_mm[boards]
        tried = np.flatnonzero(has_room & (gains > best[boards]) & may_fit[boards, second])
        if len(tried):
            lengths_mm = np.full(len(tried), length_of[second])
            second_mm = fitter.first_start(grade_of[second], boards[tried], lengths_mm, free_mm[tried])
            tried, second_mm = tried[second_mm != NOWHERE], second_mm[second_mm != NOWHERE]
            won, places = np.unique(boards[tried], return_index=True)  # each board's most valuable comes first
            pairs = tried[places]
            best[won], chosen[won, 0], chosen[won, 1] = gains[pairs], firsts[pairs], second
            starts_mm[won, 0], starts_mm[won, 1] = first_mm[pairs], second_mm[places]


def _first_starts(fitter: Fitter, boards: Whole, grades: Whole, lengths_mm: Whole) -> Whole:
    starts_mm = np.full(len(boards), NOWHERE)
    for grade in np.unique(grades):
        own = grades == grade
        starts_mm[own] = fitter.first_start(grade, boards[own], lengths_mm[own])
    return starts_mm


def _sound(rules: Rules, room_mm: Whole) -> tuple[Whole, Real]:
    """Give the length that boards with no findings would sell, and its gain over chips."""
    by_length = sorted(rules.products, key=lambda one: one.length_mm)
    singles = [(length_mm, next(own).gain) for length_mm, own in groupby(by_length, lambda one: one.length_mm)]
    choices = [(0.0, 0, 0, 0), *((gain, 0, length_mm, length_mm) for length_mm, gain in singles)]
    if rules.cuts_in_two:
        choices += [
            (round(gain + more, 9), -1, one + other, one + other + rules.kerf_mm)
            for one, gain in singles
            for other, more in singles
            if one <= other
        ]
    gains, _, sold_mm, needed_mm = (np.array(column) for column in zip(*sorted(choices, reverse=True), strict=True))
    best = (-np.minimum.accumulate(needed_mm)).searchsorted(-room_mm.clip(0))
    return sold_mm[best], gains[best]


def _meet_a_grade(fitter: Fitter, is_asked: Mask) -> Mask:
    """Tell which boards meet some grade from end to end, so that nothing has to be cut away."""
    is_whole = np.zeros(fitter.table.count, bool)
    for grade in reversed(range(len(fitter.rules.grades))):
        if len(boards := np.flatnonzero(is_asked & ~is_whole)):
            lengths_mm = np.ceil(fitter.table.length_mm[boards]).astype(np.int64)
            is_whole[boards] = fitter.meets(grade, boards, np.zeros_like(boards), lengths_mm)
    return is_whole
