"""The pages of lines and shifts."""

from typing import Any

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.views.decorators.vary import vary_on_headers

from inspection.forms.lines import CorrectionForm, LineForm, ProductionRunForm, ShiftFormSet, WatchForm
from inspection.forms.retention import KeepForm
from inspection.intake.changes.calibration import newest_batch
from inspection.intake.changes.pending_changes import is_pending
from inspection.intake.lines.folder_scan import count_images
from inspection.intake.lines.production_runs import declare
from inspection.intake.lines.streams import production_run_at
from inspection.mill.line_queries import on_line
from inspection.mill.shifts import shift_at
from inspection.mill.source_health import sources_with_problems
from inspection.models import Board, Job, Line, Watch
from inspection.storage.retention import RetentionGroup
from inspection.views.questions import ask_first
from inspection.views.results.rules import edit_rows
from inspection.views.users import signed_in
from inspection.vision.camera_learning import ENOUGH_BOARDS

from .retention import save_retention

_SHOWN_RUNS = 10
_SEARCHED_BATCHES = 5  # for the line's last board
_COUNTED_IMAGES = 10_000  # counting more would keep the page waiting


def line_list(request: HttpRequest) -> HttpResponse:
    """List the lines with their status, and add a new one."""
    form = LineForm(request.POST or None)
    if form.is_valid():
        return redirect("line-setup", form.save().pk)
    context = {"lines": [_status(line) for line in Line.objects.all()], "form": form, "shift": shift_at(timezone.now())}
    return render(request, "lines/list.html", context)


@vary_on_headers("HX-Request")
def line_page(request: HttpRequest, line_id: int) -> HttpResponse:
    """Show a line, and take the forms for its goods, a past correction and its watched folder. htmx gets only the
    status.
    """
    line = get_object_or_404(Line, pk=line_id)
    context, now = _status(line), timezone.now()
    if "HX-Request" in request.headers:
        return render(request, "lines/_status.html", context)

    def posted(button: str) -> Any:
        return request.POST if button in request.POST else None

    production = ProductionRunForm(posted("run"), initial=context["production_run"].goods)
    correction = CorrectionForm(posted("correct"), prefix="past")
    folder = WatchForm(
        posted("watch") if line.confirmed_at else None,
        instance=Watch.objects.filter(line=line).first() or Watch(line=line),
    )
    keep = KeepForm(folder.data or None, RetentionGroup(line, is_stream=True), required=not context["watch"])
    if production.is_valid():
        declare(line, production.instance.goods, now, None, signed_in(request))
    elif correction.is_valid():
        count = declare(
            line, correction.goods, correction.cleaned_data["start"], correction.cleaned_data["end"], signed_in(request)
        )
        later = f"Boards being corrected: {count}. Their batches show when that is done."
        messages.success(request, later if is_pending(line) else f"Boards corrected: {count}.")
    elif folder.is_valid() and keep.is_valid():
        _ask_about_files(request, folder)
        save_retention(request, keep)
        folder.save()
    else:
        history = line.production_runs.select_related("author").reverse()[:_SHOWN_RUNS]
        context |= {
            "production_form": production,
            "correction_form": correction,
            "watch_form": folder,
            "history": history,
        }
        context |= {"newest_batch": newest_batch(line), "enough_boards": ENOUGH_BOARDS}
        return render(request, "lines/line.html", context | {"keep_form": keep})
    return redirect(line)


def _ask_about_files(request: HttpRequest, form: WatchForm) -> None:
    """Ask before the images that lie in a new folder are taken in, and before images begin to be deleted."""
    watch, deletion = form.instance, "Each image is deleted from the folder once it is stored. That cannot be undone."
    takes_all = "folder" in form.changed_data and not form.cleaned_data["only_new"]
    if takes_all and (count := count_images(watch.folder, _COUNTED_IMAGES)):
        images = f"{count:,} or more images" if count == _COUNTED_IMAGES else f"{count:,} image{pluralize(count)}"
        sentences = [
            f"All that lies there and in its subfolders is inspected, and counted as boards of {watch.line}.",
            *([deletion] if watch.delete_taken else []),
            f"To take only what comes from now on, cancel and tick “{form['only_new'].label}”.",
        ]
        button = "Take them in, and delete them" if watch.delete_taken else "Take them in"
        ask_first(request, f"Take in the {images} in {watch.folder}?", "\n".join(sentences), button)
    elif (
        watch.delete_taken
        and "delete_taken" in form.changed_data
        and watch.backlog
        and not form.cleaned_data["only_new"]
    ):
        waiting = f"That includes the {watch.backlog:,} file{pluralize(watch.backlog)} still to be taken."
        ask_first(request, f"Delete images from {watch.folder}?", f"{deletion} {waiting}", "Delete them once stored")


def _status(line: Line) -> dict[str, Any]:
    streamed = line.batches.filter(is_stream=True).order_by("-id")[:_SEARCHED_BATCHES]
    newest = Board.with_deleted.filter(batch=OuterRef("pk")).order_by("-id").values("pk")[:1]
    boards = Board.objects.filter(pk__in=list(streamed.values_list(Subquery(newest), flat=True)))
    unfinished = Job.objects.filter(state__in=("waiting", "running"))
    return {
        "line": line,
        "sources": sources_with_problems(line.camera_sources.all()),
        "watch": Watch.objects.filter(line=line).first(),
        "production_run": production_run_at(line, timezone.now()),
        "last_board": boards.select_related("verdict").order_by("-id").first(),
        "waiting": Board.objects.filter(on_line(line, "batch"), job__in=unfinished).count(),
    }


def shifts_page(request: HttpRequest) -> HttpResponse:
    return edit_rows(request, ShiftFormSet(request.POST or None), "lines/shifts.html")
