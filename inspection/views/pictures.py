"""Pictures. An inspection never changes, so a browser may keep them; a shared cache may not."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from ..models import Inspection, Verdict
from ..services import pictures
from ..vision.decode import UnreadableImage


def tile(request: HttpRequest, inspection_id: int, face: int, level: int, column: int) -> HttpResponse:
    result = get_object_or_404(Inspection, pk=inspection_id).result
    try:
        return _picture(pictures.tile(result, face, level, column))
    except (IndexError, UnreadableImage):
        raise Http404 from None


def preview(request: HttpRequest, verdict_id: int) -> HttpResponse:
    verdict = get_object_or_404(
        Verdict.objects.select_related("inspection"), pk=verdict_id, inspection__face_count__gt=0
    )
    try:
        return _picture(pictures.preview(verdict))
    except UnreadableImage:
        raise Http404 from None


def _picture(jpeg: bytes) -> HttpResponse:
    return HttpResponse(jpeg, "image/jpeg", headers={"Cache-Control": "private, max-age=86400"})
