"""Take boards that arrive one by one, from a watched folder, the API or camera sources.

Each shift, and each change of goods, is a batch.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from inspection.decisions.record import Passage, expect_decision
from inspection.grading.verdict import DECIDED
from inspection.intake import filing
from inspection.intake.new_boards import capture_time, lock, new_board, save_images, settle_board
from inspection.judging.inspecting import job_of_its_own, open_job
from inspection.mill.line_queries import on_line
from inspection.mill.shifts import shift_at
from inspection.mill.spellings import as_stored
from inspection.models import Batch, Board, Image, Line, ProductionRun
from inspection.models.boards import is_named
from inspection.storage import originals
from inspection.vision.consistency import identity
from inspection.vision.consistency.picture_match import Pictures
from inspection.vision.image_files.naming import layout_of, with_missing

WATCHED, API, CAMERAS = "watched folder", "API", "cameras"
_WAITS_FOR_IMAGES = timedelta(days=7)  # for so long, a board that needs a look can be completed or mended
_NAMESAKES_TRIED = 10
_RECENT_BOARDS, _TIMED_BOARDS = 5, 20  # from which a line's usual images, and the spread of their times, are learned


def production_run_at(line: Line, moment: datetime) -> ProductionRun:
    """Return what ran on the line at that moment, or a run with no goods if nobody has said."""
    return ProductionRun.objects.filter(line=line, since__lte=moment).last() or ProductionRun()


@transaction.atomic(savepoint=False)
def receive_board(
    line: Line,
    channel: str,
    images: Sequence[Image],
    goods: Mapping[str, Any] | None = None,
    passage: Passage | None = None,
    cameras: dict[str, Any] | None = None,
) -> tuple[Board | None, bool]:
    """Take unsaved images of one board, and queue it. Returns the board, unless no image is sound, and if it changed.

    They may repeat what came before, complete or mend a recent board, or be a new board that reuses a name.
    A length among the goods is the board's own, since a line of random lengths would make a batch of each.
    With a passage, a new board gets a message to the line's machine, even if none of its images is sound.
    `cameras` is the set-up of a new board, if that is not quite the line's.
    """
    lock(line)
    moment, goods = capture_time(images), as_stored(goods or {})
    length_mm = goods.pop("length_mm", None)
    new = {filing.shot_of(image, moment): image for image in images}
    own: list[Image] = []
    is_awaited = False
    if found := _board_for(line, list(new), moment):
        board, known = found
        batch = board.batch
        effect = identity.change(list(new), known)
        own = filing.make_room(list(board.images.all()), effect)
        images = [new[shot] for shot in effect.incoming]
    else:
        board = None
        batch = _batch(line, channel, cameras or line.cameras, moment, production_run_at(line, moment).goods | goods)
        _drop_mended_refusals(batch, images, moment)
        if not all(image.refusal for image in images):
            board = new_board(batch, images[0].board_name, images)
            board.declared_length_mm = length_mm
            board.save()
        if passage:
            places = [(image.face, image.number) for image in images]
            is_awaited = expect_decision(line, images[0].board_name, board, passage, places)
    for image in images:
        image.batch, image.board = batch, board
    own += save_images(images)
    if board is None:
        return None, False
    changed = settle_in_stream(board, own)
    if changed:
        board.job = job_of_its_own() if is_awaited else open_job()
        Board.objects.filter(pk=board.pk).update(job=board.job)
    return board, changed


def settle_in_stream(board: Board, images: Sequence[Image]) -> bool:
    """Give the board these images, and return whether that changed it. Recent boards show what else it should have."""
    usual = board.batch.layout
    seen = usual or layout_of([image.slot for image in _recent_images(board.batch.line, _RECENT_BOARDS)])
    (files,) = with_missing([[image.slot for image in images]], usual, seen)
    return settle_board(board, files, images)


def _drop_mended_refusals(batch: Batch, images: Sequence[Image], moment: datetime) -> None:
    """Drop refusals that had no board to go with, if their files come again at once. Later ones are other boards."""
    same_time = moment - identity.SAME_TIME, moment + identity.SAME_TIME
    paths = [image.path for image in images]
    batch.images.filter(path__in=paths, board=None, refusal__gt="", file_time__range=same_time).delete()


def _recent_images(line: Line, count: int) -> list[Image]:
    """Give the images of the line's last few boards. Batch by batch, since a join would sort all its boards."""
    ids: list[int] = []
    for batch in line.batches.filter(is_stream=True).order_by("-time", "-id").values_list("pk", flat=True)[:count]:
        ids += Board.objects.filter(batch=batch).order_by("-id").values_list("pk", flat=True)[: count - len(ids)]
        if len(ids) == count:
            break
    return list(Image.objects.filter(board__in=ids).select_related("board"))


