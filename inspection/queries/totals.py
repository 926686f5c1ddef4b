"""Yield and loss of any boards."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..models.summaries import OVERRIDDEN
from ..rollups.blocks import QUARTER_SECONDS, Column, Kind, Rows, coded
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
    def judged(self) -> "Tally":
        wanted = np.array(list(map(is_judged, self.ledger.kinds)), bool).take(self.rows.kind)
        return Tally(self.rows.take(np.flatnonzero(wanted)), self.ledger)

    def by_kind(self, key: Callable[[Kind], Key]) -> dict[Key, Totals]:
        keys, places = coded(map(key, self.ledger.kinds))
        return self._keyed(keys, places.take(self.rows.kind))

    def by_batch(self, key: Callable[[BatchRow], Key]) -> dict[Key, Totals]:
        present, keys = set(np.flatnonzero(np.bincount(self.rows.batch)).tolist()), dict[Key, int]()
        places = self.ledger.per_batch(lambda batch: batch.id in present and keys.setdefault(key(batch), len(keys)))
        return self._keyed(list(keys), places.take(self.rows.batch))

    def by_time(self, edges: Sequence[datetime]) -> list[Totals]:
        """From each to the next."""
        quarters = [edge.timestamp() // QUARTER_SECONDS for edge in edges]
        return self.by_place(np.searchsorted(np.array(quarters, np.int64), self.rows.quarter, "right"), len(edges) + 1)[
            1:-1
        ]

    def _keyed(self, keys: list[Key], places: Column) -> dict[Key, Totals]:
        return {key: part for key, part in zip(keys, self.by_place(places, len(keys)), strict=True) if part.boards}

    def by_place(self, places: Column, size: int) -> list[Totals]:
        rows, kinds, places = self.rows, self.ledger.kinds, places.astype(np.intp)
        of_kinds = np.bincount(places * len(kinds) + rows.kind, rows.boards, size * len(kinds)).reshape(
            size, len(kinds)
        )
        counts = of_kinds.astype(np.int64) @ np.array(list(map(_counted, kinds)), np.int64).reshape(-1, 9)
        synthetic = self.ledger.is_synthetic.take(rows.batch) * rows.boards
        sums = [np.bincount(places, column, size).tolist() for column in (synthetic, *rows.amounts)]
        return [
            Totals(*own, *map(round, whole), lost_m3, lost_money)  # type: ignore[call-arg]
            for own, *whole, lost_m3, lost_money in zip(counts.tolist(), *sums, strict=True)
        ]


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
