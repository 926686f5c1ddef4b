"""Find the new and overwritten files of a watched folder, with work that does not grow with the files it keeps.

Each scan lists the folders that have changed lately. All other folders, and the files that were taken, are checked a
slice at a time, in turn. That is also how the rows of files that are gone get pruned.
"""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from pathlib import Path
from time import perf_counter

from more_itertools import batched

from inspection.formats.files import is_board_image
from inspection.jobs.slices import in_slices
from inspection.models import TakenFile, Watch
from inspection.vision.image_files.naming import Slot, compile_pattern, read_name

from .share_check import share_problem

UNREADABLE_SECONDS = 60.0  # that a stalled copy gets to go on, before the file is refused
_SETTLING_SECONDS = 3.0  # some file systems round a folder's time, so a second change may not show in it
_ACTIVE_FOLDERS = 50  # the last to change; with the folders above them, they are visited at every scan
_FOLDERS_IN_TURN, _LISTINGS_IN_TURN, _FILES_IN_TURN = 500, 3, 2000  # at most, for each scan
_SLICE_SECONDS = 0.15  # after which a slow share ends such a slice early
_RELISTING_SHARE = 0.02  # of the time goes to listing an active folder whose time has not changed, in case it lags
_CHUNK = 500
_GLANCES = 2  # listings after a change, since a file that comes in the same instant may not change the time again
_PASSED_OVER = ".", "$", "@", "#", "__MACOSX"  # hidden folders, such as a share's recycle bin


@dataclass
class PendingFile:
    """An image that has not been taken yet."""

    slot: Slot  # its key is its path on disk
    stamp: str
    modified: float  # by the share's clock, which may be wrong
    since: float  # by ours
    not_before: float = 0.0
    problem: str = ""  # why it could not be opened; it waits for as long as that lasts

    def is_unchanged(self) -> bool:
        try:
            return _stamp(Path(self.slot.key).stat()) == self.stamp
        except OSError:
            return False


@dataclass
class _Folder:
    parent: str | None
    leaves_out: bool  # until its first listing, if the files that were there are to be left out
    device: int = -1
    modified_ns: int = -1
    noticed: float = 0.0  # when its time last changed
    is_settled: bool = False  # it has been listed well after that
    next_listing: float = 0.0
    listings: int = 0  # since its time last changed
    names: set[str] | None = None  # at its last listing; kept only while it is active


