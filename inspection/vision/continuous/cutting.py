"""Find where each board begins and ends in an endless strip, which comes a slice at a time.

A column is looked at every two millimetres. A board begins at the first that shows wood, and ends at a gap of bare
belt. Whatever is dark but has the board's own edges, such as a stained end or a knot right across it, is no gap.
Only the board under the camera and a little of the belt before it are kept, so memory stays flat.
"""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from inspection.vision.image_files.file_kinds import MAX_PIXELS
from inspection.vision.reasons import Code

from .belt import Belt, Column, Columns
from .faces import LONGEST_BOARD_MM, MARGIN_MM, Passing, Place, SeenFace, Slice

SHORTEST_GAP_MM = 6
SHORTEST_BOARD_MM = 200
_STEP_MM = 2.0
_LOOK_BACK_MM = 700  # for the dark start of a board
_STEADY_MM = 500  # something dark that keeps its edges for so long is a board
_SHORTEST_STUMP_MM = 10  # of a board that was only partly seen
_SLIVER_WIDTH_MM, _SLIVER_LENGTH_MM = 30, 1000  # what is both narrower and shorter is debris
_THIN_SHARE = 0.35  # of a board's width; less wood than this may be a chip in the gap
_SAME_EDGE, _DARK_SHARE, _FILLED_SHARE = 0.1, 0.5, 0.7  # in board widths
_USUAL_LONGEST_MM, _LONGER_SHARE = 6500, 1.25  # a longer board with a break in it is two
_KNOWN_LENGTHS = 10  # boards, after which the line's own longest counts
_BLOCK_COLUMNS, _FIRST_COLUMNS = 192, 16  # that are sampled at a time, and before the belt is first guessed


@dataclass
class _Board:
    """The board that is passing. Its positions are columns of the endless strip."""

    start: int
    end: int  # after its last wood so far
    track: Column  # its last column of full width
    wide_end: int
    width: int = 0  # its greatest, in sampled rows
    has_bare_column: bool = False  # since `wide_end`
    faults: list[Code] = field(default_factory=list)
    last_break: tuple[int, Code] | None = None
    is_given_out: bool = False  # so the rest of it is passed over


