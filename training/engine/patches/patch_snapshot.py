"""Freeze the input of a patch network's run: its patches on disk, each with its label."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.defects import damage_patches
from inspection.vision.imaging.camera import FaceView
from inspection.vision.imaging.face import Picture, sight_all
from inspection.vision.imaging.locate import Sighting
from inspection.vision.nets.networks import INPUT_PX
from inspection.vision.species import species_patches
from inspection.vision.threads import face_threads, map_ahead
from training.engine.snapshot import LabelledFace, finish_snapshot, snapshot_index, usable_strips

from .patch_labels import label_patches

_PIXELS_FILE = "patches.raw"
# A board gives as many patches as the thesis takes, unless the run would then fill more than about 4 GB.
_MOST_PER_BOARD, _LEAST_PER_BOARD, _MOST_SPECIES_PATCHES = 250, 16, 25_000
_PER_VAL_BOARD = 6  # thresholds gain more from further boards than from further patches of one
_BOARDS_FOR_SIDE = 40


@dataclass(frozen=True)
class LabelledPatches:
    """These are the patches of one board or face."""

    name: str
    split: str
    labels: Sequence[str]
    pixels: Iterable[Pixels]


@dataclass(frozen=True)
class SpeciesBoard:
    name: str
    split: str
    species: str
    faces: Iterable[tuple[FaceView, Iterable[Picture]]]  # can be gone through more than once, by any thread

    def sightings(self) -> Iterator[Sighting]:
        return (seen for view, pictures in self.faces for _, seen in sight_all(pictures, view))


@dataclass(frozen=True)
class PatchSnapshot:
    """A snapshot's arrays have a row for each patch."""

    pixels: Pixels  # mapped from disk
    labels: Plane
    splits: Plane
    boards: Plane
    side_px: int


def damage_examples(
    faces: Iterable[LabelledFace], damage: Sequence[str], other_damage: Collection[str], left_out: list[str]
) -> Iterator[LabelledPatches]:
    """Yield each face's labelled patches, without those of other damage, and add to `left_out` why a face gave none."""
    for face, strip, shapes in usable_strips(faces, left_out):
        patches = label_patches(strip, shapes, damage, other_damage, face.checked)
        labelled = [(box, label) for box, label in patches if label]
        pixels = damage_patches.cut_patches(strip.pixels, [box for box, _ in labelled])
        yield LabelledPatches(face.name, face.split, [label for _, label in labelled], pixels)


def species_side_px(boards: Sequence[SpeciesBoard]) -> int:
    train = [board for board in boards if board.split == "train"]
    heights = []
    for board in train[:: max(1, len(train) // _BOARDS_FOR_SIDE)]:
        if first := next(board.sightings(), None):
            heights.append(first.location.height_px)
    return species_patches.choose_side_px(heights or [INPUT_PX])


def species_examples(
    boards: Sequence[SpeciesBoard], side_px: int, clean_only: bool, left_out: list[str]
) -> Iterator[LabelledPatches]:
    """Yield each board's patches, from all over it, and add to `left_out` why a board gave none."""
    share = _MOST_SPECIES_PATCHES // max(1, sum(board.split == "train" for board in boards))
    per_train_board = min(max(share, _LEAST_PER_BOARD), _MOST_PER_BOARD)

    def cut(board: SpeciesBoard) -> LabelledPatches:
        patches = [patch for seen in board.sightings() for patch in species_patches.cut_patches("", seen, side_px)]
        count = per_train_board if board.split == "train" else _PER_VAL_BOARD
        chosen = species_patches.spread_out(species_patches.patch_set(patches, clean_only))[:count]
        return LabelledPatches(board.name, board.split, [board.species] * len(chosen), [p.pixels() for p in chosen])

    for example in map_ahead(cut, boards, face_threads()):
        if example.labels:
            yield example
        else:
            left_out.append(f"{example.name}: its pictures show no wood.")


def write_patch_snapshot(examples: Iterable[LabelledPatches], folder: Path, side_px: int = 0) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    index = []
    with (folder / _PIXELS_FILE).open("wb") as file:
        for example in examples:
            file.writelines(pixels.tobytes() for pixels in example.pixels)
            index.append({"name": example.name, "split": example.split, "labels": example.labels})
    finish_snapshot(folder, json.dumps({"side_px": side_px, "boards": index}))


def read_patch_snapshot(folder: Path) -> PatchSnapshot:
    index = snapshot_index(folder)
    rows = [
        (label, board["split"], number) for number, board in enumerate(index["boards"]) for label in board["labels"]
    ]
    shape = len(rows), INPUT_PX, INPUT_PX, 3
    pixels = np.memmap(folder / _PIXELS_FILE, np.uint8, "r", shape=shape) if rows else np.zeros(shape, np.uint8)
    labels, splits, boards = (np.array([row[column] for row in rows]) for column in range(3))
    return PatchSnapshot(pixels, labels, splits, boards, index["side_px"])
