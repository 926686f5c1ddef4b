"""Tell along which axis of a camera's pictures the belt runs, when nobody has said."""

from collections.abc import Iterable

import cv2
import numpy as np

from inspection.vision.arrays import Pixels
from inspection.vision.imaging.camera import Axis

_CONTRAST = 45  # of wood against the corners, which show belt unless wood fills the view
_LEAST_SHARE = 0.12  # of a border that a board covers
_CLEAR_LEAD = 6  # pictures


def find_axis(pictures: Iterable[Pixels]) -> Axis:
    """Read pictures until it is plain through which two borders the boards pass.

    Where wood fills the whole view, or whole boards lie in each picture, the grain decides.
    """
    lead, grain = 0, 0.0
    for pixels in pictures:
        corners = np.median(pixels[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
        left, right, top, bottom = (
            (np.abs(border - corners).max(axis=1) > _CONTRAST).mean() > _LEAST_SHARE
            for border in (pixels[:, 0], pixels[:, -1], pixels[0], pixels[-1])
        )
        lead += int(left and right) - int(top and bottom)
        if abs(lead) >= _CLEAR_LEAD:
            break
        grain += _streaks_along_x(pixels)
    return "x" if (lead if abs(lead) >= _CLEAR_LEAD // 2 else grain) >= 0 else "y"


def _streaks_along_x(pixels: Pixels) -> float:
    """Measure how much more the picture changes across x than along it, over a few pixels."""
    green = cv2.extractChannel(pixels, 1)
    step = min(8, min(green.shape) - 1)
    if step < 1:
        return 0.0
    return float(
        cv2.absdiff(green[step:], green[:-step]).mean() - cv2.absdiff(green[:, step:], green[:, :-step]).mean()
    )
