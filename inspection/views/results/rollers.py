"""The pages of rollers: the register, each roller's record and log, and the evidence for one run of marks."""

from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from inspection.analysis.diagnosis import SHOWN_STRENGTH
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.rollers.record import around_maintenance, saving, source_charts
from inspection.analytics.rollers.register import delete_roller, evidence_picture, save_roller
from inspection.analytics.rollers.sources import (
    SOURCES_PER_PAGE,
    MarkSource,
    clearest_runs,
    rollers_of,
    source_title,
    sources,
)
from inspection.forms.rollers import MaintenanceForm, RollerForm
from inspection.models import Line, Maintenance, Mark, Mill, Roller
from inspection.units import clock
from inspection.views.questions import ask_first
from inspection.views.review.pictures import picture_response
from inspection.views.users import signed_in

from .dashboard import damage_maps
from .filters import filter_context

_SHOWN_RUNS, _COMPARED_ENTRIES = 2, 6


def rollers_page(request: HttpRequest) -> HttpResponse:
    """List the sources of marks on the chosen boards, and the register of rollers."""
    query, context = filter_context(request)
    register, line = Roller.objects.select_related("line"), query.chosen.line
    page = Paginator(sources(query), SOURCES_PER_PAGE).get_page(request.GET.get("page"))
    context |= {"page": page, "sources": page.object_list, "register": register.filter(line=line) if line else register}
    return render(request, "rollers/list.html", context)


def roller_page(request: HttpRequest, roller_id: int) -> HttpResponse:
    """Show a roller's record, and add an entry to its maintenance log."""
    roller = get_object_or_404(Roller.objects.select_related("line"), pk=roller_id)
    form = MaintenanceForm(request.POST or None)
    if form.is_valid():
        roller.log.create(author=signed_in(request), **form.cleaned_data)
        return redirect(request.get_full_path())
    query, context = filter_context(request, line=roller.line, source=str(roller.pk))
    log = list(roller.log.select_related("author"))
    fitting = sources(query.but(source=""), roller)
    own = next((one for one in fitting if one.chosen.source == query.chosen.source), None)
    context |= {
        "roller": roller,
        "title": roller.name,
        "form": form,
        "shown_strength": SHOWN_STRENGTH,
        "log": around_maintenance(roller, log, _COMPARED_ENTRIES, query),
        "older": log[:-_COMPARED_ENTRIES][::-1],
        "shared": [one for one in fitting if len(one.rollers) > 1],
    }
    return render(request, "rollers/roller.html", context | _record(query, own, log))


def source_page(request: HttpRequest) -> HttpResponse:
    """Show the record of marks that no one roller explains."""
    query, context = filter_context(request, subject=("line", "source"))
    chosen = query.chosen
    if not (chosen.source and chosen.line):
        raise Http404
    record = _record(query, next(iter(sources(query)), None), [])
    title = record["source"].title if record["source"] else source_title(chosen.source, rollers_of(chosen.source))
    return render(request, "rollers/source.html", context | record | {"title": title})


def _record(query: BoardQuery, source: MarkSource | None, log: list[Maintenance]) -> dict[str, Any]:
    """Return the saving, charts, maps and pictures of one source of marks."""
    if source is None:
        return {"source": None}
    events = [(entry.done_at, entry.note) for entry in log]
    return {
        "source": source,
        "saving": saving(query, source),
        "charts": source_charts(query, source, Mill.current().currency, events),
        "maps": damage_maps(query),
        "runs": clearest_runs(query, _SHOWN_RUNS),
    }


def edit_roller(request: HttpRequest, roller_id: int | None = None) -> HttpResponse:
    roller = get_object_or_404(Roller, pk=roller_id) if roller_id else None
    if roller and "delete" in request.POST:
        loss = "Its maintenance log goes with it, for good. For a roller that was taken out, set “until” instead."
        ask_first(request, f"Delete the roller {roller}?", loss, "Delete the roller")
        delete_roller(roller)
        return redirect("rollers")
    initial = {} if roller else {"line": request.GET.get("line") or Line.objects.first()}
    form = RollerForm(request.POST or None, instance=roller, initial=initial)
    if not form.is_valid():
        return render(request, "rollers/edit.html", {"form": form, "roller": roller})
    save_roller(form.instance)
    return redirect(form.instance)


@require_POST
def delete_entry(request: HttpRequest, entry_id: int) -> HttpResponse:
    """Remove an entry from a roller's maintenance log."""
    entry = get_object_or_404(Maintenance, pk=entry_id)
    loss = f"“{entry.note}”, of {clock(entry.done_at)}, is removed from the log of {entry.roller} for good."
    ask_first(request, "Remove this log entry?", loss, "Remove the entry")
    entry.delete()
    return redirect(entry.roller)


def _mark(board_id: int, index: int) -> Mark:
    marks = Mark.objects.select_related("board__batch__line", "board__verdict__inspection")
    return get_object_or_404(marks, board=board_id, board__deleted_at=None, index=index)


def evidence(request: HttpRequest, board_id: int, index: int) -> HttpResponse:
    """Show one run of marks, and why each roller of its line fits it or does not."""
    mark = _mark(board_id, index)
    fitting = rollers_of(mark.rollers)
    register = [
        (roller, roller in fitting, roller.shape.objection(mark.run) or "one turn of it is not the longer repeat")
        for roller in mark.board.batch.line.rollers.all()
    ]
    return render(request, "rollers/evidence.html", {"mark": mark, "fitting": fitting, "register": register})


def picture(request: HttpRequest, board_id: int, index: int, kind: str) -> HttpResponse:
    """Return one of the pictures of a run of marks."""
    mark = _mark(board_id, index)
    response = picture_response(lambda: evidence_picture(mark, kind))
    response["Cache-Control"] = "private, no-cache"  # a correction gives the same address to another finding
    return response
