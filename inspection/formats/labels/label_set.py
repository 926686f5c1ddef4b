"""Hold labels as any file format gives them, and match them to images by name."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

import cv2
import numpy as np

from inspection.formats import BadFile
from inspection.formats.table import column_name
from inspection.vision.arrays import Plane, Points
from inspection.vision.classes import SYNONYMS
from inspection.vision.geometry import Shape, bounds, clip_outline, is_box, trace

from .renamed_images import Processing, original_stem, plain_stem

_LINE_HALF_WIDTH_PX = 1.5
_MAX_MASK_PARTS = 5000  # more are noise, and would make a board that the editor cannot save


@dataclass(frozen=True)
class ImageLabels:
    """The labels that a file gives for one image."""

    file_name: str  # without its ending if the format gives none
    size_px: tuple[int, int] | None  # width, height; with none, outlines are in shares of them
    shapes: tuple[Shape, ...]
    checked: frozenset[str] | None = None  # by default, every class of its set
    other_name: str = ""  # tried if no image has `file_name`

    def at_size(self, size_px: tuple[int, int]) -> "ImageLabels":
        """Return the labels in pixels. Those that are in shares are scaled to an image of this size."""
        if self.size_px:
            return self
        return replace(
            self, size_px=size_px, shapes=tuple(replace(s, outline=s.outline * size_px) for s in self.shapes)
        )

    def in_shares(self) -> "ImageLabels":
        """Return the labels in shares of the image's sides."""
        if not (size_px := self.size_px):
            return self
        return replace(self, size_px=None, shapes=tuple(replace(s, outline=s.outline / size_px) for s in self.shapes))


@dataclass(frozen=True)
class LabelSet:
    """The labels of one import, before they are matched to images."""

    file: str
    classes: frozenset[str]
    images: tuple[ImageLabels, ...]
    processing: Processing = field(default_factory=Processing)

    def may_name(self, path: str) -> bool:
        """Say quickly whether `match` could give this path any labels."""
        names, original_stems = self._wanted
        name = _composed(path.rpartition("/")[2])
        is_named = name in names or name.rpartition(".")[0] in names
        return is_named or bool(original_stems and plain_stem(name) in original_stems)

    @cached_property
    def _wanted(self) -> tuple[set[str], set[str]]:
        given = (name for image in self.images for name in (image.file_name, image.other_name) if name)
        names = {PurePosixPath(_composed(name)).name for name in given}
        return names, set(filter(None, map(original_stem, names)))

    def match(self, paths: Sequence[str]) -> dict[str, ImageLabels]:
        """Return the labels of each path that has any. Folders count only where names alone are ambiguous."""
        by_name, by_stem, by_plain_stem = defaultdict(list), defaultdict(list), defaultdict(list)
        for path in dict.fromkeys(paths):
            parsed = PurePosixPath(_composed(path))
            by_plain_stem[plain_stem(path)].append(path)
            for folders in _endings(parsed):
                by_name[parsed.name, folders].append(path)
                by_stem[parsed.stem, folders].append(path)

        def called(name: str) -> list[str]:
            wanted = PurePosixPath(_composed(name))
            keys = [(wanted.name, folders) for folders in _endings(wanted)]
            return next((named[key] for named in (by_name, by_stem) for key in keys if key in named), [])

        matched: dict[str, ImageLabels] = {}
        for image in self.images:
            found = called(image.file_name)
            if not found:
                stem = original_stem(PurePosixPath(image.file_name).name)
                found = called(image.other_name) or (by_plain_stem.get(stem, []) if stem else [])
                image = self._on_original(image) if found else image
            if len(found) > 1:
                raise BadFile(
                    f"{self.file}: {image.file_name} could mean more than one image. Give its folder as well."
                )
            if found and found[0] in matched:
                raise BadFile(
                    f"{self.file}: {matched[found[0]].file_name} and {image.file_name} both mean {found[0]}. "
                    "Export each image once, without augmented copies."
                )
            matched |= dict.fromkeys(found, image)
        return matched

    def check_size(self, path: str, image: ImageLabels, size_px: tuple[int, int]) -> None:
        """Raise BadFile if the labels were drawn on a picture of another size than the image."""
        if image.size_px is not None and image.size_px != size_px:
            drawn_on, actual = (f"{width} × {height}" for width, height in (image.size_px, size_px))
            raise BadFile(
                f"{self.file}: the labels of {path} were drawn on {drawn_on} pixels, but the image has {actual}. "
                "Use the images that were labelled, or export the labels without resizing."
            )

    def _on_original(self, renamed: ImageLabels) -> ImageLabels:
        if step := self.processing.moving_step:
            raise BadFile(
                f"{self.file}: Roboflow has changed the images (“{step}”), so the labels do not fit the originals. "
                "Export a version without that step."
            )
        return renamed.in_shares() if self.processing.is_stretched else renamed

    def renamed(self, names: Mapping[str, str]) -> "LabelSet":
        """Return the set with its classes renamed. A class that is given an empty name is left out."""

        def rename(classes: frozenset[str]) -> frozenset[str]:
            return frozenset(filter(None, (names.get(name, name) for name in classes)))

        def convert(image: ImageLabels) -> ImageLabels:
            shapes = tuple(replace(s, defect=name) for s in image.shapes if (name := names.get(s.defect, s.defect)))
            return replace(image, shapes=shapes, checked=image.checked and rename(image.checked))

        return replace(self, classes=rename(self.classes), images=tuple(map(convert, self.images)))


