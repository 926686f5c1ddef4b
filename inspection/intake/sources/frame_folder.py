"""Follow a folder into which a line-scan camera writes its frames, and hand them over in order, each once."""

import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from inspection.formats.files import CannotOpen, is_board_image, read_image_file
from inspection.vision.continuous.faces import Frame
from inspection.vision.continuous.frame_numbers import FrameNumbers, following_name
from inspection.vision.image_files.decode import decode_for_inspection
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.image_files.naming import natural_key

OVERTAKEN_SECONDS = 0.3  # that a frame is waited for when later ones have come
_LISTING_SHARE = 0.1  # of the time may go to listing the folder
_LISTING_SECONDS = 1.0  # the most between listings of a folder whose own time has not changed
_STALLED_SECONDS = 0.1  # without the frame whose name was expected, after which the folder is listed
_RENUMBERED_FRAMES = 3  # new files with low numbers show that the counter has started again; fewer are only late
_FIRST_NAMES = 60


@dataclass(frozen=True)
class FrameFile:
    """A frame that has been handed over, with all that is needed to go on from it after a restart."""

    name: str = ""
    modified_ns: int = 0
    since_ns: int = 0  # older files are from before the counter last started again, or were left out
    newest_ns: int = 0  # of all frames so far
    deletes: bool = False  # whether the frames before it were to be deleted


class FrameFolder:
    """One camera's folder. Its subfolders are not read."""

    def __init__(self, folder: str, start: FrameFile, deletes: bool, white: int | None) -> None:
        """The first frame to be handed over is `start`, if that has a name and is still the same file."""
        self._folder, self._deletes, self._white = Path(folder), deletes, white
        self._since_ns, self._newest_ns, self._last = start.since_ns, start.newest_ns, start.name
        self._start = start
        self._waiting: deque[str] = deque()
        self._numbers: FrameNumbers | None = None
        self._taken: deque[FrameFile] = deque()  # until their boards are stored
        self._missing = 0
        self._held_since: float | None = None
        self._next_listing = self._listed_at = self._expected_at = float("-inf")
        self._folder_ns = 0
        self.is_live = False  # it has once had nothing to hand over

    def next_frame(self) -> tuple[Frame, int] | None:
        """Return the next frame and how many are missing before it, or None if it has not come. Raises OSError."""
        while self._waiting or self._look():
            name = self._waiting[0]
            assert self._numbers
            missing = self._numbers.missing_between(self._last, name) if self._last else 0
            if missing and self.is_live and self._should_wait():
                self._list_if_due(is_urgent=True)
                return None
            try:
                modified_ns = (self._folder / name).stat().st_mtime_ns
                frame = self._read(name, modified_ns)
            except (UnreadableImage, FileNotFoundError) as error:
                if isinstance(error, CannotOpen | FileNotFoundError):
                    self._folder.stat()  # if the share has gone, its frames are not lost
                self._list_if_due()
                if len(self._waiting) == 1 or self._should_wait():  # it may still be being written
                    self.is_live = self.is_live or len(self._waiting) == 1
                    return None
                self._pass(name, self._modified_ns(name))
                self._missing += missing + 1
                continue
            self._pass(name, modified_ns)
            missing, self._missing = self._missing + missing, 0
            return frame, missing
        self.is_live = True
        return None

    def file_of(self, name: str) -> FrameFile:
        return next(file for file in reversed(self._taken) if file.name == name)

    def release(self, until: FrameFile) -> None:
        """Forget the frames before this one, since their boards are stored, and delete their files if asked to."""
        if until not in self._taken:
            return
        while (file := self._taken[0]) != until:
            self._taken.popleft()
            self._delete(file.name, file.modified_ns)

    def _delete(self, name: str, modified_ns: int) -> None:
        with suppress(OSError):  # it then stays, and is passed over by its name
            if self._deletes and self._modified_ns(name) == modified_ns:
                (self._folder / name).unlink()

    def _read(self, name: str, modified_ns: int) -> Frame:
        data = read_image_file(str(self._folder / name))
        # Windows gives a file its full size first, so an unfinished uncompressed one decodes, with a black end.
        if self.is_live and data.endswith(bytes(len(data) // 10)) and len(self._waiting) == 1 and self._should_wait():
            raise UnreadableImage("It is still being written.")
        return Frame(decode_for_inspection(data, self._white).pixels, name, min(modified_ns / 1e9, time.time()))

    def _should_wait(self) -> bool:
        self._held_since = self._held_since or time.monotonic()
        return time.monotonic() - self._held_since < OVERTAKEN_SECONDS

    def _pass(self, name: str, modified_ns: int) -> None:
        assert self._numbers
        self._waiting.remove(name)
        if self._last and self._last != name:
            self._numbers.learn(self._last, name)
        self._last, self._held_since, self._newest_ns = name, None, max(self._newest_ns, modified_ns)
        self._taken.append(FrameFile(name, modified_ns, self._since_ns, self._newest_ns, self._deletes))

    def _look(self) -> bool:
        """Find further frames. Asking for the expected name costs nothing, however many files the folder keeps."""
        if self._numbers and (name := following_name(self._last)) and self._modified_ns(name) >= self._since_ns:
            self._waiting.append(name)
            self._expected_at = time.monotonic()
        elif time.monotonic() - self._expected_at > _STALLED_SECONDS:
            self._list_if_due()
        return bool(self._waiting)

    def _modified_ns(self, name: str) -> int:
        try:
            return (self._folder / name).stat().st_mtime_ns
        except FileNotFoundError:
            return -1

    def _list_if_due(self, is_urgent: bool = False) -> None:
        now, spent, folder_ns = time.monotonic(), time.thread_time(), self._folder.stat().st_mtime_ns
        is_stale = is_urgent or folder_ns != self._folder_ns or now - self._listed_at > _LISTING_SECONDS
        if is_stale and now >= self._next_listing:
            self._list()
            self._folder_ns, self._listed_at = folder_ns, now
            self._next_listing = now + (time.thread_time() - spent) / _LISTING_SHARE

    def _list(self) -> None:
        times = {name: modified for name, modified in frame_times(self._folder).items() if modified >= self._since_ns}
        last = natural_key(self._last)
        later = [name for name in times if natural_key(name) > last]
        renumbered = [name for name in times if times[name] > self._newest_ns and natural_key(name) <= last]
        if self._numbers is None and times.get(self._start.name) == self._start.modified_ns:
            later.append(self._start.name)
            for name in times if self._start.deletes else ():  # the last run may have ended before it deleted them
                if natural_key(name) < last and times[name] <= self._newest_ns:
                    self._delete(name, times[name])
        if len(renumbered) >= _RENUMBERED_FRAMES and all(times[name] > self._newest_ns for name in later):
            if not (earlier := [name for name in later if times[name] < min(map(times.__getitem__, renumbered))]):
                self._since_ns, self._last, self._missing = self._newest_ns + 1, "", 1
            later = earlier or [*renumbered, *later]
        self._waiting = deque(sorted(later, key=natural_key))
        self._numbers = self._numbers or FrameNumbers(list(self._waiting)[:_FIRST_NAMES])


def frame_times(folder: Path) -> dict[str, int]:
    """Return the time at which each picture in the folder was last changed, in nanoseconds, by its name."""
    times = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                if not entry.name.startswith(".") and is_board_image(entry.name) and entry.is_file():
                    times[entry.name] = entry.stat().st_mtime_ns
    return times
