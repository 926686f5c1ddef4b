"""Resample one image to a level piece of strip, with square pixels of a fixed size in millimetres."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane, Points
from inspection.vision.geometry import Affine, corners, resize_coarsely, warp

from .backdrop import Backdrop, Shades
from .camera import Scale
from .locate import Location, Sighting

GRID_PX = 16  # the network's stride. Cropping on this grid keeps findings from moving with the crop.
CORE_HALF_WIDTH = 0.4  # this share of a board's width to either side of its centre line is surely wood
_END_INSET = 0.08  # in board widths: how far the core keeps from an end
_OVERHANG = 0.15  # in board widths: how much is kept beyond an end, since ends are seldom sawn square
_RIM_HALF_WIDTH, _INNER_HALF_WIDTH = 0.52, 0.46  # in board widths: the edge lies between these
_INNER_INSET_PX = 4
_MARGIN_PX = 3
_TOLERATED_DRIFT_MM = 6.0  # a board straighter than this is cropped, not turned: it is quicker and stays sharp


@dataclass(frozen=True)
class Piece:
    """One image's part of a face. Lengths are in the piece's own pixels."""

    pixels: Pixels
    from_image: Affine
    centre_y: float
    width_px: float
    start_x: float
    end_x: float
    start_seen: bool
    end_seen: bool
    slant_px: float  # at either end, this much of the length is not covered across the whole width
    frame: Points  # the corners of the image
    shades: Shades

    @property
    def core(self) -> Pixels:
        """Return the part that is only wood: the middle of the width, clear of the ends."""
        inset = self.slant_px + (_END_INSET * self.width_px if self.start_seen or self.end_seen else 0)
        half_px = CORE_HALF_WIDTH * self.width_px
        rows = slice(max(0, round(self.centre_y - half_px)), round(self.centre_y + half_px))
        return self.pixels[rows, max(0, math.ceil(self.start_x + inset)) : max(0, int(self.end_x - inset))]


def board_width_mm(location: Location, scale: Scale) -> float:
    return location.height_px * scale.across * math.cos(_angle(location, scale))


def level(seen: Sighting, scale: Scale, mm_per_px: float) -> Piece:
    """Resample a sighted board to `mm_per_px`, turn it level if it lies askew, and crop to it."""
    pixels, location, backdrop = seen.pixels, seen.location, seen.backdrop
    angle = _angle(location, scale)
    resized, from_image = resize_coarsely(pixels, scale.along / mm_per_px, scale.across / mm_per_px)
    centre_line = [(x, location.centre_y + location.slope * x) for x in (location.start_x, location.end_x)]
    drift_px = abs(np.diff(from_image.apply(centre_line)[:, 1]).item())
    reach_px = location.reach_px * from_image.e + _MARGIN_PX
    turn = Affine()
    if drift_px * mm_per_px > _TOLERATED_DRIFT_MM:
        turn, drift_px = Affine.turn(-angle), 0.0

    (start_x, start_y), (end_x, end_y) = from_image.then(turn).apply(centre_line)
    centre_y = (start_y + end_y) / 2
    reach_px += drift_px / 2
    width_px = board_width_mm(location, scale) / mm_per_px
    slant_px = abs(turn.b) * width_px / 2
    frame = from_image.then(turn).apply(corners((0, 0, pixels.shape[1], pixels.shape[0])))
    image_xs = frame[:, 0]
    overhang_px = _OVERHANG * width_px
    left = _grid_floor(max(image_xs.min(), start_x - overhang_px))
    if turn == Affine() and location.start_seen and start_x >= GRID_PX:
        # The grid begins at the board, so that its findings do not depend on how much belt lies before it.
        left = round(start_x) - _grid_floor(min(start_x, overhang_px + GRID_PX))
    right = math.ceil(min(image_xs.max(), end_x + overhang_px) - 1e-6)
    top, bottom = _grid_floor(centre_y - reach_px), math.ceil(centre_y + reach_px)
    if turn == Affine():
        top = max(top, 0)
        cropped = resized[top:bottom, left:right]
    else:
        cropped = warp(resized, turn.then(Affine.shift(-left, -top)), right - left, bottom - top)
    piece = Piece(
        pixels=cropped,
        from_image=seen.from_image.then(from_image).then(turn).then(Affine.shift(-left, -top)),
        centre_y=float(centre_y - top),
        width_px=width_px,
        start_x=float(start_x - left),
        end_x=float(end_x - left),
        start_seen=location.start_seen,
        end_seen=location.end_seen,
        slant_px=slant_px,
        frame=frame - (left, top),
        shades=seen.shades,
    )
    if not backdrop.is_dark:
        piece.pixels[_backdrop_mask(piece, backdrop)] = 0
    return piece


def _angle(location: Location, scale: Scale) -> float:
    return math.atan(location.slope * scale.across / scale.along)


def _grid_floor(value: float) -> int:
    return math.floor(value / GRID_PX) * GRID_PX


def _backdrop_mask(piece: Piece, backdrop: Backdrop) -> Plane:
    """Mark a light backdrop for blacking out, since the network knows boards on a dark belt. Glare on wood is kept."""
    mask = (~backdrop.wood(piece.pixels)).view(np.uint8)

    def board(share: float, inset_px: int) -> tuple[slice, slice]:
        top, bottom = (max(0, round(piece.centre_y + side * share * piece.width_px)) for side in (-1, 1))
        return np.s_[top : bottom + 1, max(0, round(piece.start_x) + inset_px) : round(piece.end_x) - inset_px + 1]

    # A dark knot or a grey streak at the edge may fail the threshold, but it has not the backdrop's colour.
    with_rim = board(_RIM_HALF_WIDTH, 0)
    rim = piece.pixels[with_rim]
    if rim.size:
        distance = np.abs(np.subtract(cv2.mean(rim)[:3], piece.shades.high)).max()
        mask[with_rim] &= piece.shades.match(rim, distance / 2, with_shadow=False) > 0
    mask[board(_INNER_HALF_WIDTH, _INNER_INSET_PX)] = 0
    return mask.view(bool)
