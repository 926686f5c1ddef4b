"""The pages on which a line's decisions are set up, tested, switched on and looked up."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from inspection.decisions.record import lug_in, queue_test, switch_off
from inspection.decisions.status import RECENT_MINUTES, grades_in_force, recent_decisions
from inspection.forms.decisions import ConnectionForm, SortingForm
from inspection.jobs import clock
from inspection.models import Decision, Line, Output
from inspection.views.questions import ask_first

_ROWS_PER_PAGE = 25
_LATEST_ROWS = 8


@vary_on_headers("HX-Request")
def decisions_page(request: HttpRequest, line_id: int) -> HttpResponse:
    """Show how the decisions are going, and take the form for the bins. htmx gets only the status."""
    line = get_object_or_404(Line, pk=line_id)
    if (output := Output.objects.filter(line=line).first()) is None:
        return render(request, "decisions/page.html", {"line": line})
    context = _status(output)
    if "HX-Request" in request.headers:
        return render(request, "decisions/_status.html", context)
    form = SortingForm(request.POST or None, Output.objects.get(pk=output.pk), grades_in_force())
    if form.is_valid():
        form.store()
        messages.success(request, "The bins and times are saved.")
        return redirect("decisions", line.pk)
    return render(request, "decisions/page.html", context | {"form": form})


def _status(output: Output) -> dict[str, Any]:
    latest = list(output.line.decisions.order_by("-id")[:_LATEST_ROWS])
    last = latest[0] if latest else None
    return {
        "line": output.line,
        "output": output,
        "recent": recent_decisions(output),
        "minutes": RECENT_MINUTES,
        "rows": latest,
        "test": last if last and last.fallback == Decision.Fallback.TEST else None,
        "is_test_overdue": last and last.closed_at is None and last.expires_at < clock.now(),
        "without_bin": [grade for grade in grades_in_force() if grade not in output.bins],
    }


def record_page(request: HttpRequest, line_id: int) -> HttpResponse:
    """List what was sent, newest first, or find a board's message by its name, lug or sequence number."""
    line, wanted = get_object_or_404(Line, pk=line_id), request.GET.get("find", "").replace("\0", "").strip()
    rows = line.decisions.order_by("-id")
    if wanted:
        number = lug_in(wanted) if wanted.isdecimal() else None
        by_number = Q() if number is None else Q(lug=number) | Q(sequence=number)
        rows = rows.filter(Q(board_name__iexact=wanted) | by_number)
    page = Paginator(rows, _ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "decisions/record.html", {"line": line, "page": page, "rows": page, "wanted": wanted})


def connection_page(request: HttpRequest, line_id: int) -> HttpResponse:
    """Edit the machine's address. The live demo's line has none to edit, so it can reach no real machine."""
    line = get_object_or_404(Line, pk=line_id, synthetic=False)
    new = Output(line=line, topic=f"timberweb/line-{line.pk}", node_pattern="ns=2;s=Timberweb.{name}")
    form = ConnectionForm(request.POST or None, instance=Output.objects.filter(line=line).first() or new)
    if not form.is_valid():
        return render(request, "decisions/connection.html", {"line": line, "form": form})
    form.store()
    messages.success(request, "The connection is saved.")
    return redirect("decisions", line.pk)


def own_certificate(request: HttpRequest, line_id: int) -> HttpResponse:
    """Give the certificate by which an OPC UA server can trust Timberweb."""
    if not (certificate := get_object_or_404(Output, line=line_id).own_certificate):
        raise Http404
    headers = {"Content-Disposition": 'attachment; filename="timberweb.pem"'}
    return HttpResponse(certificate, content_type="application/x-pem-file", headers=headers)


@require_POST
def switch(request: HttpRequest, line_id: int) -> HttpResponse:
    """Switch the decisions on or off, after a question, or send a test message."""
    output = get_object_or_404(Output, line=line_id, line__synthetic=False)
    own, action = Output.objects.filter(pk=output.pk), request.POST.get("action")
    if action == "off" and output.is_on:
        loss = "The heartbeat stops, and the machine gets neither decisions nor fallbacks."
        ask_first(request, f"Stop the decisions of {output.line}?", loss, "Switch off")
        switch_off(own)
    elif output.fallback_bin is None:
        messages.error(request, "Save the bins first.")
    elif action == "test":
        queue_test(output.line)
    elif action == "on" and not output.is_on:
        effect = f"From now on, each new board's decision goes to {output.host}, and may move the machine."
        ask_first(request, f"Send the decisions of {output.line}?", effect, "Switch on")
        own.update(is_on=True)
    return redirect("decisions", line_id)
