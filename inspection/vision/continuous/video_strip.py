"""Build one strip from the pictures of a video, and find the boards in it.

The strip is made of the middles of the pictures, where a lens is best. Travel is measured against a key picture, which
is replaced only when the wood has moved well on. So errors do not add up on a slow belt, and a stop adds nothing.
Where no wood is in view there is no travel to measure, and none is needed: the strip then just gets a gap.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.imaging.camera import Axis, CameraSetup
from inspection.vision.reasons import Code

from .belt import BLANK_LEVEL, SPOILED_SHARE, Belt
from .cutting import BoardCutter
from .faces import Frame, SeenFace, Slice, turned, working_scale
from .travel import Texture, measure_travel, texture_of

_KEY_SHARE = 1 / 8  # of the picture's length; when the wood has moved so far, there is a new key picture
_STILL_PX = 0.75
_BLANK_STEP_PX = 16  # between the columns that tell whether a picture is blank
_JUMP, _JUMP_PX = 1.6, 4  # a step that is so much longer than those before and after it hides a lost picture
_LATE = 1.75  # times the longest recent wait between two pictures
_REMEMBERED_STEPS, _REMEMBERED_WAITS = 3, 8
_MOST_BACKWARDS = 0.4  # of the picture's length, from the key picture
_FURTHEST_BACK = 2  # picture lengths; a belt that goes back further now runs the other way


@dataclass(frozen=True)
class _Picture:
    frame: Frame
    pixels: Pixels  # with the board along x
    texture: Texture

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])


class VideoStrip:
    """Follows one camera's video. The belt may run either way through the picture."""

    def __init__(self, setup: CameraSetup, face: str, along: Axis) -> None:
        self._setup, self._face, self._along = setup, face, along
        self.cutter: BoardCutter | None = None
        self.step_share = 0.0  # of the picture's length that the wood last moved from one picture to the next
        self._key: _Picture | None = None
        self._latest: _Picture | None = None
        self._direction = 1  # or -1, if the wood moves away from the picture's origin
        self._has_direction = False  # since the last key picture that could not be matched
        self._before: _Picture | None = None  # the picture before that one
        self._before_fault = Code.LOST_TRAVEL  # and why the two did not match
        # These are in columns of the key picture, counted from the side at which the wood leaves it.
        self._travel = 0.0  # since the key picture
        self._taken = 0.0  # the strip has everything before this
        self._steps: deque[float] = deque(maxlen=_REMEMBERED_STEPS)
        self._suspect: tuple[float, Code] | None = None  # a long step, which the next will explain or not
        self._break_fault = Code.LOST_TRAVEL  # the likeliest cause if the next picture does not follow on
        self._waits: deque[float] = deque(maxlen=_REMEMBERED_WAITS)
        self._faces: list[SeenFace] = []

    def feed(self, frame: Frame, is_damaged: bool = False) -> list[SeenFace]:
        """Take the next picture, and return the faces that it completes. `is_damaged` says that data was lost."""
        pixels = turned(frame.pixels, self._along)
        if self._latest and self._latest.pixels.shape != pixels.shape:
            self._faces = self.stop(Code.CUT_OFF)
            self.cutter = self._key = self._latest = None
        if self.cutter is None:
            self.cutter = BoardCutter(Belt(len(pixels), working_scale(self._setup, self._face, len(pixels))))
        if self._is_blank(pixels, self.cutter.belt):
            return self._take_faces()  # and the next picture shows what has been lost
        picture = _Picture(frame, pixels, texture_of(pixels, self.cutter.belt))
        is_late = self._is_late(frame)
        shift = self._shift_from(self._key, picture)
        if shift is None and self._has_direction and self._latest and self._latest is not self._key:
            self._change_key(self._latest)
            shift = self._shift_from(self._key, picture)
        if shift is None:
            self._start_again(picture)
        else:
            self._move(picture, shift, is_late)
        if is_damaged:
            self.cutter.flag(Code.DROPPED_FRAMES)
        self._latest = picture
        return self._take_faces()

    def stop(self, fault: Code) -> list[SeenFace]:
        """Give out what is in view, since the video has ended or broken off. A board that is cut short gets `fault`.

        If pictures come again and still show that board, the rest of it is passed over.
        """
        if self.cutter and self._latest:
            self._finish(None)
            self._faces += map(self._as_seen, self.cutter.stop(fault))
            self._break_fault = fault
        self._waits.clear()
        return self._take_faces()

    def _take_faces(self) -> list[SeenFace]:
        faces, self._faces = self._faces, []
        return faces

    def _is_blank(self, pixels: Pixels, belt: Belt) -> bool:
        """Tell whether a picture that follows wood is none that the camera took. It would pass for a gap."""
        if self._latest is None or not (had_wood := self._latest.texture.has_wood).any():
            return False
        few = pixels[:, ::_BLANK_STEP_PX]
        is_black = few[belt.rows].max() <= BLANK_LEVEL
        return bool(is_black and had_wood.all()) or belt.spoiled_columns(few).mean() > SPOILED_SHARE

    def _is_late(self, frame: Frame) -> bool:
        if self._latest is None:
            return False
        wait = frame.seconds - self._latest.frame.seconds
        is_late = bool(self._waits) and wait > _LATE * max(self._waits) > 0
        self._waits.append(wait)
        return is_late

    def _shift_from(self, earlier: _Picture | None, picture: _Picture) -> float | None:
        if earlier is None or not (earlier.texture.has_wood.any() and picture.texture.has_wood.any()):
            return None
        shift = measure_travel(earlier.texture, picture.texture)
        if shift and self._has_direction and shift * self._direction < -_MOST_BACKWARDS * picture.width:
            return None  # no belt turns round so fast, so the match is false
        return shift

    def _move(self, picture: _Picture, shift: float, is_late: bool) -> None:
        assert self.cutter
        is_far = abs(shift) >= _KEY_SHARE * picture.width
        if not self._has_direction:
            if not is_far:
                self._note_step(abs(abs(shift) - self._travel), is_late, picture.width)
                self._travel = abs(shift)
                return
            self._begin(1 if shift > 0 else -1)
        travel = shift * self._direction
        self._note_step(abs(travel - self._travel), is_late, picture.width)
        self._travel = travel
        if is_far:
            self._change_key(picture)
        if self._taken > (1 + _FURTHEST_BACK) * picture.width:
            self._start_again(picture)

    def _note_step(self, step: float, is_late: bool, width: int) -> None:
        """Make the board need a look if this step, or the one before, shows that pictures were lost or frozen."""
        assert self.cutter
        if self._suspect and step >= _STILL_PX:
            if self._suspect[0] > _JUMP * step + _JUMP_PX:
                self.cutter.flag(self._suspect[1])
            self._suspect = None
        if step >= _STILL_PX:
            if is_late:
                self.cutter.flag(Code.DROPPED_FRAMES)
            elif self._steps and step > _JUMP * max(self._steps) + _JUMP_PX:
                was_still = self._break_fault is Code.FROZEN_PICTURE
                self._suspect = step, Code.FROZEN_PICTURE if was_still else Code.DROPPED_FRAMES
            self._steps.append(step)
            self.step_share = step / width
        self._break_fault = Code.FROZEN_PICTURE if step < _STILL_PX else Code.LOST_TRAVEL

    def _change_key(self, picture: _Picture) -> None:
        """Join the key picture to this one halfway between their middles, where the light is the same in both."""
        assert self._key
        middle = picture.width / 2
        if self._travel > 0:
            self._take(self._key, middle + self._travel / 2)
        self._key, self._taken, self._travel = picture, self._taken - self._travel, 0.0
        self._take(picture, middle)

    def _start_again(self, picture: _Picture) -> None:
        """Begin anew at a picture that matches none before it, as is usual whenever no wood is in view."""
        self._before = self._finish(picture)
        self._before_fault, self._break_fault = self._break_fault, Code.LOST_TRAVEL
        self._key, self._has_direction, self._travel, self._suspect = picture, False, 0.0, None
        if not picture.texture.has_wood.any():
            self._steps.clear()

    def _begin(self, direction: int) -> None:
        """Start the strip again at the key picture, now that the wood's direction is known."""
        assert self.cutter
        assert self._key
        if direction != self._direction and self.cutter.is_in_board and self._before is not None:
            self._faces += map(self._as_seen, self.cutter.stop(Code.LOST_TRAVEL))
        self._direction, self._has_direction, self._taken = direction, True, 0.0
        wood = self._wood(self._key)
        if self._before and 0 < _leading(wood) <= _leading(self._wood(self._before)) < len(wood):
            self._taken = _leading(wood)  # the end of a board that the strip already has
        elif self._before and (wood[0] or self.cutter.is_in_board):
            self.cutter.note_break(self._before_fault)

    def _finish(self, following: _Picture | None) -> _Picture | None:
        """Add all that is left of the last picture to the strip, and return that picture."""
        if (last := self._latest) is None:
            return None
        if not self._has_direction:
            self._begin(self._likely_direction(last))
            self._travel = 0.0 if last is self._key else self._travel
        if last is not self._key:
            self._change_key(last)
        entering = _leading(self._wood(last)[::-1])
        if following and 0 < entering <= _leading(self._wood(following)[::-1]) < last.width:
            self._take(last, last.width - entering - 1)  # the start of a board that the next picture shows too
        else:
            self._take(last, last.width)
        return last

    def _likely_direction(self, picture: _Picture) -> int:
        """Guess the direction where none was measured: a board comes in at the side where wood first shows."""
        wood, was_empty = picture.texture.has_wood, not (self._before and self._before.texture.has_wood.any())
        if self._before and was_empty and wood[0] != wood[-1]:
            return 1 if wood[-1] else -1
        return self._direction

    def _wood(self, picture: _Picture) -> Plane:
        return picture.texture.has_wood[:: self._direction]

    def _take(self, picture: _Picture, until: float) -> None:
        """Add the key picture's columns up to `until` to the strip."""
        assert self.cutter
        first = max(0, round(self._taken))
        last = min(picture.width, round(until))
        if last <= first:
            return
        self._taken += last - round(self._taken)
        if self._direction > 0:
            pixels = picture.pixels[:, first:last].copy()
        else:
            pixels = cv2.flip(picture.pixels[:, picture.width - last : picture.width - first], 1)
        frame = picture.frame
        part = Slice(pixels, frame.name, frame.moment, (frame.seconds, frame.seconds))
        self._faces += map(self._as_seen, self.cutter.feed(part))

    def _as_seen(self, face: SeenFace) -> SeenFace:
        """Turn a face back to lie as it did in the pictures, whichever end came first."""
        if self._direction > 0:
            return face
        return SeenFace(cv2.flip(face.pixels, 1), face.passing, face.first_frame, face.end)


def _leading(has_wood: Plane) -> int:
    """Count the columns of wood at the start."""
    return len(has_wood) if has_wood.all() else int(np.argmin(has_wood))
