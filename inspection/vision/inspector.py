"""Inspect a stream of boards on several cores."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue

from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.image_files.naming import Slot
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.nets.card import StripCard
from inspection.vision.nets.runtime import DamageModel, SpeciesModel, StripModel, load_model
from inspection.vision.species.identification import Cutter, Poll

from .pipeline import FaceOutcome, InspectionRequest, Outcome, Reader, combine, inspect_face
from .side_process import SideProcess, SideProcessFailed
from .threads import ahead, face_threads, set_up_process

_FACES_PER_START = 24  # starting a side process costs as much as it saves on so many
_MOST_SENT_BYTES = 50_000_000


class Inspector:
    """Inspects boards with one damage model, and with a species model if there is one.

    Each core takes a whole face, from decoding to findings, so none waits for another's stage. With `spreads`, a long
    stream moves from threads to side processes, one for each core but the first.
    """

    def __init__(self, model: DamageModel, species_model: SpeciesModel | None = None, spreads: bool = False) -> None:
        self.model, self.species_model = model, species_model
        self._threads = face_threads()
        self._pool = ThreadPoolExecutor(self._threads, "inspect")
        self._faces = count(1)
        self._idle: SimpleQueue[SideProcess] = SimpleQueue()
        self._vacancies = threading.Semaphore(self._threads - 1 if spreads else 0)
        set_up_process()

    def inspect(self, requests: Iterable[InspectionRequest], read: Reader) -> Iterator[Outcome]:
        """Yield each board's outcome in the order given, working a little ahead."""
        for request, faces, poll in ahead((self._start(request, read) for request in requests), self._threads + 1):
            yield combine(request, [face.result() for face in faces], poll)

    def _start(
        self, request: InspectionRequest, read: Reader
    ) -> tuple[InspectionRequest, list[Future[FaceOutcome]], Poll | None]:
        poll = None
        if self.species_model:
            poll = Poll(self.species_model, request.files.slots, deadline=request.species_deadline)
        one = partial(self._face, request.setup, read, poll.cut if poll else None)
        return request, [self._pool.submit(one, slots) for slots in request.files.faces.values()], poll

    def _face(self, setup: CameraSetup, read: Reader, cut: Cutter | None, slots: Sequence[Slot]) -> FaceOutcome:
        if next(self._faces) % _FACES_PER_START == 0 and self._vacancies.acquire(blocking=False):
            threading.Thread(target=self._start_side_process, daemon=True).start()
        with suppress(Empty):
            if outcome := self._send(self._idle.get_nowait(), setup, read, cut, slots):
                return outcome
        return inspect_face(setup, read, self.model, cut, slots)

    def _start_side_process(self) -> None:
        """Start a side process if the model can run in one. One that cannot start is not tried again."""
        if isinstance(self.model, StripModel) and self.model.cpu_folder:
            with suppress(SideProcessFailed):
                self._idle.put(SideProcess(partial(_prepare, self.model.cpu_folder, self.model.card)))

    def _send(
        self, side: SideProcess, setup: CameraSetup, read: Reader, cut: Cutter | None, slots: Sequence[Slot]
    ) -> FaceOutcome | None:
        """Inspect a face in a side process. Return None if it has to be inspected here after all."""
        try:
            files = _read_all(slots, read)
            return side(setup, files, cut, slots) if files else None
        except SideProcessFailed:
            return None
        finally:
            if side.end.alive:
                self._idle.put(side)
            else:
                self._vacancies.release()


def _read_all(slots: Sequence[Slot], read: Reader) -> dict[str, bytes] | None:
    """Read a face's files. Return None if any cannot be read, or if they are better read one at a time."""
    files = {}
    with suppress(UnreadableImage):
        for key in (slot.key for slot in slots if slot.key):
            files[key] = read(key)
            if sum(map(len, files.values())) > _MOST_SENT_BYTES:
                return None
        return files
    return None


def _prepare(folder: Path, card: StripCard) -> Callable[..., FaceOutcome]:
    """Load the model in a side process, and return the function that inspects a face there."""
    model = load_model(folder, "cpu")
    if not isinstance(model, StripModel) or model.card != card:
        raise SideProcessFailed(f"{folder} has changed")
    set_up_process()
    return lambda setup, files, cut, slots: inspect_face(setup, files.__getitem__, model, cut, slots)
