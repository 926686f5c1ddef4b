"""Work through a long series on several threads, with only a few of its items in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from inspection.vision.nets.devices import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_FACES = 4  # at a time; each is held in memory


def reuse_large_blocks() -> None:
    """Make glibc reuse picture-sized blocks of memory.

    Once it has freed one this large, it stops mapping them afresh.
    """
    np.empty(30_000_000, np.uint8)


def set_up_process() -> None:
    """Prepare a process that works on pictures in threads of its own."""
    cv2.setNumThreads(1)
    threadpool_limits(1, "blas")  # after each product, NumPy's helper threads would spin on a core that is needed
    reuse_large_blocks()


def face_threads() -> int:
    """Return how many faces are worked on at a time."""
    return min(cpu_count(), _MOST_FACES)


def ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """Yield each item only when `count` more have been drawn."""
    drawn: deque[Item] = deque()
    for item in items:
        drawn.append(item)
        if len(drawn) > count:
            yield drawn.popleft()
    while drawn:
        yield drawn.popleft()


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Yield the result of `work` on each item, in order.

    The items are drawn in the calling thread, so they may come from the database.
    """
    with ThreadPoolExecutor(threads) as pool:
        for started in ahead((pool.submit(work, item) for item in items), threads):
            yield started.result()
