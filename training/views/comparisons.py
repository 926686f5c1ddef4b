from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from inspection.models import DefectClass, Job, TrainedModel
from inspection.queries.classes import defect_classes
from inspection.services import pictures
from inspection.views.pictures import picture_response
from inspection.vision.results import unpack
from inspection.vision.verdict import judge

from ..charts import line_chart
from ..engine.figures import HEADLINE, ROLLER_MARKS, class_measures
from ..models import ComparedBoard, Comparison, Trial
from ..services.comparisons import compare
from ..standings import Contender, Standings

# Rudakov et al. (2018), periodic marks, on their own boards: patch accuracy and Jaccard index.
PUBLISHED = (
    ("AlexNet", 0.857, 0.779),
    ("GoogLeNet", 0.907, 0.795),
    ("ResNet-50", 0.913, 0.829),
    ("VGG-16", 0.927, 0.840),
)
_MATRICES = {"verdict": ("accept", "trim", "reject"), "patch": ("clear", "damaged")}
_EXAMPLES_PER_PAGE = 10


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    wanted = request.POST.get("model", "")
    model = TrainedModel.objects.filter(pk=wanted).first() if wanted.isdecimal() else None
    if compare(*filter(None, [model])) is None:
        messages.error(request, "No labelled board is in the test split, so there is nothing to compare models on.")
    return redirect("model", model.pk) if model else redirect("comparison")


def latest(request: HttpRequest) -> HttpResponse:
    comparison = Comparison.objects.select_related("job").order_by("id").last()
    context: dict[str, Any] = {"comparison": comparison}
    if comparison and comparison.job.state == Job.State.DONE:
        context["left_out"] = comparison.boards.exclude(problem="").select_related("revision__board")
        if (standings := Standings(comparison)).boards:
            context |= _tables(standings)
    return render(request, "training/comparison.html", context)


def _tables(standings: Standings) -> dict[str, Any]:
    nothing = standings.nothing
    everyone = [*standings.contenders, nothing]
    faces = nothing.scores.total("faces")
    curves = {
        f"{one.model} (no. {one.model.pk})" if one.model else "Reporting nothing": [
            (step / 100, one.scores.total(f"jaccard from {step}") / faces) for step in range(0, 101, 5)
        ]
        for one in (everyone if faces else [])
    }
    return {
        "board_count": len(standings.boards),
        "best_yield": nothing.scores.total("best_kept_mm") / nothing.scores.total("length_mm"),
        "headline": HEADLINE,
        "headline_rows": [(one, standings.cells(one, HEADLINE)) for one in everyone],
        "marks": ROLLER_MARKS,
        "marks_rows": [(one, standings.cells(one, ROLLER_MARKS)) for one in everyone if faces],
        "chart": line_chart(
            "Share of faces with at least this Jaccard index", "Jaccard index of the undamaged length", curves, 1, 1
        ),
        "published": PUBLISHED,
        "class_rows": [
            (defect, labels, one, standings.cells(one, class_measures(defect.name)))
            for defect in DefectClass.objects.all()
            if (labels := nothing.scores.total(f"labels {defect.name}"))
            for one in standings.contenders
        ],
        "matrices": [
            (one, [_matrix(one, *kind) for kind in _MATRICES.items() if faces or kind[0] != "patch"])
            for one in standings.contenders
        ],
    }


def _matrix(contender: Contender, kind: str, answers: Sequence[str]) -> dict[str, Any]:
    rows = [
        (truth, [(said, contender.scores.total(f"{kind} {truth} {said}")) for said in answers]) for truth in answers
    ]
    return {"kind": kind, "answers": answers, "rows": rows}


def examples(request: HttpRequest, comparison_id: int, model_id: int, kind: str, truth: str, said: str) -> HttpResponse:
    """The boards behind one cell of a confusion matrix."""
    model = get_object_or_404(TrainedModel, pk=model_id)
    contender = Standings(get_object_or_404(Comparison, pk=comparison_id)).of(model)
    if contender is None or not {truth, said} <= set(_MATRICES.get(kind, ())):
        raise Http404
    key = f"{kind} {truth} {said}"
    trials = sorted((trial for trial in contender.trials if trial.tally.get(key)), key=lambda trial: -trial.tally[key])
    page = Paginator([[trial] for trial in trials], _EXAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    return render(
        request, "training/examples.html", {"model": model, "kind": kind, "truth": truth, "said": said, "page": page}
    )


def labels_picture(request: HttpRequest, board_id: int) -> HttpResponse:
    board = get_object_or_404(ComparedBoard, pk=board_id, packed_labels__isnull=False)
    return _picture(board, board.packed_labels or b"")


def trial_picture(request: HttpRequest, trial_id: int) -> HttpResponse:
    trial = get_object_or_404(Trial, pk=trial_id)
    return _picture(trial.board, trial.packed)


def _picture(board: ComparedBoard, packed: bytes | memoryview) -> HttpResponse:
    result = unpack(bytes(packed))
    return picture_response(
        lambda: pictures.preview(result, judge(result, board.comparison.rules.value, defect_classes()))
    )
