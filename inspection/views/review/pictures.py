"""Serve the pictures of boards. An inspection never changes, so a browser may keep them; a shared cache may not."""

from collections.abc import Callable
from functools import partial

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from inspection.models import Example, Inspection, Verdict
from inspection.storage import pictures
from inspection.storage.originals import OriginalGone
from inspection.vision.image_files.file_kinds import UnreadableImage


def tile(request: HttpRequest, inspection_id: int, face: int, level: int, column: int) -> HttpResponse:
    """Return one tile of a face for the viewer, at one level of zoom."""
    result = get_object_or_404(Inspection, pk=inspection_id).result
    draw = partial(pictures.tile, result, face, level, column, "relief" in request.GET)
    return picture_response(draw, lambda: draw(pictures.stand_in_wood(inspection_id, result)))


def crop(request: HttpRequest, inspection_id: int, face: int, x: int, y: int, side: int) -> HttpResponse:
    """Return a square of a face for the gallery."""
    result = get_object_or_404(Inspection, pk=inspection_id).result
    return picture_response(lambda: pictures.crop(result, face, (x, y, side)))


def example(request: HttpRequest, example_id: int) -> HttpResponse:
    """Return a picture that is pinned in the defect book."""
    return picture_response(lambda: bytes(get_object_or_404(Example, pk=example_id).jpeg))


def preview(request: HttpRequest, verdict_id: int) -> HttpResponse:
    """Return the small picture of a whole board that lists show."""
    verdict = get_object_or_404(
        Verdict.objects.select_related("inspection"), pk=verdict_id, inspection__face_count__gt=0
    )
    draw = partial(pictures.preview, verdict.result, verdict.value)
    return picture_response(draw, lambda: draw(pictures.stand_in_wood(verdict.inspection_id, verdict.result)))


def picture_response(draw: Callable[[], bytes], stand_in: Callable[[], bytes] = pictures.placeholder) -> HttpResponse:
    """Answer with the JPEG that `draw` makes.

    The stand-in is for a board whose originals are gone. They may come back, so a browser must not keep it.
    """
    try:
        return HttpResponse(draw(), "image/jpeg", headers={"Cache-Control": "private, max-age=86400"})
    except OriginalGone:
        return HttpResponse(stand_in(), "image/jpeg", headers={"Cache-Control": "no-store"})
    except (IndexError, UnreadableImage):
        raise Http404 from None
