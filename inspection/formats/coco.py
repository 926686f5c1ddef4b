"""Read labels in COCO's format: boxes, polygons and run-length masks."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ..vision.arrays import Plane, Points
from ..vision.decode import MAX_PIXELS
from ..vision.geometry import Affine, Shape, bounds, corners, trace
from . import BadFile
from .labels import ImageLabels, LabelSet, shapes_within
from .table import column_name


def read_coco(file: str, data: bytes) -> LabelSet:
    try:
        coco = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"{file} is not JSON: {error}.") from None
    number = 0
    try:
        classes = {category["id"]: column_name(category["name"]) for category in coco["categories"]}
        images = {image["id"]: _image(image) for image in coco["images"]}
        shapes: dict[object, list[Shape]] = defaultdict(list)
        for label in coco["annotations"]:
            number += 1
            own = shapes_within(
                classes[label["category_id"]], _outlines(label), images[label["image_id"]].size_px or (0, 0)
            )
            shapes[label["image_id"]] += [replace(one, kind="span") if label.get("span") else one for one in own]
    except KeyError as error:
        raise BadFile(f"{_place(file, data, number)}: {error} is missing or unknown.") from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise BadFile(f"{_place(file, data, number)} cannot be read as COCO: {error}.") from None
    labelled = tuple(replace(image, shapes=tuple(shapes[key])) for key, image in images.items())
    return LabelSet(file, frozenset(classes.values()), labelled)


def _image(values: dict[str, Any]) -> ImageLabels:
    checked = frozenset(map(column_name, values["checked"])) if "checked" in values else None
    size_px = int(values["width"]), int(values["height"])
    return ImageLabels(values["file_name"].replace("\\", "/"), size_px, (), checked)


def _place(file: str, data: bytes, number: int) -> str:
    if not number:
        return f"{file}, in its lists of categories, images and annotations"
    key = next(islice(re.finditer(rb'"image_id"', data), number - 1, None), None)
    line = 1 + data.count(b"\n", 0, key.start() if key else len(data))
    return f"{file}, line {line}, annotation {number}"


def _outlines(label: dict[str, Any]) -> list[Points]:
    segmentation = label.get("segmentation") or []
    if isinstance(segmentation, dict):
        outlines = [_run_length_outline(segmentation)]
    else:
        outlines = [np.array(points, float).reshape(-1, 2) for points in segmentation if len(points) >= 6]
    if len(outlines) == 1 and label.get("bbox"):
        outlines = [_fit_to_box(outlines[0], label["bbox"])]
    return outlines or [corners(label["bbox"])]


def _fit_to_box(outline: Points, box: Sequence[float]) -> Points:
    """Outlines traced from masks run through pixel indices, a pixel short of their box; bring them out to it."""
    x, y, width, height = own = bounds(outline)
    if not (width and height and all(abs(mine - its) <= 1.01 for mine, its in zip(own, box, strict=True))):
        return outline
    return (
        Affine.shift(-x, -y)
        .then(Affine.scale(box[2] / width, box[3] / height))
        .then(Affine.shift(*box[:2]))
        .apply(outline)
    )


def _run_length_outline(segmentation: dict[str, Any]) -> Points:
    height, width = segmentation["size"]
    counts = segmentation["counts"]
    counts = _unpack_counts(counts) if isinstance(counts, str) else counts
    return trace(np.ascontiguousarray(run_length_mask(counts, width, height).T))


def run_length_mask(counts: Sequence[int], rows: int, columns: int) -> Plane:
    if sum(counts) != rows * columns or rows * columns > MAX_PIXELS:
        raise ValueError("its run lengths do not add up to its size")
    return np.repeat((np.arange(len(counts)) % 2).astype(np.uint8), counts).reshape(rows, columns)


def _unpack_counts(text: str) -> list[int]:
    """Five bits a character, low bits first, signed; from the fourth on, a count is a step from two before."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= (1 << shift) if code & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
