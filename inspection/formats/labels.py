"""Labels as any file format gives them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from ..vision.arrays import Points
from ..vision.geometry import Shape, bounds, clip_outline, is_box
from . import BadFile


@dataclass(frozen=True)
class ImageLabels:
    file_name: str  # without its ending if the format gives none
    size_px: tuple[int, int] | None  # width, height; with none, outlines are in shares of them
    shapes: tuple[Shape, ...]
    checked: frozenset[str] | None = None  # by default, every class of its set

    def at_size(self, size_px: tuple[int, int]) -> "ImageLabels":
        if self.size_px:
            return self
        return replace(
            self, size_px=size_px, shapes=tuple(replace(s, outline=s.outline * size_px) for s in self.shapes)
        )


@dataclass(frozen=True)
class LabelSet:
    file: str
    classes: frozenset[str]
    images: tuple[ImageLabels, ...]

    def match(self, paths: Sequence[str]) -> dict[str, ImageLabels]:
        """The labels of each path that has any. Folders count only where names alone are ambiguous."""
        by_name, by_stem = defaultdict(list), defaultdict(list)
        for path in dict.fromkeys(paths):
            parsed = PurePosixPath(path)
            for folders in _endings(parsed):
                by_name[parsed.name, folders].append(path)
                by_stem[parsed.stem, folders].append(path)
        matched: dict[str, ImageLabels] = {}
        for image in self.images:
            wanted = PurePosixPath(image.file_name)
            keys = [(wanted.name, folders) for folders in _endings(wanted)]
            found = next((named[key] for named in (by_name, by_stem) for key in keys if key in named), [])
            if len(found) > 1 or (found and found[0] in matched):
                raise BadFile(
                    f"{self.file}: {image.file_name} could mean more than one image. Give its folder as well."
                )
            matched |= dict.fromkeys(found, image)
        return matched

    def renamed(self, names: Mapping[str, str]) -> "LabelSet":
        """A class that is given an empty name is left out."""

        def rename(classes: frozenset[str]) -> frozenset[str]:
            return frozenset(filter(None, (names.get(name, name) for name in classes)))

        def convert(image: ImageLabels) -> ImageLabels:
            shapes = tuple(replace(s, defect=name) for s in image.shapes if (name := names.get(s.defect, s.defect)))
            return replace(image, shapes=shapes, checked=image.checked and rename(image.checked))

        return LabelSet(self.file, rename(self.classes), tuple(map(convert, self.images)))


def _endings(path: PurePosixPath) -> list[tuple[str, ...]]:
    """All its folders, then all but the outermost, and so on down to none."""
    folders = path.parent.parts
    return [folders[first:] for first in range(len(folders) + 1)]


def shapes_within(defect: str, outlines: Sequence[Points], size: tuple[float, float]) -> list[Shape]:
    """Clipped to the image. Raises ValueError if nothing is left."""
    if not all(np.isfinite(outline).all() for outline in outlines):
        raise ValueError("a coordinate is not a number")
    inside = [
        Shape(defect, part, "box" if len(outline) == 4 and is_box(outline * 1000 / size) else "polygon")
        for outline in outlines
        if len(outline) >= 3 and len(part := clip_outline(outline, (0, 0, *size))) >= 3 and any(bounds(part)[2:])
    ]
    if not inside:
        raise ValueError("it is empty or lies outside its image")
    return inside
