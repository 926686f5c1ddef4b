"""Take boards from a line's folder. It is polled, since network shares send no file events.

While a machine waits for the line's decisions, the folder is also glanced at between scans. A board is then taken as
soon as all its files are there and decode, and no board is taken before an earlier one.
"""

import logging
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from inspection.decisions.record import Passage, lug_in
from inspection.formats.files import CannotOpen, read_image_file
from inspection.intake.arrivals import Arrival, read_images
from inspection.jobs.outages import FileRefused, StoreUnavailable
from inspection.models import Watch
from inspection.storage import disk
from inspection.vision.consistency.identity import Shot, sort_delivery
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.image_files.naming import BoardFiles, with_missing

from .folder_scan import UNREADABLE_SECONDS, FolderScan, PendingFile, mark_taken
from .streams import WATCHED, receive_board

logger = logging.getLogger(__name__)

SETTLE_SECONDS = 1.0  # that a file must stay unchanged
_LIVE_SETTLE_SECONDS = 0.02  # likewise, where the line's set-up says which files make a board
_OVERTAKING_SHARE = 0.25  # of the deadline, for which a whole board waits for an earlier one that is not
INCOMPLETE_SECONDS = 10.0  # that a board waits for its other images
_RETRY_SECONDS = 3.0
_TURN_SECONDS = 5.0
_SHOWN_PROBLEMS = 3
_PAUSE_SECONDS, _LIVE_PAUSE_SECONDS = 0.5, 0.025  # between two turns
_GLANCE_SHARE = 0.4  # of one core may go to glances
_SCAN_SHARE = 0.1  # of one core goes to looking for new files, as long as that keeps within the next limit
_LONGEST_PAUSE_SECONDS = 1.0  # between two scans
_DISK_FULL = "The disk is full. Boards wait in the folder, and are taken when there is room."
_STORE_AWAY = "The file store does not answer. Boards wait in the folder, and are taken when it is back."


