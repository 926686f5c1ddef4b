"""Count the patches of the published method for damage that a model gets right, on one face."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from inspection.vision.classes import Classes
from inspection.vision.defects.damage_patches import is_damaged, is_in_a_span
from inspection.vision.geometry import Shape, bounds
from inspection.vision.imaging.strip import Strip
from inspection.vision.results import Finding
from training.engine.patches.patch_labels import CLEAR, DAMAGED, label_patches

from .tally import Tally, cell_key, damage_tasks


def tally_patches(
    strip: Strip,
    labels: Sequence[Shape],
    findings: Iterable[Finding],
    checked: Collection[str],
    classes: Classes,
    by_patch_network: bool,
) -> Tally:
    """Hold a face's findings against the very patches, and their labels, that a patch network is trained on.

    A patch network's spans tell what it called each patch. Any other model's findings are read as labels are.
    """
    is_said_damaged = is_in_a_span if by_patch_network else is_damaged
    to_strip = strip.to_mm.inverse()
    found = [(finding.defect, bounds(to_strip.apply(finding.outline_mm))) for finding in findings]
    counts: Counter[str] = Counter()
    for prefix, damage, left_out in damage_tasks(checked, classes):
        boxes = [box for defect, box in found if defect in damage]
        for patch, was in label_patches(strip, labels, damage, left_out, checked):
            if was:
                said = DAMAGED if is_said_damaged(patch, boxes) else CLEAR
                counts.update([prefix + cell_key("patch", was, said), f"{prefix}patches"])
                counts[f"{prefix}patches right"] += said == was
    return dict(counts)
