from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from inspection.models import Job, TrainedModel
from inspection.queries.classes import defect_classes
from inspection.services.model_store import active_model
from inspection.views.users import signed_in
from inspection.vision.card import UnusableModel

from ..engine.figures import HEADLINE, YIELD
from ..models import Comparison, Promotion, Run
from ..services.comparisons import compare
from ..services.model_files import as_zip, from_zip
from ..services.promotion import promote
from ..standings import Standings

_LISTED, _SHOWN_BOARDS = 30, 20


def model_list(request: HttpRequest) -> HttpResponse:
    context = {
        "active": active_model("damage"),
        "promotion": Promotion.objects.select_related("previous", "author").order_by("id").last(),
        "models": TrainedModel.objects.order_by("-id"),
        "runs": Run.objects.select_related("job", "model").order_by("-id")[:_LISTED],
    }
    return render(request, "training/models.html", context)


def model_page(request: HttpRequest, model_id: int) -> HttpResponse:
    """What would change if this model were put to work."""
    model, active = get_object_or_404(TrainedModel, pk=model_id), active_model("damage")
    comparison = (
        Comparison.objects.filter(contenders=model)
        .filter(contenders=active)
        .select_related("job")
        .order_by("id")
        .last()
    )
    context: dict[str, Any] = {
        "model": model,
        "active": active,
        "comparison": comparison,
        "run": Run.objects.filter(model=model).first(),
    }
    context["titles"] = [defect.title for defect in map(defect_classes(), model.classes)]
    if comparison and comparison.job.state == Job.State.DONE and model != active:
        context |= _against_active(Standings(comparison), model)
    return render(request, "training/model.html", context)


def _against_active(standings: Standings, model: TrainedModel) -> dict[str, Any]:
    new, old = standings.of(model), standings.active
    if not (new and old):
        return {}
    pairs = list(zip(old.trials, new.trials, strict=True))
    fixed = [pair for pair in pairs if pair[1].tally["right"] > pair[0].tally["right"]]
    broken = [pair for pair in pairs if pair[1].tally["right"] < pair[0].tally["right"]]
    return {
        "rows": list(zip(HEADLINE, standings.cells(old, HEADLINE), standings.cells(new, HEADLINE), strict=True)),
        "board_count": len(pairs),
        "yield_change": new.scores.change(YIELD, old.scores),
        "changes": [("fixes", len(fixed), fixed[:_SHOWN_BOARDS]), ("breaks", len(broken), broken[:_SHOWN_BOARDS])],
    }


@require_POST
def put_to_work(request: HttpRequest, model_id: int) -> HttpResponse:
    promote(model := get_object_or_404(TrainedModel, pk=model_id), signed_in(request))
    messages.success(
        request, f"{model} now inspects new boards. Earlier results stay until a batch is inspected again."
    )
    return redirect("models")


def download(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(TrainedModel, pk=model_id)
    disposition = content_disposition_header(True, f"timberweb-model-{model.pk}.zip") or ""
    return HttpResponse(as_zip(model), "application/zip", headers={"Content-Disposition": disposition})


@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    try:
        if (file := request.FILES.get("file")) is None:
            raise UnusableModel("Choose a model's ZIP file first.")
        model = from_zip(file, file.name or "The file")
    except UnusableModel as error:
        messages.error(request, str(error))
        return redirect("models")
    compare(model)
    return redirect("model", model.pk)
