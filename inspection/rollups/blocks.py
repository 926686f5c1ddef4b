"""Boards as columns of numbers, and their sums by batch, quarter of an hour and kind."""

import io
import json
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
Value = TypeVar("Value", bound=Hashable)

QUARTER_SECONDS = 900  # every time zone's hours and days begin on a quarter of an hour
QUARTER_MICROSECONDS = QUARTER_SECONDS * 10**6
WAITING = "waiting"


class Kind(NamedTuple):
    """What the boards of one row have in common, besides their batch and time."""

    outcome: str
    species: int | None
    reason: str
    is_damaged: bool
    is_listed: bool  # it has a price list
    is_priced: bool  # and all that it needs
    is_measured: bool  # in volume
    rules: int | None


_kinds: dict[Kind, int] = {}
_lock = threading.Lock()


def number_kinds(kinds: Iterable[Kind]) -> Column:
    """Every block in this process gives a kind the same number."""
    with _lock:
        return narrow([_kinds.setdefault(kind, len(_kinds)) for kind in kinds])


def known_kinds() -> list[Kind]:
    """By number. The list only grows."""
    with _lock:
        return list(_kinds)


def per_kind(value: Callable[[Kind], int], dtype: type = bool) -> Column:
    return np.array(list(map(value, known_kinds())), dtype)


@dataclass(frozen=True)
class Table:
    def take(self, places: Column) -> Self:
        return type(self)(*(column.take(places) for column in vars(self).values()))

    def where(self, wanted: Column) -> Self:
        return self if wanted.all() else self.take(np.flatnonzero(wanted))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        columns = list(zip(*(vars(part).values() for part in parts), strict=True))
        return cls(*map(np.concatenate, columns or [(np.zeros(0, int),)] * len(fields(cls))))


@dataclass(frozen=True)
class Amounts(Table):
    """Nought unless judged."""

    length_mm: Column
    lost_mm: Column
    lost_m3: Column
    lost_money: Column

    @property
    def amounts(self) -> tuple[Column, Column, Column, Column]:
        return self.length_mm, self.lost_mm, self.lost_m3, self.lost_money


@dataclass(frozen=True)
class Rows(Amounts):
    boards: Column
    batch: Column
    quarter: Column  # since 1970
    kind: Column


@dataclass(frozen=True)
class Boards(Amounts):
    """In the order of their ids."""

    id: Column
    row: Column
    microsecond: Column  # of its quarter
    package: Column
    name_end: Column
    open_since: Column  # the second of its inspection while it can be reviewed and nobody has; otherwise 0
    cause: Column
    oddity: Column


@dataclass(frozen=True)
class Runs(Table):
    """What marks have in common, as far as it tells their source."""

    batch: Column
    rollers: Column
    pitch: Column  # in hundredths of a millimetre, or 0
    is_periodic: Column


@dataclass(frozen=True)
class Marks(Table):
    """By board, rollers and pitch, so that those of one board and source lie together."""

    board: Column  # its place in the block
    run: Column
    index: Column
    face: Column
    is_fault: Column
    decides: Column
    cells: Column
    repeat_mm: Column  # or 0


@dataclass(frozen=True, eq=False)
class Sums:
    rows: Rows
    first_quarter: int
    last_quarter: int
    open_until: int  # the latest `open_since`


