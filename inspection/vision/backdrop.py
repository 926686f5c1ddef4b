"""Tell wood from whatever lies behind it: a dark belt, a light table, both, or nothing."""

from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Pixels, Plane

_VIEWS = 4
_POWERS = np.arange(256.0) ** np.arange(3)[:, None]
_MIN_SEPARATION = 3.0  # in standard deviations; Otsu's split of a single hump gives 1.9
_DARK_SHARE = 0.4  # of the wood's brightness
_WARMER = 0.08
_PLAIN = 0.04


@dataclass(frozen=True)
class Cut:
    """One threshold between wood and a backdrop."""

    view: int
    level: float
    wood_is_above: bool
    backdrop_is_dark: bool

    def wood(self, pixels: Pixels) -> Plane:
        return (_view(pixels, self.view) > self.level) == self.wood_is_above


@dataclass(frozen=True)
class Backdrop:
    cuts: tuple[Cut, ...]

    @property
    def is_dark(self) -> bool:
        return all(cut.backdrop_is_dark for cut in self.cuts)

    def wood(self, pixels: Pixels) -> Plane:
        mask = np.ones(pixels.shape[:2], bool)
        for cut in self.cuts:
            mask &= cut.wood(pixels)
        return mask


@dataclass(frozen=True)
class _Side:
    """The pixels on one side of a threshold."""

    mask: Plane
    light: float
    warmth: float  # red against blue: about 0.15 for wood in white light, and 0 for grey
    is_plain: bool
    span: float  # of its largest blob, as a share of the picture's width or height


def find_backdrop(thumbnail: Pixels) -> Backdrop:
    """Peel off up to two backdrops, such as a belt and the floor beside it."""
    cuts: list[Cut] = []
    while len(cuts) < 2 and (cut := _next_cut(thumbnail, Backdrop(tuple(cuts)).wood(thumbnail))):
        cuts.append(cut)
    return Backdrop(tuple(cuts))


def _view(pixels: Pixels, view: int) -> Plane:
    """Blue, green, red, or red minus blue. One of them tells wood from any even backdrop."""
    if view < 3:
        return cv2.extractChannel(pixels, view)
    return cv2.addWeighted(_view(pixels, 2), 0.5, _view(pixels, 0), -0.5, 128)


def _next_cut(thumbnail: Pixels, left: Plane) -> Cut | None:
    mask = left.view(np.uint8)
    splits = [_otsu(_view(thumbnail, view), mask) for view in range(_VIEWS)]
    view = max(range(len(splits)), key=lambda index: splits[index][1])
    level, separation = splits[view]
    if separation < _MIN_SEPARATION:
        return None
    above = Cut(view, level, True, False).wood(thumbnail)
    bright, dim = sorted(
        (_side(thumbnail, left & above), _side(thumbnail, left & ~above)), key=lambda side: -side.light
    )
    wood, other = (dim, bright) if _is_light_backdrop(bright, dim) else (bright, dim)
    is_dark = other.light < _DARK_SHARE * wood.light
    # Heartwood and knots also stand apart from the wood around them, but a backdrop is dark, plain or colourless.
    if not (is_dark or other is bright or other.is_plain or wood.warmth - other.warmth > _WARMER):
        return None
    return Cut(view, level, bool(above[wood.mask].any()), is_dark)


def _side(thumbnail: Pixels, mask: Plane) -> _Side:
    blue, green, red, _ = cv2.mean(thumbnail, mask.view(np.uint8))
    light = blue + green + red
    inner = cv2.erode(mask.view(np.uint8), np.ones((5, 5), np.uint8))
    detail = cv2.mean(cv2.convertScaleAbs(cv2.Laplacian(thumbnail[..., 1], cv2.CV_16S)), inner)[0]
    blobs, _ = cv2.findContours(inner, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, _, width, height = cv2.boundingRect(max(blobs, key=cv2.contourArea)) if blobs else (0, 0, 0, 0)
    span = max(width / mask.shape[1], height / mask.shape[0])
    return _Side(mask, light, (red - blue) / (light + 30), bool(blobs) and detail < _PLAIN * green, span)


def _is_light_backdrop(bright: _Side, dim: _Side) -> bool:
    """Wood is usually the brighter side. It is the dimmer if that is as long as a board, and the other not wood."""
    if dim.span < 0.35 or dim.light < 0.25 * bright.light:
        return False
    return (bright.is_plain and not dim.is_plain) or (bright.warmth < 0.06 and dim.warmth - bright.warmth > _WARMER)


def _otsu(plane: Plane, mask: Plane) -> tuple[float, float]:
    """Otsu's threshold, and the distance between its two sides in their standard deviations."""
    counts = cv2.calcHist([plane], [0], mask, [256], [0, 256]).ravel().astype(float)
    moments = np.cumsum(counts * _POWERS, axis=1)
    low, high = moments, moments[:, -1:] - moments
    means = [side[1] / np.maximum(side[0], 1) for side in (low, high)]
    between = low[0] * high[0] * (means[1] - means[0]) ** 2
    best = np.flatnonzero(between == between.max())
    level = int(best[len(best) // 2])
    if between[level] == 0:
        return float(level), 0.0
    spread = sum(
        side[2, level] / side[0, level] - mean[level] ** 2 for side, mean in zip((low, high), means, strict=True)
    )
    return float(level), float((means[1][level] - means[0][level]) / np.sqrt(spread + 4))
