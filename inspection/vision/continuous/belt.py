"""Learn what the empty belt looks like, and tell wood from it.

A single frame may show only belt or only wood, so no threshold can be found in it alone. Instead, the belt's colour is
kept for each row across it. It is guessed from the first columns, and then follows the gaps between boards. Rails and
stripes that are always there thus count as belt.
"""

from typing import NamedTuple

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.imaging.camera import Scale

_ROW_MM, _FEWEST_ROWS, _MOST_ROWS = 2.0, 32, 160  # the rows that are sampled
_NARROWEST_WOOD_MM = 12  # sawdust and chips are narrower
_BLACK = 40  # the level below which only its warm colour can show wood
_CONTRAST_SHARE, _LEAST_CONTRAST, _MOST_CONTRAST = 0.4, 28, 70  # of wood against the belt, in levels
_DIM_CONTRAST, _DIM_WARMTH = 18, 14  # of stained or unlit wood against the belt
_LIGHT_SHARE = 0.2  # uneven light moves a belt's brightness by up to this share
_WARM_SHARE, _WARM_BRIGHTNESS = 0.12, 100  # red less blue, as a share of brightness, and the least brightness with it
_GRAIN_SHARE, _GRAIN_BRIGHTNESS = 0.02, 80  # the same for the change from row to row
_COLD = 15  # levels by which blue or green exceed red in what is no wood
_MEMORY_COLUMNS = 40  # so many columns replace half of what has been learned
_WHOLE_VIEW = 0.95  # of the rows
BLANK_LEVEL = 2  # compression leaves black, or any one colour, no less even
SPOILED_SHARE = 0.8  # of a frame's columns, with which none of it is used
_LEAST_BELT_LEVEL = 12  # against which black is no belt
_FOREIGN_CONTRAST, _NOISE_STEP = 40, 40  # against the belt, and from row to row, in levels


class Column(NamedTuple):
    """What one column across the belt shows. All are counts or indexes of sampled rows."""

    wood: int  # plainly wood
    dim: int  # wood, or something dark that still differs from the belt
    top: int  # the first dim row
    bottom: int  # the one after the last


class Columns(NamedTuple):
    """The same for many columns, as arrays."""

    wood: Plane
    dim: Plane
    top: Plane
    bottom: Plane

    def each(self, first: int = 0) -> list[Column]:
        return list(map(Column, *(values[first:].tolist() for values in self)))


