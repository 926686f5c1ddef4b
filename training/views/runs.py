"""The pages that start a training run, follow it, cancel it and resume it."""

import math

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from inspection.analysis.charts import round_up
from inspection.views.users import signed_in
from training.comparison.charts import line_chart
from training.engine.errors import CannotTrain
from training.engine.pretrained import SOURCES
from training.forms import TrainingForm, WeightsForm
from training.models import Run
from training.runs.dataset_summary import summarise_dataset
from training.runs.durations import ENOUGH_PATCHES, durations, minutes_in_all
from training.runs.origins import needs_download, weights_note
from training.runs.queueing import cancel_run, choose_boards, give_weights, queue_run, save_run

from .tasks import chosen_task


def new_run(request: HttpRequest) -> HttpResponse:
    """Show the training form, or queue the runs that it describes.

    The form also posts itself on every change, to show what the choice holds.
    """
    form = TrainingForm(chosen_task(request), request.POST)
    is_valid, is_preview = form.is_valid(), "HX-Request" in request.headers
    batches, every_network = form.cleaned_data.get("batches", []), form.all_networks()
    if request.method == "POST" and is_valid and not is_preview:
        runs = every_network if "all" in request.POST else [form.run]
        try:
            chosen = [(run, choose_boards(run, batches)) for run in runs]
            with transaction.atomic():
                for run, entries in chosen:
                    run.created_by = signed_in(request)
                    queue_run(save_run(run, entries))
            return redirect("models" if len(runs) > 1 else runs[0])
        except CannotTrain as error:
            messages.error(request, str(error))
    summary = summarise_dataset(form.run, batches)
    context = {
        "form": form,
        "task": form.task,
        "summary": summary,
        "note": weights_note(form.run),
        "minutes": is_valid and minutes_in_all([form.run], summary),
        "minutes_for_all": is_valid and minutes_in_all(every_network, summary),
        "durations": is_valid and durations(form.run, summary),
        "enough_patches": ENOUGH_PATCHES,
        "hosts": sorted({SOURCES[run.network].host for run in every_network if needs_download(run)}),
    }
    return render(request, "training/_dataset_summary.html" if is_preview else "training/new_run.html", context)


@vary_on_headers("HX-Request")
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    """Show a run's progress and its loss curves. htmx gets only the part that changes."""
    run = get_object_or_404(Run.objects.select_related("job", "model", "start", "created_by"), pk=run_id)
    series = {
        name: [(point[0] / 60, point[column]) for point in run.curve]
        for column, name in ((1, "Boards that it trains on"), (2, "Boards held back"))
    }
    highest = round_up(max((max(point[1:]) for point in run.curve), default=1))
    context = {
        "run": run,
        "weights_form": WeightsForm(initial={"weights_folder": run.weights_folder}),
        "minutes_left": math.ceil(run.minutes - run.seconds_done / 60),
        "share_done": run.seconds_done / 60 / run.minutes,
        "chart": line_chart("Error: lower is better", "minutes", series, run.minutes, highest),
    }
    return render(
        request, "training/_progress.html" if "HX-Request" in request.headers else "training/run.html", context
    )


@require_POST
def cancel(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    cancel_run(run)
    return redirect(run)


@require_POST
def resume(request: HttpRequest, run_id: int) -> HttpResponse:
    run, form = get_object_or_404(Run, pk=run_id), WeightsForm(request.POST)
    if form.is_valid():
        give_weights(run, form.cleaned_data["weights_folder"].strip('"'), form.cleaned_data["start_random"])
    queue_run(run)
    return redirect(run)
