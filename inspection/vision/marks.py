"""Measure a run of roller marks from the picture: its pitch, and how strongly it shows."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Plane, Points
from .geometry import bounds, fill, three_taps
from .strip import Strip, lit_wood

MIN_PITCH_MM, MAX_PITCH_MM = 5.0, 120.0
_MIN_REPEATS = 3
_MIN_REGULARITY = 0.05
_WINDOW_MM = 150.0, 10.0  # along and across; a run is as strong as its strongest patch of this size
_SOFTEN = three_taps(0.25)  # the finest detail says more about the lens than the dent


@dataclass(frozen=True)
class Marks:
    strength: float  # RMS contrast of the repeating pattern, in percent of the brightness of the wood around it
    pitch_mm: float | None


def measure_marks(strip: Strip, outline: Points) -> Marks:
    """What a row has in common with itself one pitch further on is the roller's doing, at any slant."""
    detail, inside = _detail(strip, outline)
    pitch_px = find_pitch(detail, inside, strip.mm_per_px)
    # With no pitch, no share of the contrast can be put down to the grain, so all of it counts.
    shared = detail * shifted(detail, pitch_px or 0.0)
    window = tuple(
        max(1, min(round(mm / strip.mm_per_px), size)) for mm, size in zip(_WINDOW_MM, detail.shape[::-1], strict=True)
    )
    strongest = cv2.blur(shared, window, borderType=cv2.BORDER_CONSTANT).max()
    return Marks(100 * math.sqrt(max(strongest, 0)), pitch_px and pitch_px * strip.mm_per_px)


def _detail(strip: Strip, outline: Points) -> tuple[Plane, Plane]:
    """Thin features as a share of the local brightness, and the mask of where they count."""
    x, y, width, height = bounds(outline)
    left, top = max(0, int(x)), max(0, int(y))
    grey = cv2.cvtColor(strip.pixels[top : math.ceil(y + height), left : math.ceil(x + width)], cv2.COLOR_BGR2GRAY)
    inside = np.zeros(grey.shape, np.float32)
    fill(inside, outline - (left, top), 1)
    inside[~lit_wood(grey)] = 0
    smooth = cv2.sepFilter2D(grey, cv2.CV_32F, _SOFTEN, _SOFTEN) + 1
    return (smooth / cv2.blur(smooth, (11, 1)) - 1).clip(-0.15, 0.15) * inside, inside


def _autocovariance(detail: Plane, inside: Plane) -> Plane:
    """Along the board, for each lag in pixels."""
    length = detail.shape[1]
    size = cv2.getOptimalDFTSize(2 * length)
    products, pairs = (
        np.fft.irfft((np.abs(np.fft.rfft(plane[::2], size)) ** 2).sum(axis=0), size)[:length]
        for plane in (detail, inside)
    )
    return products / np.maximum(pairs, max(pairs[0] / 2, 1))


def find_pitch(detail: Plane, weight: Plane, mm_per_px: float) -> float | None:
    """In pixels. `detail` has been multiplied by `weight`."""
    covariance = _autocovariance(detail, weight)
    longest = min(MAX_PITCH_MM / mm_per_px, len(covariance) / _MIN_REPEATS)
    pitches = np.exp(np.arange(math.log(MIN_PITCH_MM / mm_per_px), math.log(max(longest, 1)), 0.004))
    repeats = _comb(covariance, pitches, 2)
    if repeats.max(initial=0) <= _MIN_REGULARITY * covariance[0]:
        return None
    # Every multiple of the pitch repeats as well as the pitch itself; a harmonic repeats clearly worse.
    best = pitches[repeats.argmax()]
    fractions = best / np.arange(1, int(best / pitches[0]) + 1)
    pitch = fractions[_comb(covariance, fractions, 2) >= 0.75 * repeats.max()][-1]
    close = pitch * np.linspace(0.98, 1.02, 41)
    return float(close[_comb(covariance, close, max(1, min(8, int(len(covariance) / 2 / pitch)))).argmax()])


def _comb(covariance: Plane, pitches: Plane, teeth: int) -> Plane:
    lags = pitches[:, None] * np.arange(1, teeth + 1)
    return np.interp(lags, np.arange(len(covariance)), covariance).mean(axis=1)


def shifted(plane: Plane, by_px: float) -> Plane:
    whole, part = int(by_px), by_px % 1
    padded = np.pad(plane, ((0, 0), (0, whole + 1)))
    return (1 - part) * padded[:, whole:-1] + part * padded[:, whole + 1 :]
