"""A board's labels and its model's findings together, in millimetres on the faces of one inspection."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..models import Inspection, LabelRevision
from ..queries.classes import defect_classes
from ..vision.classes import defect_class
from ..vision.geometry import Shape
from ..vision.label_geometry import join_labels
from ..vision.metrics import box_iou
from ..vision.results import BoardResult, Finding
from .labels import stored_shapes

_FROM_MODEL = "m"  # starts the id of a finding, which it keeps as a label
_FINDING_ID = re.compile(rf"{_FROM_MODEL}(\d{{1,18}})-(\d+)")  # its inspection, and its place there
_SAME_PLACE_IOU = 0.5
_EDGE_MM = 2.0


@dataclass(frozen=True)
class Item:
    face: str
    shape: Shape
    finding: Finding | None = None  # while it is only the model's

    @property
    def state(self) -> Literal["open", "label", "rejected"]:
        return "open" if self.finding else "rejected" if self.shape.kind == "absent" else "label"

    def unrejected(self, result: BoardResult) -> Shape:
        """Its shape, with the kind of label that it is or would be."""
        return as_label(self.shape, self.face, result) if self.state == "rejected" else self.shape


def labelled_items(result: BoardResult, revision: LabelRevision | None) -> dict[str, Item]:
    images = revision.images if revision else {}
    items: dict[str, Item] = {}
    for number, face in enumerate(result.faces):
        views = [
            (image.to_mm, image.from_mm, image.until_mm, stored_shapes(images.get(image.key, {"shapes": []})))
            for image in face.images
        ]
        # An id with a dot is a place in a file's list, and is the same on another face.
        items |= {
            f"{number}-{key}".replace(".", "-") if "." in key else key: Item(face.name, shape)
            for key, shape in join_labels(views, 1)
        }
    return items


def open_items(
    inspection: Inspection, result: BoardResult, revision: LabelRevision | None, labelled: Mapping[str, Item]
) -> Iterator[tuple[str, Item]]:
    """The findings that no label, rejection or check has taken the place of."""
    prefix = f"{_FROM_MODEL}{inspection.pk}-"
    # A decision on one of this inspection's findings says nothing about another in the same place.
    others = {key: item for key, item in labelled.items() if not key.startswith(prefix)}
    classes, found_as = defect_classes() if others else defect_class, _found_as(inspection.board_id, others)

    def family(defect: str) -> str:
        return classes(defect).family or defect

    by_face = defaultdict(list)
    for key, item in others.items():
        defect = item.shape.defect
        by_face[item.face].append((item.shape.box, {family(defect), family(found_as.get(key, defect))}))
    boxes = {face: np.array([box for box, _ in own]) for face, own in by_face.items()}
    for index, finding in enumerate(result.findings):
        key = f"{prefix}{index}"
        if key in labelled or (revision and finding.defect in _checked_at(finding, result, revision)):
            continue
        near: Iterable[int] = (
            np.flatnonzero(box_iou(finding.box_mm, boxes[finding.face]) >= _SAME_PLACE_IOU)
            if finding.face in boxes
            else []
        )
        if not any(family(finding.defect) in by_face[finding.face][i][1] for i in near):
            shape = Shape(finding.defect, finding.outline_mm)
            yield key, Item(finding.face, as_label(shape, finding.face, result), finding)


def as_label(shape: Shape, face: str, result: BoardResult) -> Shape:
    """A finding or a rejection. Four corners from edge to edge do not say where across the board the damage is."""
    _, top, _, height = shape.box
    width_mm = next(one.width_mm for one in result.faces if one.name == face)
    is_span = len(shape.outline) == 4 and top <= _EDGE_MM and top + height >= width_mm - _EDGE_MM
    return replace(shape, kind="span" if is_span else "polygon")


def _found_as(board_id: int, keys: Iterable[str]) -> dict[str, str]:
    """For each label that began as a finding, the class that the model gave it."""
    ids = [(key, int(match[1]), int(match[2])) for key in keys if (match := _FINDING_ID.fullmatch(key))]
    earlier = Inspection.objects.filter(board=board_id, pk__in={pk for _, pk, _ in ids})
    findings = {one.pk: one.result.findings for one in earlier}
    return {key: findings[pk][index].defect for key, pk, index in ids if index < len(findings.get(pk, ()))}


def _checked_at(finding: Finding, result: BoardResult, revision: LabelRevision) -> set[str]:
    """In every image that shows a part of it. An image that came after the check was not checked."""
    images = [
        image
        for face in result.faces
        for image in face.images
        if face.name == finding.face and image.from_mm <= finding.end_mm and finding.start_mm <= image.until_mm
    ]
    checks = [set(revision.images.get(image.key, {}).get("checked", ())) for image in images]
    return set.intersection(*checks) if checks else set()
