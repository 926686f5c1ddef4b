"""Run the readers of one line's camera sources, pair their faces, and store each board once.

A board is stored in one transaction with how far each source has been read, and with the line's count of boards. So a
restart goes on where the last board ended, and a second watcher cannot store the same board.
"""

import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial

from django.db import transaction

from inspection.decisions.record import Passage
from inspection.intake.arrivals import Arrival, read_images
from inspection.intake.lines.streams import CAMERAS, receive_board
from inspection.jobs.outages import FileRefused, StoreUnavailable
from inspection.models import CameraSource, Image, Line, LineReading, SourceState
from inspection.storage import disk
from inspection.vision.continuous.pairing import Alignment, Offer, Paired, Pairer
from inspection.vision.image_files.naming import Slot

from .readers import READERS, Position, Reader, ReadFace
from .reporting import Reporter

_SETTINGS_SECONDS = 0.5  # between looks at whether the sources have been changed
_WAIT_SECONDS = 0.05
_RETRY_SECONDS = 1.0
_IDLE_SECONDS = 2.0  # between notes of how far an empty belt has been read
_STOP_SECONDS = 8.0  # that a reader gets to end
_RECORDED_KINDS = CameraSource.Kind.FRAMES, CameraSource.Kind.FILE
_DISK_FULL = "The disk is full, so its boards cannot be stored."
_STORE_AWAY = "The file store does not take its boards."


class _Overtaken(Exception):
    """Another process has stored boards of this line, so reading must start again from where that stands."""


class LineReader:
    """Reads one line's sources for as long as it has any, and follows changes to them."""

    def __init__(self, line_id: int) -> None:
        self._line_id = line_id
        self._session: _Session | None = None
        self._settings: object = None
        self._checked_at = float("-inf")

    def __repr__(self) -> str:
        return f"camera sources of line {self._line_id}"

    def take_turn(self) -> bool:
        """Store the boards that are ready, or wait a moment for one. Return whether any source is being read."""
        try:
            if time.monotonic() - self._checked_at > _SETTINGS_SECONDS:
                self._follow_settings()
            if self._session:
                self._session.take_turn()
        except _Overtaken:
            self.stop()
        return self._session is not None

    def stop(self) -> None:
        """Stop reading, and store nothing more."""
        if self._session:
            self._session.stop_readers()
        self._session = self._settings = None

    def _follow_settings(self) -> None:
        line = Line.objects.filter(pk=self._line_id).first()
        sources = list(CameraSource.objects.filter(line=self._line_id))
        if line is None:
            return self.stop()
        views = [line.setup.view(source.face) for source in sources]
        settings = (
            [[getattr(source, field.attname) for field in source._meta.fields] for source in sources],
            [(view.scale, view.along, view.white) for view in views],
            line.confirmed_at is None,
        )
        if settings != self._settings:
            if self._session:
                self._session.finish()
            self._session = None
            self._session = _Session(line, sources) if any(not source.paused for source in sources) else None
        self._settings, self._checked_at = settings, time.monotonic()


