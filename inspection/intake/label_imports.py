"""Put the labels of a file on stored images."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from django.db import transaction

from inspection.formats import BadFile
from inspection.formats.labels.label_set import ImageLabels, LabelSet, known_names
from inspection.jobs.slices import in_slices
from inspection.judging.verdicts import settle_verdict
from inspection.labels.label_merging import merged_labels
from inspection.labels.revisions import add_classes, add_revision, lock_labels
from inspection.models import Batch, Board, DefectClass, Image, User

_BOARDS_AT_ONCE = 50


@dataclass(frozen=True)
class ClassMatch:
    """A class of a label file, with the number of its labels and the mill's class of that name, if there is one."""

    name: str  # in the file
    labels: int
    known: DefectClass | None


def match_classes(labels: LabelSet) -> list[ClassMatch]:
    """Find the mill's class for each of the file's, by name, title or synonym and in any case."""
    rows = {row.name: row for row in DefectClass.objects.all()}
    known = {theirs: rows[ours] for theirs, ours in known_names({name: rows[name].title for name in rows}).items()}
    counts = Counter(shape.defect for image in labels.images for shape in image.shapes if shape.kind != "absent")
    return [ClassMatch(name, counts[name], known.get(name)) for name in sorted(labels.classes)]


def with_known_classes(labels: LabelSet, chosen: Mapping[str, str]) -> LabelSet:
    """Rename the file's classes to the mill's, or as a person has chosen.

    A set that names no class, as Pascal VOC files of clean boards do, is about all of the mill's.
    """
    if not labels.classes:
        return replace(labels, classes=frozenset(DefectClass.objects.values_list("name", flat=True)))
    return labels.renamed(
        {match.name: match.known.name for match in match_classes(labels) if match.known} | dict(chosen)
    )


def match_stored(labels: LabelSet, batch: Batch | None) -> dict[Image, ImageLabels]:
    """Find the stored image for each of the file's images. Raises BadFile if none is found, or one is ambiguous."""
    images = Image.objects.filter(board__isnull=False, batch__deleted_at=None, refusal="").select_related("board")
    images = images.filter(batch=batch) if batch else images
    named = [pk for pk, path in images.values_list("pk", "path").iterator() if labels.may_name(path)]
    by_path: dict[str, list[Image]] = defaultdict(list)
    for image in images.in_bulk(named).values():
        by_path[image.path].append(image)
    matched = {}
    for path, own in labels.match(list(by_path)).items():
        if len(by_path[path]) > 1:
            raise BadFile(f"{labels.file}: more than one stored image is called {path}. Choose the batch.")
        labels.check_size(path, own, by_path[path][0].size_px)
        matched[by_path[path][0]] = own
    if not matched:
        raise BadFile(f"{labels.file} names none of the stored images. Take the images in first.")
    return matched


def store_labels(labels: LabelSet, matched: Mapping[Image, ImageLabels], author: User | None = None) -> Sequence[str]:
    """Store the labels, each board's whole, and return the classes that were new.

    Labels that are there already change nothing, so an import that was interrupted can be repeated.
    """
    with transaction.atomic():
        new_classes = add_classes(labels)
    by_board: dict[Board, dict[int, ImageLabels]] = defaultdict(dict)
    for image, own in matched.items():
        if image.board:
            by_board[image.board][image.pk] = own.at_size(image.size_px)

    def save(boards: list[Board]) -> None:
        for board in boards:
            save_labels(board, by_board[board], labels, author)

    in_order = sorted(by_board, key=lambda board: board.pk)  # so that two imports lock them in the same order
    in_slices(in_order, save, _BOARDS_AT_ONCE, first=1)
    return new_classes


def save_labels(
    board: Board, by_image: Mapping[int, ImageLabels], labels: LabelSet, author: User | None = None
) -> None:
    """Add a revision with the file's labels, unless they change nothing. Call it in a transaction."""
    previous = lock_labels(board)
    images = merged_labels(previous.images if previous else {}, by_image, labels.classes)
    if previous and images == previous.images:
        return
    board.refresh_from_db(fields=["species"])
    kept = {name: getattr(previous, name) for name in ("corrects", "is_complete", "blind_answer")} if previous else {}
    source = PurePath(labels.file).name
    if add_revision(board, images, source=source, author=author, species=board.species, **kept).corrects:
        settle_verdict(board.pk)