@dataclass(frozen=True, eq=False)
class Block(Sums):
    """A column of texts holds places in one of these lists."""

    boards: Boards
    runs: Runs
    marks: Marks
    names: Column  # in UTF-8 and without case, each ended by a zero
    packages: list[str]
    causes: list[str]
    rollers: list[str]
    faces: list[str]

    def rows_of(self, wanted: Column) -> Rows:
        """The sums of only those boards."""
        if wanted.all():
            return self.rows
        if len(places := np.flatnonzero(wanted)) <= (size := len(self.rows.kind)):
            return self.row_for_each(places)
        rows = self.boards.row.take(places).astype(np.intp)
        sums = (np.bincount(rows, column.take(places), size) for column in self.boards.amounts)
        counts = np.bincount(rows, minlength=size)
        return Rows(*sums, counts, self.rows.batch, self.rows.quarter, self.rows.kind).where(counts > 0)  # type: ignore[call-arg]

    def row_for_each(self, places: Column) -> Rows:
        rows = self.boards.row.take(places).astype(np.intp)
        amounts = (column.take(places) for column in self.boards.amounts)
        keys = (column.take(rows) for column in (self.rows.batch, self.rows.quarter, self.rows.kind))
        return Rows(*amounts, np.ones(len(places), np.int8), *keys)  # type: ignore[call-arg]

    def named(self, text: str) -> Column:
        """Which boards have the text in their name, or as their package, in any case."""
        wanted = text.casefold()
        found = np.array([package.casefold() == wanted for package in self.packages], bool).take(self.boards.package)
        letters = wanted.encode()
        hits = np.ones(len(self.names), bool)  # no text runs past the zero at the end
        for offset, letter in enumerate(letters[: len(hits)]):
            hits[: len(hits) - offset] &= self.names[offset:] == letter
        starts = np.concatenate([[0], self.boards.name_end])[:-1]
        return found | np.logical_or.reduceat(hits, starts)


_TABLES: dict[str, type[Table]] = {"rows": Rows, "boards": Boards, "runs": Runs, "marks": Marks}


def narrow(values: Iterable[int] | Column) -> Column:
    """In the fewest bytes. Widen such a column before reckoning with it."""
    column = np.asarray(values, np.int64)
    largest = np.abs(column).max(initial=0)
    return column.astype(
        next(kind for kind in (np.int8, np.int16, np.int32, np.int64) if largest <= np.iinfo(kind).max)
    )


def coded(values: Iterable[Value], known: dict[Value, int] | None = None) -> tuple[list[Value], Column]:
    """The different values, and the place of each among them."""
    places = {} if known is None else known
    codes = narrow([places.setdefault(value, len(places)) for value in values])
    return list(places), codes


def columns_of(rows: Sequence[Sequence[Any]], count: int) -> list[Sequence[Any]]:
    return list(zip(*rows, strict=True)) or [()] * count


def pack(block: Block) -> tuple[bytes, bytes]:
    """Its sums alone, and all of it."""
    return _pack(Sums(*(getattr(block, field.name) for field in fields(Sums)))), _pack(block)


def _pack(sums: Sums) -> bytes:
    used, kind = coded(sums.rows.kind.tolist())
    arrays, plain, file = dict[str, Any](), {"kinds": list(map(known_kinds().__getitem__, used))}, io.BytesIO()
    for name, value in vars(replace(sums, rows=replace(sums.rows, kind=kind))).items():
        if isinstance(value, Table):
            arrays |= {f"{name}.{key}": column for key, column in vars(value).items()}
        elif isinstance(value, np.ndarray):
            arrays[name] = value
        else:
            plain[name] = value
    np.savez_compressed(file, plain=np.frombuffer(json.dumps(plain).encode(), np.uint8), **arrays)
    return file.getvalue()


def unpack(data: bytes) -> Sums:
    with np.load(io.BytesIO(data)) as arrays:
        values = json.loads(arrays["plain"].tobytes())
        numbers = number_kinds(Kind(*kind) for kind in values.pop("kinds"))
        for name, table in _TABLES.items():
            if name == "rows" or "names" in arrays:
                values[name] = table(*(arrays[f"{name}.{field.name}"] for field in fields(table)))
        sums = Block(**values, names=arrays["names"]) if "names" in arrays else Sums(**values)
    return replace(sums, rows=replace(sums.rows, kind=numbers.take(sums.rows.kind)))


def size_bytes(sums: Sums) -> int:
    """About what it takes in memory."""
    parts = (
        part
        for value in vars(sums).values()
        for part in (vars(value).values() if isinstance(value, Table) else [value])
    )
    return sum(
        part.nbytes if isinstance(part, np.ndarray) else 100 * len(part) for part in parts if not isinstance(part, int)
    )
