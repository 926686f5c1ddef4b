"""Make the two synthetic sets for the publications' experiments: painted damage, and long boards of known species."""

import csv
import zlib
from dataclasses import replace

import cv2
import numpy as np

from inspection.vision.classes import OTHER_DAMAGE
from inspection.vision.geometry import Shape, corners
from training.demo.wood import MM_PER_PX, WOODS, generate_face

from . import painting
from .cameras import ACROSS, ALONG

SPLITS = ("train", "test", "train", "val", "train", "test") * 4  # of the boards of one species
_LENGTH_MM, _OVERLAP_PX = 3600, 200
_WANE_MM = 900, 40  # its length and its greatest depth
_LIGHT, _TINT = 0.08, 0.04  # standard deviations, so that colour alone does not give the species away


def with_painted_damage(face):
    """Return a real face with up to three gouges or scratches on it, which are the same every time."""
    random = np.random.default_rng(zlib.crc32(face.name.encode()))
    (picture,), (shapes,) = face.pictures, face.shapes
    canvas, painted = painting.Face(picture.pixels, random), []
    for paint in random.choice([painting.gouge, painting.scratch], random.integers(4)):
        box = paint(canvas)
        outline_mm = corners((box.start_mm, box.top_mm, box.end_mm - box.start_mm, box.bottom_mm - box.top_mm))
        painted.append(Shape(OTHER_DAMAGE, outline_mm / (ALONG, ACROSS)))
    return replace(face, pictures=[replace(picture, pixels=canvas.pixels)], shapes=[[*shapes, *painted]])


def long_boards(folder, splits=SPLITS):
    """Return the manifest of generated boards of six images each, which are written first unless they are there."""
    manifest = folder / "boards.csv"
    if manifest.exists():
        return manifest
    folder.mkdir(parents=True, exist_ok=True)
    rows = [("file", "board", "species", "split")]
    for number, (species, split) in enumerate((species, split) for species in WOODS for split in splits):
        random = np.random.default_rng(number)
        gains = np.exp(random.normal(0, _LIGHT) + random.normal(0, _TINT, 3))
        for side, face in enumerate(("top", "bottom")):
            pixels = cv2.transform(generate_face(species, _LENGTH_MM, 2 * number + side)[0], np.diag(gains))
            _cut_wane(pixels, random)
            for image, part in enumerate(_in_three(pixels), 1):
                cv2.imwrite(str(folder / f"L{number}_{face}_{image}.jpg"), part)
                rows.append((f"L{number}_{face}_{image}.jpg", f"L{number}", species, split))
    with manifest.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return manifest


def _cut_wane(pixels, random):
    """Take a bite out of one edge, so that some patches show the belt and are not of high quality."""
    height, length = pixels.shape[:2]
    centre = int(random.uniform(0.15, 0.85) * length), int(random.choice((0, height)))
    half_length, depth = _WANE_MM[0] / 2 / MM_PER_PX, _WANE_MM[1] / MM_PER_PX
    cv2.ellipse(pixels, centre, (int(half_length), int(depth)), 0, 0, 360, pixels[0, 0].tolist(), cv2.FILLED)


def _in_three(pixels):
    third = pixels.shape[1] // 3
    return [pixels[:, max(0, n * third - _OVERLAP_PX // 2) : (n + 1) * third + _OVERLAP_PX // 2] for n in range(3)]
