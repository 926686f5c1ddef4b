"""Choose a network's maps from the classes that have enough labels."""

from collections import Counter
from collections.abc import Sequence

from inspection.vision.card import Layer
from inspection.vision.classes import DefectClass

from .snapshot import Sample

MIN_LABELS = 10


def count_labels(samples: Sequence[Sample]) -> Counter[str]:
    return Counter(shape.defect for sample in samples for shape in sample.shapes)


def plan_layers(classes: Sequence[DefectClass], counts: Counter[str]) -> tuple[Layer, ...]:
    families: dict[str, list[DefectClass]] = {}
    for defect in classes:
        if counts[defect.name] >= MIN_LABELS:
            families.setdefault(defect.family or defect.name, []).append(defect)
    layers = []
    fine = coarse = 0
    for name, members in families.items():
        periodic = members[0].kind == "periodic"
        channel = coarse if periodic else fine
        coarse, fine = coarse + periodic, fine + (not periodic)
        naming_channel = coarse if len(members) > 1 else None
        coarse += len(members) if len(members) > 1 else 0
        layers.append(Layer(name, tuple(member.name for member in members), periodic, channel, naming_channel))
    return tuple(layers)
