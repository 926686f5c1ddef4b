"""The filter bar that the pages of results share."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.overview import COMPARED
from inspection.analytics.periods import PERIODS
from inspection.analytics.search_period import earlier_boards, newest_searched
from inspection.analytics.selection import EVERY_BOARD, Selection
from inspection.forms.boards import filter_form, narrowings, read_selection
from inspection.intake.changes.pending_changes import are_boards_changing
from inspection.models import Mill


def filter_context(request: HttpRequest, with_period: bool = True, **fixed: Any) -> tuple[BoardQuery, dict[str, Any]]:
    """Return the boards that the address asks for, and what `_filters.html` needs.

    `fixed` holds the filters that the page itself sets.
    """
    asked, problems = read_selection(request.GET)
    query = whole = BoardQuery(asked.but(**fixed), may_lag=True)
    if with_period:
        query = query.but(source="").with_period().but(source=query.chosen.source)
    chosen, searched = query.chosen, newest_searched(query, with_sources=with_period)
    earlier = earlier_boards(chosen, searched.chosen)
    return searched, {
        "chosen": searched.chosen,
        "earlier_query": earlier and urlencode(earlier.values),
        "every_board_query": urlencode(chosen.but(search=EVERY_BOARD).values),
        "filters": filter_form(chosen),
        "periods": _periods(request, asked) if with_period else [],
        "filter_problems": problems,
        "narrowings": [
            (text, rest.url().partition("?")[2]) for text, rest in narrowings(chosen.but(**dict.fromkeys(fixed, "")))
        ],
        "currency": Mill.current().currency,
        "is_catching_up": whole.scope.is_lagging,
        "is_whole_name": query.whole_names is not None,
        "is_changing": are_boards_changing(),
        "is_backfilling": searched.awaits_backfill,
    }


def changed_query(request: HttpRequest, **changes: str) -> str:
    """Return the query of the page's address with these values changed. An empty value is left out."""
    values = request.GET.dict() | {"page": ""} | changes
    return urlencode({name: value for name, value in values.items() if value})


def compared_by(request: HttpRequest) -> str:
    """Return which of `COMPARED` the address asks to set side by side."""
    by = request.GET.get("by", "")
    return by if by in COMPARED else next(iter(COMPARED))


def _periods(request: HttpRequest, asked: Selection) -> list[tuple[str, str, bool]]:
    """Return the title and query of each period that is one click away, and whether it is the chosen one."""
    untimed = asked.but(since=None, until=None, batch=None)
    kept = untimed.values | ({"by": compared_by(request)} if "by" in request.GET else {})
    links = [
        (title, urlencode(kept | {"period": name}), request.GET.get("period") == name)
        for name, title in PERIODS.items()
    ]
    return [*links, ("Two weeks", urlencode(kept), asked == untimed)]
