"""Show what roller marks of each strength look like."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from inspection.analysis import cells
from inspection.models import Mark
from inspection.storage.pictures import jpeg
from inspection.views.review.pictures import picture_response
from inspection.vision.drawing.pattern import drawn_marks

_STRENGTHS = 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0

# An example of a strength is one of the newest marks that is this near to it, and long enough to be seen.
_SEARCHED_MARKS = 3000
_STRENGTH_TOLERANCE = 0.15
_SHORTEST_EXAMPLE_MM = 100


def strength_pictures() -> list[tuple[float, str, bool]]:
    """Return each strength with the address of an example, and whether that is one of the mill's own recent marks.

    Where the mill has none of a strength, the example is drawn.
    """
    marks = Mark.objects.filter(board__deleted_at=None, pitch_mm__isnull=False).order_by("-id")
    recent = list(
        marks.values_list("board_id", "index", "strength", "length_mm", "cells", named=True)[:_SEARCHED_MARKS]
    )
    pictures = []
    for strength in _STRENGTHS:
        near = [
            mark
            for mark in recent
            if abs((mark.strength or 0) - strength) <= _STRENGTH_TOLERANCE and mark.length_mm >= _SHORTEST_EXAMPLE_MM
        ]
        # The shortest run is taken, since a long one varies in strength along its length.
        if own := min(near, key=lambda mark: (bool(mark.cells & cells.EDGES), mark.length_mm), default=None):
            pictures.append((strength, reverse("evidence-picture", args=[own.board_id, own.index, "sample"]), True))
        else:
            pictures.append((strength, reverse("strength", args=[round(10 * strength)]), False))
    return pictures


def strength_picture(request: HttpRequest, tenths: int) -> HttpResponse:
    """Return drawn marks of a strength, which is given in tenths."""
    return picture_response(lambda: jpeg(drawn_marks(min(tenths, 100) / 10)))
