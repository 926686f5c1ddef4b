"""Join the pieces of a face into one strip in even light: the picture that the network reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from statistics import median

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane, Points
from inspection.vision.geometry import Affine, Box

from .backdrop import BACKDROP_SLACK, Shades
from .level import CORE_HALF_WIDTH, GRID_PX, Piece
from .locate import are_full_width
from .overlap import Joint

WOOD_LEVEL = 128  # each channel is scaled so that typical wood has this value, whatever the lamps' power and colour
DARK_LEVEL = 0.4 * WOOD_LEVEL  # below this lie the belt and dark knots


@dataclass(frozen=True)
class Part:
    """Where one piece went: it supplies the strip's columns from `first_x` up to `last_x`."""

    from_image: Affine
    first_x: int
    last_x: int
    frame: Points  # the corners of its image
    shades: Shades  # in the strip's even light


@dataclass(frozen=True)
class Strip:
    """A whole face as one level picture with square pixels, and the place of the board in it."""

    pixels: Pixels
    mm_per_px: float
    parts: tuple[Part, ...]
    start_x: float
    end_x: float
    top_y: float
    width_px: float

    @property
    def length_mm(self) -> float:
        return (self.end_x - self.start_x) * self.mm_per_px

    @property
    def width_mm(self) -> float:
        return self.width_px * self.mm_per_px

    @property
    def board_box(self) -> Box:
        return self.start_x, self.top_y, self.end_x - self.start_x, self.width_px

    @cached_property
    def half(self) -> Pixels:
        """Give the picture at half its size, which is enough for the checks that look at large areas."""
        return halved(self.pixels)

    @cached_property
    def to_mm(self) -> Affine:
        """Map strip pixels to millimetres along the board from its start, and across it from its upper edge."""
        return Affine.shift(-self.start_x, -self.top_y).then(Affine.scale(self.mm_per_px, self.mm_per_px))


def halved(pixels: Pixels) -> Pixels:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def board_box_in(pixels: Pixels) -> Box:
    """Find the board in a strip of which only the pixels have been kept, as in a training run."""
    rows, columns = (np.flatnonzero((pixels[..., 1] > DARK_LEVEL).mean(axis=axis) > 0.5) for axis in (1, 0))
    return columns[0], rows[0], int(np.ptp(columns)), int(np.ptp(rows))


def lit_wood(grey: Plane) -> Plane:
    """Mark where a strip's contrast can be measured: clear of anything dark, and of its rim."""
    return cv2.erode(grey, np.ones((3, 3), np.uint8)) > DARK_LEVEL


def join(pieces: Sequence[Piece], joints: Sequence[Joint], mm_per_px: float) -> Strip:
    """Lay the pieces end to end, with each seam in the middle of its overlap, and even out their light."""
    origins = np.cumsum([(0, 0), *((joint.x, joint.y) for joint in joints)], axis=0)
    origins[:, 1] += _grid_ceil(-origins[:, 1].min())
    placed = [(piece, int(x), int(y)) for piece, (x, y) in zip(pieces, origins, strict=True)]
    seams = [round((x1 + one.end_x + x2 + two.start_x) / 2) for (one, x1, _), (two, x2, _) in pairwise(placed)]
    length = max(x + piece.pixels.shape[1] for piece, x, _ in placed)
    limits = list(pairwise(np.maximum.accumulate([0, *seams, length]).tolist()))

    exposures = np.cumprod([(1.0, 1.0, 1.0), *(joint.gain for joint in joints)], axis=0)
    gains = exposures * WOOD_LEVEL / np.maximum(_typical_wood(placed, limits, exposures), 1)
    height = _grid_ceil(max(y + len(piece.pixels) for piece, _, y in placed))
    pixels = np.zeros((height, _grid_ceil(length), 3), np.uint8)
    for (piece, x, y), (first, last), gain in zip(placed, limits, gains, strict=True):
        left = max(first, x)
        source = piece.pixels[:, left - x : max(0, last - x)]
        if source.size:
            cv2.transform(source, np.diag(gain), pixels[y : y + len(source), left : left + source.shape[1]])

    whole = list(compress(placed, are_full_width([piece.width_px for piece in pieces])))
    width_px = median(piece.width_px for piece, _, _ in whole)
    return Strip(
        pixels=pixels,
        mm_per_px=mm_per_px,
        parts=tuple(
            Part(piece.from_image.then(Affine.shift(*at)), *limit, piece.frame + at, piece.shades.scaled(gain))
            for piece, at, limit, gain in zip(pieces, origins.tolist(), limits, gains, strict=True)
        ),
        start_x=pieces[0].start_x,
        end_x=placed[-1][1] + pieces[-1].end_x,
        top_y=median(y + piece.centre_y for piece, _, y in whole) - width_px / 2,
        width_px=width_px,
    )


def _typical_wood(placed: list[tuple[Piece, int, int]], limits: list[tuple[int, int]], exposures: Plane) -> Plane:
    """Return the mean colour of the middle half by brightness, counting overlaps once and leaving gaps out."""
    samples = []
    for (piece, x, _), (first, last), exposure in zip(placed, limits, exposures, strict=True):
        half_px = CORE_HALF_WIDTH * piece.width_px
        rows = slice(max(0, round(piece.centre_y - half_px)), round(piece.centre_y + half_px), 5)
        columns = np.arange(max(0, first - x, math.ceil(piece.start_x)), min(last - x, int(piece.end_x)), 11)
        own = piece.pixels[rows].take(columns, axis=1, mode="clip").reshape(1, -1, 3)
        if own.size:
            is_wood = piece.shades.match(own, BACKDROP_SLACK)[0] == 0
            own = own.compress(is_wood, axis=1) if is_wood.any() else own
            samples.append(cv2.transform(own.astype(np.float32), np.diag(exposure)))
    colours = np.concatenate(samples, axis=1)
    green = cv2.extractChannel(colours, 1)
    low, high = np.sort(green[0])[[green.size // 4, green.size * 3 // 4]]
    return np.array(cv2.mean(colours, ((green >= low) & (green <= high)).view(np.uint8))[:3])


def _grid_ceil(value: float) -> int:
    return math.ceil(value / GRID_PX) * GRID_PX
