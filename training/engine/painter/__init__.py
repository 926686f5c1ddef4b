"""Paint on real wood what the labelled boards lack: other rollers' marks, other damage, and wane."""

import numpy as np

from inspection.vision.arrays import Pixels
from inspection.vision.classes import OTHER_DAMAGE, ROLLER_MARKS, WANE
from inspection.vision.geometry import Shape

from .damage import paint_dents, paint_gouge, paint_scratches
from .natural import paint_crack, paint_knot, paint_stain, paint_wane
from .rollers import paint_spikes, paint_teeth

PAINTED_CLASSES = ROLLER_MARKS, OTHER_DAMAGE, WANE
LEAST_LENGTHS_MM = {OTHER_DAMAGE: 7.0, WANE: 50.0}  # a smaller speck or notch, by itself, is not reported
# Wane is drawn often, since it is painted only where the picture shows an edge of the board.
_SHARES = {
    paint_teeth: 0.11,
    paint_spikes: 0.13,
    paint_gouge: 0.12,
    paint_scratches: 0.16,
    paint_dents: 0.12,
    paint_wane: 0.07,
    paint_crack: 0.20,
    paint_stain: 0.04,
    paint_knot: 0.05,
}


def paint(pixels: Pixels, random: np.random.Generator) -> list[Shape]:
    """Paints one thing on this part of a strip, in place, and returns its labels."""
    painters = list(_SHARES)
    return painters[random.choice(len(painters), p=list(_SHARES.values()))](pixels, random)
