"""Report a line that is too plain to be nothing, and too doubtful to be a scratch, as a crack.

Cracks that slant across the grain are rare among the labels and scratches are painted without end, so the network
leans towards a scratch, for which it has to be very sure.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from .classes import CRACK, OTHER_DAMAGE
from .regions import Region

_LEAST_PEAK = 0.95
_LEAST_LENGTH_MM, _MOST_WIDTH_MM, _MOST_SLANT = 40.0, 6.5, 0.25


def with_hairlines(found: Sequence[Region], faint: Sequence[Region], mm_per_px: float) -> list[Region]:
    """`faint` is all that may be other damage. A line takes the place of shorter cracks that lie on it."""
    regions = list(found)
    for line in (region for region in faint if _is_hairline(region, mm_per_px)):
        rivals = [
            other
            for other in regions
            if other.defect in (CRACK, OTHER_DAMAGE) and (line.holds(other) or other.holds(line))
        ]
        if all(other.defect == CRACK and other.box[2] < line.box[2] for other in rivals):
            regions = [*(other for other in regions if other not in rivals), replace(line, defect=CRACK)]
    return regions


def _is_hairline(region: Region, mm_per_px: float) -> bool:
    _, _, length, height = region.box
    return (
        region.peak >= _LEAST_PEAK
        and length * mm_per_px >= _LEAST_LENGTH_MM
        and height <= _MOST_SLANT * length
        and cv2.contourArea(region.outline.astype(np.float32)) / length * mm_per_px <= _MOST_WIDTH_MM
    )