class Belt:
    """The colours of one camera's belt and wood, as far as they are known."""

    def __init__(self, height_px: int, scale: Scale) -> None:
        self.height_px, self.scale = height_px, scale
        count = min(height_px, int(np.clip(height_px * scale.across / _ROW_MM, _FEWEST_ROWS, _MOST_ROWS)))
        self.rows = ((np.arange(count) + 0.5) * height_px / count).astype(int)
        self.row_mm = height_px * scale.across / count
        self._kernel = np.ones((max(3, min(count // 4, round(_NARROWEST_WOOD_MM / self.row_mm))) | 1, 1), np.uint8)
        self._colours: Plane | None = None  # rows × 1 × BGR
        self._is_unseen = False  # wood has filled the whole view so far
        self._contrast = 0.0  # of the usual wood
        self._first_level: float | None = None  # of green, when it was first seen bare

    def sample(self, pixels: Pixels, first: int, step: int) -> Pixels:
        """Take the rows that the belt is known by, in every `step`th column."""
        return pixels[self.rows].take(np.arange(first, pixels.shape[1], step), axis=1)

    def wood(self, samples: Pixels) -> Plane:
        """Give 1 where the samples are plainly wood, and 0 elsewhere."""
        return self._masks(samples)[0]

    def spoiled_columns(self, pixels: Pixels, follows_blank: bool = False) -> Plane:
        """Tell which columns hold no picture. Lost data leaves black, one colour that is not the belt's, or noise.

        `follows_blank` says that the last frame ended so. The belt may since have been taken for black.
        """
        if self._colours is None or self._first_level is None:
            return np.zeros(pixels.shape[1], bool)
        green, level = pixels[self.rows[::2], :, 1].astype(np.int16), self._colours[..., 1].mean()
        highest = green.max(axis=0)
        is_black, is_even = highest <= BLANK_LEVEL, highest - green.min(axis=0) <= BLANK_LEVEL
        is_noise = np.abs(np.diff(green, axis=0)).sum(axis=0) > _NOISE_STEP * len(green)
        is_foreign = (is_even | is_noise) & (np.abs(green.mean(axis=0) - level) > _FOREIGN_CONTRAST)
        if min(level, self._first_level) <= _LEAST_BELT_LEVEL:
            is_black = np.logical_and.accumulate(is_black & follows_blank)
        return np.asarray(is_foreign | is_black)

    def read(self, samples: Pixels) -> Columns:
        """Describe the columns of the samples, and learn from those that show only belt."""
        wood, dim, contrast = self._masks(samples)
        if cv2.countNonZero(wood) > _WHOLE_VIEW * wood.size and self._guess_anew(samples):
            wood, dim, contrast = self._masks(samples)
        woods, dims = (cv2.reduce(mask, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0] for mask in (wood, dim))
        if len(levels := contrast[::4, ::4][wood[::4, ::4] > 0]):
            share = _share_learned(int(np.count_nonzero(woods)) // 8) if self._contrast else 1
            self._contrast += share * (float(levels.mean()) - self._contrast)
        # A film of dust or a change of light covers the whole view, unlike the dark end of a board.
        is_empty = (woods == 0) & ((dims == 0) | (dims > _WHOLE_VIEW * len(dim)))
        if count := int(np.count_nonzero(is_empty)):
            assert self._colours is not None
            share, bare = 1 if self._is_unseen else _share_learned(count), _usual_colours(samples[:, is_empty])
            self._colours += share * (bare - self._colours)
            self._is_unseen = False
            if self._first_level is None:
                self._first_level = float(bare[..., 1].mean())
        tops, bottoms = dim.argmax(axis=0), len(dim) - dim[::-1].argmax(axis=0)
        return Columns(woods, dims, tops, bottoms)

    def _masks(self, samples: Pixels) -> tuple[Plane, Plane, Plane]:
        """Return where there is plainly wood, where there may be dark wood too, and the contrast with the belt."""
        if self._colours is None:
            self._guess(_usual_colours(samples))
        assert self._colours is not None
        belt = self._colours.round().astype(np.int16)
        planes = list(cv2.split(samples))
        blue, green, red = (plane - belt[..., index] for index, plane in enumerate(planes))
        contrast = _brightest([np.abs(blue), np.abs(green), np.abs(red)])
        warmer, belt_level = red - blue, belt.max(axis=2)
        is_lit = (_brightest(planes) > _BLACK) | (belt_level > 2 * _BLACK)
        limit = np.clip(_CONTRAST_SHARE * self._contrast or _BLACK, _LEAST_CONTRAST, _MOST_CONTRAST)
        uneven = (_LIGHT_SHARE * belt_level).astype(np.int16)
        is_other_colour = (belt_level > 2 * _BLACK) & (warmer > _LEAST_CONTRAST)
        wood = (is_lit & (contrast > np.maximum(uneven * 2, int(limit)))) | is_other_colour
        dim = wood | (is_lit & (contrast > uneven + _DIM_CONTRAST)) | (warmer > _DIM_WARMTH)
        if self._is_unseen and warmer.any():
            wood, dim = wood & (warmer > _DIM_WARMTH), warmer > _DIM_WARMTH
        return self._wide(wood), self._wide(dim), contrast

    def _wide(self, mask: Plane) -> Plane:
        return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, self._kernel, borderValue=0)

    def _guess(self, colours: Plane) -> None:
        """Take the rows that do not look like wood for belt, and suppose that it is the same under the others."""
        looks = _look_like_wood(colours).view(np.uint8)
        # Streaks and the board's dim edges are wood too.
        grown = cv2.dilate(cv2.morphologyEx(looks, cv2.MORPH_CLOSE, np.vstack([self._kernel] * 3)), self._kernel[:3])
        is_wood: Plane = grown.ravel() > 0
        beside = colours[~is_wood]
        self._is_unseen = not len(beside)
        self._colours = colours.copy()
        self._colours[is_wood] = np.median(beside, axis=0) if len(beside) else 0

    def _guess_anew(self, samples: Pixels) -> bool:
        """Start again if the whole view has changed and its sides are no wood, as when the lamps come on."""
        colours = _usual_colours(samples)
        if _look_like_wood(colours)[[0, 1, -2, -1]].any():
            return False
        self._guess(colours)
        return True


def _brightest(planes: list[Plane]) -> Plane:
    return np.maximum(np.maximum(planes[0], planes[1]), planes[2])


def _share_learned(columns: int) -> float:
    return float(1 - 0.5 ** (columns / _MEMORY_COLUMNS))


def _usual_colours(samples: Pixels) -> Plane:
    """Return each row's median colour, from a few of its columns."""
    few = np.sort(samples[:, :: samples.shape[1] // 24 + 1], axis=1)
    return few[:, few.shape[1] // 2, None].astype(np.float32)


def _look_like_wood(colours: Plane) -> Plane:
    """Tell which rows are warm and bright, or else show grain, as wood does to a grey camera."""
    blue, green, red = cv2.split(colours)
    brightness = _brightest([blue, green, red])
    change = np.abs(cv2.Laplacian(green, cv2.CV_32F, borderType=cv2.BORDER_REPLICATE)) / (brightness + 1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(change.ravel(), 7, "reflect"), 15)
    has_grain = (np.median(around, axis=1)[:, None] > _GRAIN_SHARE) & (np.maximum(blue, green) < red + _COLD)
    is_warm = red - blue > _WARM_SHARE * brightness
    return (is_warm & (brightness > _WARM_BRIGHTNESS)) | (has_grain & (brightness > _GRAIN_BRIGHTNESS))
