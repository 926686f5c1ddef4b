"""A face as a grid, to show where on boards damage falls. A set of cells is the bits of one number."""

import math

import numpy as np
from numpy.typing import NDArray

from .vision.results import Face, Finding

ALONG, ACROSS = 12, 5
EDGES = sum(
    1 << cell for cell in range(ALONG * ACROSS) if cell // ALONG in (0, ACROSS - 1) or cell % ALONG in (0, ALONG - 1)
)


def cells_of(finding: Finding, face: Face) -> int:
    x, y, length, width = finding.box_mm
    rows, columns = _touched(y, width, face.width_mm, ACROSS), _touched(x, length, face.length_mm, ALONG)
    return sum(1 << (row * ALONG + column) for row in rows for column in columns)


def _touched(start_mm: float, size_mm: float, whole_mm: float, parts: int) -> range:
    first = min(max(int(parts * start_mm / whole_mm), 0), parts - 1)
    return range(first, min(max(math.ceil(parts * (start_mm + size_mm) / whole_mm), first + 1), parts))


def count_cells(sets: NDArray[np.int64]) -> list[int]:
    """In how many of the sets each cell is. They are counted two bytes at a time."""
    words = sets.astype("<i8", copy=False).view("<u2").reshape(-1, 4).T
    pairs = (np.bincount(word, minlength=1 << 16).reshape(256, 256) for word in words)
    values = [counts.sum(axis) for counts in pairs for axis in (0, 1)]
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    return (np.array(values) @ bits).ravel()[: ALONG * ACROSS].tolist()


def describe(cell: int) -> str:
    row, column = divmod(cell, ALONG)
    along, across = (f"{100 * n / parts:.0f} to {(n + 1) / parts:.0%}" for n, parts in ((column, ALONG), (row, ACROSS)))
    return f"{along} along and {across} across"
