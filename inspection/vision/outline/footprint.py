"""Find the place that a board should fill on its strip, and where in that place the backdrop shows instead.

The place is a band of the board's full width. It follows the board where that has both its edges, since boards wander
on a belt, and runs straight on where one is missing. All of it is worked out on a strip of half the size.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.imaging.backdrop import BACKDROP_SLACK, Shades
from inspection.vision.imaging.strip import WOOD_LEVEL, Strip

STEP_PX = 2  # of the strip, in one pixel of a footprint
_LINE_STEP = 4  # columns from one place where the edges are measured to the next
_SMOOTHED_LINES = 5
_SAME_WIDTH_MM = 4.0
_SPECK = np.ones((1, 5), np.uint8)
_MOSTLY_BACKDROP = 0.25  # of the way from the backdrop's colour to the wood's
_SURELY_BACKDROP = 0.05


@dataclass(frozen=True)
class Footprint:
    """The place that a board should fill, on a strip of half the size. Lengths are in its own pixels."""

    strip: Strip
    pixels: Pixels
    gaps: Plane  # 255 where the backdrop shows, or something nearly of its colour
    unseen: Plane  # 255 outside every image
    lines: Plane  # the x of each place where the board has its full width,
    middles: Plane  # and the y of its middle there

    @property
    def mm_per_px(self) -> float:
        return self.strip.mm_per_px * STEP_PX

    @property
    def width_px(self) -> float:
        return self.strip.width_px / STEP_PX

    @property
    def ends(self) -> tuple[float, float]:
        return self.strip.start_x / STEP_PX, self.strip.end_x / STEP_PX

    def middle_at(self, xs: Plane | float) -> Plane:
        """Give the y of the board's middle at each x."""
        if not len(self.lines):
            return np.full(np.shape(xs), self.strip.top_y / STEP_PX + self.width_px / 2)
        return np.asarray(np.interp(xs, self.lines, self.middles))

    def band(self, side_mm: float, end_mm: float) -> Plane:
        """Give 255 in the place that the board should fill, less these margins."""
        start, end = np.add(self.ends, np.array([1, -1]) * end_mm / self.mm_per_px)
        half = self.width_px / 2 - side_mm / self.mm_per_px
        mask = np.zeros(self.gaps.shape, np.uint8)
        if start < end - 1 and half > 0.5:
            xs = np.linspace(start, end - 1, int(end - start) // (2 * _LINE_STEP) + 2)
            ys = self.middle_at(xs)
            outline = np.concatenate([np.stack([xs, ys - half], 1), np.stack([xs, ys + half - 1], 1)[::-1]])
            cv2.fillPoly(mask, [np.rint(outline).astype(np.int32)], (255,))
        return mask

    def sure_gaps(self, left: int, top: int, width: int, height: int) -> Plane:
        """Give, for each pixel of a box, the share out of 255 that has the backdrop's own colour, as no knot has."""
        x = STEP_PX * left
        window = self.strip.pixels[STEP_PX * top : STEP_PX * (top + height), x : x + STEP_PX * width]
        sure = np.zeros(window.shape[:2], np.uint8)
        for part in self.strip.parts:
            columns = np.s_[:, max(0, part.first_x - x) : max(0, part.last_x - x)]
            sure[columns] = _backdrop(window[columns], part.shades, _SURELY_BACKDROP)
        return cv2.resize(sure, (width, height), interpolation=cv2.INTER_AREA)


def find_footprint(strip: Strip) -> Footprint:
    pixels = strip.half
    gaps: Plane = np.zeros(pixels.shape[:2], np.uint8)
    unseen: Plane = np.full(pixels.shape[:2], 255, np.uint8)
    for part in strip.parts:
        first = part.first_x // STEP_PX
        columns = np.s_[:, first : part.last_x // STEP_PX]
        if pixels[columns].size:
            gaps[columns] = _backdrop(pixels[columns], part.shades, _MOSTLY_BACKDROP)
            cv2.fillConvexPoly(unseen[columns], np.rint(part.frame / STEP_PX - (first, 0)).astype(np.int32), (0,))
    # A light backdrop is blacked out beside the board, which leaves a seam of mixed colour where a gap reaches in.
    gaps = cv2.morphologyEx(gaps, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    # The rim of an image that has been turned is blended with black.
    unseen = cv2.dilate(unseen, np.ones((5, 5), np.uint8))
    lines, middles = _middle_line(gaps, strip)
    return Footprint(strip, pixels, cv2.subtract(gaps, unseen), unseen, lines, middles)


def _backdrop(pixels: Pixels, shades: Shades, share: float) -> Plane:
    distance = np.abs(np.add(shades.low, shades.high) / 2 - WOOD_LEVEL).max()
    slack = max(BACKDROP_SLACK, share * distance)
    return shades.match(pixels, slack) if pixels.size else np.zeros(pixels.shape[:2], np.uint8)


def _middle_line(gaps: Plane, strip: Strip) -> tuple[Plane, Plane]:
    """Return the x of each place where the board has its full width, and the y of its middle there."""
    wood = cv2.morphologyEx(cv2.bitwise_not(cv2.transpose(gaps[:, ::_LINE_STEP])), cv2.MORPH_OPEN, _SPECK)
    tops, bottoms = wood.argmax(axis=1), wood.shape[1] - cv2.flip(wood, 1).argmax(axis=1)
    misfits_mm = np.abs((bottoms - tops) * STEP_PX - strip.width_px) * strip.mm_per_px
    xs = np.arange(len(wood)) * _LINE_STEP
    is_full = (misfits_mm <= _SAME_WIDTH_MM) & (xs * STEP_PX >= strip.start_x) & (xs * STEP_PX < strip.end_x)
    middles = (tops + bottoms)[is_full].astype(np.float32) / 2
    return xs[is_full], cv2.medianBlur(middles[None], _SMOOTHED_LINES)[0] if len(middles) else middles
