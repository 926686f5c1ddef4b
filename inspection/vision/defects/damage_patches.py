"""Cut the patches of the published method for damage (Rudakov et al., 2018), and join damaged ones into spans."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.geometry import Box, resize
from inspection.vision.metrics import covered_length
from inspection.vision.nets.networks import INPUT_PX

PATCH_WIDTHS = 1.2  # the board's width, and a tenth of it on either side
_BEYOND_END_PX = 10
_SPAN_FROM, _SPAN_TO = 0.25, 0.75  # how far into its first and its last patch a span begins and ends
_ROUNDING_PX = 0.5


def patch_boxes(board: Box) -> list[Box]:
    """Lay out squares that overlap by half, from just outside one end. The last is aligned to the other end."""
    x, y, length, width = board
    side = max(2, round(PATCH_WIDTHS * width))
    first, top = round(x) - _BEYOND_END_PX, round(y + width / 2 - side / 2)
    last = max(first, round(x + length) + _BEYOND_END_PX - side)
    return [(left, top, side, side) for left in (*range(first, last, side // 2), last)]


def cut_patches(strip: Pixels, boxes: Iterable[Box]) -> Iterator[Pixels]:
    """Yield each box at the network's size. What lies beyond the strip is black, like the belt."""
    for box in boxes:
        x, y, side, _ = map(int, box)
        inside = strip[max(0, y) : y + side, max(0, x) : x + side]
        above, before = max(0, -y), max(0, -x)
        below, after = side - above - inside.shape[0], side - before - inside.shape[1]
        square = cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_CONSTANT)
        yield resize(square, INPUT_PX / side, INPUT_PX / side)[0]


def is_damaged(patch: Box, labels: Sequence[Box]) -> bool:
    """Tell whether labelled damage covers at least half of a patch's length."""
    left, right = patch[0], patch[0] + patch[2]
    clipped = [(max(x, left), 0.0, min(x + length, right) - max(x, left), 1.0) for x, _, length, _ in labels]
    return covered_length([box for box in clipped if box[2] > 0]) >= patch[2] / 2


def damaged_spans(boxes: Sequence[Box], chances: Plane, threshold: float) -> Iterator[tuple[float, float, float]]:
    """Yield the start, end and score of each run of damaged patches.

    A span reaches from 25% into its first patch to 75% into its last.
    """
    for damaged, indexes in groupby(range(len(boxes)), lambda index: chances[index] >= threshold):
        if damaged:
            run = list(indexes)
            (first, _, side, _), (last, *_) = boxes[run[0]], boxes[run[-1]]
            yield first + _SPAN_FROM * side, last + _SPAN_TO * side, float(np.mean(chances[run]))


def is_in_a_span(patch: Box, spans: Sequence[Box]) -> bool:
    """Tell whether a patch was among the damaged ones that these spans were made of."""
    start, end = patch[0] + _SPAN_FROM * patch[2], patch[0] + _SPAN_TO * patch[2]
    return any(x - _ROUNDING_PX <= start and end <= x + length + _ROUNDING_PX for x, _, length, _ in spans)
