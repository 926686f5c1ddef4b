"""Lay a tally out as a mill writes it: a table for each dimension, with grades down and lengths across."""

from collections.abc import Sequence
from dataclasses import dataclass

from more_itertools import map_reduce

from .board_query import BoardQuery
from .outturn import TallyRow, tally_rows


@dataclass(frozen=True)
class TallyLine:
    """One line of a dimension's table: the pieces of each of its lengths, and what they come to."""

    title: str
    counts: list[int]
    pieces: int
    total_mm: int
    volume_m3: float
    value_money: float


@dataclass(frozen=True)
class Dimension:
    """The tally of one thickness and width, with a line for each grade and a column for each length."""

    title: str
    lengths_mm: list[int | None]
    lines: list[TallyLine]
    total: TallyLine


def tally_by_dimension(query: BoardQuery) -> list[Dimension]:
    """Return the table of each dimension that the query's sold pieces have."""
    groups = map_reduce(tally_rows(query), lambda row: (row.thickness_mm, row.width_mm))
    return [_dimension(rows) for rows in groups.values()]


def _dimension(rows: list[TallyRow]) -> Dimension:
    lengths_mm = sorted({row.length_mm for row in rows}, key=lambda length_mm: length_mm or 0)
    lines = [_line(grade, own, lengths_mm) for grade, own in map_reduce(rows, lambda row: row.grade).items()]
    return Dimension(
        _title(rows[0].thickness_mm, rows[0].width_mm), lengths_mm, lines, _line("Total", rows, lengths_mm)
    )


def _title(thickness_mm: float | None, width_mm: float | None) -> str:
    if thickness_mm and width_mm:
        return f"{thickness_mm:g} × {width_mm:g} mm"
    if thickness_mm:
        return f"{thickness_mm:g} mm thick, of measured widths"
    return f"{width_mm:g} mm wide, of no declared thickness" if width_mm else "No declared dimension"


def _line(title: str, rows: list[TallyRow], lengths_mm: Sequence[int | None]) -> TallyLine:
    return TallyLine(
        title,
        [sum(row.pieces for row in rows if row.length_mm == length_mm) for length_mm in lengths_mm],
        sum(row.pieces for row in rows),
        sum(row.total_mm for row in rows),
        sum(row.volume_m3 or 0 for row in rows),
        sum(row.value_money or 0 for row in rows),
    )
