"""Decide whether a picture is good enough to judge a board by."""

from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Pixels

_SECTIONS = 6
_SECTION_PX = 128


@dataclass(frozen=True)
class Look:
    """Medians over a few sections of wood at strip resolution."""

    brightness: float  # of the brightest channel
    burnt_share: float
    texture: float  # contrast of details 1 to 6 mm wide, as a share of brightness
    sharpness_along: float  # how much of the change between pixels is in the finest details
    sharpness_across: float
    grain: float  # change across the board against change along it
    hue_spread: float
    coldness: float  # blue or green against red


def measure(wood: Pixels) -> Look:
    starts = np.linspace(0, max(0, wood.shape[1] - _SECTION_PX), _SECTIONS).astype(int)
    return Look(*np.median([_measure(wood[:, x : x + _SECTION_PX]) for x in starts], axis=0).tolist())


def _measure(section: Pixels) -> tuple[float, ...]:
    blue, green, red, _ = cv2.mean(section)
    grey = cv2.cvtColor(section, cv2.COLOR_BGR2GRAY).astype(np.float32)
    light = float(grey.mean()) + 1

    def change(step: int, axis: int) -> float:
        a, b = (grey[step:], grey[:-step]) if axis == 0 else (grey[:, step:], grey[:, :-step])
        return cv2.norm(a, b, cv2.NORM_L1) / a.size + 1e-3

    along, across, wide_along, wide_across = change(1, 1), change(1, 0), change(4, 1), change(4, 0)
    patches = section[::8, ::8].astype(np.float32) + 8
    return (
        max(blue, green, red),
        float((grey >= 250).mean()),
        max(wide_along, wide_across) / light,
        along / wide_along,
        across / wide_across,
        wide_across / wide_along,
        float(np.log(patches[..., 2] / patches[..., 1]).std()),
        max(blue, green) / (red + 1),
    )


def fault(wood: Pixels) -> str | None:
    """Worded to follow the image's name. Each limit lies well outside what real boards in usable light give."""
    look = measure(wood)
    if look.brightness < 45:
        return "is too dark, or shows an empty belt"
    if look.brightness > 248 or look.burnt_share > 0.15:
        return "is burnt out: the light is too strong to show marks"
    if look.sharpness_along < 0.345 or look.sharpness_across < 0.3 or look.grain > 5:  # the last is motion
        return "is blurred"
    if look.texture < 0.008 or look.hue_spread > 0.15 or look.coldness > 1.8:
        return "does not look like wood"
    if look.grain < 1.08:
        return "shows no grain along the board: it may not be wood, or the board may run the other way"
    return None
