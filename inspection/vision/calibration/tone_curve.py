"""Tell an S-shaped tone curve from a gamma, by how the grain fades in the paler parts of a board.

A gamma raises the contrast of pale and dark wood alike. An S-curve, which many cameras apply to please the eye,
flattens the marks on pale wood and deepens those on dark wood, so no gamma can undo it.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.geometry import Box
from inspection.vision.imaging.correction import Correction, unbent
from inspection.vision.imaging.level import CORE_HALF_WIDTH

_CELL_PX, _DETAIL_PX = 16, 5
_KNOT_SHARE = 0.05  # the darkest cells, which are left out
_GREY_WEIGHTS = 0.114, 0.587, 0.299  # of blue, green and red
_S_CURVES = np.arange(1, 21) / 20
_LEVEL_STEP = 0.05  # in the logarithm of brightness, over which a curve's slope is taken
# The grain must fade more than the known wood's by this, over the root of the number of faces. No run of 10 or more of
# the softwood sets' `train` and `val` faces does so. A full S-curve adds about 1.
_BETWEEN_FACES = 3.1
# A soft lens blurs the fine grain of pale wood first. It adds so much fading for each unit of sharpening that it needs.
_SOFTNESS_FADING = 0.33


def measure_fading(pixels: Pixels, board: Box) -> float:
    """Return by how many percent a strip's wood has less contrast where it is one percent brighter."""
    x, y, length, width = board
    rows = slice(max(0, round(y + (0.5 - CORE_HALF_WIDTH) * width)), round(y + (0.5 + CORE_HALF_WIDTH) * width))
    light = np.log(pixels[rows, round(x) + _CELL_PX : round(x + length) - _CELL_PX, 1] + np.float32(1))
    detail = np.abs(light - cv2.blur(light, (_DETAIL_PX, _DETAIL_PX)))
    levels, contrasts = (
        cv2.resize(plane, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA).ravel()
        for plane in (light, detail)
    )
    is_clear = levels >= np.quantile(levels, _KNOT_SHARE)
    spread = np.cov(levels[is_clear], np.log(contrasts[is_clear] + 1e-4), bias=True)
    return float(-spread[0, 1] / (spread[0, 0] + 1e-6))


def fit_s_curve(correction: Correction, colour: Plane, fading: float, known: float, faces: int) -> Correction | None:
    """Add the S-curve that explains why wood of this colour fades more than the known wood, or return None."""
    # A gamma spreads the levels out, so the same wood fades so much more slowly.
    excess = fading - (known + _SOFTNESS_FADING * correction.sharpening) / correction.gamma
    if correction.gamma * excess <= _BETWEEN_FACES / math.sqrt(faces):
        return None
    s_curve = float(min(_S_CURVES, key=lambda one: abs(_added_fading(one, colour[1]) - excess)))
    contrast = sum(weight * _contrast(s_curve, level) for weight, level in zip(_GREY_WEIGHTS, colour, strict=True))
    return replace(correction, s_curve=s_curve, s_curve_contrast=round(contrast, 3))


def _contrast(s_curve: float, level: float) -> float:
    """Return how many times an S-curve raises the contrast of what it shows at this level."""
    around = np.clip(level, 10, 230) / 255 * np.exp([-_LEVEL_STEP, _LEVEL_STEP])
    return float(2 * _LEVEL_STEP / np.ptp(np.log(unbent(around, s_curve))))


def _added_fading(s_curve: float, level: float) -> float:
    darker, paler = (_contrast(s_curve, level * math.exp(step)) for step in (-_LEVEL_STEP, _LEVEL_STEP))
    return math.log(darker / paler) / (2 * _LEVEL_STEP)
