"""Find boards in the frames of a line-scan camera, each of which begins where the one before ended."""

import logging

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.imaging.camera import Axis, CameraSetup
from inspection.vision.reasons import Code

from .belt import BLANK_LEVEL, SPOILED_SHARE, Belt
from .cutting import BoardCutter
from .faces import Frame, Place, SeenFace, Slice, turned, working_scale

logger = logging.getLogger(__name__)

_EDGE_COLUMNS = 2  # are averaged on each side of a join
_SIDEWAYS_MM = 6  # a board may move so far from one frame to the next
_FINE_MM, _COARSE_MM = 0.27, 2.2  # the grain that is compared lies between these sizes
# Neighbouring columns of real faces agree by 0.44 or more at 199 of 200 places, and columns 175 mm apart by about 0.26.
_MOST_JUMP_LIKENESS, _JUMP_SHARE = 0.4, 0.5  # the second is of the likeness on either side of the join
_CLEAR_GRAIN = 0.5  # with less likeness on either side, noise hides the grain
_BLOCK_PX = 8  # compression smears wood so far into a blank


class LineScan:
    """Follows one camera's frames. They may have any length, and need not all have the same."""

    def __init__(self, setup: CameraSetup, face: str, along: Axis, start: Place | None = None) -> None:
        """With `start`, the first frame is the one that it names, and what comes before that place is left out."""
        self._setup, self._face, self._along, self._start = setup, face, along, start
        self._clock_mm = start.clock if start else 0.0
        self.cutter: BoardCutter | None = None
        self._last: Pixels | None = None
        self._has_break = self._ended_blank = False

    def feed(self, frame: Frame, missing: int = 0) -> list[SeenFace]:
        """Take the next frame, before which so many are `missing`, and return the faces that it completes."""
        pixels, faces = turned(frame.pixels, self._along), []
        if self.cutter and len(pixels) != self.cutter.belt.height_px:
            faces, self.cutter, self._last = self.stop(Code.CUT_OFF), None, None
        start, self._start = self._start, None
        if start and start.frame_name != frame.name:
            start = None
        if self.cutter is None:
            belt = Belt(len(pixels), working_scale(self._setup, self._face, len(pixels)))
            self.cutter = BoardCutter(belt, is_in_board=bool(start and start.is_in_board))
        cutter, mm_per_px = self.cutter, self.cutter.belt.scale.along
        if missing:
            logger.warning("Frames missing before %s: %s.", frame.name, missing)
            self._clock_mm += missing * (pixels if self._last is None else self._last).shape[1] * mm_per_px
            self._note_break(cutter, Code.DROPPED_FRAMES)
        first_column = start.column if start else 0
        begins = self._clock_mm
        self._clock_mm += max(0, pixels.shape[1] - first_column) * mm_per_px
        is_spoiled = cutter.belt.spoiled_columns(pixels, self._ended_blank)
        self._ended_blank = bool(is_spoiled[-1])
        if fault := self._fault_of(cutter, pixels, is_spoiled):
            self._note_break(cutter, fault)
            return faces
        if self._last is not None and not self._has_break and _jumps(self._last, pixels, cutter.belt):
            cutter.note_break(Code.DROPPED_FRAMES)
        self._last, self._has_break = pixels, False
        breaks = {x for x in _ends_of_runs(is_spoiled) if x >= first_column}
        left = first_column
        for right in sorted({*breaks, pixels.shape[1]}):
            # The lost end of a frame would pass for a gap, and make two boards of one.
            is_lost_end = right == pixels.shape[1] and left in breaks and cutter.is_in_board and is_spoiled[left:].all()
            if left < right and not is_lost_end:
                clock = begins + (left - first_column) * mm_per_px, begins + (right - first_column) * mm_per_px
                faces += cutter.feed(Slice(pixels[:, left:right], frame.name, frame.moment, clock, left))
                left = right
            if right in breaks:
                cutter.note_break(Code.DROPPED_FRAMES)
        return faces

    def stop(self, fault: Code) -> list[SeenFace]:
        """Give out the board under the camera with this fault, since no more frames may come."""
        return self.cutter.stop(fault) if self.cutter else []

    def _note_break(self, cutter: BoardCutter, fault: Code) -> None:
        cutter.note_break(fault)
        self._has_break = True

    def _fault_of(self, cutter: BoardCutter, pixels: Pixels, is_spoiled: Plane) -> Code | None:
        """Tell whether a frame is none that the camera took: the last one again, or a blank in the middle of a board.

        The first would lengthen its board, and the second would pass for a gap.
        """
        if self._last is None or not cutter.is_in_board:
            return None
        belt, last = cutter.belt, self._last
        if np.array_equal(last[belt.rows[::8]], pixels[belt.rows[::8]]):
            return Code.FROZEN_PICTURE if belt.wood(belt.sample(pixels, 0, 4)).any() else None
        edge = last[belt.rows, -1:]
        is_blank = pixels[belt.rows[::8]].max() <= BLANK_LEVEL < np.percentile(edge, 2)
        is_unusable = is_blank or is_spoiled.mean() > SPOILED_SHARE
        return Code.DROPPED_FRAMES if is_unusable and belt.wood(edge).any() else None


def _ends_of_runs(is_spoiled: Plane) -> list[int]:
    """Give the column at which each spoiled stretch begins, and the one at which the picture is sound again."""
    changes = np.flatnonzero(np.diff(is_spoiled, prepend=False, append=False))
    return [*changes[::2].tolist(), *np.minimum(changes[1::2] + _BLOCK_PX, len(is_spoiled)).tolist()]


def _jumps(before: Pixels, after: Pixels, belt: Belt) -> bool:
    """Tell whether the grain breaks off between two frames, as it does when frames are lost and the numbers run on."""
    size = _EDGE_COLUMNS
    if min(before.shape[1], after.shape[1]) < 2 * size:
        return False
    join = np.concatenate([before[:, -2 * size :], after[:, : 2 * size]], axis=1)
    rows = belt.rows[belt.wood(join[belt.rows]).all(axis=1)]
    reach = round(_SIDEWAYS_MM / belt.scale.across) + 1
    if not len(rows) or rows[-1] - rows[0] < 10 * reach:
        return False
    columns = join[rows[0] + reach : rows[-1] - reach, :, 1].reshape(-1, 4, size).mean(axis=2, dtype=np.float32)
    fine, coarse = (
        cv2.GaussianBlur(columns, (1, 0), sigmaX=1, sigmaY=max(mm / belt.scale.across, least))
        for mm, least in ((_FINE_MM, 0.5), (_COARSE_MM, 3))
    )
    grain = np.ascontiguousarray((fine - coarse).T)
    if (across := _likeness(grain[1], grain[2], reach)) >= _MOST_JUMP_LIKENESS:
        return False
    beside = min(_likeness(grain[0], grain[1], reach), _likeness(grain[2], grain[3], reach))
    return beside > _CLEAR_GRAIN and across < _JUMP_SHARE * beside


def _likeness(one: Plane, two: Plane, reach: int) -> float:
    return float(cv2.matchTemplate(one[None], two[None, reach:-reach], cv2.TM_CCOEFF_NORMED).max())