class Watcher:
    """Takes the boards of one watched folder. All that must outlive a restart is in the database."""

    def __init__(self, watch_id: int) -> None:
        self._watch_id = watch_id
        self._watch: Watch | None = None
        self._scan: FolderScan | None = None
        self._settings: object = None
        self._boards: list[BoardFiles] = []  # of the pending files, oldest first
        self._scanned = self._next_scan = self._next_glance = 0.0
        self._deadline_seconds: float | None = None  # while a machine waits for the line's decisions
        self._obstacle, self._obstacle_until = "", 0.0

    def __repr__(self) -> str:
        return f"watched folder {self._watch_id}"

    def pause_seconds(self) -> float:
        """Return how long to wait after a turn that took no board."""
        return _LIVE_PAUSE_SECONDS if self._deadline_seconds else _PAUSE_SECONDS

    def take_turn(self) -> bool:
        """Scan once, take the boards that are ready, oldest first, and return whether there were any."""
        if (watch := self._current_watch()) is None:
            return False
        settings = watch.folder, watch.line.name_pattern, watch.ignore_before
        if self._scan is None or self._settings != settings:
            self._scan, self._settings, self._next_scan = FolderScan(watch), settings, 0.0
        scan = self._scan
        if time.monotonic() >= self._next_scan:
            self._scan_folder(watch, scan)
        elif self._deadline_seconds and time.monotonic() >= self._next_glance:
            self._glance(watch, scan)
        problems = scan.problems + [file.problem for file in scan.pending.values() if file.problem]
        started, taken = time.monotonic(), 0
        if (is_full := disk.is_full()) or started < self._obstacle_until:
            self._report(watch, [_DISK_FULL if is_full else self._obstacle, *problems])
            return False
        self._report(watch, problems)
        overtaken = self._count_overtaken(scan)
        for place, board in enumerate(self._boards):
            if time.monotonic() - started > _TURN_SECONDS:
                break
            try:
                with disk.writing():
                    if self._take(watch, scan, board, is_overtaken=place < overtaken):
                        taken += 1
                    elif self._deadline_seconds and place >= overtaken and self._holds_others_back(_files(scan, board)):
                        break
            except (disk.DiskFull, StoreUnavailable) as error:
                self._obstacle = _STORE_AWAY if isinstance(error, StoreUnavailable) else _DISK_FULL
                self._obstacle_until = time.monotonic() + _RETRY_SECONDS
                self._report(watch, [self._obstacle, *problems])
                return False
        if taken:
            self._report(watch, problems)
        return taken > 0

    def _current_watch(self) -> Watch | None:
        """Return the folder's settings, unless it is paused. Between two scans of a live line, they are not read."""
        if self._deadline_seconds is None or time.monotonic() >= self._next_scan:
            rows = Watch.objects.select_related("line__output")
            self._watch = rows.filter(pk=self._watch_id, paused=False).first()
            output = getattr(self._watch.line, "output", None) if self._watch else None
            self._deadline_seconds = output.deadline_ms / 1000 if output and output.is_on else None
        return self._watch

    def _report(self, watch: Watch, problems: list[str]) -> None:
        now = timezone.now()
        backlog = len(self._scan.pending) if self._scan else 0
        problem = " ".join(problems[:_SHOWN_PROBLEMS])
        is_fresh = watch.scanned_at and abs(now - watch.scanned_at).total_seconds() < _TURN_SECONDS
        if problem not in ("", watch.problem):
            logger.warning("The watched folder of %s: %s", watch.line, problem)
        has_other_backlog = backlog != watch.backlog and not self._deadline_seconds  # no live board waits for that
        if not is_fresh or has_other_backlog or problem != watch.problem:
            Watch.objects.filter(pk=watch.pk).update(scanned_at=now, backlog=backlog, problem=problem)
            watch.scanned_at, watch.problem = now, problem

    def _scan_folder(self, watch: Watch, scan: FolderScan) -> None:
        started, spent = time.monotonic(), time.thread_time()
        scan.refresh(watch, started)
        if watch.ignore_before and scan.has_left_out_all:
            Watch.objects.filter(pk=watch.pk, ignore_before=watch.ignore_before).update(ignore_before=None)
            self._settings = watch.folder, watch.line.name_pattern, None
        self._sort_pending(watch, scan, started)
        pause = min((time.thread_time() - spent) / _SCAN_SHARE, _LONGEST_PAUSE_SECONDS)
        self._next_scan = started + (max(pause, _PAUSE_SECONDS) if self._deadline_seconds else pause)

    def _glance(self, watch: Watch, scan: FolderScan) -> None:
        started, spent = time.monotonic(), time.thread_time()
        scan.glance(watch, started)
        self._sort_pending(watch, scan, started)
        self._next_glance = started + (time.thread_time() - spent) / _GLANCE_SHARE

    def _sort_pending(self, watch: Watch, scan: FolderScan, scanned: float) -> None:
        self._scanned = scanned
        # No file has been read yet, so each counts as unlike all others. `receive_board` joins what only bytes can.
        shots = [Shot(file.slot, key, datetime.fromtimestamp(file.modified, UTC)) for key, file in scan.pending.items()]
        boards = with_missing([[shot.slot for shot in board] for board in sort_delivery(shots)], watch.line.layout)
        self._boards = sorted(boards, key=lambda board: min(file.modified for file in _files(scan, board)))

    def _count_overtaken(self, scan: FolderScan) -> int:
        """Count the boards before the last whole one that has waited for them as long as its deadline allows."""
        if self._deadline_seconds is None:
            return 0
        since = self._scanned - _OVERTAKING_SHARE * self._deadline_seconds
        for place, board in reversed(list(enumerate(self._boards))):
            files = _files(scan, board)
            if files and not _may_grow(board, files) and max(file.since for file in files) <= since:
                return place
        return 0

    def _holds_others_back(self, files: list[PendingFile]) -> bool:
        """Tell whether later boards wait for these files. They do not for one that has long been stuck."""
        return any(self._scanned - file.since < INCOMPLETE_SECONDS for file in files)

    def _settling_seconds(self, watch: Watch, board: BoardFiles, files: list[PendingFile]) -> float:
        """Return how long the board's files must have stayed unchanged."""
        if _may_grow(board, files):
            return INCOMPLETE_SECONDS
        is_known_whole = watch.line.layout or files[0].slot.number is None
        return _LIVE_SETTLE_SECONDS if self._deadline_seconds and is_known_whole else SETTLE_SECONDS

    def _take(self, watch: Watch, scan: FolderScan, board: BoardFiles, is_overtaken: bool) -> bool:
        """Take the board if it is ready. One that is overtaken is taken as it is, so that it keeps its place."""
        if not (files := _files(scan, board)):
            return False
        scanned = self._scanned
        quiet = scanned - max(file.since for file in files)
        is_hurried = is_overtaken and not any(file.problem for file in files)
        is_waiting = quiet < self._settling_seconds(watch, board, files)
        if not is_hurried and (is_waiting or scanned < max(file.not_before for file in files)):
            return False
        is_early = quiet < UNREADABLE_SECONDS
        arrivals = (
            Arrival(file.slot, partial(_read, file, is_early), datetime.fromtimestamp(file.modified, UTC))
            for file in files
        )
        try:
            images = read_images(arrivals)
        except FileRefused as error:  # the store works, so other boards go on
            images, files[0].problem = [], f"The board of {files[0].slot.path} waits in the folder. {error}"
        may_mend = is_early and not is_hurried and any(image.refusal for image in images)
        must_wait = may_mend or any(file.problem for file in files)
        if must_wait or not all(file.is_unchanged() for file in files):
            pause = min(quiet, _RETRY_SECONDS) if self._deadline_seconds else _RETRY_SECONDS
            files[0].not_before = scanned + pause
            return False
        with transaction.atomic():
            receive_board(watch.line, WATCHED, images, passage=_passage(board, files))
            mark_taken(watch, {file.slot.path: file.stamp for file in files})
        deleted = []
        for file, image in zip(files, images, strict=True):
            del scan.pending[file.slot.key]
            if watch.delete_taken and not image.refusal and file.is_unchanged():
                with suppress(OSError):  # it then stays, and is known as taken
                    Path(file.slot.key).unlink()
                    deleted.append(file.slot.path)
                    scan.forget(file.slot.key)
        if deleted:
            watch.taken.filter(path__in=deleted).delete()
        return True


def _files(scan: FolderScan, board: BoardFiles) -> list[PendingFile]:
    return [scan.pending[slot.key] for slot in board.slots if slot.key in scan.pending]


def _may_grow(board: BoardFiles, files: list[PendingFile]) -> bool:
    return len(files) < len(board.slots) and files[0].slot.number is not None


def _passage(board: BoardFiles, files: list[PendingFile]) -> Passage:
    """Date the board's last image by its file, unless that was seen here before the share's clock says."""
    written_at = datetime.fromtimestamp(max(file.modified for file in files), UTC)
    seen_at = timezone.now() - timedelta(seconds=time.monotonic() - max(file.since for file in files))
    return Passage(min(written_at, seen_at), lug_in(board.name))


def _read(file: PendingFile, is_early: bool) -> bytes:
    """Read a file, unless it seems to be still on its way.

    Windows gives a copy its full size first, so an unfinished uncompressed image decodes, with a black end.
    """
    file.problem = ""
    try:
        data = read_image_file(file.slot.key)
    except CannotOpen as error:
        file.problem = f"{file.slot.path}: {error}"
        raise
    if is_early and data.endswith(bytes(len(data) // 10)):
        raise UnreadableImage("It is still being copied.")
    return data
