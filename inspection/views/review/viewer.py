"""What the board page and its script are given."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.urls import reverse

from inspection.grading.explanation import Explanation
from inspection.jobs.outages import StoreUnavailable
from inspection.judging.explaining import grounds_of
from inspection.judging.verdicts import corrected_result
from inspection.labels.annotation_state import Item, finding_id
from inspection.mill.classes import defect_classes
from inspection.mill.species import species_titles
from inspection.models import Board, DefectClass, Example, SmallPicture, Species, Verdict
from inspection.review.audits import audited_classes
from inspection.review.corrections import AnnotationState, read_annotations
from inspection.storage import originals, pictures
from inspection.templatetags.boards import shade
from inspection.vision.classes import MEASURED_CLASSES
from inspection.vision.drawing.render import MARGIN_MM
from inspection.vision.geometry import Shape
from inspection.vision.results import BoardResult, Finding

from .board_tasks import uncertain_finding, verdict_by_imported_labels
from .grade_card import card_context, finding_tags


def board_context(board: Board, verdict: Verdict, editing: bool, blind: bool, queued: bool) -> dict[str, Any]:
    """Return the context of the board page, with the data for its script under `viewer`.

    In a blind audit, nothing of the model's answer leaves the server. A board without its images cannot be edited.
    """
    is_gone = False
    with suppress(StoreUnavailable):  # the result can be shown all the same
        is_gone = originals.are_gone(board)
    editing, blind = editing and not is_gone, blind and not is_gone
    result, titles = verdict.result, species_titles()
    annotations = read_annotations(board, blind) if editing else None
    if annotations:
        state = annotations_for_editor(annotations)
    else:
        items = (Item(f.face, Shape(f.defect, f.outline_mm), f) for f in result.findings)
        state = {"items": {str(index): _item(str(index), item, result) for index, item in enumerate(items)}}
    is_sighted = annotations is not None and not blind
    uncertain = uncertain_finding(verdict) if is_sighted else None
    keys = [] if blind else item_ids(board, verdict, editing)
    classes = defect_classes()
    grounds = None if blind else grounds_of(board, verdict, classes)
    viewer: dict[str, Any] = {
        "name": board.name,
        "corrected": verdict.revision_id is not None and not blind,
        "hasScale": result.has_scale,
        "marginMm": MARGIN_MM,
        "tile": {"px": pictures.TILE_PX, "overlapPx": pictures.TILE_OVERLAP_PX},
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
        "classes": _classes({item["defect"] for item in state["items"].values()}, blind),
        "state": state,
        "judged": judged(verdict, keys, grounds.explanation) if grounds else NOT_JUDGED,
        "isQueued": queued and is_sighted,
        "uncertain": uncertain and keys[uncertain["index"]],
        "votes": [] if blind or editing else _votes(result, titles),
        "anomaly": asdict(result.anomaly) if result.anomaly and not blind else None,
        "editor": annotations
        and {
            "address": reverse("board-labels", args=[board.pk]),
            "inspection": annotations.inspection.pk,
            "base": annotations.base,
            "blind": blind,
        },
    }
    species = verdict.inspection.result.species if verdict.revision_id else result.species
    card = card_context(board, verdict, grounds, classes) if grounds and not editing else {}
    return card | {
        "verdict": verdict,
        "images_gone": is_gone,
        "has_small_picture": is_gone and SmallPicture.objects.filter(pk=verdict.inspection_id).exists(),
        "editing": editing,
        "blind": blind,
        "result": result,
        "viewer": viewer,
        "uncertain": uncertain,
        "by_labels": verdict_by_imported_labels(board, verdict) if is_sighted else None,
        "species": species,
        "all_species": Species.objects.all(),
        "likeliest": species and species.likeliest and titles(species.likeliest),
        "ballot": Counter(titles(vote.species) for vote in species.votes).most_common() if species else [],
        "audited": [one["title"] for one in viewer["classes"] if one["audited"]],
    }


NOT_JUDGED: dict[str, Any] = {"pieces": [], "cutsMm": [], "findings": {}, "ids": []}


def item_ids(board: Board, verdict: Verdict, editing: bool) -> list[str]:
    """Return the id that the page's script knows each of the verdict's findings by."""
    if editing and verdict.revision:
        return corrected_result(board, verdict.inspection, verdict.revision.images, defect_classes())[1]
    places = range(len(verdict.result.findings))
    return [finding_id(verdict.inspection_id, index) if editing else str(index) for index in places]


def judged(verdict: Verdict, keys: list[str], explanation: Explanation) -> dict[str, Any]:
    """Return the pieces and cuts, and what the verdict makes of each item."""
    result, judgement, tags = verdict.result, verdict.value, finding_tags(verdict, explanation)
    findings = {
        key: _measures(finding, result) | dict(zip(("tag", "tone"), tags.get(index, ()), strict=False))
        for index, (key, finding) in enumerate(zip(keys, result.findings, strict=False))
    }
    pieces = [
        {"startMm": start_mm, "endMm": end_mm, "grade": grade, "shade": shade(grade, verdict.rules)}
        for start_mm, end_mm, grade in judgement.pieces
    ]
    return {"pieces": pieces, "cutsMm": judgement.cuts_mm(result), "findings": findings, "ids": keys}


def _measures(finding: Finding, result: BoardResult) -> dict[str, Any]:
    in_mm = {"sizeMm": finding.graded_size_mm, "pitchMm": finding.pitch_mm} if result.has_scale else {}
    return {"strength": finding.strength, **in_mm}


def annotations_for_editor(annotations: AnnotationState) -> dict[str, Any]:
    """Return a board's labels and open findings in the shape that the editor's script takes."""
    items = {key: _item(key, item, annotations.inspection.result) for key, item in annotations.items.items()}
    return {"items": items, "complete": annotations.is_complete, "species": annotations.species}


def _item(key: str, item: Item, result: BoardResult) -> dict[str, Any]:
    return {
        "id": key,
        "defect": item.shape.defect,
        "face": item.face,
        "kind": item.unrejected(result).kind,
        "state": item.state,
        "score": item.finding and item.finding.score,
        "outline": item.shape.outline.round(2).ravel().tolist(),
    }


def _classes(used: Collection[str], blind: bool) -> list[dict[str, Any]]:
    """Return the mill's own defect classes with their pages of the defect book, and any that only a model knows."""
    rows, classes = {row.name: row for row in DefectClass.objects.all()}, defect_classes()
    examples, audited = list(Example.objects.values_list("defect__name", "pk")), audited_classes() if blind else []
    return [
        {
            "name": name,
            "title": classes(name).title,
            "colour": classes(name).colour,
            "natural": classes(name).kind == "natural",
            "measured": name in MEASURED_CLASSES,
            "audited": name in audited,
            "description": rows[name].description if name in rows else "",
            "examples": [reverse("example", args=[pk]) for own, pk in examples if own == name],
        }
        for name in (*rows, *sorted(set(used).difference(rows)))
    ]


def _votes(result: BoardResult, titles: Callable[[str], str]) -> list[dict[str, Any]]:
    if result.species is None:
        return []
    return [
        {
            "face": face.name,
            "outline": image.to_mm.apply(vote.outline_px).round(1).ravel().tolist(),
            "label": titles(vote.species),
            "agrees": vote.species == result.species.likeliest,
        }
        for face in result.faces
        for image in face.images
        for vote in result.species.votes
        if vote.key == image.key
    ]
