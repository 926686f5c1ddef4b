from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from ..forms.boards import BoardFilterForm
from ..models import Board, Verdict
from ..queries.boards import for_listing, neighbours
from ..queries.classes import defect_classes
from ..services import pictures
from ..vision.classes import CLASSES
from ..vision.render import MARGIN_MM

BOARDS_PER_PAGE = 25


def board_list(request: HttpRequest) -> HttpResponse:
    form = BoardFilterForm(request.GET)
    chosen = form.filter()
    page = Paginator(for_listing(chosen.boards()), BOARDS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"form": form, "chosen": chosen, "page": page, "board_query": _filter_query(request), "show_batch": True}
    return render(request, "boards/list.html", context)


def board_page(request: HttpRequest, board_id: int) -> HttpResponse:
    board = get_object_or_404(Board.objects.select_related("batch", "verdict__inspection__model"), pk=board_id)
    if "HX-Request" in request.headers:  # the page of a waiting board, asking whether it is done
        return HttpResponse(status=204, headers={} if board.job_id else {"HX-Refresh": "true"})
    previous, following = neighbours(board, BoardFilterForm(request.GET).filter().boards())
    context = {"board": board, "previous": previous, "next": following, "board_query": _filter_query(request)}
    if board.verdict and not board.job_id:
        context |= _inspection_context(board.verdict)
    return render(request, "boards/board.html", context)


def _filter_query(request: HttpRequest) -> str:
    """Carried from the list to the board page, so that previous and next stay within the list."""
    query = request.GET.copy()
    query.pop("page", None)
    return f"?{query.urlencode()}" if query else ""


def _inspection_context(verdict: Verdict) -> dict[str, Any]:
    result, classes = verdict.inspection.result, defect_classes()
    rows = [
        {"index": index, "finding": finding, "defect": classes(finding.defect), "fault": index in verdict.faults}
        for index, finding in enumerate(result.findings)
    ]
    order = sorted(
        range(len(rows)),
        key=lambda i: (
            i not in verdict.faults,
            classes(result.findings[i].defect).kind == "natural",
            result.findings[i].start_mm,
        ),
    )
    counts = Counter(finding.defect for finding in result.findings)
    usual_order = {defect.name: place for place, defect in enumerate(CLASSES)}
    viewer = {
        "hasScale": result.has_scale,
        "marginMm": MARGIN_MM,
        "tile": {"px": pictures.TILE_PX, "overlapPx": pictures.TILE_OVERLAP_PX},
        "keepMm": verdict.value.keep_mm,
        "cutsMm": verdict.value.cuts_mm(result),
        "faces": [
            {
                "name": face.name,
                "lengthMm": face.length_mm,
                "widthMm": face.width_mm,
                "levels": pictures.levels(face),
                "tiles": reverse("tile", args=[verdict.inspection_id, index, 0, 0]).removesuffix("0/0.jpg"),
            }
            for index, face in enumerate(result.faces)
        ],
        "findings": [
            {
                "defect": finding.defect,
                "title": classes(finding.defect).title,
                "colour": classes(finding.defect).colour,
                "natural": classes(finding.defect).kind == "natural",
                "face": finding.face,
                "fault": index in verdict.faults,
                "strength": finding.strength,
                "box": finding.box_mm,
                "outline": finding.outline_mm.ravel().tolist(),
            }
            for index, finding in enumerate(result.findings)
        ],
    }
    return {
        "verdict": verdict,
        "result": result,
        "rows": [rows[index] for index in order],
        "layers": [
            (classes(name), counts[name]) for name in sorted(counts, key=lambda name: usual_order.get(name, 99))
        ],
        "viewer": viewer,
    }
