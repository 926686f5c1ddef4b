"""Take files into a batch, then sort them into boards and queue those. Every way in comes through here."""

import threading
from collections.abc import Callable, Iterable

from django.db import transaction

from ..models import Batch, Board, Image, Line
from ..vision.decode import UnreadableImage, decode
from ..vision.naming import BoardFiles, Slot, group_boards
from . import originals

DEFAULT_LINE = "Line 1"
MAX_PATH_LENGTH = 500

_decoding = threading.BoundedSemaphore(2)  # bounds memory when many large images arrive at once


def new_batch(name: str, line_name: str = "") -> Batch:
    """Not yet saved. It starts with its line's camera set-up."""
    line, _ = Line.objects.get_or_create(name=line_name or DEFAULT_LINE)
    batch = Batch(name=name, line=line)
    batch.copy_cameras(line)
    return batch


def add_file(batch: Batch, slot: Slot, read: Callable[[], bytes]) -> Image:
    """Sending a file again adds nothing, and a good copy replaces the refusal of a bad one."""
    namesakes = batch.images.filter(path=slot.path)
    fields: dict[str, object] = {"board_name": slot.board, "face": slot.face, "number": slot.number}
    try:
        data = read()
        sha256 = originals.digest(data)
        if known := namesakes.filter(sha256=sha256).first():
            originals.store(sha256, data)
            return known
        with _decoding:
            fields["height_px"], fields["width_px"] = decode(data).shape[:2]
        originals.store(sha256, data)
    except UnreadableImage as error:
        return namesakes.update_or_create(
            batch=batch, path=slot.path, sha256="", defaults=fields | {"refusal": str(error)}
        )[0]
    with transaction.atomic():
        if not namesakes.filter(sha256=sha256).exists():
            namesakes.filter(sha256="").update(sha256=sha256, refusal="", board=None, **fields)
        return namesakes.get_or_create(batch=batch, path=slot.path, sha256=sha256, defaults=fields)[0]


def sort_into_boards(batch: Batch, describe: Callable[[Board, BoardFiles], None] | None = None) -> list[Board]:
    """Returns the boards that are new or have changed; queue them in the same transaction.

    `describe` fills in what the caller knows about a new board.
    """
    Batch.objects.select_for_update().get(pk=batch.pk)
    images = {image.slot.key: image for image in batch.images.all()}
    unclaimed = batch.boards.in_bulk()
    changed = []
    for files in group_boards(image.slot for image in images.values()):
        own = [images[slot.key] for slot in files.slots if slot.key]
        if all(image.refusal for image in own):
            continue
        board = next((unclaimed.pop(image.board_id) for image in own if image.board_id in unclaimed), None)
        missing = [[slot.face, slot.number] for slot in files.slots if not slot.key]
        if board is None:
            board = Board(batch=batch, name=files.name, split=_split_by_content(own))
            if describe:
                describe(board, files)
        elif board.missing == missing and all(image.board_id == board.pk for image in own):
            continue
        board.missing = missing
        board.save(update_fields=["missing"] if board.pk else None)
        Image.objects.filter(pk__in=[image.pk for image in own]).update(board=board)
        changed.append(board)
    return changed


def _split_by_content(images: Iterable[Image]) -> str:
    """70% train, 15% val, 15% test. The same pictures get the same split, however often they are taken in."""
    draw = int(next(image.sha256 for image in images if image.sha256)[:8], 16) % 100
    return "train" if draw < 70 else "val" if draw < 85 else "test"
