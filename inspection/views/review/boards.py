"""The list of boards, its export as a table, and the page of one board."""

from tempfile import TemporaryFile
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.board_rows import board_rows
from inspection.analytics.listing import Listing, neighbours
from inspection.analytics.rollers.sources import diagnosis
from inspection.analytics.search_period import newest_searched
from inspection.analytics.sorted_listing import ORDERS, SortedListing
from inspection.formats.spreadsheet import MOST_ROWS, WRITERS
from inspection.forms.boards import read_selection
from inspection.forms.overrides import OverrideForm
from inspection.intake.changes.face_directions import is_unanswered
from inspection.intake.changes.pending_changes import newest_board_id
from inspection.labels.revisions import newest_revision
from inspection.models import Board
from inspection.packages.assigning import MOST_BOARDS
from inspection.review.corrections import is_audit_closed
from inspection.storage.model_store import active_model
from inspection.views.results.filters import filter_context

from .board_tasks import audit_context, queue_context
from .viewer import board_context

BOARDS_PER_PAGE = 25
_ROWS_PER_PAGE = 50


def board_list(request: HttpRequest) -> HttpResponse:
    """List the chosen boards as a wall of pictures or as a table, in the order that the address names."""
    newest = newest_board_id()  # read first, so that no later board is taken for one of the list
    query, context = filter_context(request, with_period=False)
    order, is_table, totals = _order_of(request), request.GET.get("view") == "table", query.counter.whole
    listing = SortedListing(query, order) if order else Listing(query)
    if isinstance(listing, SortedListing) and len(listing) < totals.boards:
        earlier = query.chosen.but(until=listing.covered.chosen.since)
        view = {"view": "table"} if is_table else {}
        context["sorted_since"] = earlier.until
        context["unsorted_query"] = urlencode(earlier.values | view | {"sort": order})
    context |= {
        "page": Paginator(listing, _ROWS_PER_PAGE if is_table else BOARDS_PER_PAGE).get_page(request.GET.get("page")),
        "totals": totals,
        "board_query": _filter_query(request),
        "show_batch": True,
        "is_table": is_table,
        "orders": ORDERS,
        "order_title": ORDERS.get(order),
        "columns": _columns(order),
        "newest_board_id": newest,
        "can_pack_all": totals.boards <= MOST_BOARDS,
    }
    return render(request, "boards/list.html", context)


def _order_of(request: HttpRequest) -> str:
    """Return the name of the order that the address asks for, or an empty text for the usual one."""
    order = request.GET.get("sort", "")
    return order if order in ORDERS else ""


def _columns(order: str) -> dict[str, dict[str, str]]:
    """Return for each column of the table how it is sorted now, and the order that a click on its heading gives."""
    columns: dict[str, dict[str, str]] = {}
    for name in ORDERS:
        if name != order:
            columns.setdefault(name.removeprefix("-"), {"next_order": name})
    if order:
        columns[order.removeprefix("-")]["direction"] = "descending" if order.startswith("-") else "ascending"
    return columns


def board_table(request: HttpRequest, suffix: str) -> HttpResponseBase:
    """Export the chosen boards as a CSV file or an Excel workbook."""
    chosen, problems = read_selection(request.GET)
    if (query := BoardQuery(chosen)).counter.whole.boards > MOST_ROWS:
        problems.append(f"A table holds at most {MOST_ROWS:,} boards. Choose a shorter time.")
    if problems:
        messages.error(request, f"Nothing was exported. {' '.join(problems)}")
        return redirect(chosen.url())
    file = TemporaryFile()  # noqa: SIM115  # the response closes it
    WRITERS[suffix](file, *board_rows(query))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"boards.{suffix}")


def board_page(request: HttpRequest, board_id: int) -> HttpResponse:
    """Show one board. The address says how: from a list, to edit, from the day's queue, or for an audit."""
    board = get_object_or_404(Board.objects.select_related("batch__line", "verdict__inspection__model"), pk=board_id)
    if "HX-Request" in request.headers:  # the page of a waiting board, asking whether it is done
        return HttpResponse(status=204, headers={} if board.job_id else {"HX-Refresh": "true"})
    blind, queued = "audit" in request.GET, "queue" in request.GET
    if blind and is_audit_closed(newest_revision(board)):
        messages.info(request, f"{board} has been changed since its audit, so the audit's answer is final.")
        return redirect(f"{board.get_absolute_url()}?edit")
    editing = blind or queued or "edit" in request.GET
    context: dict[str, Any] = {
        "board": board,
        "board_query": _filter_query(request),
        "editing": editing,
        "blind": blind,
    }
    if blind:
        context |= audit_context(board, "X-Ahead" in request.headers)
    elif queued:
        context |= queue_context(board)
    else:
        listed = newest_searched(BoardQuery(read_selection(request.GET)[0]))
        order = _order_of(request)
        around = SortedListing(listed, order).neighbours(board) if order else neighbours(board, listed)
        context["previous"], context["next"] = around
    if verdict := board.current:
        context |= board_context(board, verdict, editing, blind, queued)
        context["is_direction_open"] = verdict.inspection.face_count > 1 and is_unanswered(board.batch)
        context["diagnosis"] = [] if editing else diagnosis(board)
        context |= {"species_model": active_model("species"), "override_form": OverrideForm(None, board)}
    return render(request, "boards/board.html", context | {"in_review": blind or queued})


def _filter_query(request: HttpRequest) -> str:
    """Return the list's filters, which the board page keeps so that previous and next stay within the list."""
    query = request.GET.copy()
    query.pop("page", None)
    return f"?{query.urlencode()}" if query else ""
