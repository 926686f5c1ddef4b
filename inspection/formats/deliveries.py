"""Sort image files on this computer into boards, with no database, by the same rule as every intake channel."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise

from inspection.vision.consistency.identity import Shot, sort_delivery
from inspection.vision.consistency.picture_match import Pictures
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.image_files.naming import BoardFiles, Slot, with_missing
from inspection.vision.image_files.picture_digest import picture_digest
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.reasons import ReviewReason

from .files import file_size, file_time, read_image_file

_NOTES_DIFFER_BYTES = 16  # in length, as when a frame number gains a digit


@dataclass(frozen=True)
class GivenBoard:
    """A board that `inspect` is to inspect."""

    files: BoardFiles
    camera_faults: tuple[ReviewReason, ...] | None = None
    facts: Mapping[str, object] = field(default_factory=dict)  # further keys of its record


@dataclass(frozen=True)
class SortedFiles:
    """The boards that named files make. `inspect` reads this and `RecordedBoards` alike."""

    boards: list[BoardFiles]
    other_boards: dict[str, str]  # by the key of each repeated picture, a board of another name that has it too
    refused: Sequence[tuple[str, str]] = ()  # a file is refused only when its board is inspected

    def __iter__(self) -> Iterator[GivenBoard]:
        return map(GivenBoard, self.boards)

    @property
    def count(self) -> int:
        return len(self.boards)

    def read(self, key: str) -> bytes:
        return read_image_file(key)

    def forget(self, board: GivenBoard) -> None:
        """Do nothing, since no image is held in memory."""

    def for_calibration(self) -> list[BoardFiles]:
        return self.boards


def sort_files(slots: Sequence[Slot], setup: CameraSetup) -> SortedFiles:
    """Make boards of the files, and find the pictures that stand under several board names."""
    digests, pictures = _digests([slot.key for slot in slots])
    shots = [Shot(slot, digests[slot.key], _time_with_zone(slot.key)) for slot in slots]
    boards = [[shot.slot for shot in board] for board in sort_delivery(shots, Pictures(read_image_file, setup))]
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for board in boards:
        for slot in board:
            names[pictures[slot.key]].setdefault(slot.board.casefold(), slot.board)
    other_boards = {
        slot.key: next(name for key, name in names[pictures[slot.key]].items() if key != slot.board.casefold())
        for board in boards
        for slot in board
        if len(names[pictures[slot.key]]) > 1
    }
    return SortedFiles(with_missing(boards), other_boards)


def _time_with_zone(key: str) -> datetime | None:
    """Give a file's time. A ZIP file's times have no zone, and are taken as this computer's."""
    time = file_time(key)
    return time.astimezone() if time else None


def _digests(keys: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Give each file a text that is equal for files with the same bytes, and one that is equal for the same picture.

    Only files of nearly equal size can be the same, so no others are read: each has its own key in place of a digest.
    """
    digests, pictures = {key: key for key in keys}, {key: key for key in keys}
    sizes = {key: file_size(key) or 0 for key in keys}
    neighbours = pairwise(sorted(sizes, key=sizes.__getitem__))
    for key in {key for pair in neighbours if sizes[pair[1]] - sizes[pair[0]] <= _NOTES_DIFFER_BYTES for key in pair}:
        with suppress(UnreadableImage):
            data = read_image_file(key)
            digests[key], pictures[key] = hashlib.sha256(data).hexdigest(), picture_digest(data)
    return digests, pictures
