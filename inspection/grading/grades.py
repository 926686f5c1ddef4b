"""Describe a mill's grades: what each allows, the lengths that it is sold in, and what it fetches."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .limits import Limit

EITHER_FACE = "either"  # as the pith face, where the line does not turn boards one way


@dataclass(frozen=True)
class Grade:
    """A quality that timber is sold in."""

    name: str
    limits: tuple[Limit, ...]
    prices: Mapping[int, float]  # for each length in millimetres that it is sold in

    @property
    def lengths_mm(self) -> tuple[int, ...]:
        return tuple(sorted(self.prices))


class Piece(NamedTuple):
    """A part of a board that is sold."""

    start_mm: int
    end_mm: int
    grade: str

    @property
    def length_mm(self) -> int:
        return self.end_mm - self.start_mm


class Declared(NamedTuple):
    """What the mill says that a board is, as far as it does."""

    width_mm: float | None = None
    thickness_mm: float | None = None
    species: str | None = None


UNDECLARED = Declared()


class Product(NamedTuple):
    """One length of one grade, and how much more it fetches than the same wood as chips."""

    grade: int  # by index
    length_mm: int
    gain: float


@dataclass(frozen=True)
class Rules:
    """A mill's grades, from the best down, and how its boards may be cut.

    A value is a price times metres. If prices are per cubic metre, multiply it by the board's section to get money.
    """

    grades: tuple[Grade, ...]
    chips_price: float = 0  # of all wood that is not sold in a grade
    ignored_mm: float = 0  # findings of this size or less do not count
    end_trim_mm: int = 0  # sawn off each end of every board
    cuts_in_two: bool = False
    kerf_mm: int = 0  # between two pieces
    pith_face: str = ""  # the name of the face that may be one grade worse, or `EITHER_FACE`
    divert_under_width_mm: float | None = None  # a board that is more than this under its declared width is diverted
    divert_wrong_species: bool = False
    currency: str = ""  # with none, the prices are relative and only choose between solutions
    per_cubic_metre: bool = True  # or else per metre

    @property
    def limits(self) -> tuple[Limit, ...]:
        return tuple(limit for grade in self.grades for limit in grade.limits)

    @property
    def limited_classes(self) -> list[str]:
        return list(dict.fromkeys(name for limit in self.limits for name in limit.classes))

    @property
    def shortest_mm(self) -> int:
        return min(min(grade.prices) for grade in self.grades)

    @cached_property
    def products(self) -> tuple[Product, ...]:
        """List what is worth selling, the most valuable first. Between equals, the longer and then the better leads."""
        products = [
            Product(index, length_mm, round(length_mm * (price - self.chips_price) / 1000, 9))
            for index, grade in enumerate(self.grades)
            for length_mm, price in grade.prices.items()
            if price >= self.chips_price
        ]
        return tuple(sorted(products, key=lambda one: (-one.gain, -one.length_mm, one.grade)))

    def rank(self, grade: str) -> int:
        """Give a grade's place, from 0 for the best."""
        return [one.name for one in self.grades].index(grade)

    def best_product(self, grade: str, within_mm: float) -> Product | None:
        """Give the most valuable length of a grade that fits, if any does."""
        fitting = (one for one in self.products if self.grades[one.grade].name == grade and one.length_mm <= within_mm)
        return next(fitting, None)

    def piece_value(self, piece: Piece) -> float:
        """Value any piece, also one that other rules or a person cut.

        It is sold as the most valuable length of its grade that it holds. The rest is chips, as is an unknown grade.
        """
        product = self.best_product(piece.grade, piece.length_mm)
        return (product.gain if product else 0.0) + self.chips_price * piece.length_mm / 1000

    def value_of(self, pieces: Iterable[Piece], length_mm: float) -> float:
        """Value a board of this length that gives these pieces, with the rest of it as chips."""
        pieces = tuple(pieces)
        rest_mm = length_mm - sum(piece.length_mm for piece in pieces)
        return sum(map(self.piece_value, pieces)) + self.chips_price * rest_mm / 1000

    def main_piece(self, pieces: Iterable[Piece]) -> Piece | None:
        """Return the most valuable piece, or the longer of two that are worth the same."""
        return max(pieces, key=lambda piece: (self.piece_value(piece), piece.length_mm), default=None)

    def main_grade(self, pieces: Iterable[Piece]) -> str | None:
        """Name the grade of the main piece, which is the board's."""
        main = self.main_piece(pieces)
        return main.grade if main else None
