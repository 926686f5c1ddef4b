"""Convert labels between each image's pixels, in which they are kept, and the joined face, on which they are shown."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from .arrays import Points
from .geometry import Affine, Box, Shape, bounds, clip_outline, corners
from .metrics import box_iou
from .results import Face

SAME_PLACE_IOU = 0.5  # two boxes that overlap this much are about the same defect
_THINNEST_PART_PX = 0.1  # a label that only touches an image would be exported as a point, which no reader takes
_LONG_MM = 70.0  # a longer label may reach beyond the overlap, so each image adds its part
_JOIN_ERROR_MM = 3.0  # by which two images may place the same edge differently

# One image: its transform to the face, the stretch of the face that it shows, and its shapes with their groups.
View = tuple[Affine, float, float, Sequence[tuple[str | None, Shape]]]


def join_labels(views: Iterable[View], mm_per_unit: float) -> Iterator[tuple[str, Shape]]:
    """Yield each label of a face once, with an id. One in an overlap may be labelled in both images, or in either."""
    stretches = []
    groups = set()
    joined: list[tuple[int, str, Shape]] = []
    parts = []  # of long labels, with their middle where the face is shown from another image
    strays = []  # in a part of their image that the face does not show
    for number, (to_face, first, last, shapes) in enumerate(views):
        stretches.append((first, last))
        for index, (group, shape) in enumerate(shapes):
            placed = replace(shape, outline=to_face.apply(shape.outline))
            x, _, width, _ = placed.box
            is_long = width * mm_per_unit > _LONG_MM
            if group:
                if group not in groups:
                    groups.add(group)
                    joined.append((number, group, placed))
            elif first <= x + width / 2 < last:
                joined.append((number, f"{number}.{index}", placed))
            elif is_long and x < last and x + width > first:
                parts.append((number, f"{number}.{index}", placed))
            else:
                strays.append((number, f"{number}.{index}", placed))

    def in_other_images(number: int, defect: str) -> list[Box]:
        return [shape.box for other, _, shape in joined if other != number and shape.defect == defect]

    for number, key, part in parts:
        margin = _JOIN_ERROR_MM / mm_per_unit
        if not any(_holds(twin, part.box, margin) for twin in in_other_images(number, part.defect)):
            joined.append((number, key, part))
    for number, key, stray in strays:
        x, _, width, _ = stray.box
        twins = in_other_images(number, stray.defect)
        is_on_face = any(first <= x + width / 2 < last for first, last in stretches)
        if is_on_face and not (twins and box_iou(stray.box, np.array(twins)).any()):
            joined.append((number, key, stray))
    return ((key, shape) for _, key, shape in joined)


def _holds(outer: Box, inner: Box, margin: float) -> bool:
    """Tell whether one box lies within another, give or take a margin."""
    outer_corners, inner_corners = corners(outer), corners(inner)
    is_after_start = inner_corners >= outer_corners.min(axis=0) - margin
    return bool((is_after_start & (inner_corners <= outer_corners.max(axis=0) + margin)).all())


def split_label(shape: Shape, face: Face) -> Iterator[tuple[str, Shape]]:
    """Yield the key of each image that shows a part of the label, with the whole label in that image's pixels."""
    for image in face.images:
        placed = replace(shape, outline=image.to_mm.inverse().apply(shape.outline))
        if visible_part(placed, (image.width_px, image.height_px)):
            yield image.key, placed


def visible_part(shape: Shape, size_px: tuple[int, int]) -> Shape | None:
    """Return the part of a stored label that lies in its image, if there is one."""
    part = clip_outline(shape.outline, (0, 0, *size_px))
    if part is shape.outline:
        return shape
    return replace(shape, outline=part) if len(part) >= 3 and min(bounds(part)[2:]) >= _THINNEST_PART_PX else None


def is_in_place_of(shape: Shape, others: Iterable[Shape]) -> bool:
    """Say whether one of the others has the shape's class, and covers about the same place."""
    boxes = np.array([other.box for other in others if other.defect == shape.defect]).reshape(-1, 4)
    return bool((box_iou(shape.box, boxes) >= SAME_PLACE_IOU).any())


def is_same_outline(one: Points, other: Points, tolerance: float) -> bool:
    """Say whether two outlines differ only by rounding. Clipping a rounded outline again may double a corner."""
    if one.shape == other.shape and np.abs(one - other).max() <= tolerance:
        return True
    return all(
        np.abs(second - corner).max(axis=1).min() <= tolerance
        for first, second in ((one, other), (other, one))
        for corner in first
    )
