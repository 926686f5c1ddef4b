"""Decide whether a picture is good enough to judge a board by.

Short sections of the levelled wood are measured, and their median is held against a limit for each kind of fault.
"""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.reasons import Code

from .backdrop import BACKDROP_SLACK, Shades

_SECTION_PX = 96  # the length of a section
_STEP_PX = 320  # the most from one section's start to the next
_BURNT_LEVEL = 250  # a pixel this bright has lost its detail
_LEAST_WOOD = 0.15  # of the rows of a section; with less, the section is judged as it is

# The limits are not fitted or derived, and how each value was chosen is not on record. What is known is how far they
# lie from good pictures: beside each is the range of a face's median section over 60 real faces, the first of the
# softwood data set's `train` split, at 0.7 mm per pixel. Other cameras and species will spread wider.
_MIN_BRIGHTNESS = 45  # real: 185 to 221
_MAX_BRIGHTNESS = 248
_MAX_BURNT_SHARE = 0.15  # real: 0
MIN_SHARPNESS_ALONG = 0.345  # real: 0.42 to 0.61. A picture with no fine detail at all gives 0.25.
MIN_SHARPNESS_ACROSS = 0.3  # real: 0.41 to 0.69
_MIN_GRAIN = 1.08  # real: 1.20 to 3.10. A surface with no direction gives 1.
MAX_GRAIN = 5  # motion smears the detail along the board only, which raises the grain
_MIN_TEXTURE = 0.008  # real: 0.043 to 0.085
_MAX_FLAT_SHARE = 0.6  # real: 0.03 to 0.05. This keeps out flat shapes, whose edges alone would pass for texture.
_MAX_HUE_SPREAD = 0.15  # real: 0.015 to 0.044
_MAX_COLDNESS = 1.8  # real: 0.82 to 0.87. Grey gives 1.


class Fault(NamedTuple):
    """What is wrong with a picture."""

    code: Code
    words: str  # the rest of a sentence that begins with the image's name


class SectionStatistics(NamedTuple):
    """What is measured on one section of wood, at the strip's resolution."""

    brightness: float  # of the brightest channel
    burnt_share: float
    texture: float  # contrast of details 1 to 6 mm wide, as a share of brightness
    sharpness_along: float  # how much of the change between pixels is in the finest details
    sharpness_across: float
    grain: float  # change across the board against change along it
    hue_spread: float
    coldness: float  # blue or green against red
    flat_share: float  # of pixels that equal one a little way across; wood has detail everywhere, and not only at edges


def _measure(sections: Pixels) -> list[SectionStatistics]:
    """Measure all sections at once. The first axis is that of the sections."""
    count, _, length = sections.shape[:3]
    stacked = sections.reshape(-1, length, 3)
    grey = cv2.cvtColor(stacked, cv2.COLOR_BGR2GRAY)
    flat = grey.reshape(count, -1)

    def mean(values: Plane) -> Plane:
        rows = values.reshape(count, -1)
        return cv2.reduce(rows, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0] / rows.shape[1]

    changes = [cv2.absdiff(grey[:, step:], grey[:, :-step]) for step in (1, 4)]
    changes += [cv2.absdiff(flat[:, step:], flat[:, :-step]) for step in (length, 4 * length)]
    along, wide_along, across, wide_across = (mean(change) + 1e-3 for change in changes)
    blue, green, red = (mean(channel) for channel in cv2.split(stacked))
    greens, reds = (sections[:, ::8, ::8, channel] + np.float32(8) for channel in (1, 2))
    columns = (
        np.maximum(np.maximum(blue, green), red),
        mean((flat >= _BURNT_LEVEL).view(np.uint8)),
        np.maximum(wide_along, wide_across) / (mean(flat) + 1),
        along / wide_along,
        across / wide_across,
        wide_across / wide_along,
        np.log(reds / greens).std(axis=(1, 2)),
        np.maximum(blue, green) / (red + 1),
        mean((changes[-1] == 0).view(np.uint8)),
    )
    return [SectionStatistics(*row) for row in np.array(columns).T.tolist()]


def measure_sections(wood: Pixels, backdrop: Shades) -> list[SectionStatistics]:
    """Measure short sections from one end of the levelled wood to the other."""
    room = max(0, wood.shape[1] - _SECTION_PX)
    steps = wood.shape[1] // _STEP_PX + 1
    sections = np.array([wood[:, room * step // steps :][:, :_SECTION_PX] for step in range(steps + 1)])
    _leave_gaps_out(sections, backdrop)
    return _measure(sections)


def typical_section(measured: list[SectionStatistics]) -> SectionStatistics:
    return SectionStatistics(*map(median, zip(*measured, strict=True)))


def find_fault(wood: Pixels, backdrop: Shades) -> Fault | None:
    """Find what spoils a picture, if anything, from its levelled wood."""
    measured = measure_sections(wood, backdrop)
    typical = typical_section(measured)
    if problem := _optical_fault(typical) or _material_fault(typical):
        return problem
    # One odd section is a knot or a stain; two in a row are a smeared lens or a lamp.
    for one, following in pairwise(map(_optical_fault, measured)):
        if one and one == following:
            return Fault(one.code, f"{one.words} in part")
    return None


def _leave_gaps_out(sections: Pixels, backdrop: Shades) -> None:
    """Repeat rows of wood in place of those that show the backdrop: a broken board is not a bad picture."""
    count, height = sections.shape[:2]
    samples = backdrop.match(sections[:, :, ::8].reshape(count, -1, 3), BACKDROP_SLACK).reshape(count, height, -1)
    has_gap = cv2.dilate((np.count_nonzero(samples, axis=2) > 1).view(np.uint8), np.ones((1, 7), np.uint8))
    for index in np.flatnonzero(has_gap.any(axis=1)):
        rows = np.flatnonzero(has_gap[index] == 0)
        if len(rows) >= _LEAST_WOOD * height:
            sections[index] = sections[index, np.resize(rows, height)]


def _optical_fault(section: SectionStatistics) -> Fault | None:
    if section.brightness < _MIN_BRIGHTNESS:
        return Fault(Code.TOO_DARK, "is too dark")
    if section.brightness > _MAX_BRIGHTNESS or section.burnt_share > _MAX_BURNT_SHARE:
        return Fault(Code.BURNT_OUT, "is burnt out")
    if section.sharpness_along < MIN_SHARPNESS_ALONG or section.sharpness_across < MIN_SHARPNESS_ACROSS:
        return Fault(Code.BLURRED, "is blurred")
    return None


def _material_fault(section: SectionStatistics) -> Fault | None:
    if section.grain > MAX_GRAIN:
        return Fault(Code.BLURRED, "is blurred by motion")
    is_plain = section.texture < _MIN_TEXTURE or section.flat_share > _MAX_FLAT_SHARE
    has_odd_colours = section.hue_spread > _MAX_HUE_SPREAD or section.coldness > _MAX_COLDNESS
    if is_plain or has_odd_colours:
        return Fault(Code.NOT_WOOD, "does not look like wood")
    if section.grain < _MIN_GRAIN:
        return Fault(
            Code.NO_GRAIN, "shows no grain along the board: it may not be wood, or the board may run the other way"
        )
    return None
