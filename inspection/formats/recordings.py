"""Find the boards in folders of frames and in video files on this computer, for `inspect --continuous`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2

from inspection.vision.arrays import Pixels
from inspection.vision.camera_learning import ENOUGH_BOARDS
from inspection.vision.continuous.axis import find_axis
from inspection.vision.continuous.faces import Frame, SeenFace, fault_reason
from inspection.vision.continuous.frame_numbers import FrameNumbers
from inspection.vision.continuous.line_scan import LineScan
from inspection.vision.continuous.video import UnreadableVideo, read_file
from inspection.vision.continuous.video_strip import VideoStrip
from inspection.vision.image_files.decode import decode_for_inspection, upright_size
from inspection.vision.image_files.file_kinds import UnreadableImage, is_image_name
from inspection.vision.image_files.naming import ONLY_FACE, BoardFiles, Slot
from inspection.vision.imaging.camera import Axis, CameraSetup
from inspection.vision.reasons import Code

from .deliveries import GivenBoard
from .files import find_images, is_zip, read_image_file

_SAMPLED_FRAMES = 9  # for the size that a camera's frames have
_FIRST_NAMES = 60  # for the steps in which they are numbered


@dataclass(frozen=True)
class Recording:
    """One camera's frames in natural order, or else a video file."""

    name: str
    path: Path
    frames: tuple[Slot, ...] = ()


def find_recordings(paths: Sequence[Path]) -> list[Recording]:
    """Take each folder or ZIP file as one camera's frames, all loose pictures as another's, and other files as videos.

    A folder with no pictures is left out. Raises BadFile for a ZIP file that cannot be read.
    """
    loose = [path for path in paths if not path.is_dir() and is_image_name(path.name)]
    recordings = []
    for path in dict.fromkeys(paths):
        whole = path.resolve()
        if not (path.is_dir() or is_zip(path) or path in loose):
            recordings.append(Recording(whole.stem, path))
        elif path not in loose[1:] and (entries := find_images(loose if path in loose else [path])):
            name = whole.parent.name if path in loose else whole.stem
            recordings.append(Recording(name, path, tuple(entry.slot for entry in entries)))
    return recordings


class RecordedBoards:
    """The boards of some recordings, found one at a time. Each one's image exists only in memory, until it is done."""

    count = None  # it is not known beforehand

    def __init__(self, recordings: Sequence[Recording], setup: CameraSetup) -> None:
        self._recordings, self._setup = recordings, setup
        self._images: dict[str, bytes] = {}
        self.refused: list[tuple[str, str]] = []  # each file that could not be read, and why
        self.other_boards: dict[str, str] = {}

    def __iter__(self) -> Iterator[GivenBoard]:
        self.refused, counts = [], Counter[str]()
        for recording in self._recordings:
            along = self._setup.view(ONLY_FACE).along or _find_axis(recording)
            find_faces = _faces_in_frames if recording.frames else _faces_in_video
            for face in find_faces(recording, self._setup, along, self.refused):
                counts[recording.name] += 1
                name = f"{recording.name}-{counts[recording.name]:04}"
                self._images[name] = cv2.imencode(".bmp", face.upright(along))[1].tobytes()
                faults = tuple(fault_reason(code, ONLY_FACE) for code in face.passing.faults)
                frames = {"source": recording.path.as_posix(), "first": face.first_frame, "last": face.end.frame_name}
                yield GivenBoard(BoardFiles(name, (Slot(name, name, name),)), faults, {"frames": frames})

    def read(self, key: str) -> bytes:
        return self._images[key]

    def forget(self, board: GivenBoard) -> None:
        del self._images[board.files.name]

    def for_calibration(self) -> list[BoardFiles]:
        return [board.files for board in islice(self, ENOUGH_BOARDS)]


def _faces_in_frames(
    recording: Recording, setup: CameraSetup, along: Axis, refused: list[tuple[str, str]]
) -> Iterator[SeenFace]:
    scan, across = LineScan(setup, ONLY_FACE, along), int(along == "x")
    numbers = FrameNumbers(slot.path for slot in recording.frames[:_FIRST_NAMES])
    usual_px = Counter(size[across] for size in _some_sizes(recording.frames)).most_common(1)
    previous, missing = None, 0
    for slot in recording.frames:
        if previous:
            missing += numbers.missing_between(previous.path, slot.path)
            numbers.learn(previous.path, slot.path)
        previous = slot
        try:
            pixels = _read_frame(slot)
            if usual_px and (own_px := pixels.shape[1 - across]) != usual_px[0][0]:
                raise UnreadableImage(f"The frame is {own_px} pixels across, and the others are {usual_px[0][0]}.")
        except UnreadableImage as error:
            refused.append((slot.path, str(error)))
            missing += 1
            continue
        yield from scan.feed(Frame(pixels, slot.path), missing)
        missing = 0
    yield from scan.stop(Code.CUT_OFF)


def _faces_in_video(
    recording: Recording, setup: CameraSetup, along: Axis, refused: list[tuple[str, str]]
) -> Iterator[SeenFace]:
    strip = VideoStrip(setup, ONLY_FACE, along)
    try:
        for frame, is_damaged in read_file(recording.path):
            yield from strip.feed(frame, is_damaged)
    except UnreadableVideo as error:
        refused.append((recording.path.as_posix(), str(error)))
    yield from strip.stop(Code.CUT_OFF)


def _read_frame(slot: Slot) -> Pixels:
    return decode_for_inspection(read_image_file(slot.key)).pixels


def _some_sizes(frames: Sequence[Slot]) -> Iterator[tuple[int, int]]:
    for slot in frames[:: len(frames) // _SAMPLED_FRAMES + 1]:
        with suppress(UnreadableImage):
            yield upright_size(read_image_file(slot.key))


def _find_axis(recording: Recording) -> Axis:
    def pictures() -> Iterator[Pixels]:
        for slot in recording.frames:
            with suppress(UnreadableImage):
                yield _read_frame(slot)
        with suppress(UnreadableVideo):
            yield from () if recording.frames else (frame.pixels for frame, _ in read_file(recording.path))

    return find_axis(pictures())
