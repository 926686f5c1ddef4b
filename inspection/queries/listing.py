"""Boards as lists: the newest batch first, and each batch in its own order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from ..models import Batch, Board
from ..rollups import upkeep
from ..rollups.blocks import Column
from ..rollups.ledger import CHANGED
from .boards import for_listing
from .found import Found
from .selection import Selection
from .totals import Totals

_READ_AT_ONCE = 2000


def listed_ids(found: Found) -> Column:
    ids, batches = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for block, own in found.blocks():
        ids.append(block.boards.id[own])
        batches.append(block.rows.batch.take(block.boards.row[own]))
    every = np.concatenate(ids)
    return every.take(np.lexsort((every, -np.concatenate(batches))))


def in_pieces(ids: Column) -> Iterator[QuerySet[Board]]:
    for first in range(0, len(ids), _READ_AT_ONCE):
        yield Board.objects.filter(pk__in=ids[first : first + _READ_AT_ONCE].tolist())


def in_that_order(ids: Sequence[int]) -> list[Board]:
    boards = for_listing(Board.objects.order_by()).in_bulk(ids)
    return [boards[pk] for pk in ids if pk in boards]


@dataclass(frozen=True)
class Listing:
    """For a paginator. Counts by batch say where a page lies, however deep."""

    found: Found

    def __len__(self) -> int:
        return self.found.totals.boards

    def __getitem__(self, part: Any) -> list[Board]:
        batches, counts = _counts(self.found)
        ends = np.cumsum(counts)
        first, last = np.searchsorted(ends, [part.start, part.stop - 1], side="right")
        ids = listed_ids(self.found.in_batches(batches[first : last + 1].tolist()))
        before = int(counts[:first].sum())
        return in_that_order(ids[part.start - before : part.stop - before].tolist())


def _counts(found: Found) -> tuple[Column, Column]:
    counts = np.bincount(found.tally.rows.batch, found.tally.rows.boards).astype(np.int64)
    batches = np.flatnonzero(counts)[::-1]
    return batches, counts.take(batches)


def neighbours(board: Board, found: Found) -> tuple[Board | None, Board | None]:
    """Before and after it."""
    batches, same = _counts(found)[0], listed_ids(found.in_batches([board.batch_id]))
    before, after = same[same < board.pk], same[same > board.pk]
    if not len(before):
        before = listed_ids(found.in_batches(batches[batches > board.batch_id][-1:].tolist()))
    if not len(after):
        after = listed_ids(found.in_batches(batches[batches < board.batch_id][:1].tolist()))
    ids = [int(one[0]) if len(one) else 0 for one in (before[-1:], after)]
    boards = Board.objects.order_by().in_bulk(ids)
    return boards.get(ids[0]), boards.get(ids[1])


def ids_between(found: Found, low: float, high: float, count: int, from_top: bool) -> list[int]:
    """That many of those between two ids, from either end."""
    size = upkeep.BLOCK_BOARDS
    stored = [n for n in found.numbers if n != CHANGED and low < (n + 1) * size and n * size < high]

    def of(numbers: list[int]) -> list[int]:
        ids: list[int] = []
        for block, own in found.blocks(numbers):
            chosen = block.boards.id[own & (low < block.boards.id) & (block.boards.id < high)]
            ids += (chosen[-count:] if from_top else chosen[:count]).tolist()
            if len(ids) >= count:
                break
        return ids

    return sorted(of([CHANGED]) + of(stored[::-1] if from_top else stored), reverse=from_top)[:count]


def with_totals(batches: Iterable[Batch]) -> list[Batch]:
    """Gives each its `totals`."""
    batches = list(batches)
    parts = Found(Selection()).in_batches([batch.pk for batch in batches]).tally.by_batch(lambda batch: batch.id)
    for batch in batches:
        batch.totals = parts.get(batch.pk, Totals())  # type: ignore[attr-defined]
    return batches