def known_names(titles: Mapping[str, str]) -> dict[str, str]:
    """Give the class that a file means by each name, title or synonym, from the title of each class."""
    known = {synonym: name for synonym, name in SYNONYMS.items() if name in titles}
    return known | {column_name(title): name for name, title in titles.items()} | {name: name for name in titles}


def _composed(name: str) -> str:
    """Compose accents, since a Mac writes "ä" as two characters, and other systems as one."""
    return unicodedata.normalize("NFC", name)


def _endings(path: PurePosixPath) -> list[tuple[str, ...]]:
    """Return all of a path's folders, then all but the outermost, and so on down to none."""
    folders = path.parent.parts
    return [folders[first:] for first in range(len(folders) + 1)]


def shapes_within(defect: str, outlines: Sequence[Points], size: tuple[float, float]) -> list[Shape]:
    """Return the outlines as shapes, clipped to the image. Raises ValueError if nothing is left."""
    if not all(np.isfinite(outline).all() for outline in outlines):
        raise ValueError("a coordinate is not a number")
    inside = []
    for outline in outlines:
        if len(outline) < 3:
            continue
        part = clip_outline(outline, (0, 0, *size))
        if len(part) >= 3 and any(bounds(part)[2:]):
            is_rectangle = len(outline) == 4 and is_box(outline * 1000 / size)
            inside.append(Shape(defect, part, "box" if is_rectangle else "polygon"))
    if not inside:
        raise ValueError("it is empty or lies outside its image")
    return inside


def mask_outlines(mask: Plane) -> list[Points]:
    """Return an outline for every part of a mask, since a part that is left out would train as clear wood."""
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return []
    count, parts, boxes, _ = cv2.connectedComponentsWithStats(mask[top : top + height, left : left + width])
    if count > _MAX_MASK_PARTS:
        raise ValueError(f"its mask has more than {_MAX_MASK_PARTS} parts")
    return [
        trace((parts[y : y + high, x : x + wide] == number).astype(np.uint8)) + np.array([left + x, top + y])
        for number, (x, y, wide, high, _) in enumerate(boxes[1:], 1)
    ]


def line_outline(points: Points) -> Points:
    """Give a line some width. A crack is often drawn as one."""
    across = np.gradient(points, axis=0)[:, ::-1] * (1, -1)
    across *= _LINE_HALF_WIDTH_PX / (np.hypot(*across.T)[:, None] + 1e-9)
    return np.concatenate([points + across, (points - across)[::-1]])


def read_pixels(value: str | float) -> int:
    """Read a whole number of pixels, which some programs write as text or with decimals."""
    return int(float(value))


@contextmanager
def reading_json(place: Callable[[], str], format_name: str) -> Iterator[None]:
    """Turn the errors that JSON of the wrong shape causes into one that names the place in the file."""
    try:
        yield
    except KeyError as error:
        raise BadFile(f"{place()}: {error} is missing or unknown.") from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError) as error:
        raise BadFile(f"{place()} cannot be read as {format_name}: {error}.") from None