class FolderScan:
    """What is known of one watched folder. It can all be found again from the folder and its taken-file rows."""

    def __init__(self, watch: Watch) -> None:
        self.pending: dict[str, PendingFile] = {}
        self._watch, self._now = watch, 0.0
        self._folders = {watch.folder: _Folder(None, watch.ignore_before is not None)}
        self._active = {watch.folder}
        self._in_turn: deque[str] = deque()
        self._unreadable: dict[str, str] = {}  # why, by folder
        self._other_devices: set[str] = set()
        self._share_problem = ""
        self._last_row = 0

    @property
    def problems(self) -> list[str]:
        """Why the folder, or a part of it, cannot be watched just now."""
        return [*filter(None, [self._share_problem]), *self._unreadable.values()]

    @property
    def has_left_out_all(self) -> bool:
        """Whether every folder that was there has been listed."""
        return not any(self._folders[path].leaves_out for path in self._unreadable)

    def refresh(self, watch: Watch, now: float) -> None:
        """Scan the folder once, and bring `pending` up to date. `now` is by a monotonic clock."""
        self._watch, self._now = watch, now
        for path in list(self.pending):
            self._check_pending(path)
        # The folder is listed after its files are missed, so that a share that has just gone shows as such.
        gone = self._check_taken() if self._folders[watch.folder].names is not None else {}
        for path in list(self._active):
            self._visit(path, may_relist=True)
        self._visit_in_turn()
        self._choose_active()
        self._check_share()
        if not self._share_problem and watch.folder not in self._unreadable:
            self._prune(gone)

    def glance(self, watch: Watch, now: float) -> None:
        """Look only at the pending files, and into the active folders whose time has just changed."""
        self._watch, self._now = watch, now
        for path in list(self.pending):
            self._check_pending(path)
        for path in list(self._active):
            self._visit(path, may_relist=False, is_glance=True)

    def forget(self, path: str) -> None:
        """Note that the file is gone, so that a new one of its name is noticed."""
        parent, name = os.path.split(path)
        if (folder := self._folders.get(parent)) and folder.names:
            folder.names.discard(name)
            folder.is_settled = False

    def _check_pending(self, path: str) -> None:
        try:
            status = Path(path).stat()
        except OSError:
            del self.pending[path]
            self.forget(path)
            return
        if (file := self.pending[path]).stamp != _stamp(status):
            # A copy that goes on keeps the time of its start, and so stays with the rest of its board.
            goes_on = self._now - file.since < UNREADABLE_SECONDS
            modified = min(file.modified, status.st_mtime) if goes_on else status.st_mtime
            self.pending[path] = PendingFile(file.slot, _stamp(status), modified, self._now)

    def _visit_in_turn(self) -> None:
        self._in_turn = self._in_turn or deque(self._folders.keys() - self._active)
        until = perf_counter() + _SLICE_SECONDS
        for count in range(min(len(self._in_turn), _FOLDERS_IN_TURN)):
            self._visit(self._in_turn.popleft(), may_relist=count < _LISTINGS_IN_TURN)
            if perf_counter() > until:
                break

    def _visit(self, first: str, may_relist: bool, is_glance: bool = False) -> None:
        """List the folder if it may have changed, and with it any subfolders that are new."""
        waiting = [first]
        while waiting:
            path = waiting.pop()
            if (folder := self._folders.get(path)) is None:
                continue
            self._unreadable.pop(path, None)
            try:
                self._note_status(path, folder)
                may_have_changed = folder.listings < _GLANCES if is_glance else not folder.is_settled
                if may_have_changed or (may_relist and self._now >= folder.next_listing):
                    self._active.add(path)
                    self._list(path, folder, waiting)
            except OSError as error:
                if folder.parent and isinstance(error, FileNotFoundError):
                    del self._folders[path]
                    self.forget(path)
                else:
                    folder.is_settled, folder.listings = False, 0
                    self._active.add(path)
                    self._unreadable[path] = f"{_text(path)} cannot be read: {error.strerror}."

    def _note_status(self, path: str, folder: _Folder) -> None:
        status = Path(path).stat()
        if (folder.device, folder.modified_ns) != (status.st_dev, status.st_mtime_ns):
            folder.device, folder.modified_ns = status.st_dev, status.st_mtime_ns
            folder.noticed, folder.is_settled, folder.listings = self._now, False, 0
            if folder.parent in self._folders and self._folders[folder.parent].device != folder.device:
                self._other_devices.add(path)

    def _list(self, path: str, folder: _Folder, new_folders: list[str]) -> None:
        started = perf_counter()
        known, names = folder.names or set(), set()

        def new_images(entries: Iterator[os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
            for entry in entries:
                name = entry.name
                names.add(name)
                if name in known:
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    if is_board_image(name) and entry.path not in self.pending and entry.is_file():
                        yield entry
                elif not name.startswith(_PASSED_OVER) and entry.path not in self._folders:
                    self._folders[entry.path] = _Folder(path, folder.leaves_out)
                    new_folders.append(entry.path)

        with os.scandir(path) as entries:
            for chunk in batched(new_images(entries), _CHUNK):
                names -= self._note_files(chunk, folder.leaves_out)
        # A first listing also asks the database about every file, so its time says nothing about the next.
        seconds = perf_counter() - started if known else 0.0
        folder.names, folder.leaves_out = names, False
        folder.listings += 1
        folder.is_settled = self._now - folder.noticed > _SETTLING_SECONDS
        folder.next_listing = self._now + max(_SETTLING_SECONDS, seconds / _RELISTING_SHARE)

    def _note_files(self, files: Sequence[os.DirEntry[str]], leaves_out: bool) -> set[str]:
        """Make pending those that were not taken as they are now. Returns the names of any that have just gone."""
        watch, left_out, gone = self._watch, {}, set()
        paths = {file: _text(file.path[len(watch.folder) :].replace(os.sep, "/").lstrip("/")) for file in files}
        taken = dict(watch.taken.filter(path__in=paths.values()).values_list("path", "stamp"))
        for file, path in paths.items():
            try:
                status = file.stat()
            except FileNotFoundError:
                gone.add(file.name)
                continue
            if taken.get(path) == _stamp(status):
                continue
            if leaves_out and watch.ignore_before and status.st_mtime < watch.ignore_before.timestamp():
                left_out[path] = _stamp(status)
            else:
                self._add_pending(file.path, path, status)
        in_slices(left_out.items(), lambda stamps: mark_taken(watch, dict(stamps)), _CHUNK)
        return gone

    def _add_pending(self, key: str, path: str, status: os.stat_result) -> None:
        slot = read_name(key, path, compile_pattern(self._watch.line.name_pattern))
        self.pending[key] = PendingFile(slot, _stamp(status), status.st_mtime, self._now)

    def _choose_active(self) -> None:
        folders = {path: self._folders[path] for path in self._active if path in self._folders}
        latest = nlargest(_ACTIVE_FOLDERS, folders, key=lambda path: (folders[path].noticed, folders[path].modified_ns))
        self._active = {self._watch.folder}
        for chosen in (*latest, *(path for path, folder in folders.items() if not folder.is_settled)):
            path: str | None = chosen
            while path in self._folders and path not in self._active:
                self._active.add(path)
                path = self._folders[path].parent
        for idle in folders.keys() - self._active:
            folders[idle].names = None

    def _check_taken(self) -> dict[int, str]:
        """Look at the next slice of taken files for any that is overwritten. Returns those that are gone, by row."""
        rows = self._watch.taken.filter(pk__gt=self._last_row).order_by("pk").values_list("pk", "path", "stamp")
        next_rows = list(rows[:_FILES_IN_TURN])
        gone = {}
        until = perf_counter() + _SLICE_SECONDS
        root = self._watch.folder.rstrip(os.sep) + os.sep
        for row, path, stamp in next_rows:
            self._last_row = row
            key = root + path.replace("/", os.sep)
            try:
                if key not in self.pending and _stamp(status := os.stat(key)) != stamp:  # noqa: PTH116  # it is quicker
                    self._add_pending(key, path, status)
            except FileNotFoundError:
                if "\\udc" not in path:  # a name that is not valid text cannot be found from its row
                    gone[row] = key
            except OSError:
                pass  # its folder's problem is reported
            if perf_counter() > until:
                return gone
        if len(next_rows) < _FILES_IN_TURN:
            self._last_row = 0
        return gone

    def _check_share(self) -> None:
        self._share_problem = ""
        with suppress(OSError):  # the folder's own problem is reported
            if self._watch.folder not in self._unreadable:
                is_empty = not self._folders[self._watch.folder].names
                self._share_problem = share_problem(self._watch, is_empty, self._other_devices)

    def _prune(self, gone: dict[int, str]) -> None:
        in_slices(gone, lambda ids: TakenFile.objects.filter(pk__in=ids).delete(), _CHUNK)
        for path in gone.values():
            self.forget(path)


def count_images(folder: str, most: int) -> int:
    """Count the images that watching this folder would take in, up to a limit."""
    count = 0
    for _, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(_PASSED_OVER)]
        count += sum(1 for _ in islice(filter(is_board_image, names), most))
        if count >= most:
            return most
    return count


def mark_taken(watch: Watch, stamps: dict[str, str]) -> None:
    """Remember the size and time with which each file was taken, by its path within the folder."""
    rows = [TakenFile(watch=watch, path=path, stamp=stamp) for path, stamp in stamps.items()]
    TakenFile.objects.bulk_create(rows, update_conflicts=True, update_fields=["stamp"], unique_fields=["watch", "path"])


def _text(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"
