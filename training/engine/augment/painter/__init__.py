"""Paint on real wood what the labelled boards lack: other rollers' marks, other damage, wane, stains and dirt."""

import numpy as np

from inspection.vision.arrays import Pixels
from inspection.vision.classes import BLUE_STAIN, DIRT, OTHER_DAMAGE, ROLLER_MARKS, WANE
from inspection.vision.geometry import Shape

from .damage import paint_dents, paint_gouge, paint_holes, paint_scratches, paint_scuff
from .natural import paint_crack, paint_knot, paint_wane
from .rollers import paint_spikes, paint_teeth
from .stains import paint_blue_stain, paint_dirt, paint_grain, paint_shadow

PAINTED_CLASSES = ROLLER_MARKS, OTHER_DAMAGE, WANE, BLUE_STAIN, DIRT
# A smaller speck or notch, by itself, is not reported.
LEAST_LENGTHS_MM = {OTHER_DAMAGE: 7.0, WANE: 50.0, BLUE_STAIN: 40.0, DIRT: 10.0}
_COARSE_GRAIN_SHARE = 0.08
# Damage must stay damage among roller marks, on a stain or beside dirt, so it is often painted over those.
_BACKGROUNDS = paint_teeth, paint_spikes, paint_blue_stain, paint_dirt, paint_shadow, paint_knot
_OVERLAYS = paint_dents, paint_dents, paint_dents, paint_gouge, paint_scratches, paint_holes, paint_crack
_OVERLAID_SHARE = 0.45
# Wane is drawn often, since it is painted only where the picture shows an edge of the board.
_SHARES = {
    paint_teeth: 0.09,
    paint_spikes: 0.10,
    paint_gouge: 0.07,
    paint_scratches: 0.12,
    paint_dents: 0.085,
    paint_scuff: 0.055,
    paint_holes: 0.04,
    paint_wane: 0.15,
    paint_crack: 0.13,
    paint_knot: 0.03,
    paint_blue_stain: 0.06,
    paint_dirt: 0.05,
    paint_shadow: 0.02,
}


def paint(pixels: Pixels, random: np.random.Generator) -> list[Shape]:
    """Paint one or two things on this part of a strip, in place, and return its labels."""
    if random.random() < _COARSE_GRAIN_SHARE:
        paint_grain(pixels, random)
    painters = list(_SHARES)
    painter = painters[random.choice(len(painters), p=list(_SHARES.values()))]
    labels = painter(pixels, random)
    if painter in _BACKGROUNDS and random.random() < _OVERLAID_SHARE:
        labels += _OVERLAYS[random.integers(len(_OVERLAYS))](pixels, random)
    return labels
