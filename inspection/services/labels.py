"""Store imported labels as revisions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict

from ..formats.coco import ImageLabels, LabelSet
from ..models import Board, DefectClass, LabelRevision
from ..vision.classes import CLASSES, defect_class


def add_usual_classes(**signal: object) -> None:
    """Runs after migrations, and fills only a new installation's table."""
    if not DefectClass.objects.exists():
        DefectClass.objects.bulk_create(DefectClass(**asdict(defect)) for defect in CLASSES)


def add_classes(labels: LabelSet) -> list[str]:
    """Returns the names of the classes that were new."""
    used = sorted({shape.defect for image in labels.images for shape in image.shapes})
    return [
        name for name in used if DefectClass.objects.get_or_create(name=name, defaults=asdict(defect_class(name)))[1]
    ]


def save_labels(board: Board, by_image: Mapping[int, ImageLabels], labels: LabelSet) -> None:
    """The file replaces the labels of its own classes on its own images; all others are carried over."""
    previous = board.revisions.order_by("id").last()
    images = dict(previous.images) if previous else {}
    for image_id, image in by_image.items():
        old = images.get(str(image_id), {"checked": [], "shapes": []})
        images[str(image_id)] = {
            "checked": sorted(labels.classes.union(old["checked"])),
            "shapes": [shape for shape in old["shapes"] if shape["class"] not in labels.classes]
            + [{"class": shape.defect, "outline": shape.outline.round(2).tolist()} for shape in image.shapes],
        }
    if previous is None or images != previous.images:
        counts = Counter(shape["class"] for image in images.values() for shape in image["shapes"])
        LabelRevision.objects.create(board=board, source=labels.file.name, images=images, counts=counts)
