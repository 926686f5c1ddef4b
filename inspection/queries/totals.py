"""Yield and loss of any boards."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import TypeVar

import numpy as np

from ..models.summaries import OVERRIDDEN
from ..rollups.blocks import QUARTER_SECONDS, Column, Kind, Rows, coded, known_kinds, per_kind
from ..rollups.ledger import BatchRow, Ledger
from .classes import defect_classes
from .selection import is_judged

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Totals:
    """Lengths and money are of judged boards only."""

    boards: int = 0
    accept: int = 0
    trim: int = 0
    reject: int = 0
    review: int = 0
    damaged: int = 0
    listed: int = 0  # with a price list
    priced: int = 0  # and all that it needs
    measured: int = 0  # in volume
    synthetic: int = 0
    length_mm: int = 0
    lost_mm: int = 0
    lost_m3: float = 0.0
    lost_money: float = 0.0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(one + two for one, two in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def judged(self) -> int:
        return self.accept + self.cut

    @property
    def cut(self) -> int:
        return self.trim + self.reject

    @property
    def waiting(self) -> int:
        return self.boards - self.judged - self.review

    @property
    def unpriced(self) -> int:
        return self.judged - self.priced

    @property
    def unmeasured(self) -> int:
        return self.judged - self.measured

    @property
    def kept_share(self) -> float | None:
        return 1 - self.lost_mm / self.length_mm if self.length_mm else None

    @property
    def is_priced(self) -> bool:
        """Every judged board is, so money tells the whole loss."""
        return bool(self.priced) and not self.unpriced


@dataclass(frozen=True)
class Tally:
    """Rows of sums, to be added up one way or another."""

    rows: Rows
    ledger: Ledger

    @cached_property
    def whole(self) -> Totals:
        return self.by_place(np.zeros(len(self.rows.kind), np.intp), 1)[0]

    @cached_property
    def judged(self) -> Column:
        """Which of its rows are."""
        return per_kind(is_judged).take(self.rows.kind)

    @cached_property
    def batches(self) -> list[BatchRow]:
        present = set(np.flatnonzero(np.bincount(self.rows.batch)).tolist())
        return [batch for batch in self.ledger.batches if batch.id in present]

    def by_kind(self, key: Callable[[Kind], Key]) -> dict[Key, Totals]:
        keys, places = coded(map(key, known_kinds()))
        return self._keyed(keys, places.take(self.rows.kind))

    def by_batch(self, key: Callable[[BatchRow], Key]) -> dict[Key, Totals]:
        keys, codes = coded(map(key, self.batches))
        places = np.zeros(len(self.ledger.line_of_batch), np.intp)
        places[[batch.id for batch in self.batches]] = codes
        return self._keyed(keys, places.take(self.rows.batch))

    def by_time(self, edges: Sequence[datetime]) -> list[Totals]:
        """From each to the next."""
        quarters = np.array([edge.timestamp() // QUARTER_SECONDS for edge in edges], np.int64)
        return self.by_place(quarters.searchsorted(self.rows.quarter, "right"), len(edges) + 1)[1:-1]

    def _keyed(self, keys: list[Key], places: Column) -> dict[Key, Totals]:
        return {key: part for key, part in zip(keys, self.by_place(places, len(keys)), strict=True) if part.boards}

    def by_place(self, places: Column, size: int) -> list[Totals]:
        rows, places = self.rows, places.astype(np.intp, copy=False)
        counted = np.array(list(map(_counted, known_kinds())), np.int64).reshape(-1, 9)
        of_kinds = np.bincount(places * len(counted) + rows.kind, rows.boards, size * len(counted))
        counts = of_kinds.astype(np.int64).reshape(size, len(counted)) @ counted
        synthetic = self.ledger.is_synthetic.take(rows.batch) * rows.boards
        sums = [
            np.bincount(places, column, size).tolist() if size > 1 else [float(column.sum())] * size
            for column in (synthetic, *rows.amounts)
        ]
        return [
            Totals(*own, *map(round, whole), lost_m3, lost_money)  # type: ignore[call-arg]
            for own, *whole, lost_m3, lost_money in zip(counts.tolist(), *sums, strict=True)
        ]


@cache
def _counted(kind: Kind) -> tuple[bool, ...]:
    """In which of the first counts of `Totals` such a board is."""
    outcomes = (kind.outcome == name for name in ("accept", "trim", "reject", "review"))
    return True, *outcomes, kind.is_damaged, kind.is_listed, kind.is_priced, kind.is_measured


def added(parts: Iterable[Totals]) -> Totals:
    return sum(parts, Totals())


@dataclass(frozen=True)
class Reason:
    name: str
    title: str
    colour: str
    totals: Totals
    share: float
    cumulative: float


def pareto(tally: Tally) -> tuple[Totals, list[Reason]]:
    """A board's whole loss goes to the finding that decided it, so the reasons add up. By money if all have prices."""
    parts, classes = tally.by_kind(lambda kind: kind.reason), defect_classes()
    whole, reasons, reached = added(parts.values()), [], 0.0
    is_by_money = bool(whole.lost_money) and not whole.unpriced

    def loss(part: Totals) -> float:
        return part.lost_money if is_by_money else part.lost_mm

    for name, part in sorted(parts.items(), key=lambda item: -loss(item[1])):
        if part.cut:
            share = loss(part) / (loss(whole) or 1)
            title = "Overridden by a person" if name == OVERRIDDEN else classes(name).title
            reasons.append(Reason(name, title, classes(name).colour, part, share, reached := reached + share))
    return whole, reasons
