"""Measure how often `inspect` gives a face the grade that its labels give, and the same grade when it is fed again.

python -m benchmarks.grades SOFTWOOD... [--splits val test] [--model DIR] [--results DIR] [--no-again]

`--results` keeps what `inspect` wrote, and uses what is there already. Remove `model-*.json` and `again-*.json` from it
to try another model.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inspection.grading.grades import Piece
from inspection.grading.template import TEMPLATE
from inspection.grading.verdict import hangs_on
from inspection.inspect_command import main as inspect
from inspection.vision.results import BoardResult, Face, Finding

from .softwood import split_files

SCALE_MM = 0.686, 0.2745
SHORTEST_MM = 2100
GRADES = [*(grade.name for grade in TEMPLATE.grades), None]


def inspected(files, target, *options):
    """Return the boards that `inspect` writes for the files that `files` gives, by name."""
    if not target.exists():
        part = target.with_suffix(".part")
        inspect([*map(str, (*files(), *options)), "--mm-per-px", ",".join(map(str, SCALE_MM)), "--json", str(part)])
        part.rename(target)
    return {board["board"]: board for board in json.loads(target.read_bytes())["boards"]}


def turned(files, folder):
    """Save each face as it would look with its other end first, losing nothing."""
    for file in files:
        cv2.imwrite(str(path := folder / f"{file.stem}.bmp"), cv2.imread(str(file))[::-1, ::-1])
        yield path


def faces_of(data_set, split, options, results):
    """List what the labels, the model, and the model on the turned face give for each face that is long enough."""
    files = [file for file in split_files([data_set], split) if Image.open(file).width * SCALE_MM[0] >= SHORTEST_MM]
    if not files:
        return []
    name, model = f"{data_set.name}-{split}.json", ["--model", options.model] if options.model else []
    right = inspected(lambda: files, results / f"labels-{name}", "--labels", data_set / "labels.coco.json")
    found, again = inspected(lambda: files, results / f"model-{name}", *model), {}
    if options.again:
        with tempfile.TemporaryDirectory() as folder:
            again = inspected(lambda: turned(files, Path(folder)), results / f"again-{name}", *model)
    long_enough = [board for board in right.values() if (board["length_mm"] or 0) >= SHORTEST_MM]
    return [(board, found[board["board"]], again.get(board["board"])) for board in long_enough]


def value(board):
    return TEMPLATE.value_of((Piece(**piece) for piece in board["pieces"]), board["length_mm"] or 0)


def sold_mm(board):
    return sum(Piece(**piece).length_mm for piece in board["pieces"])


def as_result(board):
    faces = tuple(Face(face["face"], face["length_mm"], face["width_mm"], ()) for face in board["faces"])
    findings = tuple(
        Finding(one["class"], one["face"], one["score"], np.array(one["outline_mm"]), one["strength"])
        for one in board["findings"]
    )
    return BoardResult(faces, findings, (), True)


def with_interval(sums, among):
    """Give a ratio of sums over faces in percent, with the 95% interval of a bootstrap."""
    sums, among = np.array(sums, float), np.array(among, float)
    draws = np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))
    low, high = np.percentile(sums[draws].sum(axis=1) / among[draws].sum(axis=1), [2.5, 97.5])
    return f"{sums.sum() / among.sum():.1%} ({low:.1%} to {high:.1%})"


def report(title, faces):
    shares = {
        "the labels' grade": [right["grade"] == found["grade"] for right, found, _ in faces],
        "within one grade": [abs(GRADES.index(a["grade"]) - GRADES.index(b["grade"])) <= 1 for a, b, _ in faces],
        "graded too high": [GRADES.index(found["grade"]) < GRADES.index(right["grade"]) for right, found, _ in faces],
        "no grade": [found["grade"] is None for _, found, _ in faces],
        "needs a look": [found["verdict"] == "review" for _, found, _ in faces],
        "queued for an unsure finding": [hangs_on(as_result(found), TEMPLATE) is not None for _, found, _ in faces],
    }
    if faces[0][2]:
        shares["same grade fed again"] = [a["grade"] == b["grade"] for _, a, b in faces]
        shares["same grade and length"] = [(a["grade"], sold_mm(a)) == (b["grade"], sold_mm(b)) for _, a, b in faces]
    print(f"{title}: {len(faces)} faces")
    for name, marks in shares.items():
        print(f"  {name:32}{with_interval(marks, [1] * len(faces))}")
    values = [value(found) for _, found, _ in faces], [value(right) for right, _, _ in faces]
    print(f"  {'value against the labels':32}{with_interval(*values)}")
    cells = Counter((right["grade"], found["grade"]) for right, found, _ in faces)
    print(f"  {'labels down, model across':32}" + "".join(f"{grade or 'none':>6}" for grade in GRADES))
    for right in GRADES:
        print(f"  {right or 'none':32}" + "".join(f"{cells[right, found]:6}" for found in GRADES))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_sets", nargs="+", type=Path)
    parser.add_argument("--splits", nargs="+", default=["val", "test"])
    parser.add_argument("--model", type=Path)
    parser.add_argument("--results", type=Path)
    parser.add_argument("--no-again", dest="again", action="store_false")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = options.results or Path(folder)
        results.mkdir(parents=True, exist_ok=True)
        by_split = {
            split: [face for data_set in options.data_sets for face in faces_of(data_set, split, options, results)]
            for split in options.splits
        }
    for split, faces in by_split.items():
        report(split, faces)
    if len(by_split) > 1:
        report("together", [face for faces in by_split.values() for face in faces])


if __name__ == "__main__":
    main()
