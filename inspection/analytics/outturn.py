"""Say what was produced in each grade, and tally it by dimension, grade and length."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from more_itertools import map_reduce

from inspection.analytics.sums.adding import PIECE_AMOUNTS, Row, added_up, piece_rows
from inspection.mill.grades import SHADES, grade_names, shade_of
from inspection.models import PieceSum

from .board_query import BoardQuery
from .breakdown import Breakdown
from .totals import Totals

NO_GRADE = "No grade"

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class GradeShare:
    """What was produced in one grade. The rejected boards are the grade with no name."""

    grade: str
    shade: str
    pieces: int
    length_mm: int
    volume_m3: float
    money: float
    share: float  # of all grades' volume, or of their length unless every board's volume is known
    before: float  # the share of all better grades

    @property
    def title(self) -> str:
        return self.grade or NO_GRADE


@dataclass(frozen=True)
class TallyRow:
    """The pieces of one dimension, grade and length. What is not known is None."""

    thickness_mm: float | None
    width_mm: float | None
    grade: str
    length_mm: int | None
    pieces: int
    total_mm: int
    volume_m3: float | None
    value_money: float | None


class Outturn:
    """The grades of a query's boards. A board that is cut in two counts with each of its pieces."""

    def __init__(self, query: BoardQuery) -> None:
        self._query = query
        self._pieces = Breakdown(query, PieceSum, ["piece_grade"], PIECE_AMOUNTS, piece_rows)

    @cached_property
    def grades(self) -> list[GradeShare]:
        """Return the share of each grade that any piece has, the best first."""
        return self._shares(self._pieces.rows(), self._query.totals)

    @cached_property
    def shades(self) -> dict[str, str]:
        """Return the grades that any piece has, in order, each with its shade in the charts."""
        found = {row["piece_grade"] for row in self._pieces.rows()}
        ranks = grade_names()
        named = sorted(found - {""}, key=lambda name: (name not in ranks, ranks.get(name, 0), name))
        shades = {name: shade_of(ranks.get(name, SHADES)) for name in named}
        if len(set(shades.values())) < len(shades):  # they are of several rule sets
            shades = {name: shade_of(place % SHADES) for place, name in enumerate(named)}
        return shades | ({"": "waste"} if "" in found else {})

    @property
    def offcuts_money(self) -> float:
        """Return what the wood that is cut off the sold boards fetches as chips."""
        return round(self._query.totals.value_money - sum(one.money for one in self.grades), 2)

    def by(
        self, key: Callable[[int, datetime], Key], edges: Sequence[datetime], totals: dict[Key, Totals]
    ) -> dict[Key, list[GradeShare]]:
        """Return the grades of each group of `totals`. `key` names it from a batch and a time between two edges."""
        groups = map_reduce(self._pieces.rows(edges), lambda row: key(row["batch"], row["first_at"]))
        return {name: self._shares(groups.get(name, []), own) for name, own in totals.items()}

    def _shares(self, rows: Iterable[Row], totals: Totals) -> list[GradeShare]:
        """Return a share for each of its grades, also for those that these rows lack."""
        sums = {row["piece_grade"]: row for row in added_up(rows, ["piece_grade"], PIECE_AMOUNTS)}
        measure = "length_mm" if totals.unmeasured else "volume_m3"
        whole = sum(row[measure] for row in sums.values()) or 1
        shares, before = [], 0.0
        for grade, shade in self.shades.items():
            row = sums.get(grade) or dict.fromkeys(PIECE_AMOUNTS, 0)
            money = row["money"] if totals.priced else 0.0
            amounts = row["pieces"], row["length_mm"], row["volume_m3"], money
            shares.append(GradeShare(grade, shade, *amounts, share=row[measure] / whole, before=before))
            before += shares[-1].share
        return shares


def tally_rows(query: BoardQuery) -> list[TallyRow]:
    """Return the pieces that are sold, by their batch's declared dimension and then by grade and length."""
    keys, batches, ranks = ["piece_grade", "piece_mm"], query.scope.batch_rows, grade_names()
    rows = [
        row | {"thickness_mm": batches[row["batch"]].thickness_mm, "width_mm": batches[row["batch"]].width_mm}
        for row in Breakdown(query, PieceSum, keys, PIECE_AMOUNTS, piece_rows).rows()
        if row["piece_grade"]
    ]
    has_money = bool(query.totals.priced)

    def order(row: Row) -> tuple[Any, ...]:
        dimension = (row[name] or float("inf") for name in ("thickness_mm", "width_mm"))
        return *dimension, ranks.get(row["piece_grade"], len(ranks)), row["piece_grade"], row["piece_mm"]

    return [
        TallyRow(
            row["thickness_mm"],
            row["width_mm"],
            row["piece_grade"],
            row["piece_mm"] or None,
            row["pieces"],
            row["length_mm"],
            row["volume_m3"] or None,
            (row["money"] or None) if has_money else None,
        )
        for row in sorted(added_up(rows, ["thickness_mm", "width_mm", *keys], PIECE_AMOUNTS), key=order)
    ]
