"""Run a synthetic line through all of Timberweb: frames from two cameras, inspection, decisions and the screen.

The line is marked as synthetic. No sender serves such a line, and nobody can give it an address. The demo sends its
decisions itself, to a stand-in that it has started.
"""

import logging
import random
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import Error, connection, transaction
from django.utils import timezone

from inspection.accounts.screen_links import create_screen_link
from inspection.alerts.incidents import watch_line
from inspection.decisions.record import switch_off
from inspection.decisions.sending import Sender
from inspection.decisions.status import grades_in_force
from inspection.intake.arrivals import Arrival, read_images
from inspection.intake.lines.streams import CAMERAS, receive_board
from inspection.jobs.heartbeats import living_roles
from inspection.jobs.tasks import run_in_turn
from inspection.mill.classes import defect_classes
from inspection.models import Board, Line, LineReading, Output
from inspection.storage.pictures import jpeg
from inspection.vision.arrays import Pixels
from inspection.vision.continuous.simulated_belt import SimulatedBelt
from inspection.vision.image_files.naming import Slot
from inspection.vision.imaging.camera import Scale

from . import story
from .stand_in import HOST, stand_in
from .wood import MM_PER_PX, WIDTH_MM, generate_board

logger = logging.getLogger(__name__)

LINE = "Synthetic live line"
BOARDS_A_MINUTE = 30
_SPECIES, _FACES = "pine", ("top", "bottom")
_LENGTHS_MM = 3640, 4230, 3030, 4840, 3940
_DEADLINE_MS = 3000  # a newcomer's laptop also draws the boards
_REJECT_BIN, _FALLBACK_BIN = 20, 21
# An alarm needs to know what is usual, so the line begins with a past, in which a few boards are repeated.
_FIRST_BOARDS, _EARLIER_BOARDS = 8, 240
_FIRST_SOUND = 5  # the generator gouges none of the next boards, so the past is one of little damage
_SOUND_BOARDS = 12  # on the belt, before the roller goes bad
_MARKED_SHARE = 0.4
_PAUSE_SECONDS = 0.25


@contextmanager
def live_line() -> Iterator[str]:
    """Keep the line running for as long as the block does, and give the secret of a link to its screen."""
    line = Line.objects.filter(synthetic=True).first() or _new_line()
    folders = _connect_cameras(line)
    stopping, sender = threading.Event(), Sender(line.pk)
    with stand_in() as port:
        _connect_machine(line, port)
        turns = sender.take_turn, _Belt(line, folders).take_turn
        threads = [threading.Thread(target=_repeat, args=(turn, stopping), daemon=True) for turn in turns]
        try:
            for thread in threads:
                thread.start()
            line.screen_links.filter(created_by=None).delete()
            yield create_screen_link(line, "The live demo", None)
        finally:
            stopping.set()
            for thread in threads:
                thread.join()
            sender.close()
            switch_off(Output.objects.filter(line=line.pk))
            line.camera_sources.all().delete()


def _repeat(take_turn: Callable[[], bool], stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            if take_turn():
                continue
        except Error as error:
            logger.warning("The live demo has to wait for the database: %s", error)
        stopping.wait(_PAUSE_SECONDS)
    connection.close()


class _Belt:
    """Carries generated boards past the cameras, while they are read and inspected."""

    def __init__(self, line: Line, folders: dict[str, Path]) -> None:
        self._line, self._belt = line, SimulatedBelt(folders)
        self._first, self._carried = Board.with_deleted.filter(batch__line=line).count(), 0
        self._chance = random.Random(self._first)

    def take_turn(self) -> bool:
        if not ({"worker", "watcher"} <= living_roles() and self._line.camera_sources.exists()):
            return False
        is_marked = self._carried >= _SOUND_BOARDS and self._chance.random() < _MARKED_SHARE
        faces = _faces(self._first + self._carried, story.BAD_PITCH_MM if is_marked else None)
        self._belt.carry(faces, 60 / BOARDS_A_MINUTE)
        self._carried += 1
        return True


def _faces(number: int, pitch_mm: float | None = None) -> dict[str, Pixels]:
    faces = generate_board(_SPECIES, _LENGTHS_MM[number % len(_LENGTHS_MM)], number, pitch_mm)
    return {face: pixels for face, (pixels, _) in faces.items()}


@transaction.atomic
def _new_line() -> Line:
    now = timezone.now()
    line = Line(name=LINE, synthetic=True, along="x", places=[[face, 1] for face in _FACES], keep_streamed_days=1)
    line.scale, line.confirmed_at, line.calibrated_at = Scale(MM_PER_PX, MM_PER_PX), now, now
    line.save()
    story.register_rollers(line)
    line.production_runs.create(
        since=now - timedelta(days=1),
        product=story.PRODUCT,
        declared_species=_SPECIES,
        width_mm=WIDTH_MM,
        thickness_mm=story.THICKNESS_MM,
    )
    _give_a_past(line)
    return line


def _give_a_past(line: Line) -> None:
    """Store the boards of the last minutes, and let the line's monitor learn from them."""
    rules, classes, step = story.priced_rules(), defect_classes(), timedelta(minutes=1) / BOARDS_A_MINUTE
    start, originals = timezone.now() - (_FIRST_BOARDS + _EARLIER_BOARDS) * step, []
    for number in range(_FIRST_BOARDS):
        name = f"SYN{number + 1}"
        arrivals = (
            Arrival(Slot("", f"{name}_{face}_1.jpg", name, face, 1), partial(jpeg, pixels), start + number * step)
            for face, pixels in _faces(_FIRST_SOUND + number).items()
        )
        board, _ = receive_board(line, CAMERAS, read_images(arrivals))
        assert board and board.job_id
        run_in_turn(board.job_id)
        originals.append(Board.objects.get(pk=board.pk))
    for number in range(_FIRST_BOARDS, _FIRST_BOARDS + _EARLIER_BOARDS):
        original = originals[number % _FIRST_BOARDS]
        assert original.verdict
        board = Board(batch=original.batch, name=f"SYN{number + 1}", captured_at=start + number * step)
        story.repeat_board(board, original, original.verdict.inspection.result, rules, classes)
    while watch_line(line, timezone.now(), replay=True):
        pass


def _connect_cameras(line: Line) -> dict[str, Path]:
    """Give each face an empty folder of frames as its source, and return the folders."""
    line.camera_sources.all().delete()
    LineReading.objects.filter(line=line).update(offsets={})
    folders = {face: settings.WORK_DIR / "demo-belt" / face for face in _FACES}
    for face, folder in folders.items():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        line.camera_sources.create(face=face, kind="frames", address=str(folder), along="x", delete_taken=True)
    return folders


def _connect_machine(line: Line, port: int) -> None:
    address = {"protocol": Output.Protocol.MODBUS, "host": HOST, "port": port, "is_on": True, "seen_at": None}
    bins = {grade: number for number, grade in enumerate(grades_in_force(), 1)}
    sorting = {"bins": bins, "reject_bin": _REJECT_BIN, "fallback_bin": _FALLBACK_BIN, "deadline_ms": _DEADLINE_MS}
    Output.objects.update_or_create(line=line, defaults=address, create_defaults=address | sorting)
