"""The pages of a line's camera sources: their live pictures, and their addresses."""

from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.vary import vary_on_headers

from inspection.forms.camera_sources import FORMS, SourceForm, free_faces
from inspection.intake.sources.editing import remove_source
from inspection.intake.sources.frame_folder import frame_times
from inspection.intake.sources.reporting import live_views
from inspection.models import CameraSource, Line, SourceState
from inspection.views.questions import ask_first
from inspection.vision.units import counted


def live_context(line: Line) -> dict[str, Any]:
    """Return what `sources/_live.html` needs."""
    return {"line": line, "live_views": live_views(line), "moment": int(timezone.now().timestamp())}


@vary_on_headers("HX-Request")
def sources_page(request: HttpRequest, line_id: int) -> HttpResponse:
    """Show each source's live picture with advice. htmx gets only those."""
    context = live_context(get_object_or_404(Line, pk=line_id))
    if "HX-Request" in request.headers:
        return render(request, "sources/_live.html", context)
    kinds = CameraSource.Kind.choices if free_faces(context["line"]) else []
    return render(request, "sources/sources.html", context | {"kinds": kinds})


@never_cache
def live_picture(request: HttpRequest, line_id: int, source_id: int) -> HttpResponse:
    states = SourceState.objects.filter(source=source_id, source__line=line_id)
    if not (picture := states.values_list("picture", flat=True).first()):
        raise Http404
    return HttpResponse(bytes(picture), "image/jpeg")


@sensitive_post_parameters("secret_address")
def new_source(request: HttpRequest, line_id: int, kind: str) -> HttpResponse:
    line = get_object_or_404(Line, pk=line_id)
    if kind not in FORMS:
        raise Http404
    return _edit(request, CameraSource(line=line, kind=kind, along=line.along or "x"))


@sensitive_post_parameters("secret_address")
def source_page(request: HttpRequest, line_id: int, source_id: int) -> HttpResponse:
    """Change or remove a source."""
    source = get_object_or_404(CameraSource, pk=source_id, line=line_id)
    if "remove" not in request.POST:
        return _edit(request, source)
    ask_first(
        request, f"Remove the {source}?", "It is no longer read, and its address is lost. Its boards stay.", "Remove"
    )
    remove_source(source)
    return redirect("camera-sources", line_id)


def _edit(request: HttpRequest, source: CameraSource) -> HttpResponse:
    form = FORMS[source.kind](request.POST if request.method == "POST" else None, instance=source)
    if not form.is_valid():
        return render(request, "sources/source.html", {"line": source.line, "source": source, "form": form})
    if source.kind == CameraSource.Kind.FRAMES:
        _ask_about_frames(request, form)
    form.save()
    messages.success(request, f"The {source.face} camera is saved.")
    return redirect("camera-sources", source.line_id)


def _ask_about_frames(request: HttpRequest, form: SourceForm) -> None:
    """Ask before the frames that lie in a new folder are read, since they may be old, or be deleted."""
    source = form.instance
    if "address" not in form.changed_data or form.cleaned_data["only_new"]:
        return
    try:
        count = len(frame_times(Path(source.address)))
    except OSError:  # the source's own card will say so
        return
    if count:
        deletion = " The frames are then deleted, which cannot be undone." if source.delete_taken else ""
        consequence = (
            f"The boards in them are counted as boards of {source.line}.{deletion}\n"
            f"To take only what comes from now on, cancel and tick “{form['only_new'].label}”."
        )
        ask_first(request, f"Read the {counted(count, 'frame')} in {source.address}?", consequence, "Read them")
