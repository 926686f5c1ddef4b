"""The filter bar that the pages of results share."""

from collections.abc import Collection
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
from inspection.units import time_span

_NO_FILTERS = "by", "sort", "view"  # these say how a page shows its boards, and outlast a change of filters


def filter_context(
    request: HttpRequest, with_period: bool = True, subject: Collection[str] = (), **fixed: Any
) -> tuple[BoardQuery, dict[str, Any]]:
    """Return the boards that the address asks for, and what `_filters.html` needs.

    `fixed` holds the filters that the page itself sets. `subject` names those that it cannot do without.
    """
    asked, problems = read_selection(request.GET)
    period = _named_period(request)
    query = whole = BoardQuery(asked.but(**fixed), may_lag=True)
    if with_period:
        query = query.but(source="").with_period().but(source=query.chosen.source)
    chosen, searched = query.chosen, newest_searched(query, with_sources=with_period)
    earlier = earlier_boards(chosen, searched.chosen)
    return searched, {
        "chosen": searched.chosen,
        "earlier_query": earlier and urlencode(earlier.values),
        "every_board_query": urlencode(chosen.but(search=EVERY_BOARD).values),
        "filters": filter_form(asked.but(**fixed), period),
        "kept_values": [(name, request.GET[name]) for name in _NO_FILTERS if name in request.GET],
        "usual_time": "" if asked.since or asked.until else time_span(chosen.since, chosen.until),
        "periods": _periods(request, asked) if with_period else [],
        "filter_problems": problems,
        "chips": _chips(request, asked, period, {*fixed, *subject}),
        "currency": Mill.current().currency,
        "is_catching_up": whole.scope.is_lagging,
        "is_whole_name": query.whole_names is not None,
        "is_changing": are_boards_changing(),
        "is_backfilling": searched.awaits_backfill,
    }


def _named_period(request: HttpRequest) -> str:
    """Return the name of the period that the address asks for, unless times that were typed have replaced it."""
    period = request.GET.get("period", "")
    is_replaced = any([*request.GET.getlist("since"), *request.GET.getlist("until")])
    return period if period in PERIODS and not is_replaced else ""


def _chips(request: HttpRequest, asked: Selection, period: str, hidden: set[str]) -> list[tuple[str, str]]:
    """Return each filter in words, with the query of the same page without it."""
    described = narrowings(asked)
    if times := time_span(asked.since, asked.until):
        described.insert(
            0, (f"{PERIODS[period]}, {times}" if period else times.capitalize(), ("since", "until", "period"))
        )
    return [
        (text, changed_query(request, **dict.fromkeys(names, "")))
        for text, names in described
        if hidden.isdisjoint(names)
    ]


def changed_query(request: HttpRequest, **changes: str) -> str:
    """Return the query of the page's address with these values changed. An empty value is left out."""
    values = dict(request.GET.lists()) | {name: [value] for name, value in ({"page": ""} | changes).items()}
    return urlencode({name: own for name, own in values.items() if any(own)}, doseq=True)  # a time has two values


def compared_by(request: HttpRequest) -> str:
    """Return which of `COMPARED` the address asks to set side by side."""
    by = request.GET.get("by", "")
    return by if by in COMPARED else next(iter(COMPARED))


def _periods(request: HttpRequest, asked: Selection) -> list[tuple[str, str, bool]]:
    """Return the title and query of each period that is one click away, and whether it is the chosen one."""
    untimed = asked.but(since=None, until=None, batch=None)
    kept = untimed.values | ({"by": compared_by(request)} if "by" in request.GET else {})
    links = [
        (title, urlencode(kept | {"period": name}), _named_period(request) == name) for name, title in PERIODS.items()
    ]
    return [*links, ("Two weeks", urlencode(kept), asked == untimed)]
