"""Find where one piece of a face continues in the next."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Pixels, Plane
from .level import Piece

_TEMPLATE_PX = 28
_MAX_SHIFT_ACROSS_PX = 10
_CANDIDATES = 4
_MIN_CORRELATION = 0.45
_MIN_LEAD = 0.15  # over the next candidate: roller marks also match one pitch further on


@dataclass(frozen=True)
class Joint:
    """The next piece's origin in this piece's pixels."""

    x: int
    y: int
    gain: tuple[float, ...] = (1.0, 1.0, 1.0)  # brings the next piece to this one's exposure, by channel


def assumed_joint(first: Piece, second: Piece, overlap_px: float) -> Joint:
    return Joint(round(first.end_x - overlap_px - second.start_x), round(first.centre_y - second.centre_y))


def find_joint(first: Piece, second: Piece) -> Joint | None:
    """Search for the start of the second piece in the first, then check the best places over their whole overlap."""
    half = int(0.4 * min(first.width_px, second.width_px))
    row_1, row_2 = round(first.centre_y), round(second.centre_y)
    slack = min(_MAX_SHIFT_ACROSS_PX, half // 3)
    half = min(half, row_1 - slack, len(first.pixels) - row_1 - slack, row_2, len(second.pixels) - row_2)
    end_1, start_2 = int(first.end_x - first.slant_px), math.ceil(second.start_x + second.slant_px)
    start_1 = max(0, math.ceil(first.start_x + first.slant_px), end_1 - int(second.end_x - start_2) - _TEMPLATE_PX)
    wood_1 = first.pixels[row_1 - half - slack : row_1 + half + slack, start_1:end_1]
    wood_2 = second.pixels[row_2 - half : row_2 + half, start_2 : int(second.end_x)]
    if half < 4 or min(wood_1.shape[1], wood_2.shape[1]) <= _TEMPLATE_PX:
        return None

    # Most lines overlap by a small part of an image, so the near third is searched first.
    for skipped in dict.fromkeys((max(0, wood_1.shape[1] - max(wood_1.shape[1] // 3, 8 * _TEMPLATE_PX)), 0)):
        if place := _match(wood_1[:, skipped:], wood_2):
            x, y = place[0] + skipped, place[1]
            shared = min(wood_1.shape[1] - x, wood_2.shape[1])
            light_1, light_2 = cv2.mean(wood_1[y : y + 2 * half, x : x + shared]), cv2.mean(wood_2[:, :shared])
            gain = tuple(max(light_1[channel], 1) / max(light_2[channel], 1) for channel in range(3))
            return Joint(start_1 + x - start_2, row_1 - slack + y - row_2, gain)
    return None


def _match(wood_1: Pixels, wood_2: Pixels) -> tuple[int, int] | None:
    texture_1, texture_2 = _texture(wood_1), _texture(wood_2[:, : wood_1.shape[1]])
    scores = cv2.matchTemplate(texture_1, texture_2[:, :_TEMPLATE_PX], cv2.TM_CCORR_NORMED)
    ranked = []
    for _ in range(_CANDIDATES):
        x, y = cv2.minMaxLoc(scores)[3]
        scores[:, max(0, x - 4) : x + 5] = -1
        shared = min(texture_1.shape[1] - x, texture_2.shape[1], 256)
        a, b = texture_1[y : y + len(texture_2), x : x + shared], texture_2[:, :shared]
        ranked.append((float((a * b).sum()) / (cv2.norm(a) * cv2.norm(b) + 1e-6), x, y))
    (best, x, y), (runner_up, _, _) = sorted(ranked, reverse=True)[:2]
    return (x, y) if best >= _MIN_CORRELATION and best - runner_up >= _MIN_LEAD else None


def _texture(wood: Pixels) -> Plane:
    """Changes along the board only, since straight grain looks the same at every offset; knots are toned down."""
    slope = cv2.Sobel(cv2.cvtColor(wood, cv2.COLOR_BGR2GRAY), cv2.CV_32F, 1, 0)
    limit = 2 * float(np.abs(slope[::4, ::4]).mean())
    return np.clip(slope, -limit, limit, out=slope)
