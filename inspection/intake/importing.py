"""Take in the images of a manifest or a folder, with their labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from django.db import transaction

from inspection.formats import BadFile
from inspection.formats.files import file_time, read_image_file
from inspection.formats.labels.label_set import ImageLabels, LabelSet
from inspection.formats.manifest import MAX_TEXT, SCALE_COLUMNS, Entry
from inspection.intake.changes.batch_cameras import INSPECT
from inspection.intake.changes.pending_changes import complete, schedule
from inspection.intake.lines.usual_cameras import cameras_for_uploads
from inspection.jobs.slices import in_slices
from inspection.judging.inspecting import BOARDS_PER_JOB, queue_boards
from inspection.models import Batch, Board, Image, Line
from inspection.vision.image_files.decode import checked_size, upright_size
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.image_files.naming import group_boards
from inspection.vision.imaging.camera import CameraSetup

from .arrivals import Arrival, read_in_chunks
from .label_imports import store_labels
from .new_boards import add_images, line_named, new_batch
from .sorting import sort_into_boards


@dataclass(frozen=True)
class ImportPlan:
    """What an import is to take in, and with which camera set-up and labels."""

    source: Path
    entries: Sequence[Entry]
    setup: CameraSetup
    pattern: str
    labels: LabelSet | None = None
    batch_name: str = ""
    line: str = ""  # for rows that name none
    length_mm: float | None = None


@dataclass
class Receipt:
    """What an import has taken in, or what a dry run has found."""

    boards: int = 0  # new or changed
    unscaled: int = 0
    labelled_images: int = 0
    refused: list[tuple[str, str]] = field(default_factory=list)
    new_classes: list[str] = field(default_factory=list)


def check(plan: ImportPlan, advance: Callable[[], object]) -> Receipt:
    """Return what an import would find, and store nothing. `advance` is called after each file."""
    receipt = Receipt(labelled_images=len(_match_labels(plan)))
    for entries in by_batch(plan.entries).values():
        readable = set()
        for entry in entries:
            try:
                checked_size(read_image_file(entry.slot.key))
                readable.add(entry.slot)
            except UnreadableImage as error:
                receipt.refused.append((entry.slot.path, str(error)))
            advance()
        receipt.boards += sum(not readable.isdisjoint(board.slots) for board in group_boards({e.slot for e in entries}))
    return receipt


def import_boards(plan: ImportPlan, advance: Callable[[], object]) -> Receipt:
    """Take in the images and their labels, and call `advance` after each file.

    Importing the same source again adds only what is new, so an interrupted import can simply be repeated.
    """
    labels = _match_labels(plan)
    receipt = Receipt()
    for entries in by_batch(plan.entries).values():
        batch = _batch(plan, entries[0])
        keys = set()
        for chunk in read_in_chunks(map(_arrival, entries)):
            for image in add_images(batch, chunk):
                keys.add(image.slot.key)
                if image.refusal:
                    receipt.refused.append((image.path, image.refusal))
                advance()
        boards = list(dict.fromkeys([*sort_into_boards(batch, by_hand=False), *_take_corrected_scales(batch, entries)]))
        receipt.boards += len(boards)
        receipt.unscaled += sum(not (board.scale or batch.setup.has_scale) for board in boards)
        if plan.labels:
            images = batch.images.filter(refusal="", board__isnull=False).select_related("board")
            own = {image: labels[image.path] for image in images if image.slot.key in keys and image.path in labels}
            receipt.new_classes += store_labels(plan.labels, own)
            receipt.labelled_images += len(own)
    return receipt


def _arrival(entry: Entry) -> Arrival:
    return Arrival(entry.slot, partial(read_image_file, entry.slot.key), file_time(entry.slot.key), entry.details)


def _match_labels(plan: ImportPlan) -> dict[str, ImageLabels]:
    """Return the labels by image path.

    They are checked before anything is stored, so that a wrong label file imports nothing.
    """
    if plan.labels is None:
        return {}
    matched = plan.labels.match([entry.slot.path for entry in plan.entries])
    if not matched:
        raise BadFile(f"{plan.labels.file} names none of the images in {plan.source}.")
    for slot in (entry.slot for entry in plan.entries if entry.slot.path in matched):
        try:
            size = upright_size(read_image_file(slot.key))
        except UnreadableImage:
            continue  # refused by name later on
        plan.labels.check_size(slot.path, matched[slot.path], size)
    return matched


def line_patterns() -> dict[str, str]:
    """Return the pattern by which each line's files are named, by the line's name."""
    return {line.name: cameras_for_uploads(line).name_pattern for line in Line.objects.all()}


def by_batch(entries: Iterable[Entry]) -> dict[tuple[str, ...], list[Entry]]:
    """Group a manifest's entries by the batch that each belongs to."""
    batches = defaultdict(list)
    for entry in entries:
        batches[entry.batch_key].append(entry)
    return batches


