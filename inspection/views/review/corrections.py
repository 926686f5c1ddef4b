"""Save what the editor sends, show the history of a board's labels, and override its verdict."""

import json

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import RawPostDataException
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST

from inspection.forms.overrides import OverrideForm
from inspection.forms.review import SaveForm
from inspection.judging.explaining import grounds_of
from inspection.judging.verdicts import override_verdict
from inspection.labels.revisions import newest_revision
from inspection.mill.classes import defect_classes
from inspection.models import Board, LabelRevision
from inspection.review.corrections import (
    AnnotationState,
    AuditClosed,
    NewerRevision,
    clear_labels,
    read_annotations,
    restore_revision,
    save_annotations,
    species_on_arrival,
)
from inspection.review.label_history import history_entries
from inspection.units import clock
from inspection.views.users import signed_in

from .viewer import NOT_JUDGED, annotations_for_editor, item_ids, judged

_REVISIONS_PER_PAGE = 40
_SHOWN_INSPECTIONS = 20


@require_POST
def save(request: HttpRequest, board_id: int) -> HttpResponse:
    """Save the labels that the editor sends, and answer with the new verdict.

    If someone else has saved meanwhile, the answer is 409 with their labels.
    """
    board = get_object_or_404(Board.objects.select_related("batch__line"), pk=board_id, verdict__isnull=False)
    try:
        form = SaveForm(data=json.loads(request.body))
    except (ValueError, RecursionError, RawPostDataException):  # the last is for a form in place of JSON
        form = SaveForm(data=None)
    if not form.is_valid():
        return JsonResponse({"error": f"the labels are malformed in {', '.join(form.errors)}"}, status=400)
    values, items = form.validated_data, form.annotation_items()
    inspection, blind = get_object_or_404(board.inspections, pk=values["inspection"]), values["blind"]
    if not {item.face for item in items.values()} <= {face.name for face in inspection.result.faces}:
        return JsonResponse({"error": "a label is on a face that the board does not have"}, status=400)
    annotations = AnnotationState(inspection, values["base"], items, values["complete"], values["species"])
    try:
        revision = save_annotations(board, annotations, signed_in(request), values["key"], values["turn"], blind)
    except AuditClosed:
        error = "the board has been changed since its audit, so that answer is final"
        return JsonResponse({"error": error}, status=400)
    except NewerRevision:
        theirs, newest = read_annotations(board, blind, inspection), newest_revision(board)
        assert newest
        who = newest.author.username if newest.author else "An import"
        when = clock(newest.created_at)
        return JsonResponse(
            {"who": who, "when": when, "base": theirs.base, "state": annotations_for_editor(theirs)}, status=409
        )
    board.refresh_from_db()
    if blind or not (verdict := board.current):
        return JsonResponse({"base": revision.pk, "judged": NOT_JUDGED})
    html = render_to_string("boards/_verdict_brief.html", {"board": board, "verdict": verdict})
    cuts = judged(
        verdict, item_ids(board, verdict, editing=True), grounds_of(board, verdict, defect_classes()).explanation
    )
    return JsonResponse({"base": revision.pk, "judged": cuts, "verdict": html, "corrected": revision.corrects})


def history(request: HttpRequest, board_id: int) -> HttpResponse:
    """List a board's label revisions, overrides and inspections."""
    board = get_object_or_404(Board, pk=board_id)
    revisions = board.revisions.select_related("author").order_by("-id")
    page, newest = Paginator(revisions, _REVISIONS_PER_PAGE).get_page(request.GET.get("page")), revisions.first()
    context = {
        "board": board,
        "page": page,
        "steps": history_entries(board, list(page)),
        "is_labelled": newest and (newest.images or newest.blind_answer or newest.species != species_on_arrival(board)),
        "overrides": board.overrides.select_related("author").order_by("-id"),
        "verdicts": [
            (inspection, inspection.verdicts.defer("packed").order_by("id").first())
            for inspection in board.inspections.select_related("model")
            .defer("packed")
            .order_by("-id")[:_SHOWN_INSPECTIONS]
        ],
    }
    return render(request, "boards/history.html", context)


@require_POST
def restore(request: HttpRequest, revision_id: int) -> HttpResponse:
    """Make an earlier revision the board's labels again."""
    revision = get_object_or_404(LabelRevision, pk=revision_id, board__deleted_at=None)
    restore_revision(revision, signed_in(request))
    return redirect(f"{revision.board.get_absolute_url()}?edit")


@require_POST
def clear(request: HttpRequest, board_id: int) -> HttpResponse:
    """Take back all of a board's labels."""
    board = get_object_or_404(Board, pk=board_id)
    clear_labels(board, signed_in(request))
    return redirect("board-history", board.pk)


@require_POST
def override(request: HttpRequest, board_id: int) -> HttpResponse:
    """Set a board's verdict by hand, or take that back."""
    board = get_object_or_404(Board, pk=board_id, verdict__isnull=False)
    assert board.verdict
    form, back = OverrideForm(request.POST, board), f"{board.get_absolute_url()}?{request.GET.urlencode()}"
    if "withdraw" in request.POST:
        if board.verdict.override_id and request.POST["withdraw"] in ("", str(board.verdict.override_id)):
            override_verdict(board, signed_in(request), "", "", None)
        else:
            messages.error(request, "Nothing was taken back, since the override has changed after you opened the page.")
    elif form.is_valid():
        values = form.cleaned_data
        override_verdict(
            board, signed_in(request), values["outcome"], values["reason"], form.keep_mm, form.chosen_grade
        )
    else:
        context = {"board": board, "verdict": board.verdict, "override_form": form, "back": back}
        return render(request, "boards/override.html", context)
    return redirect(back)
