"""The tally by dimension, grade and length, and the tables of figures that can be downloaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from more_itertools import map_reduce

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.figure_tables import outturn_table, tally_table
from inspection.analytics.outturn import TallyRow, tally_rows
from inspection.analytics.overview import Overview
from inspection.formats.spreadsheet import WRITERS
from inspection.forms.boards import read_selection

from .filters import compared_by, filter_context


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


def tally_page(request: HttpRequest) -> HttpResponse:
    """Show how many pieces of each dimension, grade and length the chosen boards gave."""
    query, context = filter_context(request)
    groups = map_reduce(tally_rows(query), lambda row: (row.thickness_mm, row.width_mm))
    context |= {"dimensions": [_dimension(rows) for rows in groups.values()], "totals": query.totals}
    return render(request, "tally.html", context)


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


def figure_file(request: HttpRequest, name: str, suffix: str) -> HttpResponseBase:
    """Export the tally or the outturn of the chosen boards as a CSV file or an Excel workbook."""
    chosen, problems = read_selection(request.GET)
    if problems:
        messages.error(request, f"Nothing was exported. {' '.join(problems)}")
        return redirect(chosen.url("tally" if name == "tally" else "home"))
    query, file = BoardQuery(chosen), BytesIO()
    table = tally_table(tally_rows(query)) if name == "tally" else outturn_table(Overview(query), compared_by(request))
    WRITERS[suffix](file, *table)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.{suffix}")