def listed_batch(entry: Entry, usual: Batch) -> Batch:
    """Return a new batch, not yet saved, for a manifest's row. `usual` gives what the row does not."""
    batch = copy(usual)
    for name in ("shift", *Batch.FIELDS_OF_GOODS):
        setattr(batch, name, entry.values.get(name) or getattr(usual, name))
    batch.name = entry.text("batch") or usual.name
    if entry.text("line") and (line := line_named(entry.text("line"))) != usual.line:
        batch.line, batch.known_width_mm, batch.known_length_mm = line, None, None
        batch.copy_cameras(cameras_for_uploads(line))
    batch.name_pattern = entry.pattern or usual.name_pattern
    return batch


def _imported_before(batch: Batch) -> Batch | None:
    names = "name", "source", "line", "shift", "name_pattern", *Batch.FIELDS_OF_GOODS
    return Batch.objects.filter(**{name: getattr(batch, name) for name in names}).first()


def _take_corrected_scales(batch: Batch, entries: Sequence[Entry]) -> list[Board]:
    """Give boards the scale that their manifest has now, if it said otherwise before. Returns those boards."""
    by_path, corrected = {entry.slot.path: entry for entry in entries}, defaultdict(list)
    for image in batch.images.filter(board__isnull=False, removed_at=None).select_related("board"):
        if image.board and (entry := by_path.get(image.path)):
            said = {name: entry.details.get(name) for name in SCALE_COLUMNS}
            if entry.scale and any(image.details.get(name) != size for name, size in said.items()):
                image.details |= said
                image.board.scale = entry.scale
                corrected[image.board].append(image)
    in_slices(corrected.items(), _store_scales, BOARDS_PER_JOB)
    return list(corrected)


def _store_scales(corrected: Sequence[tuple[Board, list[Image]]]) -> None:
    for board, images in corrected:
        board.save(update_fields=SCALE_COLUMNS)
        for image in images:
            image.save(update_fields=["details"])
    queue_boards([board for board, _ in corrected])


def _batch(plan: ImportPlan, entry: Entry) -> Batch:
    source = plan.source.resolve()
    usual_name = source.name if source.is_dir() else f"{source.parent.name}/{source.name}"
    line = entry.text("line") or plan.line
    usual = new_batch((plan.batch_name or usual_name)[:MAX_TEXT], line_named(line))
    # If no line is named, nothing says that these pictures come from the default line's cameras.
    usual.copy_cameras(cameras_for_uploads(usual.line) if line else Line())
    usual.source, usual.name_pattern = str(source).encode(errors="replace").decode(), plan.pattern
    usual.length_mm = plan.length_mm
    listed = listed_batch(entry, usual)
    batch = _imported_before(listed) or listed
    before, setup = batch.setup, plan.setup
    if setup.has_scale:
        batch.rescale(setup.scale)
        batch.known_width_mm, batch.known_length_mm = setup.board_width_mm, None
    for face, view in setup.faces.items():
        batch.set_view(face, view)
    batch.along = setup.along or batch.along
    batch.overlap_mm = batch.overlap_mm if setup.overlap_mm is None else setup.overlap_mm
    with transaction.atomic():
        batch.save()
        if batch.setup != before:
            schedule(INSPECT, batch)
    for change in batch.pending_changes.all():  # before new boards come, which need no second inspection
        complete(change)
    return batch
