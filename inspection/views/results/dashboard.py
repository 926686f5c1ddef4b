"""The dashboard, which says how the mill did and what it should fix."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inspection.analysis import cells
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.headlines import earlier_selection, headlines
from inspection.analytics.overview import COMPARED, LEADING_SOURCES, Overview, lines_on_trial
from inspection.analytics.rollers.mark_sums import damage_by_cell
from inspection.analytics.totals import Totals
from inspection.models import Batch
from inspection.units import time_span
from inspection.views.users import signed_in

from .filters import changed_query, compared_by, filter_context

_CELL_HEIGHT = 22  # in pixels
_LONG_COUNT = 10_000  # from here on, a cell has room for thousands only


def dashboard(request: HttpRequest) -> HttpResponse:
    """Show the figures of the chosen boards. While there is no batch, a manager is sent to the upload page."""
    if not Batch.objects.exists() and signed_in(request).is_manager:
        return redirect("upload")
    query, context = filter_context(request)
    shown, by = Overview(query), compared_by(request)
    # A search that reads boards one by one is kept short, so it has no period before.
    earlier = earlier_selection(query) if query.has_summed_sources else None
    before = query.but(**vars(earlier)).totals if earlier else Totals()
    context |= {
        "overview": shown,
        "headlines": headlines(shown, before),
        "earlier": earlier,
        "earlier_time": earlier and time_span(earlier.since, earlier.until),
        "before": before,
        "causes": shown.causes,
        "sources": shown.sources[:LEADING_SOURCES],
        "charts": shown.charts,
        "by": by,
        "groups": shown.groups(by),
        "group_choices": [(name, title, changed_query(request, by=name)) for name, title in COMPARED.items()],
        "maps": damage_maps(query),
        "on_trial": lines_on_trial(query),
    }
    return render(request, "dashboard.html", context)


def damage_maps(query: BoardQuery) -> dict[str, list[dict[str, Any]]]:
    """Return the damaged cells of each face, laid out for `_damage_maps.html`. Places along are in per cent."""
    chosen, counts = query.chosen, damage_by_cell(query)
    most = max((max(grid) for grid in counts.values()), default=1)
    urls = {face: chosen.but(marks="faults", face=face, cell=None).url() for face in counts}
    return {
        face: [
            {
                "x": round(100 * (cell % cells.ALONG) / cells.ALONG, 3),
                "middle": round(100 * (cell % cells.ALONG + 0.5) / cells.ALONG, 3),
                "y": _CELL_HEIGHT * (cell // cells.ALONG),
                "count": count,
                "label": f"{count:,}" if count < _LONG_COUNT else f"{count / 1000:,.0f}k",
                "shade": round(count / most, 2),
                "place": cells.describe(cell),
                "url": f"{urls[face]}&cell={cell}",
            }
            for cell, count in enumerate(grid)
            if count
        ]
        for face, grid in counts.items()
    }
