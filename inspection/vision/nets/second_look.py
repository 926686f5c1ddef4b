"""Read one place of a strip again, centred and in its four mirror images.

The answer is then the same whichever way the board lay. That is worth the time for a doubtful finding
that would cut the board: a missing knot, or other damage.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane

from .card import FINE_STEP

WINDOW_PX = 128, 96  # along and across


class Window(NamedTuple):
    """The logits of a window of the strip, averaged over its mirror images."""

    fine: Plane
    coarse: Plane


SecondLook = Callable[[float, float], Window]  # around a place on the strip


def look_again(read: Callable[[Pixels], tuple[Plane, Plane]], strip: Pixels, x: float, y: float) -> Window:
    """Take a second look with `read`, which gives a picture's maps. One picture holds all four mirror images."""
    left, top = round(x) - WINDOW_PX[0] // 2, round(y) - WINDOW_PX[1] // 2
    seen = strip[max(0, top) : top + WINDOW_PX[1], max(0, left) : left + WINDOW_PX[0]]
    window = np.zeros((*WINDOW_PX[::-1], 3), np.uint8)  # beyond the strip it is black
    window[max(0, -top) :, max(0, -left) :][: len(seen), : seen.shape[1]] = seen
    fine, coarse = read(cv2.copyMakeBorder(window, 0, WINDOW_PX[1], 0, WINDOW_PX[0], cv2.BORDER_REFLECT))
    return Window(_mean_of_quarters(fine) * (FINE_STEP if fine.dtype == np.int8 else 1), _mean_of_quarters(coarse))


def _mean_of_quarters(maps: Plane) -> Plane:
    height, length = (size // 2 for size in maps.shape[1:])
    halves = np.add(maps[:, :height], maps[:, ::-1][:, :height], dtype=np.float32)
    return np.asarray((halves[..., :length] + halves[..., ::-1][..., :length]) / 4)
