"""The images to take in: those that a manifest lists, or those found in folders."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..vision.camera import MAX_MM_PER_PX, MIN_MM_PER_PX, Scale
from ..vision.decode import UnreadableImage, check_file_size, is_image_name
from ..vision.naming import DEFAULT_PATTERN, ONLY_FACE, Slot, compile_pattern, natural_key, read_name
from ..vision.overlay import OVERLAY_SUFFIX
from . import BadFile
from .table import Row, column_name, read_number, read_table

SPLITS = "train", "val", "test"
BATCH_COLUMNS = "batch", "line", "shift", "supplier", "product", "declared_species"
COLUMNS = "file", "board", "face", "n", "split", "species", "mm_per_px_along", "mm_per_px_across", *BATCH_COLUMNS
MAX_TEXT = 200
_SHOWN_ERRORS = 20


@dataclass(frozen=True)
class Entry:
    """One image. Its slot's key is its path on disk."""

    slot: Slot
    scale: Scale | None = None
    values: dict[str, str | float] = field(default_factory=dict)  # the row as read

    def text(self, column: str) -> str:
        return str(self.values.get(column, ""))


def read_image_file(key: str) -> bytes:
    try:
        check_file_size(Path(key).stat().st_size)
        return Path(key).read_bytes()
    except OSError as error:
        raise UnreadableImage(f"The file cannot be opened: {error.strerror}.") from None


def find_images(paths: Iterable[Path], pattern: str = DEFAULT_PATTERN) -> list[Entry]:
    """Files are taken as given; folders give the images in them, named from the folder down."""
    compiled, paths = compile_pattern(pattern), list(paths)
    names: dict[Path, str] = {}
    for path in paths:
        if not path.is_dir():
            names.setdefault(path.resolve(), path.as_posix())
            continue
        for file in path.rglob("*"):
            if (
                is_image_name(str(file.relative_to(path)))
                and not file.name.endswith(OVERLAY_SUFFIX)
                and not file.is_dir()
            ):
                names.setdefault(file.resolve(), (file.relative_to(path) if len(paths) == 1 else file).as_posix())
    ordered = sorted(names.items(), key=lambda item: natural_key(item[1]))
    return [Entry(read_name(str(file), name, compiled), values={"file": name}) for file, name in ordered]


def read_manifest(file: Path, pattern: str = DEFAULT_PATTERN) -> list[Entry]:
    entries, errors = [], []
    claimed: dict[tuple[object, ...], tuple[int, Entry]] = {}
    for row in read_table(file, "file"):
        if row.values["file"] and column_name(row.values["file"]) in ("", "total", "sum"):
            continue  # a line or a total under the table
        try:
            entry = _entry(row, file.parent, pattern)
            _check_agreement(entry, row.number, claimed)
            entries.append(entry)
        except ValueError as error:
            errors.append(f"{file}, row {row.number}: {error}.")
    if errors:
        more = [f"And {len(errors) - _SHOWN_ERRORS} more rows."] if len(errors) > _SHOWN_ERRORS else []
        raise BadFile("\n".join(errors[:_SHOWN_ERRORS] + more))
    return entries


def _entry(row: Row, folder: Path, pattern: str) -> Entry:
    text = {name: " ".join(unicodedata.normalize("NFC", value).split()) for name, value in row.values.items()}
    text["file"] = row.values["file"].replace("\\", "/")
    if not text["file"]:
        raise ValueError("the file column is empty")
    if long := next((name for name in COLUMNS[1:] if len(text.get(name, "")) > MAX_TEXT), None):
        raise ValueError(f"{long} is longer than {MAX_TEXT} characters")
    if text.get("split"):
        text["split"] = text["split"].casefold()
        if text["split"] not in SPLITS:
            raise ValueError(f'split is "{text["split"]}"; it must be train, val or test')
    slot = read_name(str(folder / text["file"]), text["file"], compile_pattern(pattern))
    if text.get("board") == Path(text["file"]).stem:
        slot = Slot(slot.key, slot.path, text["board"])  # a whole board, whatever its name looks like
    slot = replace(slot, board=text.get("board") or slot.board)
    if text.get("face") or text.get("n"):
        if not (text.get("n") or "1").isdecimal():
            raise ValueError(f'n is "{text["n"]}"; it must be a whole number')
        slot = replace(
            slot, face=(text.get("face") or ONLY_FACE).casefold(), number=int(text.get("n") or slot.number or 1)
        )
    sizes = {name: _size(name, text[name]) for name in ("mm_per_px_along", "mm_per_px_across") if text.get(name)}
    if len(sizes) == 1:
        raise ValueError("give both mm_per_px_along and mm_per_px_across, or neither")
    return Entry(slot, Scale(*sizes.values()) if sizes else None, {**text, **sizes})


def _size(column: str, text: str) -> float:
    try:
        size = read_number(text)
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from None
    if not MIN_MM_PER_PX <= size <= MAX_MM_PER_PX:
        raise ValueError(f"{column} is {text}; it must be from {MIN_MM_PER_PX} to {MAX_MM_PER_PX:g} millimetres")
    return size


def _check_agreement(entry: Entry, number: int, claimed: dict[tuple[object, ...], tuple[int, Entry]]) -> None:
    """Rows of one board must agree about it, and each must have a place of its own."""
    if not entry.text("board"):
        return
    board = (*(entry.text(column) for column in BATCH_COLUMNS), entry.slot.board)
    first_number, first = claimed.setdefault(board, (number, entry))
    if (first.scale, first.text("split"), first.text("species")) != (
        entry.scale,
        entry.text("split"),
        entry.text("species"),
    ):
        raise ValueError(f"board {entry.slot.board} has another scale, split or species in row {first_number}")
    other_number, other = claimed.setdefault((*board, entry.slot.face, entry.slot.number), (number, entry))
    if other.slot.key != entry.slot.key:
        raise ValueError(
            f"board {entry.slot.board} is also in row {other_number}; tell its images apart with face and n columns"
        )
