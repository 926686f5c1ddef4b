"""Every board exactly once: in its stored block or, if it has changed since, in a block made on the spot."""

import threading
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache

from ..models import Batch, ChangedBoard, Rollup
from . import upkeep
from .blocks import Block, Column, Sums, size_bytes, unpack
from .reading import read_block

CHANGED = -1  # in place of a block's number
_MOST_CHANGED = 5000
_MOST_CHANGED_MEANWHILE = 30_000  # a restatement changes boards as fast as they are rolled up
_FETCHED_AT_ONCE = 64
_KEPT_BYTES = {"sums": 100_000_000, "boards": 300_000_000}

_kept = {
    part: LRUCache[int, tuple[str, Sums]](most, lambda kept: size_bytes(kept[1])) for part, most in _KEPT_BYTES.items()
}
_lock = threading.Lock()


class BatchRow(NamedTuple):
    id: int
    line: int
    supplier: str
    product: str
    shift: str
    scheduled_shift: str
    declared_species: str
    synthetic: bool


class Ledger:
    """Make one for a request. Changes are read before blocks, so a block made meanwhile loses no board."""

    def __init__(self) -> None:
        noted, most = ChangedBoard.objects.values_list("board_id", flat=True).distinct(), _MOST_CHANGED
        while len(changed := list(noted[: most + 1])) > most:  # no worker has got to them
            upkeep.roll_up()
            most = _MOST_CHANGED_MEANWHILE
        self._changed, self._fresh = np.array(changed, np.int64), read_block("in", changed)
        self._stamps = dict(Rollup.objects.order_by("number").values_list("number", "stamp"))
        self._touched = sorted({pk // upkeep.BLOCK_BOARDS for pk in changed}.intersection(self._stamps))
        self._counts = WeakKeyDictionary[Block, Column]()
        self.batches = [BatchRow(*row) for row in Batch.objects.order_by().values_list(*BatchRow._fields)]
        self.is_synthetic = self.per_batch(attrgetter("synthetic"))
        self.line_of_batch = self.per_batch(attrgetter("line"))
        self.sums = {CHANGED: self._fresh, **dict(self._fetch("sums", list(self._stamps)))}
        for number, (block, counts) in zip(self._touched, self.blocks(self._touched), strict=True):
            self.sums[number] = Sums(block.rows_of(counts), block.first_quarter, block.last_quarter, block.open_until)

    def per_batch(self, value: Callable[[BatchRow], int]) -> Column:
        """By id. `take` it with `mode="clip"`: a batch that is deleted or unknown has 0."""
        values = np.zeros(max((batch.id for batch in self.batches), default=0) + 2, np.int32)
        values[[batch.id for batch in self.batches]] = list(map(value, self.batches))
        return values

    def blocks(self, numbers: Sequence[int]) -> Iterator[tuple[Block, Column]]:
        """Each with which of its boards count. That of the changed boards comes first."""
        if CHANGED in numbers:
            yield self._fresh, np.ones(len(self._fresh.boards.id), bool)
        for number, stored in self._fetch("boards", [number for number in numbers if number != CHANGED]):
            block = cast(Block, stored)
            if block not in self._counts:
                ids, is_touched = block.boards.id, number in self._touched
                self._counts[block] = ~np.isin(ids, self._changed) if is_touched else np.ones(len(ids), bool)
            yield block, self._counts[block]

    def _fetch(self, part: str, numbers: Sequence[int]) -> Iterator[tuple[int, Sums]]:
        """A stamp names one content for good, so the process keeps what it has read."""
        for first in range(0, len(numbers), _FETCHED_AT_ONCE):
            some = numbers[first : first + _FETCHED_AT_ONCE]
            with _lock:
                known = {number: _kept[part].get(number, ("", None)) for number in some}
            found = {number: one if stamp == self._stamps[number] else None for number, (stamp, one) in known.items()}
            if lacking := [number for number, one in found.items() if one is None]:
                for number, stamp, data in Rollup.objects.filter(pk__in=lacking).values_list("pk", "stamp", part):
                    found[number] = one = unpack(bytes(data))
                    with _lock:
                        _kept[part][number] = stamp, one
            yield from ((number, one) for number, one in found.items() if one)
