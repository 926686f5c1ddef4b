"""Read each camera source in a thread of its own, and cut out the faces that pass it. None uses the database."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from inspection.models import CameraSource
from inspection.vision.arrays import Pixels
from inspection.vision.continuous import video
from inspection.vision.continuous.cutting import BoardCutter
from inspection.vision.continuous.faces import Frame, Passing, Place, SeenFace, turned
from inspection.vision.continuous.line_scan import LineScan
from inspection.vision.continuous.video_strip import VideoStrip
from inspection.vision.imaging.camera import Axis, CameraSetup
from inspection.vision.reasons import Code

from .frame_folder import FrameFile, FrameFolder

logger = logging.getLogger(__name__)

Position = dict[str, Any]  # how far a source has been read, as it is stored

SILENT_SECONDS = 10.0  # without a frame, or with the very same picture, after which the board in view is given out
RETRY_SECONDS = 1.0
_POLL_SECONDS = 0.015
_AHEAD_FACES = 4  # that a source which can wait is read ahead
_MOST_FACES = 100  # of a live camera are held while they cannot be stored
_VIEW_COLUMNS = 1200  # of a line-scan camera make its live picture
_NO_END = "Its view has not been free of wood for longer than any board. Check for a jam, or for something bright."


@dataclass(frozen=True)
class ReadFace:
    """A face that is ready to be stored."""

    passing: Passing
    data: bytes
    suffix: str
    is_live: bool
    position: Position  # of its source, once it is stored


class Reader:
    """What the readers of all kinds of source share. The line's thread reads its public attributes."""

    def __init__(self, source: CameraSource, setup: CameraSetup, position: Position, wake: threading.Event) -> None:
        self.source, self.setup, self._wake = source, setup, wake
        self.along: Axis = "y" if source.along == "y" else "x"
        self.faces: deque[ReadFace] = deque()
        self.given = self.stored = 0  # faces
        self.idle = 0, position  # where it stands, valid once so many faces are stored
        self.problem = ""
        self.is_behind = True
        self.step_share = 0.0
        self._view: deque[Pixels] = deque()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"source {source.pk}", daemon=True)

    @property
    def cutter(self) -> BoardCutter | None:
        raise NotImplementedError

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Ask the thread to end. A live camera first gives out the board under it."""
        self._stopping.set()

    def view(self) -> Pixels | None:
        """Return what the camera sees now, with the board along x."""
        parts = list(self._view)
        return np.concatenate([part for part in parts if len(part) == len(parts[-1])], axis=1) if parts else None

    def note_stored(self, position: Position) -> None:
        """Learn that all up to this position is in the database."""

    def _read(self) -> None:
        """Read until asked to stop, or until there is a problem."""
        raise NotImplementedError

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._read()
            except Exception:
                logger.exception("Reading the %s camera failed, and will be tried again", self.source.face)
                self.problem, self.is_behind = "Reading it has failed. The log says why.", False
            self._stopping.wait(RETRY_SECONDS)

    def _give(self, face: SeenFace, position: Position, is_live: bool) -> None:
        data, suffix = face.encoded(self.setup.view(self.source.face).along or self.along)
        self.faces.append(ReadFace(face.passing, data, suffix, is_live, position))
        self.given += 1
        self._wake.set()

    def _wait_for_room(self) -> None:
        while self.given - self.stored >= _AHEAD_FACES and not self._stopping.wait(_POLL_SECONDS):
            pass

    def _note_working(self) -> None:
        self.problem = _NO_END if self.cutter and self.cutter.sees_no_end else ""


class FolderReader(Reader):
    """Reads a folder of frames. After a restart, it goes on from the end of the last board that was stored."""

    def __init__(self, source: CameraSource, setup: CameraSetup, position: Position, wake: threading.Event) -> None:
        super().__init__(source, setup, position, wake)
        start = FrameFile(**position.get("file", {}))
        self._folder = FrameFolder(source.address, start, source.delete_taken, setup.view(source.face).white)
        self._scan = LineScan(setup, source.face, self.along, Place(**position["place"]) if start.name else None)
        self._released: deque[FrameFile] = deque()
        self._heard_at = time.monotonic()

    @property
    def cutter(self) -> BoardCutter | None:
        return self._scan.cutter

    def note_stored(self, position: Position) -> None:
        if "file" in position:
            self._released.append(FrameFile(**position["file"]))

    def _read(self) -> None:
        while not self._stopping.is_set():
            while self._released:
                self._folder.release(self._released.popleft())
            try:
                found = self._folder.next_frame()
            except OSError as error:  # the frames may well be there when the share is back, so the board waits
                self.problem, self.is_behind = f"The folder cannot be read: {error.strerror}.", False
                self._heard_at = time.monotonic()
                return
            if found:
                self.is_behind = True
                self._take(*found)
                continue
            self.is_behind = False
            if time.monotonic() - self._heard_at > SILENT_SECONDS:
                self._give_all(self._scan.stop(Code.LOST_CAMERA))
                self.problem = "No frames are coming. The belt may be standing, or the camera has stopped."
            else:
                self._note_working()
            time.sleep(_POLL_SECONDS)

    def _take(self, frame: Frame, missing: int) -> None:
        self._note_working()
        self._give_all(self._scan.feed(frame, missing))
        if self.cutter and (place := self.cutter.idle_place()):
            self.idle = self.given, self._position(place)
        self._view.append(turned(frame.pixels, self.along)[:, -_VIEW_COLUMNS:])
        while sum(part.shape[1] for part in self._view) - self._view[0].shape[1] >= _VIEW_COLUMNS:
            self._view.popleft()
        self._wait_for_room()
        self._heard_at = time.monotonic()

    def _give_all(self, faces: Iterable[SeenFace]) -> None:
        for face in faces:
            self._give(face, self._position(face.end), self._folder.is_live)

    def _position(self, place: Place) -> Position:
        return {"place": asdict(place), "file": asdict(self._folder.file_of(place.frame_name))}


class _VideoReader(Reader):
    def __init__(self, source: CameraSource, setup: CameraSetup, position: Position, wake: threading.Event) -> None:
        super().__init__(source, setup, position, wake)
        self._strip = VideoStrip(setup, source.face, self.along)

    @property
    def cutter(self) -> BoardCutter | None:
        return self._strip.cutter

    def _feed(self, frame: Frame, is_damaged: bool) -> list[SeenFace]:
        faces = self._strip.feed(frame, is_damaged)
        self._view, self.step_share = deque([turned(frame.pixels, self.along)]), self._strip.step_share
        self._note_working()
        return faces


class CameraReader(_VideoReader):
    """Reads a USB or network camera, and connects again whenever it is lost or frozen."""

    def _read(self) -> None:
        self.is_behind = False
        is_usb = self.source.kind == CameraSource.Kind.USB
        pictures = video.read_usb(self.source.address) if is_usb else video.read_network(self.source.secret_address)
        fault, last, changed_at = Code.LOST_CAMERA, None, time.monotonic()
        try:
            with closing(pictures):
                for frame, is_damaged in pictures:
                    if last is None or not np.array_equal(frame.pixels[::8], last.pixels[::8]):
                        last, changed_at = frame, time.monotonic()
                    elif time.monotonic() - changed_at > SILENT_SECONDS:
                        fault = Code.FROZEN_PICTURE
                        raise video.UnreadableVideo("The picture has frozen.")
                    self._give_all(self._feed(frame, is_damaged))
                    if self._stopping.is_set():
                        break
        except video.UnreadableVideo as error:
            self.problem = f"{error} Timberweb keeps trying."
        finally:
            self._give_all(self._strip.stop(fault))

    def _give_all(self, faces: Iterable[SeenFace]) -> None:
        for face in faces:
            if self.given - self.stored < _MOST_FACES:
                self._give(face, {}, is_live=True)
            else:
                logger.error("A board that the %s camera saw is lost, since none can be stored", self.source.face)


class FileReader(_VideoReader):
    """Plays a video file once, at its own speed. After a restart, it hurries past the boards that were stored."""

    def _read(self) -> None:
        done, position = self.given, self.idle[1]
        if not position.get("has_ended"):
            self._strip, skipped = VideoStrip(self.setup, self.source.face, self.along), position.get("faces", 0) + done
            try:
                for count, face in enumerate(self._play(skipped), 1):
                    if count > skipped:
                        self._give(face, {"faces": count}, is_live=False)
            except video.UnreadableVideo as error:
                self.problem, self.is_behind = str(error), False
                if self.given + position.get("faces", 0):  # it was read as far as it goes
                    self._stopping.wait()
                return
            if self._stopping.is_set():
                return
            self.idle = self.given, {"has_ended": True}
        self.problem, self.is_behind = "The video has ended.", False
        self._stopping.wait()

    def _play(self, skipped: int) -> Iterator[SeenFace]:
        count, started = 0, None
        try:
            for frame, is_damaged in video.read_file(Path(self.source.address)):
                if count >= skipped:
                    self._wait_for_room()
                    started = max(started or 0, time.time() - frame.seconds - (RETRY_SECONDS if started else 0))
                    self._stopping.wait(started + frame.seconds - time.time())
                if self._stopping.is_set():
                    return
                self.is_behind = True
                faces = self._feed(replace(frame, moment=time.time()), is_damaged)
                count += len(faces)
                yield from faces
        except video.UnreadableVideo:
            yield from self._strip.stop(Code.CUT_OFF)
            raise
        yield from self._strip.stop(Code.CUT_OFF)


READERS: dict[str, type[Reader]] = {
    CameraSource.Kind.FRAMES: FolderReader,
    CameraSource.Kind.NETWORK: CameraReader,
    CameraSource.Kind.USB: CameraReader,
    CameraSource.Kind.FILE: FileReader,
}
