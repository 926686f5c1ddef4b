"""Read labels in COCO's format: boxes, polygons and run-length masks."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..vision.arrays import Points
from ..vision.decode import MAX_PIXELS
from ..vision.geometry import Affine, Shape, bounds, clip_outline, corners, trace
from . import BadFile
from .table import column_name


@dataclass(frozen=True)
class ImageLabels:
    file_name: str
    size_px: tuple[int, int]  # width, height
    shapes: tuple[Shape, ...]


@dataclass(frozen=True)
class LabelSet:
    """Every image in it counts as checked for every class in it."""

    file: Path
    classes: frozenset[str]
    images: tuple[ImageLabels, ...]

    def match(self, paths: Sequence[str]) -> dict[str, ImageLabels]:
        """The labels of each path that has any. Folders count only where names alone are ambiguous."""
        by_name = defaultdict(list)
        for path in dict.fromkeys(paths):
            by_name[PurePosixPath(path).name].append(path)
        matched: dict[str, ImageLabels] = {}
        for image in self.images:
            named = by_name[PurePosixPath(image.file_name).name]
            found = [
                p for p in named if f"/{p}".endswith(f"/{image.file_name}") or image.file_name.endswith(f"/{p}")
            ] or named
            if len(found) > 1 or (found and found[0] in matched):
                raise BadFile(
                    f"{self.file}: {image.file_name} could mean more than one image. Give its folder as well."
                )
            matched |= dict.fromkeys(found, image)
        return matched


def read_coco(file: Path) -> LabelSet:
    try:
        coco = json.loads(file.read_bytes())
    except OSError as error:
        raise BadFile(f"{file}: {error.strerror}.") from None
    except ValueError as error:
        raise BadFile(f"{file} is not JSON: {error}.") from None
    place = "its lists of categories, images and annotations"
    try:
        classes = {category["id"]: column_name(category["name"]) for category in coco["categories"]}
        images = {
            i["id"]: (i["file_name"].replace("\\", "/"), (int(i["width"]), int(i["height"]))) for i in coco["images"]
        }
        shapes: dict[object, list[Shape]] = defaultdict(list)
        for number, label in enumerate(coco["annotations"], 1):
            place = f"annotation {number}"
            _, size_px = images[label["image_id"]]
            shapes[label["image_id"]] += [
                Shape(classes[label["category_id"]], outline) for outline in _outlines(label, size_px)
            ]
    except KeyError as error:
        raise BadFile(f"{file}: in {place}, {error} is missing or unknown.") from None
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise BadFile(f"{file}: {place} cannot be read as COCO ({error}).") from None
    labelled = tuple(ImageLabels(name, size_px, tuple(shapes[key])) for key, (name, size_px) in images.items())
    return LabelSet(file, frozenset(classes.values()), labelled)


def _outlines(label: dict[str, Any], size_px: tuple[int, int]) -> list[Points]:
    segmentation = label.get("segmentation") or []
    if isinstance(segmentation, dict):
        outlines = [_run_length_outline(segmentation)]
    else:
        outlines = [np.array(points, float).reshape(-1, 2) for points in segmentation if len(points) >= 6]
    if len(outlines) == 1 and label.get("bbox"):
        outlines = [_fit_to_box(outlines[0], label["bbox"])]
    outlines = outlines or [corners(label["bbox"])]
    if not all(np.isfinite(outline).all() for outline in outlines):
        raise ValueError("a coordinate is not a number")
    inside = [part for outline in outlines if len(part := clip_outline(outline, (0, 0, *size_px))) >= 3]
    if not inside:
        raise ValueError("it lies outside its image")
    return inside


def _fit_to_box(outline: Points, box: Sequence[float]) -> Points:
    """Outlines traced from masks run through pixel indices, a pixel short of their box; bring them out to it."""
    x, y, width, height = own = bounds(outline)
    if not (width and height and np.allclose(own, box, rtol=0, atol=1.01)):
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
    if sum(counts) != height * width or height * width > MAX_PIXELS:
        raise ValueError("its run lengths do not add up to its size")
    mask = np.repeat((np.arange(len(counts)) % 2).astype(np.uint8), counts).reshape(width, height).T
    return trace(np.ascontiguousarray(mask))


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
