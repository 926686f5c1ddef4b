"""Rename or remove a line."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from inspection.forms.lines import LineForm
from inspection.intake.lines.line_removal import LineInUse, check_removable, remove_line
from inspection.models import Batch, Destination, Line, Watch
from inspection.views.questions import ask_first


def line_details(request: HttpRequest, line_id: int) -> HttpResponse:
    """Show the form for the line's name, and take either of its buttons."""
    line = get_object_or_404(Line, pk=line_id)
    if "remove" in request.POST:
        return _remove(request, line)
    form = LineForm(request.POST or None, instance=line)
    context = {"name": line.name, "line": line, "form": form}  # before the check puts the typed name in the line
    return redirect(form.save()) if form.is_valid() else render(request, "lines/details.html", context)


def _remove(request: HttpRequest, line: Line) -> HttpResponse:
    try:
        check_removable(line)
        ask_first(request, f"Remove {line}?", _what_is_lost(line), "Remove the line")
        is_gone = remove_line(line)
    except LineInUse as error:
        messages.error(request, str(error))
        return redirect(request.path)
    later = f"The deleted batches of {line} are being erased. The line goes when that is done."
    messages.success(request, f"{line} was removed." if is_gone else later)
    return redirect("lines")


def _what_is_lost(line: Line) -> str:
    counts = {
        "Deleted batches that can no longer be restored": Batch.with_deleted.filter(line=line).count(),
        "Rollers, with their logs": line.rollers.count(),
        "Alerts": line.alerts.count(),
        "Addresses that get only its alerts": Destination.objects.filter(line=line).count(),
    }
    sentences = ["Its camera set-up is lost, and this cannot be undone."]
    sentences += [f"{watch.folder} is no longer watched; its files stay." for watch in Watch.objects.filter(line=line)]
    sentences += [f"The {source.face} camera is no longer read." for source in line.camera_sources.all()]
    return "\n".join([*sentences, *(f"{what}: {count}." for what, count in counts.items() if count)])