class _Session:
    """The reading of a line's sources while their settings stay the same. No board is stored until it is set up."""

    def __init__(self, line: Line, sources: list[CameraSource]) -> None:
        self._line_id, self._is_set_up = line.pk, line.confirmed_at is not None
        self._last_earlier_image = Image.objects.values_list("pk", flat=True).last() or 0
        self._faces = [source.face for source in sources]
        self._wake = threading.Event()
        self._readers: dict[str, Reader] = {}
        self._positions: dict[str, Position] = {}
        for source in (source for source in sources if not source.paused):
            position = SourceState.objects.get_or_create(source=source)[0].position
            source.delete_taken = source.delete_taken and self._is_set_up
            self._readers[source.face] = READERS[source.kind](source, line.setup, position, self._wake)
            self._positions[source.face] = position
        reading = LineReading.objects.get_or_create(line=line)[0]
        kinds = {reader.source.kind for reader in self._readers.values()}
        self._are_files = kinds == {CameraSource.Kind.FILE}
        self._pairer: Pairer[ReadFace] = Pairer(
            {face: reader.source.distance_mm for face, reader in self._readers.items()},
            len(kinds) == 1 and kinds <= set(_RECORDED_KINDS),
            Alignment(reading.boards, reading.offsets, reading.has_true_times),
        )
        self._stored_boards = reading.boards
        self._unstored: Paired[ReadFace] | None = None
        self._reporter = Reporter(list(self._readers.values()))
        self._obstacle, self._idle_noted_at = "", time.monotonic()
        for reader in self._readers.values():
            reader.start()

    def take_turn(self) -> None:
        self._wake.wait(_WAIT_SECONDS)
        self._wake.clear()
        try:
            with disk.writing():
                self._store_next()
        except (disk.DiskFull, StoreUnavailable, FileRefused) as error:
            self._obstacle = _DISK_FULL if isinstance(error, disk.DiskFull) else _STORE_AWAY
            time.sleep(_RETRY_SECONDS)
        if time.monotonic() - self._idle_noted_at > _IDLE_SECONDS:
            self._note_idle_positions()
        self._reporter.report(self._obstacle)

    def stop_readers(self) -> None:
        for reader in self._readers.values():
            reader.stop()
        until = time.monotonic() + _STOP_SECONDS
        while any(reader.is_running for reader in self._readers.values()) and time.monotonic() < until:
            time.sleep(_WAIT_SECONDS / 5)

    def finish(self) -> None:
        """Stop reading, and store what live cameras have seen. Frames and files will be read again."""
        self.stop_readers()
        if any(reader.source.kind not in _RECORDED_KINDS for reader in self._readers.values()):
            while self._store_next(is_last=True):
                pass

    def _store_next(self, is_last: bool = False) -> bool:
        """Store the next board, if one is ready, and return whether one was."""
        if self._unstored is None:
            self._unstored = self._next_board(is_last)
        if (board := self._unstored) is None:
            return False
        if self._is_set_up:
            self._store(board)
        else:
            self._keep_as_sample(board)
        self._unstored, self._obstacle = None, ""
        for offer in board.used:
            self._readers[offer.face].stored += 1
            self._note_position(offer.face, offer.load.position)
        self._wake.set()
        return True

    def _next_board(self, is_last: bool) -> Paired[ReadFace] | None:
        readers, now = self._readers, time.monotonic()
        # These are read before the faces, so that a face which comes in between is not given up on.
        down = {face for face, reader in readers.items() if is_last or reader.problem}
        behind = {face for face, reader in readers.items() if reader.is_behind}
        in_board = {face for face, reader in readers.items() if reader.cutter and reader.cutter.is_in_board}
        for face, reader in readers.items():
            while reader.faces:
                read = reader.faces.popleft()
                # Video files are played one beside the other, but only their own times say what belongs together.
                passing = replace(read.passing, moments=(read.passing.moments[1],) * 2)
                self._pairer.offer(Offer(face, passing if self._are_files else read.passing, read.is_live, now, read))
        return self._pairer.next_board(now, behind, in_board, down)

    def _store(self, board: Paired[ReadFace]) -> None:
        images = read_images(_arrival(board, offer) for offer in board.faces)
        with transaction.atomic():
            ours = LineReading.objects.filter(line=self._line_id, boards=self._stored_boards)
            if not ours.update(**asdict(self._pairer.alignment)):
                raise _Overtaken
            if images:
                line = Line.objects.get(pk=self._line_id)
                faces = {*self._faces, *(face for face, _ in line.layout)}
                cameras = line.cameras | {"places": [[face, 1] for face in sorted(faces)]}
                ended_at = max(image.file_time for image in images if image.file_time)
                passage = Passage(ended_at) if board.is_new and not self._is_replayed(images) else None
                receive_board(line, CAMERAS, images, passage=passage, cameras=cameras)
            for offer in board.used:
                self._save_position(offer.face, offer.load.position)
        self._stored_boards = self._pairer.alignment.boards

    def _is_replayed(self, images: Sequence[Image]) -> bool:
        """Tell whether a video file has shown these pictures before. Their board is then not on the belt again."""
        files = {face for face, reader in self._readers.items() if reader.source.kind == CameraSource.Kind.FILE}
        digests = [image.sha256 for image in images if image.face in files and image.sha256]
        same = Image.objects.filter(sha256__in=digests).values_list("pk", "batch__line")
        return any(pk <= self._last_earlier_image and line_id == self._line_id for pk, line_id in same)

    def _keep_as_sample(self, board: Paired[ReadFace]) -> None:
        if len(board.faces) == len(self._readers) and not any(offer.passing.faults for offer in board.faces):
            with transaction.atomic():
                for offer in board.faces:
                    SourceState.objects.filter(source=self._readers[offer.face].source).update(sample=offer.load.data)

    def _note_idle_positions(self) -> None:
        self._idle_noted_at = time.monotonic()
        for face, reader in self._readers.items():
            given, position = reader.idle
            if given == reader.stored == reader.given and position != self._positions[face]:
                if self._is_set_up:
                    self._save_position(face, position)
                self._note_position(face, position)

    def _save_position(self, face: str, position: Position) -> None:
        """Store how far a source has been read, unless it has been pointed elsewhere meanwhile."""
        if position:
            source = self._readers[face].source
            same = {"source__kind": source.kind, "source__address": source.address}
            SourceState.objects.filter(source=source, **same).update(position=position, sample=b"")

    def _note_position(self, face: str, position: Position) -> None:
        self._positions[face] = position
        self._readers[face].note_stored(position)


def _arrival(board: Paired[ReadFace], offer: Offer[ReadFace]) -> Arrival:
    name, read = str(board.number), offer.load
    details = {
        "time": datetime.fromtimestamp(board.moment, UTC).isoformat(),
        "camera_faults": [code.name for code in read.passing.faults],
    }
    slot = Slot("", f"{name}_{offer.face}_1{read.suffix}", name, offer.face, 1)
    return Arrival(slot, partial(bytes, read.data), datetime.fromtimestamp(read.passing.moments[1], UTC), details)
