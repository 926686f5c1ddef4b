"""Paint mechanical damage that does not repeat."""

import math

import numpy as np

from inspection.vision.arrays import Pixels, Points
from inspection.vision.classes import OTHER_DAMAGE
from inspection.vision.geometry import Affine, Shape, bounds, ellipse

from .surface import blob, is_on_wood, noise, place_on_wood, press, ribbon, size_px, spread, tint, wander, window

_MIN_LABEL_PX = 5.0  # a thinner label would not fill the cells of the fine map
_POINTS = 48
_CRACK_SLANT = 0.18  # few cracks are steeper


def dent_label(outline: Points) -> Shape:
    """Return a dent's label, which is a little larger than the dent so that it fills the cells of a map."""
    middle, size = outline.mean(axis=0), np.maximum(bounds(outline)[2:], 1)
    return Shape(OTHER_DAMAGE, middle + (outline - middle) * np.maximum(size + 1, _MIN_LABEL_PX) / size)


def paint_dents(pixels: Pixels, random: np.random.Generator) -> list[Shape]:
    labels = []
    for _ in range(random.integers(1, 3)):
        size = size_px(random, 6, 38)
        outline = blob(random, size)
        outline *= 1 + random.normal(0, random.choice((0, 0.08)), (len(outline), 1))
        outline += place_on_wood(pixels, random)
        if is_on_wood(pixels, outline):
            press(pixels, [(outline, 1.0)], size, random.uniform(0.22, 0.8), random, pale_share=0.05)
            labels.append(dent_label(outline))
    return labels


def paint_gouge(pixels: Pixels, random: np.random.Generator) -> list[Shape]:
    """Paint a furrow with ragged sides, which may taper towards its ends."""
    width = size_px(random, 3, 24)
    line = _stroke(random, max(size_px(random, 25, 320), 2.5 * width), 0.3) + place_on_wood(pixels, random)
    taper = np.sin(np.linspace(0.08, math.pi - 0.08, _POINTS)) ** random.choice((0, 0.3, 0.5, 1))
    ragged = 1 + random.uniform(0, 0.25) * wander(random, _POINTS, int(random.integers(4, 40)))
    widths = width * taper * ragged.clip(0.3)
    press(pixels, [(ribbon(line, widths), 1.0)], width, spread(random, 0.22, 0.7), random)
    return [Shape(OTHER_DAMAGE, ribbon(line, np.maximum(widths + 1, _MIN_LABEL_PX)))]


def paint_scratches(pixels: Pixels, random: np.random.Generator) -> list[Shape]:
    """Paint one scratch or a few side by side. None is fine and along the grain, since that would be a crack."""
    line = _stroke(random, size_px(random, 50, 500), 0.45) + place_on_wood(pixels, random)
    along, across = bounds(line)[2:]
    width = size_px(random, 0.5 if across > _CRACK_SLANT * along else 1.2, 2.8)
    lines = [line + random.normal(0, (15, 6)) * bool(index) for index in range(random.choice((1, 1, 1, 2, 3)))]
    fading = np.sin(np.linspace(0.2, math.pi - 0.2, _POINTS)) ** random.choice((0, 0, 0.5))
    hollows = [(ribbon(one, width * fading), random.uniform(0.75, 1)) for one in lines]
    press(pixels, hollows, width, spread(random, 0.2, 0.6), random, pale_share=0.25)
    return [Shape(OTHER_DAMAGE, ribbon(one, max(width + 1, _MIN_LABEL_PX))) for one in lines]


def paint_scuff(pixels: Pixels, random: np.random.Generator) -> list[Shape]:
    """Paint a pale, often curved smear, where something has rubbed the fibres up. It may run in any direction."""
    width = size_px(random, 1.5, 16)
    line = _stroke(random, max(size_px(random, 20, 160), 3 * width), 0.8, bend=0.5) + place_on_wood(pixels, random)
    widths = width * np.sin(np.linspace(0.3, math.pi - 0.3, _POINTS)) ** 0.5 * np.exp(0.25 * wander(random, _POINTS, 8))
    view, cover = window(pixels, ribbon(line, widths), random.uniform(0.5, 0.6 + 0.1 * width))
    fibres = random.uniform(0.15, 0.6) * noise(random, cover.shape, spread(random, 1, 6), spread(random, 1, 2.5))
    bleach = random.uniform(0, 0.7)  # raised fibres lose the wood's colour
    tint(view, -spread(random, 0.15, 0.45) * cover * (1 + fibres).clip(0), (1 + bleach, 1, 1 - 0.6 * bleach))
    return [Shape(OTHER_DAMAGE, ribbon(line, np.maximum(widths + 1, _MIN_LABEL_PX)))]


def paint_holes(pixels: Pixels, random: np.random.Generator) -> list[Shape]:
    """Paint drilled or nailed holes. Unlike a pin knot, one is evenly black, and the grain does not bend around it."""
    size, labels = size_px(random, 2.5, 12), []
    for _ in range(random.integers(1, 5)):
        (x, y), (long, high) = place_on_wood(pixels, random), size * random.uniform(0.85, 1.15, 2)
        outline = ellipse((x - long / 2, y - high / 2, long, high))
        if is_on_wood(pixels, outline):
            if random.random() < 0.5:  # the drill has torn a pale rim
                rim = (outline - (x, y)) * random.uniform(1.2, 1.7) + (x, y) + random.normal(0, 0.1 * size, 2)
                view, cover = window(pixels, rim, 1)
                tint(view, -random.uniform(0.05, 0.3) * cover, (1.2, 1, 0.9))
            view, cover = window(pixels, outline, random.uniform(0.4, 0.8))
            warmth = random.uniform(-0.15, 0.1)
            tint(view, -np.log(1 - random.uniform(0.55, 0.9) * cover), (1 + warmth, 1, 1 - warmth))
            labels.append(dent_label(outline))
    return labels


def _stroke(random: np.random.Generator, length: float, crosswise_share: float, bend: float = 0.1) -> Points:
    """Return a line about the origin. Most run roughly along the board, as it is fed."""
    along = np.linspace(-0.5, 0.5, _POINTS)
    sway = random.normal(0, bend) * random.integers(2) * along**2
    sway += random.uniform(0, 0.008) * (random.random() < 0.3) * wander(random, _POINTS, 4)
    turn = random.normal(0, 0.7 if random.random() < crosswise_share else 0.13)
    return Affine.turn(turn).apply(np.stack([along, sway], axis=1) * length)
