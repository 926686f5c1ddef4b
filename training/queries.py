"""What there is to train on."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Max, QuerySet

from inspection.models import Batch, Board, DefectClass, LabelRevision, TrainedModel
from inspection.services import originals
from inspection.vision.geometry import Shape
from inspection.vision.pipeline import load_pictures

from .engine.layers import MIN_LABELS
from .engine.snapshot import LabelledFace

_NO_LABELS: dict[str, Any] = {"checked": [], "shapes": []}


@dataclass(frozen=True)
class ClassStock:
    defect: DefectClass
    train: int
    val: int
    is_known: bool  # to the model that training starts from

    @property
    def outlook(self) -> str:
        if self.is_known:
            return "Learns from your labels" if self.train else "Not labelled: the model keeps what it knows"
        return "New: will be learned" if self.train >= MIN_LABELS else f"Too scarce: needs {MIN_LABELS} training labels"


@dataclass(frozen=True)
class Stock:
    boards: dict[str, int]  # by split
    classes: list[ClassStock]

    @property
    def obstacle(self) -> str:
        if not any(self.boards.values()):
            return "No boards are labelled. Take some in with the command import_boards and its --labels option."
        if lacking := [split for split in ("train", "val") if not self.boards[split]]:
            return f"No labelled board is in the {lacking[0]} split. Label more boards."
        if not any(row.is_known or row.train >= MIN_LABELS for row in self.classes):
            return f"No class has {MIN_LABELS} labels on training boards. Label more boards."
        return ""


def current_labels(batches: Collection[Batch] | None = None) -> QuerySet[LabelRevision]:
    newest = LabelRevision.objects.order_by().values("board").annotate(newest=Max("id")).values("newest")
    revisions = LabelRevision.objects.filter(pk__in=newest)
    return revisions if batches is None else revisions.filter(board__batch__in=batches)


def take_stock(revisions: QuerySet[LabelRevision], start: TrainedModel | None) -> Stock:
    boards = dict.fromkeys(("train", "val", "test"), 0)
    labels: dict[str, Counter[str]] = {split: Counter() for split in boards}
    for split, counts in revisions.values_list("board__split", "counts"):
        boards[split] += 1
        labels[split].update(counts)
    known = start.classes if start else []
    rows = [
        ClassStock(row, labels["train"][row.name], labels["val"][row.name], row.name in known)
        for row in DefectClass.objects.all()
    ]
    return Stock(boards, [row for row in rows if row.is_known or row.train or row.val])


def labelled_faces(board: Board, revision: LabelRevision | None) -> Iterator[LabelledFace]:
    """An unlabelled image is not clean wood, so a partly labelled face comes image by image.

    With no revision, the board's faces come checked for no class.
    """
    labels = revision.images if revision else {image.slot.key: _NO_LABELS for image in board.images.all()}
    for slots in board.files.faces.values():
        present = [slot for slot in slots if slot.key]
        labelled = [slot for slot in present if slot.key in labels]
        for part in [slots] if labelled and labelled == present else [[slot] for slot in labelled]:
            drawn = [labels.get(slot.key, _NO_LABELS)["shapes"] for slot in part]
            yield LabelledFace(
                board=board.name,
                face=part[0].face,
                split=board.split,
                setup=board.setup,
                pictures=list(load_pictures(part, originals.reader(board.images.all()), {}, {})),
                shapes=[[Shape(shape["class"], np.array(shape["outline"])) for shape in shapes] for shapes in drawn],
                checked=frozenset.intersection(*(frozenset(labels[slot.key]["checked"]) for slot in part if slot.key)),
            )
