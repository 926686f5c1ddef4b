"""The comparison of models, and the boards behind its figures."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from inspection.grading.verdict import judge
from inspection.mill.classes import defect_classes
from inspection.models import Job, TrainedModel
from inspection.storage import pictures
from inspection.views.review.pictures import picture_response
from inspection.vision.results import unpack
from training.comparison.comparisons import compare, last_and_pending
from training.comparison.leaderboard import Leaderboard
from training.comparison.tables import comparison_tables
from training.models import ComparedBoard, Comparison, Trial

from .tasks import chosen_task

_EXAMPLES_PER_PAGE = 10


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    """Queue a comparison, which includes the posted model if there is one."""
    wanted = request.POST.get("model", "")
    model = TrainedModel.objects.filter(pk=wanted).first() if wanted.isdecimal() else None
    task = model.task if model else chosen_task(request)
    if compare(task, *filter(None, [model])) is None:
        messages.error(request, "There is nothing to compare models on: that takes a model and labelled test boards.")
    return redirect(model or f"{reverse('comparison')}?task={task}")


def latest(request: HttpRequest) -> HttpResponse:
    """Show a task's last comparison, which stays in view until the next one is done."""
    task = chosen_task(request)
    comparison, pending = last_and_pending(Comparison.objects.filter(task=task))
    context: dict[str, Any] = {"task": task, "comparison": comparison, "pending": pending}
    if comparison:
        leaderboard = Leaderboard(comparison)
        context["left_out"] = comparison.boards.exclude(problem="").select_related("board")
        context["problems"] = list(leaderboard.problems.values())
        if leaderboard.boards:
            context |= comparison_tables(leaderboard) | {"leaderboard": leaderboard}
    return render(request, "training/comparison.html", context)


def progress(request: HttpRequest, comparison_id: int) -> HttpResponse:
    """Show how far a comparison has got.

    The page that asks is reloaded once it has ended, or has been merged into a later one.
    """
    under_way = Comparison.objects.filter(job__state__in=(Job.State.WAITING, Job.State.RUNNING))
    if (pending := under_way.filter(pk=comparison_id).first()) is None:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "training/_pending.html", {"pending": pending, "comparison": "earlier" in request.GET})


def examples(request: HttpRequest, comparison_id: int, model_id: int) -> HttpResponse:
    """List the boards behind one cell of a confusion matrix."""
    model, key = get_object_or_404(TrainedModel, pk=model_id), request.GET.get("cell", "")
    leaderboard = Leaderboard(get_object_or_404(Comparison, pk=comparison_id))
    if (contender := leaderboard.of(model)) is None:
        raise Http404
    named = (
        f"{matrix.title} labelled {truth}, which {model} calls {said}"
        for one, matrices in comparison_tables(leaderboard)["matrices"]
        if one is contender
        for matrix in matrices
        for truth, cells in matrix.rows
        for said, cell in zip(matrix.columns, cells, strict=True)
        if cell.key == key
    )
    if (title := next(named, None)) is None:
        raise Http404
    trials = sorted((trial for trial in contender.trials if trial.tally.get(key)), key=lambda trial: -trial.tally[key])
    page = Paginator([[trial] for trial in trials], _EXAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "training/examples.html", {"model": model, "title": title, "page": page})


def labels_picture(request: HttpRequest, board_id: int) -> HttpResponse:
    """Return a compared board's picture with its labels drawn on it."""
    board = get_object_or_404(ComparedBoard, pk=board_id, packed_labels__isnull=False, species="")
    return _picture(board, board.packed_labels or b"")


def trial_picture(request: HttpRequest, trial_id: int) -> HttpResponse:
    """Return a compared board's picture with one model's answer drawn on it."""
    trial = get_object_or_404(Trial, pk=trial_id)
    return _picture(trial.board, trial.packed)


def _picture(board: ComparedBoard, packed: bytes | memoryview) -> HttpResponse:
    result = unpack(bytes(packed))
    if species := result.species:
        return picture_response(lambda: pictures.with_votes(species.votes))
    return picture_response(
        lambda: pictures.preview(result, judge(result, board.comparison.rules.value, defect_classes()))
    )
