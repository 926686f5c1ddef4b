import math

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from inspection.views.users import signed_in

from ..charts import line_chart
from ..forms import TrainingForm
from ..models import Run
from ..queries import current_labels, take_stock
from ..services.runs import cancel_run, create_run, queue_run

_SECONDS_PER_BOARD = 1.0  # to prepare a board before training, and to tune and compare on it afterwards


def new_run(request: HttpRequest) -> HttpResponse:
    """The form also posts itself on every change, to show what the choice holds."""
    form = TrainingForm(request.POST)
    is_valid = form.is_valid()
    stock = take_stock(current_labels(form.cleaned_data.get("batches", [])), form.start)
    is_preview = "HX-Request" in request.headers
    if request.method == "POST" and is_valid and not stock.obstacle and not is_preview:
        values = form.cleaned_data
        run = create_run(form.chosen_minutes, values["seed"], form.start, values["batches"], signed_in(request))
        queue_run(run)
        return redirect(run)
    minutes = is_valid and math.ceil(form.chosen_minutes + (30 + _SECONDS_PER_BOARD * sum(stock.boards.values())) / 60)
    context = {"form": form, "stock": stock, "minutes": minutes, "has_labels": current_labels().exists()}
    return render(request, "training/_stock.html" if is_preview else "training/new_run.html", context)


@vary_on_headers("HX-Request")
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("job", "model", "start", "created_by"), pk=run_id)
    series = {
        name: [(point[0] / 60, point[column]) for point in run.curve]
        for column, name in ((1, "Boards that it trains on"), (2, "Boards held back"))
    }
    highest = math.ceil(max((max(point[1:]) for point in run.curve), default=1) / 2.5) * 2.5
    context = {
        "run": run,
        "minutes_left": math.ceil(run.minutes - run.seconds_done / 60),
        "share_done": run.seconds_done / 60 / run.minutes,
        "chart": line_chart("Error: lower is better", "minutes", series, run.minutes, highest),
    }
    return render(
        request, "training/_progress.html" if "HX-Request" in request.headers else "training/run.html", context
    )


@require_POST
def cancel(request: HttpRequest, run_id: int) -> HttpResponse:
    cancel_run(run := get_object_or_404(Run, pk=run_id))
    return redirect(run)


@require_POST
def resume(request: HttpRequest, run_id: int) -> HttpResponse:
    queue_run(run := get_object_or_404(Run, pk=run_id))
    return redirect(run)
