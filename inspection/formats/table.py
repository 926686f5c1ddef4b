"""Read a table as people save it: CSV with any usual separator, or Excel, with titles and gaps around it."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from . import BadFile

MAX_ROWS = 500_000
MAX_TABLE_BYTES = 100_000_000
_HEADER_WITHIN_ROWS = 30
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    values: dict[str, str]


def read_table(file: Path, key_column: str) -> list[Row]:
    """The header is the first row that has `key_column`. Column names come back in lower case with underscores."""
    try:
        if file.stat().st_size > MAX_TABLE_BYTES:
            raise BadFile(f"{file} is larger than the limit of {MAX_TABLE_BYTES // 1_000_000} MB.")
        for cells in _sheets(file) if file.suffix.lower() == ".xlsx" else _readings(file):
            for number, row in enumerate(islice(cells, _HEADER_WITHIN_ROWS), 1):
                if key_column in (header := [column_name(cell) for cell in row]):
                    return _rows(file, header, cells, number + 1)
    except OSError as error:
        raise BadFile(f"{file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadFile(f'{file} is not UTF-8 text. Save it as "CSV UTF-8" or as an .xlsx workbook.') from None
    except csv.Error as error:
        raise BadFile(f"{file} is not a well-formed table: {error}.") from None
    raise BadFile(f'{file} has no header row with a "{key_column}" column in its first {_HEADER_WITHIN_ROWS} rows.')


def column_name(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text).strip("_").casefold()


def read_number(text: str) -> float:
    """With a decimal point or a decimal comma."""
    if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text.strip()):
        raise ValueError(f'"{text}" is not a positive number')
    return float(text.replace(",", "."))


def _readings(file: Path) -> Iterator[Iterator[Sequence[str]]]:
    text = file.read_text(encoding="utf-8-sig")
    for separator in _SEPARATORS:
        yield csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _sheets(file: Path) -> Iterator[Iterator[Sequence[str]]]:
    from openpyxl import load_workbook

    try:
        workbook = load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise BadFile(f"{file} is not an Excel workbook, or it is damaged.") from None
    for sheet in workbook.worksheets:
        yield ([_cell_text(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows())


def _cell_text(value: object, number_format: str | None) -> str:
    if isinstance(value, int) and re.fullmatch("0+", number_format or ""):
        return str(value).zfill(len(number_format or ""))  # board 00123, shown with its zeros
    return "" if value is None else str(value)


def _rows(file: Path, header: list[str], cells: Iterator[Sequence[str]], first_number: int) -> list[Row]:
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise BadFile(f'{file} has two columns named "{twice}". Remove or rename one.')
    rows: list[Row] = []
    for number, row in enumerate(cells, first_number):
        values = [cell.strip() for cell in row]
        if not any(values) or all(column_name(value) == name for value, name in zip(values, header, strict=False)):
            continue
        if any(values[len(header) :]):
            raise BadFile(f"{file}, row {number} has more values than the header has columns. Check its separators.")
        if len(rows) == MAX_ROWS:
            raise BadFile(f"{file} has more than the limit of {MAX_ROWS:,} rows. Split it.")
        values += [""] * (len(header) - len(values))
        rows.append(Row(number, {name: value for name, value in zip(header, values, strict=False) if name}))
    return rows
