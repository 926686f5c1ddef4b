"""Measure what a mill gains from labelling boards and retraining the starter, through its camera and through another.

python -m benchmarks.retraining SOFTWOOD... --work DIR [--boards 10 30 100] [--minutes 5 20] [--cameras own changed]

The mill's boards are `train` faces, with a sixth as many `val` faces, and every model is scored on the `test` faces.
The mill's line first calibrates its camera, as every line does. Minutes are those of one core. Finished runs are kept,
so the command can be stopped and started again.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import islice, product
from math import inf
from pathlib import Path

import cv2

from inspection.vision.camera_learning import ENOUGH_BOARDS
from inspection.vision.classes import CLASSES
from inspection.vision.nets.model_folder import STARTER_FOLDER, read_card
from inspection.vision.nets.runtime import load_model
from training.engine.segmentation.strip_learner import BATCH_SIZES
from training.engine.segmentation.strip_run import Plan, train_strip
from training.engine.segmentation.tuning import score
from training.engine.snapshot import read_snapshot, write_snapshot
from training.runs.starter import softwood_faces

from .other_cameras import SETUP, calibrated, saved
from .workbench import Workbench

SHOWN = "roller_marks_iou", "knot_f1", "map50", "crack_ap50"


def changed(pixels):
    """Show a picture as a grey camera with a softer lens would under red light, which a calibration cannot undo."""
    return cv2.cvtColor(cv2.GaussianBlur(pixels[..., 2], (0, 0), 0.8), cv2.COLOR_GRAY2BGR)


CAMERAS = {"changed": changed, "own": lambda pixels: pixels}


def mill_faces(data_sets, camera, boards):
    """Yield the faces that the mill has labelled and the test faces, as its camera shows them."""
    wanted = {"train": boards, "val": max(2, boards // 6), "test": inf}
    for face in (face for data_set in data_sets for face in softwood_faces(data_set)):
        if wanted[face.split]:
            wanted[face.split] -= 1
            yield replace(face, pictures=[replace(one, pixels=camera(one.pixels)) for one in face.pictures])


def write_mill_snapshot(data_sets, camera, boards, starter, folder):
    """Calibrate the camera on its first boards, and write the faces through that calibration."""
    first = (face for face in mill_faces(data_sets, camera, ENOUGH_BOARDS) if face.split == "train")
    files = {face.board: saved(face.pictures[0].pixels, ".bmp", []) for face in islice(first, ENOUGH_BOARDS)}
    setup, description = calibrated(starter, files, SETUP)
    print(description)
    write_snapshot((replace(face, setup=setup) for face in mill_faces(data_sets, camera, boards)), folder)


def show(title, scores):
    print(f"{title:76}", *(f"{key} {scores.get(key, 0):.3f}" for key in SHOWN), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("softwood", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--boards", nargs="+", type=int, default=(10, 30, 100))
    parser.add_argument("--minutes", nargs="+", type=float, default=(5, 20))
    parser.add_argument("--cameras", nargs="+", choices=CAMERAS, default=CAMERAS)
    options, starter = parser.parse_args(), load_model(STARTER_FOLDER)
    bench, scored_cameras = Workbench(options.work), set()
    for minutes, camera, boards in product(options.minutes, options.cameras, options.boards):
        write = partial(write_mill_snapshot, options.softwood, CAMERAS[camera], boards, starter)
        snapshot = bench.snapshot(f"{camera}-{boards}", write)
        if camera not in scored_cameras:
            scored_cameras.add(camera)
            test = [sample for sample in read_snapshot(snapshot) if sample.split == "test"]
            show(f"{camera} camera, the starter", score(starter.card, starter.maps, test))
        plan = Plan("Retrained", CLASSES, minutes, start=STARTER_FOLDER, counts_waiting=False)
        name = f"{camera} camera, {boards} boards, {minutes:g} min"
        card = read_card(bench.model(name, partial(train_strip, plan, snapshot)))
        steps, best = card.training["steps"], card.training["best_step"]
        crops_a_second = steps * BATCH_SIZES[bench.device] / (60 * minutes)
        show(f"{name}, step {best} of {steps}, {crops_a_second:.0f} crops a second", card.scores["test"])


if __name__ == "__main__":
    main()
