"""Take files into a batch, then sort them into boards and queue those. Every way in comes through here."""

import threading
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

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
    """Sending a file again adds nothing. A good copy or a retake takes the place of a bad image."""
    image = Image(batch=batch, path=slot.path, board_name=slot.board, face=slot.face, number=slot.number)
    try:
        data = read()
        sha256 = originals.digest(data)
        if not batch.images.filter(path=slot.path, sha256=sha256).exists():
            with _decoding:
                image.height_px, image.width_px = decode(data).shape[:2]
        originals.store(sha256, data)
        image.sha256 = sha256
    except UnreadableImage as error:
        image.refusal = str(error)
    with transaction.atomic():
        _lock(batch)
        namesakes = _namesakes(image)
        if known := next((other for other in namesakes if other.sha256 == image.sha256), None):
            return known
        faulty = [other for other in namesakes if not other.replaced and _is_faulty(other)]
        if len(faulty) == 1 and not image.refusal:
            _replace(faulty[0], image)
        image.save()
    return image


def _namesakes(image: Image) -> list[Image]:
    """A file that is sent on its own has lost its folder, and may stand for one in any folder."""
    images = image.batch.images.select_related("board__verdict").order_by()
    same_place = images.filter(board_name=image.board_name, face=image.face, number=image.number)
    in_folders = [
        other for other in same_place.exclude(path=image.path) if PurePosixPath(other.path).name == image.path
    ]
    return [*images.filter(path=image.path), *in_folders]


def _is_faulty(image: Image) -> bool:
    verdict = image.board and image.board.verdict
    is_blamed = verdict and verdict.outcome == "review" and PurePosixPath(image.path).name in verdict.reason
    return bool(image.refusal or is_blamed)


def _replace(old: Image, new: Image) -> None:
    new.path, new.board = old.path, old.board
    if old.refusal:
        old.delete()
    else:
        old.replaced, old.board = True, None
        old.save()


def sort_into_boards(batch: Batch, describe: Callable[[Board, BoardFiles], None] | None = None) -> list[Board]:
    """Returns the boards that are new or have changed; queue them in the same transaction.

    `describe` fills in what the caller knows about a new board.
    """
    _lock(batch)
    images = {image.slot.key: image for image in batch.images.filter(replaced=False)}
    unclaimed = batch.boards.in_bulk()
    changed = []
    for files in group_boards(image.slot for image in images.values()):
        own = [images[slot.key] for slot in files.slots if slot.key]
        if all(image.refusal for image in own):
            continue
        board = next((unclaimed.pop(image.board_id) for image in own if image.board_id in unclaimed), None)
        signature = originals.digest(repr([(slot.key, slot.face, slot.number) for slot in files.slots]).encode())
        if board is None:
            board = Board(batch=batch, name=files.name, split=_split_by_content(own))
            if describe:
                describe(board, files)
        elif board.signature == signature:
            continue
        board.signature, board.missing = signature, [[slot.face, slot.number] for slot in files.slots if not slot.key]
        board.save(update_fields=["signature", "missing"] if board.pk else None)
        Image.objects.filter(pk__in=[image.pk for image in own]).update(board=board)
        changed.append(board)
    return changed


def _lock(batch: Batch) -> None:
    Batch.objects.select_for_update().only("id").get(pk=batch.pk)


def _split_by_content(images: Iterable[Image]) -> str:
    """70% train, 15% val, 15% test. The same pictures get the same split, however often they are taken in."""
    draw = int(next(image.sha256 for image in images if image.sha256)[:8], 16) % 100
    return "train" if draw < 70 else "val" if draw < 85 else "test"
