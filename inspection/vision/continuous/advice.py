"""Advise on focus, light and motion blur from one picture with wood in it.

The picture is measured just as a board's would be. The advice starts some way before a board would need a look.
"""

from dataclasses import dataclass, replace

from inspection.vision.arrays import Pixels
from inspection.vision.imaging import quality
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.correction import NO_CORRECTION
from inspection.vision.imaging.face import COARSEST_MM_PER_PX, DEFAULT_MM_PER_PX
from inspection.vision.imaging.level import level
from inspection.vision.imaging.locate import Sighting, sight

from .faces import working_scale

_LEAST_WOOD_PX = 32, 64  # across and along
_LEAST_BRIGHTNESS, _MOST_BRIGHTNESS, _MOST_BURNT_SHARE = 100, 245, 0.03
_SHARPNESS_MARGIN, _GRAIN_MARGIN = 1.1, 0.8  # times the limits
_MOST_STEP_SHARE = 0.6  # of the picture's length


@dataclass(frozen=True)
class Advice:
    """How one thing is about a camera, and what to do if it is not good."""

    subject: str
    is_good: bool
    text: str


def advise(pixels: Pixels, setup: CameraSetup, face: str, step_share: float = 0.0) -> list[Advice]:
    """Judge a picture whose board runs along x. There is no advice if it shows no wood.

    `step_share` is how much of a video picture's length the belt moves from one picture to the next.
    """
    view = replace(setup.view(face), along="x", correction=NO_CORRECTION)
    if (seen := sight(pixels, view)) is None:
        return []
    piece = level(seen, working_scale(setup, face, len(pixels)), DEFAULT_MM_PER_PX)
    if any(size < least for size, least in zip(piece.core.shape, _LEAST_WOOD_PX, strict=False)):
        return []
    wood = quality.typical_section(quality.measure_sections(piece.core, piece.shades))
    is_coarse = view.scale is not None and max(view.scale.along, view.scale.across) > COARSEST_MM_PER_PX
    advice = [_on_light(wood), *_on_sharpness(wood), _on_framing(seen, is_coarse)]
    return [*advice, _on_speed(step_share)] if step_share else advice


def _on_light(wood: quality.SectionStatistics) -> Advice:
    if wood.brightness > _MOST_BRIGHTNESS or wood.burnt_share > _MOST_BURNT_SHARE:
        return Advice("Light", False, "Parts of the wood are burnt out. Shorten the exposure, or close the aperture.")
    if wood.brightness < _LEAST_BRIGHTNESS:
        return Advice("Light", False, "The wood is too dark. Add light or open the aperture before you raise the gain.")
    return Advice("Light", True, "The wood is bright, and nothing is burnt out.")


def _on_sharpness(wood: quality.SectionStatistics) -> list[Advice]:
    """Bad focus blurs every way, and motion only along the board."""
    needed = _SHARPNESS_MARGIN * quality.MIN_SHARPNESS_ACROSS
    figure = f"Sharpness is {100 * wood.sharpness_across:.0f}, and should be at least {100 * needed:.0f}."
    if wood.sharpness_across < needed:
        return [Advice("Focus", False, f"{figure} Stop a board in view, and turn the lens until it is highest.")]
    is_smeared = wood.sharpness_along < _SHARPNESS_MARGIN * quality.MIN_SHARPNESS_ALONG
    if is_smeared or wood.grain > _GRAIN_MARGIN * quality.MAX_GRAIN:
        motion = Advice(
            "Motion blur", False, "The wood is smeared along the belt. Shorten the exposure, and add light."
        )
    else:
        motion = Advice("Motion blur", True, "The wood is not smeared along the belt.")
    return [Advice("Focus", True, figure), motion]


def _on_framing(seen: Sighting, is_coarse: bool) -> Advice:
    at = seen.location
    middle = at.centre_y + at.slope * (at.start_x + at.end_x) / 2
    if middle - at.height_px / 2 <= 1 or middle + at.height_px / 2 >= len(seen.pixels) - 1:
        return Advice("View", False, "The board touches the picture's edge. Belt should show on both sides of it.")
    if is_coarse:
        return Advice("View", False, f"Pixels must be {COARSEST_MM_PER_PX} mm or less. Move the camera closer.")
    return Advice("View", True, "Belt shows on both sides of the board.")


def _on_speed(step_share: float) -> Advice:
    text = f"The belt moves {step_share:.0%} of the view from one picture to the next."
    if step_share > _MOST_STEP_SHARE:
        return Advice("Speed", False, f"{text} Raise the frame rate, to keep that under {_MOST_STEP_SHARE:.0%}.")
    return Advice("Speed", True, text)
