"""Put together the faces that several cameras saw of one board.

Counting would go wrong for good once a camera missed a board. So faces belong together if they passed their cameras at
the same time, after allowing for the distance between those. Frames that were copied into their folders have no true
times, and video files have none but their own, so these are compared by how far into its recording each face lies.
"""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from statistics import median
from typing import Generic, TypeVar

from .faces import Passing

Load = TypeVar("Load")
Span = tuple[float, float]

WAIT_SECONDS = 1.0  # for a board's other faces, beyond the time that it takes to reach their cameras
_SHORTEST_SECONDS = 0.1  # no board passes sooner, so quicker frames were copied
_REMEMBERED_BOARDS = 200  # that a late face can still complete
_REMEMBERED_SPEEDS = 9


@dataclass(frozen=True)
class Offer(Generic[Load]):
    """One face that waits for the others. `load` is whatever the caller wants back."""

    face: str
    passing: Passing
    is_live: bool  # it came while the camera was being read, and did not wait in a folder
    offered_at: float
    load: Load


@dataclass(frozen=True)
class Paired(Generic[Load]):
    """The faces to store under one number. With none, the faces in `used` add nothing to their board."""

    number: int
    faces: tuple[Offer[Load], ...]
    used: tuple[Offer[Load], ...]
    is_new: bool  # or else they complete a board that was given out without them
    moment: float  # when the board's first face had passed


@dataclass
class Alignment:
    """What has been learned about a line's cameras, and must outlive a restart."""

    boards: int = 0
    offsets: dict[str, float] = field(default_factory=dict)  # how far each camera's own clock is ahead
    has_true_times: bool = False


class Pairer(Generic[Load]):
    """Takes each camera's faces in order, and gives out boards in order."""

    def __init__(self, distances_mm: Mapping[str, float], have_like_clocks: bool, alignment: Alignment) -> None:
        """`distances_mm` says for each face how far along the belt its camera is."""
        self.alignment, self._distances_mm, self._have_like_clocks = alignment, distances_mm, have_like_clocks
        self._queues: dict[str, deque[Offer[Load]]] = {face: deque() for face in distances_mm}
        self._given: deque[tuple[int, float, dict[str, Offer[None]]]] = deque(maxlen=_REMEMBERED_BOARDS)
        self._seconds_per_mm: deque[float] = deque(maxlen=_REMEMBERED_SPEEDS)

    def offer(self, offer: Offer[Load]) -> None:
        self._queues[offer.face].append(offer)
        if _is_timed(offer.passing) and not offer.passing.faults:
            self._seconds_per_mm.append(_length(offer.passing.moments) / offer.passing.length_mm)

    def waiting(self, face: str) -> int:
        return len(self._queues[face])

    def next_board(
        self, now: float, behind: Collection[str] = (), in_board: Collection[str] = (), down: Collection[str] = ()
    ) -> Paired[Load] | None:
        """Give out the next board, unless it should wait for a face.

        The cameras in `behind` have frames still to read, those `in_board` see wood now, and those `down` send nothing.
        """
        if not (heads := [queue[0] for queue in self._queues.values() if queue]):
            return None
        for head in heads:
            if late := self._as_late(head):
                self._queues[head.face].popleft()
                return late
        first = heads[0]
        for head in heads[1:]:
            first = head if self._compare(head, first) < 0 else first
        for face in (face for face, queue in self._queues.items() if not queue and face not in down):
            is_due = now - first.offered_at > WAIT_SECONDS + max(0.0, self._delay(face) - self._delay(first.face))
            may_have_stopped = face in in_board and self.waiting(first.face) == 1
            if face in behind or may_have_stopped or not is_due:
                return None
        faces = tuple(head for head in heads if head is first or self._compare(head, first) == 0)
        for offer in faces:
            self._queues[offer.face].popleft()
        self._learn(faces)
        self.alignment.boards += 1
        moment = min(offer.passing.moments[1] for offer in faces)
        self._given.append((self.alignment.boards, moment, {offer.face: _unloaded(offer) for offer in faces}))
        return Paired(self.alignment.boards, faces, faces, True, moment)

    def _as_late(self, offer: Offer[Load]) -> Paired[Load] | None:
        """Find the board that this face belongs to among those given out, if any lacks it or has another part of it."""
        for number, moment, known in reversed(self._given):
            own = known.get(offer.face)
            if own is None or (own.passing.faults and offer.passing.faults):
                others = (other for other in known.values() if other is not own)
                if any(self._compare(_unloaded(offer), other) == 0 for other in others):
                    known.setdefault(offer.face, _unloaded(offer))
                    return Paired(number, () if own else (offer,), (offer,), False, moment)
            if own:
                return None  # each camera's faces come in order
        return None

    def _compare(self, one: Offer[Load] | Offer[None], two: Offer[Load] | Offer[None]) -> int:
        """Return 0 if these are of one board, -1 if the first is of an earlier board, and 1 if it is of a later one."""
        by_time = _order(self._time_span(one), self._time_span(two))
        are_timed = _is_timed(one.passing) and _is_timed(two.passing)
        are_true = self.alignment.has_true_times or (are_timed and (by_time == 0 or (one.is_live and two.is_live)))
        is_stump = bool(one.passing.faults or two.passing.faults)
        if not self._have_like_clocks or (are_true and (are_timed or is_stump)):
            return by_time
        return _order(self._clock_span(one), self._clock_span(two))

    def _delay(self, face: str) -> float:
        return self._distances_mm[face] * median(self._seconds_per_mm or [0.0])

    def _time_span(self, offer: Offer[Load] | Offer[None]) -> Span:
        start, end = (moment - self._delay(offer.face) for moment in offer.passing.moments)
        return min(start, end - _SHORTEST_SECONDS), end

    def _clock_span(self, offer: Offer[Load] | Offer[None]) -> Span:
        passing = offer.passing
        by_distance = self._distances_mm[offer.face] * _length(passing.clock) / passing.length_mm
        offset = self.alignment.offsets.get(offer.face, by_distance)
        return passing.clock[0] - offset, passing.clock[1] - offset

    def _learn(self, faces: tuple[Offer[Load], ...]) -> None:
        """Follow the cameras' clocks, which drift apart, by each board that all of them saw whole."""
        if len(faces) < max(2, len(self._queues)) or any(offer.passing.faults for offer in faces):
            return
        first, second = faces[:2]
        self.alignment.offsets = {
            offer.face: (sum(offer.passing.clock) - sum(first.passing.clock)) / 2 for offer in faces
        }
        if _is_timed(first.passing) and _is_timed(second.passing):
            self.alignment.has_true_times = _order(self._time_span(first), self._time_span(second)) == 0


def _unloaded(offer: Offer[Load]) -> Offer[None]:
    return Offer(offer.face, offer.passing, offer.is_live, offer.offered_at, None)


def _length(span: Span) -> float:
    return span[1] - span[0]


def _is_timed(passing: Passing) -> bool:
    return _length(passing.moments) >= _SHORTEST_SECONDS


def _order(one: Span, two: Span) -> int:
    """Return 0 if the spans share over half of the shorter, or else -1 if the first is the earlier, and 1 if not."""
    shared = min(one[1], two[1]) - max(one[0], two[0])
    if shared >= min(_length(one), _length(two)) / 2:
        return 0
    return -1 if sum(one) < sum(two) else 1
