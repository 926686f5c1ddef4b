"""Boards that arrive one by one, from a watched folder or the API. Each shift, and each change of goods, is a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from ..models import Batch, Board, Image, Line, Running, User
from ..models.boards import is_named
from ..queries.shifts import shift_at
from ..vision.naming import Layout, Slot, group_boards, layout_of
from .inspecting import live_job, queue_corrected
from .intake import capture_time, is_faulty, lock, new_board, replace_image, save_images, settle_board

WATCHED, API = "watched folder", "API"
LATE_IMAGE_WINDOW = timedelta(hours=1)  # a namesake further off in time is another board


def running_at(line: Line, moment: datetime) -> Running:
    return Running.objects.filter(line=line, since__lte=moment).last() or Running()


@transaction.atomic(savepoint=False)
def receive_board(
    line: Line, door: str, images: Sequence[Image], goods: Mapping[str, Any] | None = None
) -> tuple[Board | None, bool]:
    """Takes unsaved images of one board, and queues it. Returns it, unless no image is sound, and if it changed.

    They may repeat what came before, complete a recent board, or be a new board that reuses a name.
    """
    lock(line)
    moment = capture_time(images)
    board = _same_board(line, images, moment)
    own = {_place(image): image for image in board.images.all()} if board else {}
    batch = (
        board.batch
        if board
        else _batch(line, door, line.cameras, moment, running_at(line, moment).goods | dict(goods or {}))
    )
    added = {}
    for image in images:
        if old := own.get(_place(image)):
            if image.refusal or image.sha256 == old.sha256:
                continue
            replace_image(old, image)
        image.batch = batch
        own[_place(image)] = added[_place(image)] = image
    # Refusals that had no board to go with.
    batch.images.filter(path__in=[image.path for image in added.values()], board=None, refusal__gt="").delete()
    if all(image.refusal for image in own.values()):
        save_images(added.values())
        return None, False
    is_new = board is None
    if board is None:
        board = new_board(batch, images[0].board_name, images)
        board.job = live_job()
        board.save()
    for image in added.values():
        image.board = board
    save_images(added.values())
    slots = _in_one_folder(board.name, list(own.values()))
    (files,) = group_boards(slots, batch.layout, batch.layout or _recent_layout(line))
    if (changed := settle_board(board, files, list(own.values()))) and not is_new:
        board.job = live_job()
        Board.objects.filter(pk=board.pk).update(job=board.job)
    return board, changed


def _place(image: Image) -> tuple[str, int | None]:
    return image.face, image.number


def _in_one_folder(name: str, images: Sequence[Image]) -> list[Slot]:
    return [replace(image.slot, board=name, path=PurePosixPath(image.path).name) for image in images]


def _recent_layout(line: Line) -> Layout:
    boards = Board.objects.filter(batch__line=line, batch__is_stream=True).order_by("-id").values("id")[:5]
    return layout_of([image.slot for image in Image.objects.filter(board__in=boards)])


def _same_board(line: Line, images: Sequence[Image], moment: datetime) -> Board | None:
    digests = {image.sha256 for image in images if image.sha256}
    sharing = Image.objects.filter(sha256__in=digests)
    namesakes = Board.objects.filter(is_named(images[0].board_name))
    recent = namesakes.filter(captured_at__range=(moment - LATE_IMAGE_WINDOW, moment + LATE_IMAGE_WINDOW))
    if not (sharing.exists() or recent.exists()):  # as for nearly every board
        return None
    fits = Q(batch__line=line, batch__is_stream=True)
    for name, unsaid in (("package", ""), ("position", None)):
        if (said := images[0].details.get(name, unsaid)) != unsaid:
            fits &= Q(**{name: said}) | Q(**{name: unsaid})

    def newest(boards: QuerySet[Board]) -> QuerySet[Board]:
        return boards.filter(fits).select_related("batch", "verdict").order_by("-id")

    for board in (*newest(namesakes.filter(pk__in=sharing.values("board")))[:5], *newest(recent)[:1]):
        own = {_place(image): image for image in board.images.all()}
        clashes = [old for image in images if (old := own.get(_place(image))) and image.sha256 not in ("", old.sha256)]
        is_whole = images[0].number is None
        is_repeated = len(digests & {image.sha256 for image in own.values()}) > len(own) / 2
        is_retake = all(map(is_faulty, clashes)) or (is_repeated and board.verdict is None)
        if is_retake and all((number is None) == is_whole for _, number in own):
            return board
    return None


def _batch(
    line: Line, door: str, cameras: dict[str, Any], moment: datetime, goods: Mapping[str, Any], name: str = ""
) -> Batch:
    period = shift_at(moment)
    wanted = {"source": door, "is_stream": True, "deleted_at": None, **goods, **cameras}
    for known in Batch.with_deleted.filter(line=line, time=period.start).order_by("id"):
        if all(getattr(known, field) == value for field, value in wanted.items()):
            known.line = line
            return known
    name = name or f"{line.name[:100]}, {timezone.localtime(period.start):%Y-%m-%d} {period.name[:50]}".strip()
    return Batch.objects.create(name=name, scheduled_shift=period.name, line=line, time=period.start, **wanted)


@transaction.atomic
def declare(line: Line, goods: Mapping[str, Any], start: datetime, end: datetime | None, author: User | None) -> int:
    """Says what ran from `start`, until `end` or further notice. Returns how many boards that corrected.

    Over a closed range, only the fields in `goods` change.
    """
    lock(line)
    rows = line.runnings.filter(since__gte=start)
    boards = Board.objects.filter(batch__line=line, batch__is_stream=True, captured_at__gte=start)
    if end:
        for edge in (start, end):
            if not line.runnings.filter(since=edge).exists():
                line.runnings.create(since=edge, author=author, **running_at(line, edge).goods)
        rows.filter(since__lt=end).update(author=author, **goods)
        boards = boards.filter(captured_at__lt=end)
    else:
        rows.delete()
        line.runnings.create(since=start, author=author, **goods)
    moved = 0
    for batch in Batch.objects.filter(pk__in=boards.order_by().values("batch")):
        if (corrected := batch.goods | dict(goods)) != batch.goods:
            moved += _move(batch, boards.filter(batch=batch), corrected)
    return moved


def _move(batch: Batch, boards: QuerySet[Board], goods: Mapping[str, Any]) -> int:
    assert batch.time
    kept = {name: getattr(batch, name) for name in ("shift", "known_species", "species_split")}
    target = _batch(batch.line, batch.source, batch.cameras, batch.time, {**goods, **kept}, batch.name)
    queue_corrected(boards, batch, target)
    Image.objects.filter(board__in=boards).update(batch=target)
    count = boards.update(batch=target)
    if not batch.boards.exists():
        batch.images.update(batch=target)
        batch.delete()
    return count
