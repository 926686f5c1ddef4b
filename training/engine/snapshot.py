"""The frozen input of a run: every labelled face as a strip on disk, with its labels in strip pixels."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inspection.vision.arrays import Pixels
from inspection.vision.camera import CameraSetup
from inspection.vision.face import Picture, prepare_face
from inspection.vision.geometry import Shape
from inspection.vision.pipeline import NO_SCALE

MM_PER_PX = 0.686
_INDEX_FILE = "faces.json"


@dataclass(frozen=True)
class LabelledFace:
    name: str
    split: str
    setup: CameraSetup
    pictures: Sequence[Picture]
    shapes: Sequence[Sequence[Shape]]  # for each picture, in its pixels
    checked: frozenset[str]  # only these classes are known to be absent where they have no label


@dataclass(frozen=True)
class Sample:
    name: str
    split: str
    pixels: Pixels  # mapped from disk, so a snapshot may be larger than memory
    shapes: tuple[Shape, ...]
    checked: frozenset[str]


def write_snapshot(faces: Iterable[LabelledFace], folder: Path) -> list[str]:
    """Returns why any face was left out."""
    folder.mkdir(parents=True, exist_ok=True)
    index: list[dict[str, object]] = []
    left_out = []
    for face in faces:
        if not face.setup.has_scale:
            left_out.append(f"{face.name}: {NO_SCALE}")
            continue
        prepared = prepare_face(face.pictures, face.setup, MM_PER_PX)
        if prepared.strip is None or prepared.doubts:
            left_out.append(f"{face.name}: {' '.join(prepared.doubts)}")
            continue
        shapes = []
        for source, part in zip(prepared.sources, prepared.strip.parts, strict=True):
            for shape in face.shapes[source]:
                outline = part.from_image.apply(shape.outline)
                # A defect in an overlap is labelled in both images; keep it where the strip shows it.
                if outline[:, 0].max() > part.first_x and outline[:, 0].min() < part.last_x:
                    shapes.append((shape.defect, outline.round(2).tolist()))
        np.save(folder / f"{len(index)}.npy", prepared.strip.pixels)
        index.append({"name": face.name, "split": face.split, "shapes": shapes, "checked": sorted(face.checked)})
    partial = folder / "partial"
    partial.write_text(json.dumps(index), encoding="utf-8")
    partial.replace(folder / _INDEX_FILE)
    return left_out


def has_snapshot(folder: Path) -> bool:
    return (folder / _INDEX_FILE).exists()


def read_snapshot(folder: Path) -> list[Sample]:
    return [
        Sample(
            name=face["name"],
            split=face["split"],
            pixels=np.load(folder / f"{number}.npy", mmap_mode="r"),
            shapes=tuple(Shape(defect, np.array(outline)) for defect, outline in face["shapes"]),
            checked=frozenset(face["checked"]),
        )
        for number, face in enumerate(json.loads((folder / _INDEX_FILE).read_bytes()))
    ]
