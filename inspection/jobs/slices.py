"""Write many rows in short transactions, with pauses in which a new board gets the lock.

SQLite has one write lock and no queue for it: a writer that waits tries again, at last only every 100 ms. A pause of
one's own would be filled by any other long task. So all of them rest at the same time, by the machine's clock, and
those of one process take turns. PostgreSQL serves those who wait in order, and needs no pauses.

While a machine waits for decisions, the cycle is much shorter. A live board writes four times within its deadline, and
a writer that has only just begun to wait tries again every 25 ms.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from django.db import connection, transaction

from .live import is_any_line_live

WORK_SECONDS, REST_SECONDS = 0.4, 0.22  # slices begin only in the first part of each cycle
LIVE_WORK_SECONDS, LIVE_REST_SECONDS = 0.02, 0.08
SLICE_SECONDS = 0.05  # what a slice should take
RETRY_SECONDS = 0.11  # in which a waiting writer is sure to try again

Item = TypeVar("Item")

_turn = threading.Lock()  # a task that waited for SQLite itself would get the lock only while the others rest


@contextmanager
def giving_way() -> Iterator[None]:
    """Wrap one of many transactions in a row. Inside another transaction it does nothing, as the lock is held."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    work, rest = (LIVE_WORK_SECONDS, LIVE_REST_SECONDS) if is_any_line_live() else (WORK_SECONDS, REST_SECONDS)
    cycle = work + rest
    with _turn:
        if (phase := time.monotonic() % cycle) > work:
            time.sleep(cycle - phase)
        started = time.monotonic()
        yield
        if time.monotonic() - started > rest / 2:  # it may have used up the common rest
            time.sleep(RETRY_SECONDS)


@contextmanager
def one_slice() -> Iterator[None]:
    """Run the block in a transaction that is one of many in a row."""
    with giving_way(), transaction.atomic():
        yield


def in_slices(items: Iterable[Item], write: Callable[[list[Item]], object], most: int, first: int = 0) -> None:
    """Call `write` with at most `most` items at a time, each time in a transaction. Slow slices make the next smaller.

    Give `first`, the size of the first slice, where an item may be slow, as a file on another server is.
    """
    rest, size = iter(items), first or most
    while some := list(islice(rest, size)):
        with one_slice():
            started = time.monotonic()
            write(some)
            is_slow = time.monotonic() - started > SLICE_SECONDS
        size = max(1, size // 2) if is_slow else min(most, size + 1 + size // 2)
