"""Count how real faces fare with the outline check, and how often synthetic missing or hidden wood is still sold.

python -m benchmarks.outlines DATA [--splits test] [--faces 24] [--only real|missing|hidden|touching|widened]
"""

import argparse
from collections import Counter
from itertools import islice, pairwise, product
from pathlib import Path

import cv2
import numpy as np

from inspection.formats.manifest import read_manifest
from inspection.grading.verdict import judge
from inspection.vision.classes import CRACK, KNOT_HOLE, MEASURED_CLASSES
from inspection.vision.image_files.naming import DEFAULT_PATTERN, compile_pattern, group_boards, read_name
from inspection.vision.imaging.camera import CameraSetup, Scale
from inspection.vision.inspector import Inspector
from inspection.vision.nets.runtime import load_models
from inspection.vision.pipeline import InspectionRequest
from tests.one_grade import USUAL_LIMITS, one_grade_rules

from . import breaking, cameras

SCALE = Scale(cameras.ALONG, cameras.ACROSS)
RULES = one_grade_rules()
WITHOUT_OUTLINE = one_grade_rules([limit for limit in USUAL_LIMITS if limit["defect"] not in MEASURED_CLASSES])
# Each is a backdrop, a change to the picture, and the scale that it then has.
VIEWS = (
    (breaking.DARK, lambda pixels: [pixels], SCALE),
    (breaking.LIGHT, lambda pixels: [pixels], SCALE),
    (breaking.DARK, lambda pixels: cameras.in_three(pixels, (316, 316)), SCALE),
    (
        breaking.BLUE,
        lambda pixels: [cameras.upright(cameras.turned(cameras.square(pixels, 0.8), -5, breaking.BLUE))],
        Scale(0.8, 0.8),
    ),
)


def inspect(inspector, faces, scale=SCALE):
    """Inspect one board from each face's pictures, as JPEG files."""
    files = {
        f"B_{face}_{number}.jpg" if len(pictures) > 1 else "B.jpg": cv2.imencode(".jpg", pixels)[1].tobytes()
        for face, pictures in faces.items()
        for number, pixels in enumerate(pictures, 1)
    }
    (board,) = group_boards(read_name(name, name, compile_pattern(DEFAULT_PATTERN)) for name in files)
    return next(inspector.inspect([InspectionRequest(board, CameraSetup(scale))], files.__getitem__)).result


def kept_mm(result):
    return judge(result, RULES).kept_mm(result.seen_mm)


def real(inspector, files):
    """Print the real faces whose verdict the outline check changes, and count them."""
    counts = Counter()
    for file in files:
        result = inspect(inspector, {"top": [cv2.imread(file)]})
        before, after = judge(result, WITHOUT_OUTLINE), judge(result, RULES)
        measured = [finding.defect for finding in result.findings if finding.defect in MEASURED_CLASSES]
        is_changed = (before.outcome, before.keep_mm) != (after.outcome, after.keep_mm)
        counts.update({"need a look": after.outcome == "review", "lack wood": bool(measured), "cut anew": is_changed})
        if measured or after.outcome == "review":
            print(f"  {file.name}: {before.outcome} → {after.outcome}", *measured, *result.review_reasons)
    print(f"{len(files)} real faces:", dict(counts))


def painted(inspector, faces, painters):
    """Paint each face in each view, and count the verdicts."""
    for name, (paint, defect) in painters.items():
        counts = Counter(sold=0)
        for seed, (pixels, (backdrop, change, scale)) in enumerate(product(faces, VIEWS)):
            board = breaking.Board(pixels, np.random.default_rng(seed), backdrop).turn_over()
            paint(board)
            result = inspect(inspector, {"top": change(board.pixels)}, scale)
            outcome, names = judge(result, RULES).outcome, {finding.defect for finding in result.findings}
            counts[{"accept": "sold", "review": "needs a look"}.get(outcome, "cut")] += 1
            if defect:
                counts["named rightly"] += defect in names
            else:
                counts["said to lack wood"] += not names.isdisjoint(MEASURED_CLASSES)
        print(f"{name:45} of {len(faces) * len(VIEWS)}:", dict(counts))


def touching(inspector, faces):
    """Count the verdicts of pictures in which two boards touch, or nearly."""
    boards = [breaking.Board(pixels, None) for pixels in faces]
    for lay in (breaking.side_by_side, breaking.end_to_end):
        for gap_mm in (0, 1, 4):
            results = [inspect(inspector, {"top": [lay(one, two, gap_mm)]}) for one, two in pairwise(boards)]
            print(f"{lay.__name__}, {gap_mm} mm apart:", dict(Counter(judge(one, RULES).outcome for one in results)))


def kept_when_widened(inspector, folder, name, steps_mm):
    """Paint the belt over each knot hole and crack of a board, and ever further around it."""
    faces = {face: [cv2.imread(file) for file in sorted(folder.glob(f"{name}_{face}_*"))] for face in ("top", "bottom")}
    plain = inspect(inspector, faces)
    faults = [finding for finding in plain.findings if finding.defect in (CRACK, KNOT_HOLE)]
    kept = [kept_mm(plain)]
    for grow_mm in steps_mm:
        for face in plain.faces:
            outlines = [fault.outline_mm for fault in faults if fault.face == face.name]
            for pixels, image in zip(faces[face.name], face.images, strict=True):
                breaking.widen(pixels, [image.to_mm.inverse().apply(outline) for outline in outlines], grow_mm)
        kept.append(kept_mm(inspect(inspector, faces)))
    return kept


def widened(inspector, folder):
    """Print the length that each real board keeps as its holes and cracks are made ever wider."""
    for name in sorted({file.name.split("_")[0] for file in folder.glob("*.jpg")}):
        kept = kept_when_widened(inspector, folder, name, (0.5, 1, 2, 4, 10, 25))
        print(f"{name}: millimetres kept, as it is and ever wider:", *kept)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", nargs="+", default=["test"])
    parser.add_argument("--faces", type=int, default=24, help="the most accepted faces to paint on")
    parser.add_argument("--only", nargs="+", default=["real", "missing", "hidden", "touching", "widened"])
    options = parser.parse_args()
    inspector = Inspector(*load_models([]))
    entries = [
        row for name in ("softwood", "softwood-more") for row in read_manifest(options.data / name / "boards.csv")
    ]
    files = [Path(entry.slot.key) for entry in entries if entry.text("split") in options.splits]
    long_enough = (pixels for pixels in map(cv2.imread, files) if pixels.shape[1] * cameras.ALONG > 2000)
    accepted = (one for one in long_enough if judge(inspect(inspector, {"top": [one]}), RULES).outcome == "accept")
    faces = list(islice(accepted, options.faces))
    parts = {
        "real": lambda: real(inspector, files),
        "missing": lambda: painted(inspector, faces, {"nothing": (lambda board: None, None)} | breaking.MISSING),
        "hidden": lambda: painted(inspector, faces, {name: (paint, None) for name, paint in breaking.HIDDEN.items()}),
        "touching": lambda: touching(inspector, faces),
        "widened": lambda: widened(inspector, options.data / "incoming"),
    }
    for name in options.only:
        parts[name]()


if __name__ == "__main__":
    main()
