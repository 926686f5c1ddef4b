"""Finish an upload: measure the scale if it was given as a board's size, remember it, and queue the boards."""

from django.db import transaction

from ..models import Batch
from ..vision.calibrate import CannotCalibrate, calibrate
from ..vision.naming import group_boards
from ..vision.pipeline import load_pictures
from . import originals
from .inspecting import queue_boards
from .intake import sort_into_boards


def finish_upload(batch: Batch) -> str | None:
    """Returns why no scale could be measured, if so. The boards are then inspected without one."""
    problem = _settle_scale(batch)
    with transaction.atomic():
        queue_boards(sort_into_boards(batch))
    return problem


def inspect_again(batch: Batch) -> str | None:
    """With the batch's set-up, the active model and the current rules. Earlier results are kept."""
    problem = _settle_scale(batch)
    with transaction.atomic():
        sort_into_boards(batch)
        queue_boards(list(batch.boards.all()), urgent=False)
    return problem


def _settle_scale(batch: Batch) -> str | None:
    if batch.scale is None and batch.known_width_mm and batch.known_length_mm:
        images = list(batch.images.all())
        boards = group_boards(image.slot for image in images)
        wanted = batch.known_board.casefold()
        if (board := next((board for board in boards if wanted in ("", board.name.casefold())), None)) is None:
            return f"The scale could not be measured: this batch has no board {batch.known_board}."
        pictures = list(load_pictures(next(iter(board.faces.values())), originals.reader(images), {}, {}))
        try:
            batch.scale = calibrate(pictures, batch.setup, batch.known_width_mm, batch.known_length_mm)
        except CannotCalibrate as error:
            return f"The scale could not be measured from board {board.name}. {error}"
        batch.save()
    # The line follows its newest upload, so that correcting an old batch does not undo a later set-up.
    if batch.scale and not batch.source and not batch.line.batches.filter(source="", pk__gt=batch.pk).exists():
        batch.line.copy_cameras(batch)
        batch.line.save()
    return None
