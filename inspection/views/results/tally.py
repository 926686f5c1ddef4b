"""The tally by dimension, grade and length, and the tables of figures that can be downloaded."""

from io import BytesIO

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.dimension_tally import tally_by_dimension
from inspection.analytics.figure_tables import outturn_table, tally_table
from inspection.analytics.outturn import tally_rows
from inspection.analytics.overview import Overview
from inspection.formats.spreadsheet import WRITERS
from inspection.forms.boards import read_selection

from .filters import compared_by, filter_context


def tally_page(request: HttpRequest) -> HttpResponse:
    """Show how many pieces of each dimension, grade and length the chosen boards gave."""
    query, context = filter_context(request)
    context |= {"dimensions": tally_by_dimension(query), "totals": query.totals}
    return render(request, "tally.html", context)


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
