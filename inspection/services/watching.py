"""Take boards from a line's folder. It is polled, since network shares send no file events."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from ..formats.files import CannotOpen, is_board_image, read_image_file
from ..jobs.outages import StoreUnavailable
from ..models import TakenFile, Watch
from ..vision.decode import UnreadableImage
from ..vision.naming import BoardFiles, Slot, compile_pattern, group_boards, read_name
from . import disk
from .arrivals import Arrival, read_images
from .streams import WATCHED, receive_board

logger = logging.getLogger(__name__)

SETTLE_SECONDS = 1.0  # that a file must stay unchanged
INCOMPLETE_SECONDS = 10.0  # that a board waits for its other images
UNREADABLE_SECONDS = 60.0  # that a stalled copy gets to go on, before the file is refused
_RETRY_SECONDS = 3.0
_TURN_SECONDS = 5.0
_SCAN_SHARE = 0.1  # of one core, at most, goes to looking for new files
_FULL_SCAN_SHARE = 0.02  # and of the time, at most, to looking at those that were taken
_REMEMBERED_SECONDS = 600.0  # after a folder's last new file, for which those taken from it are kept in memory
_CHUNK = 500
_DISK_FULL = "The disk is full. Boards wait in the folder, and are taken when there is room."
_STORE_AWAY = "The file store does not answer. Boards wait in the folder, and are taken when it is back."


@dataclass
class _Pending:
    slot: Slot
    stamp: str
    modified: float  # by the share's clock, which may be wrong
    since: float  # by ours
    not_before: float = 0.0
    problem: str = ""  # why it could not be opened; it waits for as long as that lasts


@dataclass
class _Folder:
    modified_ns: int = -1
    noticed: float = 0.0
    had_new: float = float("-inf")  # when
    is_quiet: bool = False  # it was listed after it had settled, and all in it was taken
    folders: list[str] = field(default_factory=list)
    taken: dict[str, int] = field(default_factory=dict)  # a hash of each one's stamp, by name


@dataclass
class _Pace:
    share: float  # of the time that the work may take
    last_seconds: float = 0.0

    def interval(self, seconds: float) -> float:
        """By the quicker of the last two turns, so that one stall or heap of files does not put the next off."""
        before, self.last_seconds = self.last_seconds, seconds
        return min(before, seconds) / self.share


class Watcher:
    """All that must outlive a restart is in the database."""

    def __init__(self, watch_id: int) -> None:
        self._watch_id = watch_id
        self._pending: dict[str, _Pending] = {}
        self._folders: dict[str, _Folder] = {}
        self._settings: object = None
        self._boards: list[BoardFiles] = []  # of the pending files, oldest first
        self._unlisted: list[str] = []  # why folders could not be
        self._scanned = self._next_scan = self._next_full_scan = 0.0
        self._scans, self._full_scans = _Pace(_SCAN_SHARE), _Pace(_FULL_SCAN_SHARE)
        self._obstacle, self._obstacle_until = "", 0.0

    def __repr__(self) -> str:
        return f"watched folder {self._watch_id}"

    def take_turn(self) -> bool:
        """Looks once, and takes the boards that are ready, oldest first. Returns whether it took any."""
        if (watch := Watch.objects.select_related("line").filter(pk=self._watch_id, paused=False).first()) is None:
            return False
        if self._settings != (settings := (watch.folder, watch.line.name_pattern)) or watch.ignore_before:
            self._settings, self._pending, self._folders, self._next_scan = settings, {}, {}, 0.0
        if time.monotonic() >= self._next_scan:
            self._look(watch)
        problems = self._unlisted + [file.problem for file in self._pending.values() if file.problem]
        started, taken = time.monotonic(), 0
        if (is_full := disk.is_full()) or started < self._obstacle_until:
            self._report(watch, [_DISK_FULL if is_full else self._obstacle, *problems])
            return False
        self._report(watch, problems)
        for board in self._boards:
            if time.monotonic() - started > _TURN_SECONDS:
                break
            try:
                with disk.writing():
                    taken += self._take(watch, board, self._scanned)
            except (disk.DiskFull, StoreUnavailable) as error:
                self._obstacle = _STORE_AWAY if isinstance(error, StoreUnavailable) else _DISK_FULL
                self._obstacle_until = time.monotonic() + _RETRY_SECONDS
                self._report(watch, [self._obstacle, *problems])
                return False
        if taken:
            self._report(watch, problems)
        return taken > 0

    def _report(self, watch: Watch, problems: list[str]) -> None:
        now, backlog, problem = timezone.now(), len(self._pending), " ".join(problems[:3])
        is_fresh = watch.scanned_at and (now - watch.scanned_at).total_seconds() < _TURN_SECONDS
        if problem not in ("", watch.problem):
            logger.warning("The watched folder of %s: %s", watch.line, problem)
        if not is_fresh or (backlog, problem) != (watch.backlog, watch.problem):
            Watch.objects.filter(pk=watch.pk).update(scanned_at=now, backlog=backlog, problem=problem)
            watch.problem = problem

    def _look(self, watch: Watch) -> None:
        started, spent, self._unlisted = time.monotonic(), time.thread_time(), []
        self._scan(watch, self._unlisted)
        if watch.ignore_before and not self._unlisted:
            Watch.objects.filter(pk=watch.pk, ignore_before=watch.ignore_before).update(ignore_before=None)
        self._scanned = time.monotonic()
        boards = group_boards((file.slot for file in self._pending.values()), watch.line.layout)
        self._boards = sorted(boards, key=lambda board: min(file.modified for file in self._files(board)))
        self._next_scan = started + self._scans.interval(time.thread_time() - spent)

    def _scan(self, watch: Watch, problems: list[str]) -> None:
        started, before, self._pending = time.monotonic(), self._pending, {}
        is_full, known, self._folders = started >= self._next_full_scan, self._folders, {}
        waiting = [watch.folder]
        while waiting:
            path = waiting.pop()
            try:
                folder = known.get(path) or _Folder()
                if folder.modified_ns != (modified_ns := Path(path).stat().st_mtime_ns):
                    folder.modified_ns, folder.noticed, folder.is_quiet = modified_ns, started, False
                if is_full or not folder.is_quiet:
                    count = len(self._pending)
                    self._note_new_files(watch, folder, _list(path, folder, is_full), before)
                    if count < len(self._pending):
                        folder.had_new = started
                    elif started - folder.had_new > _REMEMBERED_SECONDS:
                        folder.taken = {}
                    folder.is_quiet = count == len(self._pending) and started - folder.noticed > _RETRY_SECONDS
            except OSError as error:
                problems.append(f"{_text(path)} cannot be read: {error.strerror}.")
                continue
            self._folders[path] = folder
            waiting += folder.folders
        if is_full:
            self._next_full_scan = started + self._full_scans.interval(time.monotonic() - started)

    def _note_new_files(
        self, watch: Watch, folder: _Folder, files: Iterator[os.DirEntry[str]], before: dict[str, _Pending]
    ) -> None:
        pattern = compile_pattern(watch.line.name_pattern)
        earliest = watch.ignore_before.timestamp() if watch.ignore_before else float("-inf")
        while chunk := list(islice(files, _CHUNK)):
            unknown = {}
            for file in chunk:
                if file.path in before and before[file.path].stamp == _stamp(file.stat()):
                    self._pending[file.path] = before[file.path]
                else:
                    unknown[file] = _text(file.path[len(watch.folder) :].replace(os.sep, "/").lstrip("/"))
            taken = dict(watch.taken.filter(path__in=unknown.values()).values_list("path", "stamp"))
            left_out = {}
            for file, path in unknown.items():
                stamp, modified = _stamp(file.stat()), file.stat().st_mtime
                if taken.get(path) == stamp:
                    folder.taken[file.name] = hash(stamp)
                elif modified < earliest:
                    left_out[path] = stamp
                else:
                    slot = read_name(file.path, path, pattern)
                    self._pending[file.path] = _Pending(slot, stamp, modified, time.monotonic())
            _mark_taken(watch, left_out)

    def _files(self, board: BoardFiles) -> list[_Pending]:
        return [self._pending[slot.key] for slot in board.slots if slot.key in self._pending]

    def _take(self, watch: Watch, board: BoardFiles, scanned: float) -> bool:
        if not (files := self._files(board)):
            return False
        quiet = scanned - max(file.since for file in files)
        may_grow = len(files) < len(board.slots) and files[0].slot.number is not None
        if quiet < (INCOMPLETE_SECONDS if may_grow else SETTLE_SECONDS):
            return False
        if scanned < max(file.not_before for file in files):
            return False
        is_early = quiet < UNREADABLE_SECONDS
        arrivals = (
            Arrival(file.slot, partial(_read, file, is_early), datetime.fromtimestamp(file.modified, UTC))
            for file in files
        )
        images = read_images(arrivals)
        must_wait = any(file.problem for file in files) or (is_early and any(image.refusal for image in images))
        if must_wait or not all(map(_is_unchanged, files)):
            files[0].not_before = scanned + _RETRY_SECONDS
            return False
        with transaction.atomic():
            receive_board(watch.line, WATCHED, images)
            _mark_taken(watch, {file.slot.path: file.stamp for file in files})
        for file, image in zip(files, images, strict=True):
            del self._pending[file.slot.key]
            if watch.delete_taken and not image.refusal and _is_unchanged(file):
                with suppress(OSError):  # it then stays, and is known as taken
                    Path(file.slot.key).unlink()
                    watch.taken.filter(path=file.slot.path).delete()
        return True


def _read(file: _Pending, is_early: bool) -> bytes:
    """Windows gives a copy its full size first, so an unfinished uncompressed image decodes, with a black end."""
    file.problem = ""
    try:
        data = read_image_file(file.slot.key)
    except CannotOpen as error:
        file.problem = f"{file.slot.path}: {error}"
        raise
    if is_early and data.endswith(bytes(len(data) // 10)):
        raise UnreadableImage("It is still being copied.")
    return data


def _mark_taken(watch: Watch, stamps: dict[str, str]) -> None:
    rows = [TakenFile(watch=watch, path=path, stamp=stamp) for path, stamp in stamps.items()]
    TakenFile.objects.bulk_create(rows, update_conflicts=True, update_fields=["stamp"], unique_fields=["watch", "path"])


def _list(path: str, folder: _Folder, is_full: bool) -> Iterator[os.DirEntry[str]]:
    """The images that are not known as taken: by their names alone, unless the look is a full one.

    Also notes the folders in it. Hidden ones, such as a share's recycle bin, are left alone.
    """
    taken = folder.taken
    folder.folders, folder.taken = [], {} if is_full else taken
    with os.scandir(path) as entries:
        for entry in entries:
            if not is_full and entry.name in taken:
                continue
            with suppress(FileNotFoundError):
                if entry.is_dir(follow_symlinks=False):
                    if not entry.name.startswith((".", "$", "@", "#", "__MACOSX")):
                        folder.folders.append(entry.path)
                elif (entry.name in taken or is_board_image(entry.name)) and entry.is_file():
                    if taken.get(entry.name) == (stamp := hash(_stamp(entry.stat()))):
                        folder.taken[entry.name] = stamp
                    else:
                        yield entry


def _text(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"


def _is_unchanged(file: _Pending) -> bool:
    try:
        return _stamp(Path(file.slot.key).stat()) == file.stamp
    except OSError:
        return False
