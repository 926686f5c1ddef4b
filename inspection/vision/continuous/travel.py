"""Measure how far the wood has moved between two pictures of a video.

Grain runs along the board and says little about travel, so only the change along the board is compared. Everything
but wood is left out, since the belt may be featureless and the machine stands still. The pictures are then correlated
at every shift at once.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane

from .belt import Belt

_WIDEST_PX = 640  # a longer picture is reduced to about this
_MASK_STEP = 4
_FINE_PX, _COARSE_PX = 0.8, 5.0  # the detail that is compared lies between these sizes
_CLIP = 2.5  # times the usual detail, so that no single knot or speck on the lens decides
_LEAST_OVERLAP = 0.08  # of the picture's length
_LEAST_WOOD_PX = 12  # in the overlap
_ODD_PX, _ODD_SHARE = 12, 0.3  # of that wood may show in only one of the pictures
_LEAST_LIKENESS = 0.3
_CHANCE = 1.6  # unrelated wood can seem this alike, divided by the root of the overlap's columns
_PEAK_PX = 6  # a peak's own half-width
_CLEAR_LEAD = 1.25  # over the best shift outside it


@dataclass(frozen=True)
class Texture:
    """What is compared of one picture."""

    spectrum: Plane
    energy: Plane  # summed over the columns up to each
    wood_columns: Plane  # likewise
    has_wood: Plane  # for each column of the picture, at its own size
    px_per_column: float


def texture_of(pixels: Pixels, belt: Belt) -> Texture:
    """Prepare a picture, whose boards run along x, for `measure_travel`."""
    width = pixels.shape[1]
    factor = -(-width // _WIDEST_PX)
    size = width // factor, len(belt.rows)
    wood = belt.wood(belt.sample(pixels, 0, _MASK_STEP * factor))
    has_wood = np.repeat(wood.any(axis=0), _MASK_STEP * factor)[:width]
    near = cv2.dilate(cv2.erode(wood, np.ones((3, 1), np.uint8)), np.ones((1, 3), np.uint8))
    mask = cv2.resize(near, size, interpolation=cv2.INTER_NEAREST)
    grey = cv2.resize(cv2.extractChannel(pixels, 1).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    fine, coarse = (cv2.GaussianBlur(grey, (0, 1), sigma) for sigma in (_FINE_PX, _COARSE_PX))
    detail = (fine - coarse) * mask
    if len(own := np.abs(detail[::2, ::4][mask[::2, ::4] > 0])):
        limit = _CLIP * float(np.median(own)) + 0.05
        detail = detail.clip(-limit, limit) / limit
    spectrum = np.fft.rfft(detail, cv2.getOptimalDFTSize(size[0]) * 2)
    energy, columns = (np.concatenate([[0.0], np.cumsum(sums)]) for sums in ((detail**2).sum(axis=0), mask.any(axis=0)))
    return Texture(spectrum, energy, columns, has_wood, width / size[0])


def measure_travel(before: Texture, after: Texture) -> float | None:
    """Return how many pixels the wood has moved towards the picture's origin, or None if the pictures do not tell."""
    width = len(before.energy) - 1
    reach = int(width * (1 - _LEAST_OVERLAP))
    shifts = np.arange(-reach, reach + 1)
    products = np.fft.irfft((before.spectrum * after.spectrum.conj()).sum(axis=0))[shifts]

    def in_overlap(sums: Plane, offsets: Plane) -> Plane:
        return np.asarray(sums[np.minimum(width + offsets, width)] - sums[np.maximum(offsets, 0)])

    energy = in_overlap(before.energy, shifts) * in_overlap(after.energy, -shifts)
    columns = np.correlate(np.diff(before.wood_columns), np.diff(after.wood_columns), "full")[shifts + width - 1]
    # The end of one board must not be taken for the start of the next.
    odd_columns = in_overlap(before.wood_columns, shifts) + in_overlap(after.wood_columns, -shifts) - 2 * columns
    is_possible = (columns >= _LEAST_WOOD_PX) & (odd_columns <= _ODD_PX + _ODD_SHARE * columns)
    likeness = np.where(is_possible, products / np.sqrt(np.maximum(energy, 1e-6)), 0)
    scores = likeness - _CHANCE / np.sqrt(np.maximum(columns, 1)) / 2
    best = int(scores.argmax())
    if not 0 < best < len(shifts) - 1 or likeness[best] < max(_LEAST_LIKENESS, _CHANCE / np.sqrt(columns[best] + 1)):
        return None
    if scores[best] < _CLEAR_LEAD * scores[np.abs(shifts - shifts[best]) > _PEAK_PX].max(initial=0):
        return None
    left, peak, right = likeness[best - 1 : best + 2]
    between = np.clip((left - right) / min(2 * (left - 2 * peak + right), -1e-9), -0.5, 0.5)
    return float((shifts[best] + between) * before.px_per_column)