def _board_for(line: Line, new: Sequence[identity.Shot], moment: datetime) -> tuple[Board, identity.KnownBoard] | None:
    """Find the stored board that the images belong to, among those namesakes that anything could link them to."""
    sharing = Image.objects.filter(sha256__in={shot.digest for shot in new if shot.digest})
    namesakes = Board.objects.filter(is_named(new[0].slot.board))
    recent = namesakes.filter(captured_at__range=(moment - _WAITS_FOR_IMAGES, moment + _WAITS_FOR_IMAGES))
    if not (sharing.exists() or recent.exists()):  # as for nearly every board
        return None
    is_near = Q(captured_at__range=(moment - identity.MOST_CLOCK_ERROR, moment + identity.MOST_CLOCK_ERROR))
    is_done = Q(missing=[], job=None, verdict__outcome__in=DECIDED, verdict__override=None)
    ids = [
        pk
        for boards in (
            namesakes.filter(pk__in=sharing.values("board")),
            recent.filter(is_near),
            recent.exclude(is_done),
        )
        for pk in _newest_ids(boards.filter(on_line(line, "batch"), batch__is_stream=True))
    ]
    rows = Board.objects.filter(pk__in=ids).select_related("batch", "verdict").prefetch_related("images")
    if not (boards := list(rows.order_by("-id"))):
        return None
    replaced = list(
        Image.objects.filter(batch__in={b.batch_id for b in boards}, board_name=boards[0].name, replaced=True)
    )
    others = sharing.filter(board__isnull=False, batch__line=line, batch__is_stream=True).exclude(board__in=namesakes)
    common = frozenset(shot.digest for shot in new if others.filter(sha256=shot.digest).exists())
    known = [filing.known_board(board, list(board.images.all()), replaced, common) for board in boards]
    if all(identity.is_plainly_another(new, board) for board in known):  # as whenever a counter has come round
        return None
    recent_images = _recent_images(line, _TIMED_BOARDS)
    limit = identity.same_time_limit(
        filing.shot_of(image, image.board.captured_at) for image in recent_images if image.board
    )
    index = identity.board_for(new, known, limit, Pictures(originals.read, boards[0].setup))
    return None if index is None else (boards[index], known[index])


def _newest_ids(boards: QuerySet[Board]) -> list[int]:
    return list(boards.order_by("-captured_at").values_list("pk", flat=True)[:_NAMESAKES_TRIED])


def _batch(line: Line, channel: str, cameras: dict[str, Any], moment: datetime, goods: Mapping[str, Any]) -> Batch:
    """Return the batch for a board that arrives, by the shift that the schedule has for its time."""
    period = shift_at(moment)
    name = f"{line.name[:100]}, {timezone.localtime(period.start):%Y-%m-%d} {period.name[:50]}".strip()
    return batch_from(period.start, name, line, {"source": channel, **goods, **cameras})


def batch_from(start: datetime, name: str, line: Line, fields: Mapping[str, Any]) -> Batch:
    """Return the line's streamed batch that began then and has these fields. A new one gets the name."""
    if known := Batch.objects.filter(line=line, time=start, is_stream=True, **fields).order_by("-id").first():
        known.line = line
        return known
    return Batch.objects.create(name=name, line=line, time=start, is_stream=True, synthetic=line.synthetic, **fields)
