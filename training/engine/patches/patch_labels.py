"""Label the patches of the published method for damage, for training and for scoring alike."""

from collections.abc import Collection, Sequence

from inspection.vision.defects.damage_patches import is_damaged, patch_boxes
from inspection.vision.geometry import Box, Shape
from inspection.vision.imaging.strip import Strip

CLEAR, DAMAGED = "clear", "damaged"


def label_patches(
    strip: Strip, shapes: Sequence[Shape], damage: Sequence[str], left_out: Collection[str], checked: Collection[str]
) -> list[tuple[Box, str | None]]:
    """Label a face's patches as damaged by the classes in `damage`, as clear, or not at all.

    A patch is clear only if the face was checked for the first of those classes, and if it shows none of the classes
    in `left_out`. The paper leaves other mechanical damage out of its periodic set in this way.
    """

    def boxes(classes: Collection[str]) -> list[Box]:
        return [shape.box for shape in shapes if shape.defect in classes and shape.kind != "absent"]

    counted, others = boxes(damage), boxes(left_out)

    def label(patch: Box) -> str | None:
        if is_damaged(patch, counted):
            return DAMAGED
        shows_other = any(x < patch[0] + patch[2] and x + length > patch[0] for x, _, length, _ in others)
        return CLEAR if damage[0] in checked and not shows_other else None

    return [(patch, label(patch)) for patch in patch_boxes(strip.board_box)]
