"""Group image files into boards and faces by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

DEFAULT_PATTERN = "{board}_{face}_{n}"
ONLY_FACE = "top"

# A face is a word or one digit, so that a phone's IMG_20260131_0915 is not taken for a part of a board.
_FIELDS = {"board": r".+", "face": r"[^\W\d_][^\W_]*|\d", "n": r"\d{1,9}"}
_FACE_ORDER = "top", "bottom"


class BadPattern(ValueError):
    pass


@dataclass(frozen=True)
class Slot:
    """An image's place on a board."""

    key: str  # how the caller knows the file; empty for an image that is missing
    path: str  # as the user knows it, with forward slashes
    board: str
    face: str = ONLY_FACE
    number: int | None = None  # None for an image that is a whole board

    @property
    def folders(self) -> tuple[str, ...]:
        return PurePosixPath(self.path).parent.parts


@dataclass(frozen=True)
class BoardFiles:
    name: str
    slots: tuple[Slot, ...]  # face by face, in order along the board

    @property
    def faces(self) -> dict[str, list[Slot]]:
        faces = defaultdict(list)
        for slot in self.slots:
            faces[slot.face].append(slot)
        return dict(faces)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    parts = re.split(r"\{(\w*)\}", pattern)
    fields = parts[1::2]
    if "board" not in fields or len(set(fields)) < len(fields) or not set(fields) <= set(_FIELDS):
        raise BadPattern("A name pattern has {board} once, and may have {face} and {n} once each.")
    pieces = (f"(?P<{part}>{_FIELDS[part]})" if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return re.compile("".join(pieces), re.IGNORECASE)


def read_name(key: str, path: str, pattern: re.Pattern[str]) -> Slot:
    path = path.encode(errors="replace").decode()  # a name from an old archive may not be valid text
    stem = PurePosixPath(path).stem
    if not (match := pattern.fullmatch(stem)):
        return Slot(key, path, stem)
    fields = match.groupdict()
    number = int(fields.get("n", 1)) if len(fields) > 1 else None
    return Slot(key, path, fields["board"], fields.get("face", ONLY_FACE).casefold(), number)


def natural_key(text: str) -> list[str | int]:
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d{1,18})", text))]


def group_boards(slots: Iterable[Slot]) -> list[BoardFiles]:
    """Boards in natural order, each with a slot for every image that it seems to lack."""
    named: dict[str, list[Slot]] = defaultdict(list)
    for slot in sorted(slots, key=lambda slot: (natural_key(slot.board), natural_key(slot.path))):
        named[slot.board.casefold()].append(slot)
    # A board is expected to have whatever any board with one of its images has, namesakes taken together.
    companions: dict[tuple[str, int], set[tuple[str, int]]] = defaultdict(set)
    for layout in {_layout(namesakes) for namesakes in named.values()}:
        for place in layout:
            companions[place] |= layout
    return [
        BoardFiles(board[0].board, in_order([*board, *_missing(board, companions)]))
        for namesakes in named.values()
        for board in _tell_apart(namesakes)
    ]


def _layout(slots: Sequence[Slot]) -> frozenset[tuple[str, int]]:
    return frozenset((slot.face, slot.number) for slot in slots if slot.number is not None)


def _tell_apart(namesakes: list[Slot]) -> list[list[Slot]]:
    wholes = [[slot] for slot in namesakes if slot.number is None]
    return [*_split_by_folder([slot for slot in namesakes if slot.number is not None], 0), *wholes]


def _split_by_folder(slots: list[Slot], depth: int) -> list[list[Slot]]:
    """One board, perhaps with a folder per camera, unless two files claim one place. Then folders part them."""
    if len(_layout(slots)) == len(slots):
        return [slots] if slots else []
    groups: dict[object, list[Slot]] = defaultdict(list)
    if any(len(slot.folders) > depth for slot in slots):
        for slot in slots:
            groups[slot.folders[depth : depth + 1]].append(slot)
        return [board for group in groups.values() for board in _split_by_folder(group, depth + 1)]
    claims: Counter[tuple[str, int | None]] = Counter()
    for slot in slots:
        claims[slot.face, slot.number] += 1
        groups[claims[slot.face, slot.number]].append(slot)
    return list(groups.values())


def _missing(board: list[Slot], companions: Mapping[tuple[str, int], set[tuple[str, int]]]) -> list[Slot]:
    """Gaps in the numbers, and what the other face or other boards have. The pictures decide what matters."""
    layout = _layout(board)
    expected = {other for place in layout for other in companions[place]}
    numbers = {face: sorted(n for other, n in layout if other == face) for face, _ in layout}
    for face, own in numbers.items():
        expected |= {(face, low + 1) for low, high in pairwise(own) if high > low + 1}
        expected |= {(face, n) for others in numbers.values() if set(others) & set(own) for n in others}
        if own[0] in (2, 3) and not any(1 in others for others in numbers.values()):
            expected.add((face, 1))
    return [missing_slot(board[0].board, face, n) for face, n in expected - layout]


def missing_slot(board: str, face: str, number: int) -> Slot:
    return Slot("", f"{face} image {number}", board, face, number)


def in_order(slots: list[Slot]) -> tuple[Slot, ...]:
    def place(slot: Slot) -> tuple[int, list[str | int], int]:
        rank = _FACE_ORDER.index(slot.face) if slot.face in _FACE_ORDER else len(_FACE_ORDER)
        return rank, natural_key(slot.face), slot.number or 0

    return tuple(sorted(slots, key=place))
