"""Find a camera's scale on both axes from one board of known size."""

import math
from collections.abc import Sequence

from .camera import MAX_MM_PER_PX, MIN_MM_PER_PX, CameraSetup, Scale
from .face import RUNS_OFF, Picture, prepare_face
from .locate import sight

_MM_PER_PX = 0.7


class CannotCalibrate(Exception):
    pass


def calibrate(pictures: Sequence[Picture], setup: CameraSetup, width_mm: float, length_mm: float) -> Scale:
    """Measure one face at a guessed scale and correct the guess. Skew mixes the axes, so it takes a few rounds."""
    scale = _first_guess(pictures, setup, width_mm, length_mm)
    for _ in range(3):
        if not all(MIN_MM_PER_PX <= size <= MAX_MM_PER_PX for size in (scale.along, scale.across)):
            raise CannotCalibrate("That width and length do not fit the pictures. Both are in millimetres.")
        face = prepare_face(pictures, CameraSetup(scale, None, setup.along, setup.overlap_mm), _MM_PER_PX)
        if face.strip is None:
            break
        scale = Scale(scale.along * length_mm / face.strip.length_mm, scale.across * width_mm / face.strip.width_mm)
    if face.doubts or face.runs_off:
        raise CannotCalibrate(" ".join(face.doubts) or RUNS_OFF)
    return Scale(*(round(size, 4 - math.floor(math.log10(size))) for size in (scale.along, scale.across)))


def _first_guess(pictures: Sequence[Picture], setup: CameraSetup, width_mm: float, length_mm: float) -> Scale:
    """As if the images did not overlap."""
    length_px, width_px, along = 0.0, 0.0, setup.along
    for pixels in (picture.pixels for picture in pictures if picture.pixels is not None):
        if seen := sight(pixels, along):
            along = seen.along
            length_px += seen.location.end_x - seen.location.start_x
            width_px = max(width_px, seen.location.height_px)
    if not length_px:
        raise CannotCalibrate("Its pictures show no board.")
    return Scale(length_mm / length_px, width_mm / width_px)