class BoardCutter:
    """Cuts the faces of boards out of one camera's strip."""

    def __init__(self, belt: Belt, is_in_board: bool = False) -> None:
        """`is_in_board` says that any wood at the strip's start belongs to a board that has been given out."""
        self.belt, self._mm = belt, belt.scale.along
        self._step = max(1, round(_STEP_MM / self._mm))
        self._longest = min(self._px(LONGEST_BOARD_MM), MAX_PIXELS // belt.height_px - 4 * self._px(MARGIN_MM))
        self._slices: deque[tuple[int, Slice]] = deque()  # each with its first column
        self._unread: list[np.ndarray] = []
        self._fed = self._next = 0  # the number of columns so far, and the next to be looked at
        self._idle: deque[Column] = deque(maxlen=self._px(_LOOK_BACK_MM) // self._step + 1)
        self._steady_since, self._steady = 0, Column(0, 0, 0, 0)
        self._board: _Board | None = None
        self._ended: _Board | None = None  # it waits for its margin
        self._last_end = 0
        self._break: tuple[int, Code] = 0, Code.CUT_OFF
        self._resumes_board = is_in_board
        self._lengths_mm: deque[float] = deque(maxlen=50)  # of the last sound boards
        self._faces: list[SeenFace] = []

    @property
    def is_in_board(self) -> bool:
        return self._board is not None

    @property
    def sees_no_end(self) -> bool:
        """Whether the wood under the camera has gone on for longer than any board."""
        return self._board is not None and self._board.end - self._board.start > self._longest

    def idle_place(self) -> Place | None:
        """Return where to take up the search again, if all before that is known to hold no further board."""
        if self._board and self._board.is_given_out:
            return self._place(self._board.wide_end - 1, is_in_board=True)
        if self._board or self._ended or not self._slices:
            return None
        return self._place(max(self._last_end, self._slices[0][0]))

    def feed(self, part: Slice) -> list[SeenFace]:
        """Take the next slice, and return the faces that it completes."""
        self._slices.append((self._fed, part))
        self._unread.append(self.belt.sample(part.pixels, -self._fed % self._step, self._step))
        self._fed += part.pixels.shape[1]
        if self._fed >= _FIRST_COLUMNS * self._step:
            self._read()
        self._give_ended(self._fed)
        self._forget()
        return self._take_faces()

    def flag(self, fault: Code) -> None:
        """Make the board under the camera, if there is one, need a look."""
        if self._board:
            self._board.faults.append(fault)

    def note_break(self, fault: Code) -> None:
        """Note that a part of the strip is missing here. Any board that touches this place needs a look."""
        self._read()
        self._break = self._fed, fault
        self._idle.clear()
        if self._board and self._board.is_given_out and not self.sees_no_end:
            self._board, self._last_end = None, self._fed  # what follows may be another board
        self.flag(fault)
        if self._board:
            self._board.last_break = self._break

    def stop(self, fault: Code) -> list[SeenFace]:
        """Give out the board under the camera as it is, since no more may come. Any more of it is passed over."""
        self._read()
        self._give_ended(self._fed)
        if (board := self._board) and not board.is_given_out:
            if board.end + self._step <= self._fed and board.has_bare_column and fault is Code.CUT_OFF:
                self._board = None  # its end has been seen, though not a whole gap after it
                self._give(board, self._fed)
            else:
                board.faults.append(fault)
                board.is_given_out = self._give(board, self._fed, is_unfinished=True)
        return self._take_faces()

    def _px(self, length_mm: float) -> int:
        return math.ceil(length_mm / self._mm)

    def _take_faces(self) -> list[SeenFace]:
        faces, self._faces = self._faces, []
        return faces

    def _read(self) -> None:
        samples = np.concatenate(self._unread, axis=1) if self._unread else np.empty((0, 0))
        self._unread.clear()
        for first in range(0, samples.shape[1], _BLOCK_COLUMNS):
            for column in self._without_plain_wood(self.belt.read(samples[:, first : first + _BLOCK_COLUMNS])):
                if self._board:
                    self._follow(self._board, self._next, column)
                else:
                    self._await_board(self._next, column)
                self._next += self._step

    def _without_plain_wood(self, columns: Columns) -> list[Column]:
        """Pass over all but the last column of a block from the middle of a board, as most blocks are."""
        board = self._board
        if (
            board
            and not board.has_bare_column
            and columns.wood.min() >= _FILLED_SHARE * columns.wood.max(initial=board.width)
        ):
            board.width = max(board.width, int(columns.wood.max()))
            self._next += self._step * (len(columns.wood) - 1)
            return columns.each(first=-1)
        return columns.each()

    def _await_board(self, x: int, column: Column) -> None:
        if not (_is_part_of(column, self._steady) and column.dim > _FILLED_SHARE * self._steady.dim > 0):
            self._steady_since, self._steady = x, column
        is_dark_board = (x - self._steady_since) * self._mm >= _STEADY_MM and column.dim < len(self.belt.rows)
        if not (column.wood or is_dark_board):
            self._idle.append(column)
            if self._ended and (x - self._ended.end) * self._mm >= MARGIN_MM:
                self._give_ended(x)
            return
        start = x
        while self._idle and _is_part_of(self._idle.pop(), column):
            start -= self._step
        self._idle.clear()
        self._give_ended(start - self._step)
        self._board = _Board(start, x + 1, column, x + 1, column.wood or column.dim)
        if start < self._break[0] + self._step:
            self._board.faults.append(self._break[1])
            self._board.is_given_out = self._resumes_board and start < self._step

    def _follow(self, board: _Board, x: int, column: Column) -> None:
        if board.has_bare_column and board.width < _THIN_SHARE * column.wood and not board.is_given_out:
            board.start = x  # what came before was a chip
        is_wide = column.wood > _THIN_SHARE * board.width
        if is_wide or _is_part_of(column, board.track):
            board.end = board.wide_end = x + 1
            board.has_bare_column = False
            board.width = max(board.width, column.wood)
            if column.dim >= _FILLED_SHARE * board.width:
                board.track = column
        elif not column.wood:
            board.has_bare_column = True
        elif not board.has_bare_column:
            board.end = x + 1
        if board.has_bare_column and (x + 1 - board.wide_end) * self._mm >= SHORTEST_GAP_MM and x > board.end:
            self._board, self._ended = None, board
            self._steady = column
        elif board.last_break and not board.is_given_out and self._is_two(board):
            self._split(board, *board.last_break)
        elif x - board.start > self._longest and not board.is_given_out:
            board.faults.append(Code.NEVER_ENDS)
            board.is_given_out = self._give(board, x, is_unfinished=True)

    def _is_two(self, board: _Board) -> bool:
        is_known = len(self._lengths_mm) >= _KNOWN_LENGTHS
        longest_mm = _LONGER_SHARE * max(self._lengths_mm) if is_known else _USUAL_LONGEST_MM
        return (board.end - board.start) * self._mm > longest_mm

    def _split(self, board: _Board, at: int, fault: Code) -> None:
        """Part two boards whose gap was in the frames that were lost."""
        self._board = _Board(at, board.end, board.track, board.wide_end, board.width, faults=[fault])
        board.end = at
        self._give(board, at)

    def _give_ended(self, until: int) -> None:
        if self._ended:
            self._give(self._ended, until)
            self._ended = None

    def _give(self, board: _Board, until: int, is_unfinished: bool = False) -> bool:
        """Cut the board out with its margins, which reach no further than `until`. Return False if it is debris."""
        if board.is_given_out:
            self._last_end = board.end + self._step
            return True
        length_mm, width_mm = (board.end - board.start) * self._mm, board.width * self.belt.row_mm
        is_sliver = width_mm < _SLIVER_WIDTH_MM and length_mm < _SLIVER_LENGTH_MM
        if is_sliver or length_mm < (_SHORTEST_STUMP_MM if board.faults else SHORTEST_BOARD_MM):
            return False
        margin = self._px(MARGIN_MM)
        first = max(board.start - margin, min(self._last_end, board.start), self._slices[0][0])
        last = min(board.end + margin, max(until, board.end))
        parts = [part.pixels[:, max(0, first - x) : last - x] for x, part in self._slices if x < last]
        self._last_end = min(board.end + self._step, last)
        start, end = self._place(board.start), self._place(self._last_end, is_unfinished)
        moments = self._slice_at(board.start)[1].moment, self._slice_at(last - 1)[1].moment
        passing = Passing((start.clock, end.clock), moments, length_mm, tuple(dict.fromkeys(board.faults)))
        self._faces.append(SeenFace(np.concatenate(parts, axis=1), passing, start.frame_name, end))
        if not board.faults:
            self._lengths_mm.append(length_mm)
        return True

    def _slice_at(self, x: int) -> tuple[int, Slice]:
        return next((entry for entry in reversed(self._slices) if entry[0] <= x), self._slices[0])

    def _place(self, x: int, is_in_board: bool = False) -> Place:
        first, part = self._slice_at(x)
        begins, ends = part.clock
        clock = begins + (ends - begins) * (x - first) / part.pixels.shape[1]
        return Place(part.frame_name, part.first_column + x - first, clock, is_in_board)

    def _forget(self) -> None:
        board = self._board
        needed = board.start if board and not board.is_given_out else self._next - self._px(_LOOK_BACK_MM)
        while len(self._slices) > 1 and self._slices[1][0] <= needed - self._px(MARGIN_MM) - self._step:
            self._slices.popleft()


def _is_part_of(column: Column, board: Column) -> bool:
    """Tell whether what this column shows, however dark, fills a good part of the board's track and no more."""
    slack = max(1, _SAME_EDGE * board.dim)
    is_within = column.top >= board.top - slack and column.bottom <= board.bottom + slack
    return is_within and column.dim > _DARK_SHARE * board.dim
