"""These are the values that pass through this package: frames come in, and the faces of boards come out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import simplejpeg

from inspection.vision.arrays import Pixels
from inspection.vision.imaging.camera import Axis, CameraSetup, Scale
from inspection.vision.reasons import Code, ReviewReason
from inspection.vision.results import Face

LONGEST_BOARD_MM = 13_000
MARGIN_MM = 12  # of belt is kept at each end of a board; chips in a longer stretch could pass for splinters
_MOST_UNMEASURED_MM = 50  # less than this may be a chip that touches the board, or a slanted end
_USUAL_VIEW_MM = 200  # across the belt; this sizes the search for boards when no scale is known
_VIEW_IN_BOARD_WIDTHS = 1.25
_JPEG_QUALITY, _JPEG_LONGEST_PX = 95, 65_500
_FAULT_TEXTS = {
    Code.DROPPED_FRAMES: "Frames of the {face} camera were lost while this board passed.",
    Code.FROZEN_PICTURE: "The picture of the {face} camera froze while this board passed.",
    Code.LOST_CAMERA: "The {face} camera stopped sending while this board passed.",
    Code.LOST_TRAVEL: "The {face} camera's pictures do not follow on. Frames were lost, or the belt is too fast.",
    Code.CUT_OFF: "The {face} camera's pictures begin or end in the middle of this board.",
    Code.NEVER_ENDS: "The {face} camera saw no end to this board. Boards may touch, or something lies in its view.",
}


@dataclass(frozen=True)
class Frame:
    """One picture from a camera."""

    pixels: Pixels
    name: str  # of its file, or its time in a video
    moment: float = 0.0  # when it came, in seconds since 1970
    seconds: float = 0.0  # its time in a video


@dataclass(frozen=True)
class Slice:
    """The next columns of the endless strip."""

    pixels: Pixels
    frame_name: str
    moment: float
    # Where it begins and ends by its camera's own clock, which counts millimetres of belt or seconds of video.
    clock: tuple[float, float]
    first_column: int = 0  # in its frame


@dataclass(frozen=True)
class Place:
    """A point of the strip from which the search for boards can be taken up again."""

    frame_name: str
    column: int
    clock: float
    is_in_board: bool = False  # the wood that follows belongs to a board that has been given out


@dataclass(frozen=True)
class Passing:
    """When one camera saw a board."""

    clock: tuple[float, float]
    moments: tuple[float, float]
    length_mm: float
    faults: tuple[Code, ...] = ()


@dataclass(frozen=True)
class SeenFace:
    """One face of one board, with a little of the belt at its ends."""

    pixels: Pixels
    passing: Passing
    first_frame: str
    end: Place

    def upright(self, along: Axis) -> Pixels:
        """Return the picture with the board running along this axis."""
        return turned(self.pixels, along)

    def encoded(self, along: Axis) -> tuple[bytes, str]:
        """Return the picture as a file to keep, and that file's suffix."""
        pixels = self.upright(along)
        if max(pixels.shape) > _JPEG_LONGEST_PX:
            return cv2.imencode(".png", pixels)[1].tobytes(), ".png"
        return simplejpeg.encode_jpeg(pixels, _JPEG_QUALITY, "BGR", "420", fastdct=True), ".jpg"


def turned(pixels: Pixels, along: Axis) -> Pixels:
    """Swap the axes of a picture whose boards run along y. Doing it twice gives the picture back."""
    return cv2.transpose(pixels) if along == "y" else pixels


def fault_reason(code: Code, face: str) -> ReviewReason:
    """Make the review reason for something that went wrong while a camera saw this face."""
    return ReviewReason(code, _FAULT_TEXTS[code].format(face=face), face)


def unmeasured_end_reasons(faces: Iterable[Face]) -> Iterator[ReviewReason]:
    """Yield a reason for each cut-out face that is much shorter than its picture, since an end was taken for belt."""
    for face in faces:
        for image in face.images:
            width, height = image.width_px, image.height_px
            middles = image.to_mm.apply([(0, height / 2), (width, height / 2), (width / 2, 0), (width / 2, height)])
            if (left_out_mm := np.ptp(middles[:, 0]) - face.length_mm - 2 * MARGIN_MM) > _MOST_UNMEASURED_MM:
                text = f"About {left_out_mm:.0f} mm at an end of the {face.name} face is too dark to be judged."
                yield ReviewReason(Code.PARTLY_SEEN, text, face.name)


def working_scale(setup: CameraSetup, face: str, height_px: int) -> Scale:
    """Return the face's scale, or a guess that is good enough to find boards by. No length is reported from it."""
    view_mm = _VIEW_IN_BOARD_WIDTHS * setup.board_width_mm if setup.board_width_mm else _USUAL_VIEW_MM
    return setup.view(face).scale or Scale(view_mm / height_px, view_mm / height_px)
