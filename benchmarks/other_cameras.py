"""Measure what becomes of real boards through other cameras, with and without calibration, and on another wood.

python -m benchmarks.other_cameras cameras SOFTWOOD [--split test] [--only NAME ...] [--model DIR]
python -m benchmarks.other_cameras own SOFTWOOD [SOFTWOOD ...] [--model DIR]
python -m benchmarks.other_cameras wood OTHER_WOOD [--model DIR]

The other cameras are simulated: each face is changed and saved anew. A camera is calibrated on the faces that it is
then measured on, as a line's first boards are.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from inspection.grading.verdict import judge
from inspection.vision.calibration.known_woods import unfamiliar_reasons
from inspection.vision.camera_learning import ENOUGH_BOARDS, calibrate_cameras, learn_cameras, sample_board
from inspection.vision.image_files.naming import BoardFiles, Slot
from inspection.vision.imaging.camera import CameraSetup, Scale
from inspection.vision.imaging.correction import NO_CORRECTION
from inspection.vision.inspector import Inspector
from inspection.vision.metrics import match_boxes, span_iou
from inspection.vision.nets.model_folder import STARTER_FOLDER
from inspection.vision.nets.runtime import load_model
from inspection.vision.pipeline import InspectionRequest
from inspection.vision.uncalibrated import uncalibrated_faces, with_uncalibrated
from tests.one_grade import one_grade_rules
from training.engine.snapshot import labelled_strip
from training.runs.starter import softwood_faces

from .cameras import ACROSS, ALONG
from .simulated_cameras import OTHER_CAMERAS
from .softwood import split_files

SETUP = CameraSetup(Scale(ALONG, ACROSS))
OTHER_WOOD_SETUP = CameraSetup(Scale(0.25, 0.25), along="y")
KNOTS = "live_knot", "dead_knot", "knot_with_crack", "knot_missing"


def faces_of(options):
    faces = (face for folder in options.folders for face in softwood_faces(folder))
    return (face for face in faces if options.split in (None, face.split))


def requests_for(names, setup):
    return [InspectionRequest(BoardFiles(name, (Slot(name, name, name),)), setup) for name in names]


def saved(pixels, suffix, settings):
    return cv2.imencode(suffix, pixels, settings)[1].tobytes()


def inspect(inspector, files, setup):
    return [outcome.result for outcome in inspector.inspect(requests_for(files, setup), files.__getitem__)]


def calibrated(model, files, setup):
    calibration = calibrate_cameras(requests_for(files, setup), files.__getitem__, model.card)
    return replace(setup, corrections=calibration.corrections), calibration.describe()


def boxes_in_image(result, classes):
    """Return the scores and boxes of findings in the image's pixels, where the labels are."""
    found = [finding for finding in result.findings if finding.defect in classes]
    outlines = [result.faces[0].images[0].to_mm.inverse().apply(finding.outline_mm) for finding in found]
    return [(one.score, (*at.min(axis=0), *np.ptp(at, axis=0))) for one, at in zip(found, outlines, strict=True)]


def scores(results, faces):
    """Return the roller IoU and the knot F1, whatever the verdicts."""

    def pairs(classes):
        return [
            (boxes_in_image(result, classes), [shape.box for shape in face.shapes[0] if shape.defect in classes])
            for result, face in zip(results, faces, strict=True)
        ]

    rollers = [([box for _, box in found], labels) for found, labels in pairs(["roller_marks"])]
    return span_iou(rollers), match_boxes(pairs(KNOTS)).f1


def strength_ratio(results, originals):
    """Return the median over the faces of their strongest marks, against those through the model's own camera."""
    pairs = (
        [max((finding.strength or 0 for finding in one.findings), default=0) for one in pair]
        for pair in zip(results, originals, strict=True)
    )
    return np.median([changed / own for changed, own in pairs if changed and own] or [np.nan])


def report(title, results, originals, faces):
    outcomes, own = ([judge(result, one_grade_rules()).outcome for result in some] for some in (results, originals))
    otherwise = sum(one not in (other, "review") for one, other in zip(outcomes, own, strict=True))
    print(
        "  {:15} roller IoU {:.3f}  knot F1 {:.3f}".format(title, *scores(results, faces)),
        f" strength × {strength_ratio(results, originals):.2f}",
        f" decided otherwise {otherwise:2}  need a look {outcomes.count('review'):2} of {len(results)}",
        dict(Counter(result.review_reasons[0].code.name for result in results if result.review_reasons)) or "",
        flush=True,
    )


def measure_cameras(model, options):
    inspector = Inspector(model)
    faces = list(islice(faces_of(options), options.faces))
    originals = None
    for name, change in OTHER_CAMERAS.items():
        if originals and options.only and name not in options.only:
            continue
        cv2.setRNGSeed(0)
        saving = (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 92]) if originals else (".bmp", [])  # the first stays exact
        files = {face.board: saved(change(face.pictures[0].pixels), *saving) for face in faces}
        results = inspect(inspector, files, SETUP)
        originals = originals or results
        setup, description = calibrated(model, files, SETUP)
        print(f"{name}. {description}")
        report("board by board", results, originals, faces)
        flagged = uncalibrated_faces(requests_for(files, SETUP)[:ENOUGH_BOARDS], files.__getitem__, model)
        report("not calibrated", [with_uncalibrated(result, flagged) for result in results], originals, faces)
        if set(setup.corrections.values()) - {NO_CORRECTION}:
            report("calibrated", inspect(inspector, files, setup), originals, faces)


def measure_own(model, options):
    """Count the false alarms on the model's own camera, and the runs of boards from which it would be corrected."""
    seconds, reasons, samples = 0.0, Counter(), []
    for face in faces_of(options):
        strip, _ = labelled_strip(face)
        started = time.process_time()
        own = unfamiliar_reasons(strip, face.face, SETUP.view(face.face), model.woods)
        seconds += time.process_time() - started
        reasons.update([own[0].code.name if own else "familiar"])
    print(f"{dict(reasons)}; the check takes {1000 * seconds / reasons.total():.2f} ms of CPU a face")
    for split in [options.split] if options.split else ["train", "val", "test"]:
        for request in requests_for(map(str, split_files(options.folders, split)), SETUP):
            samples += sample_board(request, lambda key: Path(key).read_bytes(), model.card.mm_per_px)
    for size in 5, 10, ENOUGH_BOARDS:
        runs = (samples[first : first + size] for first in range(0, len(samples) - size + 1, size))
        print(f"runs of {size}:", dict(Counter(learn_cameras(run, model.woods).describe() for run in runs)))


def measure_wood(model, options):
    """Damage is seen if a finding touches its mask. A crack or a resin pocket that touches none is invented."""
    (folder,), inspector = options.folders, Inspector(model)
    paths = sorted((folder / "images").glob("*.jpg"))
    files = {path.stem: path.read_bytes() for path in paths}
    masks = [cv2.imread(folder / "masks" / f"{path.stem}.png", cv2.IMREAD_GRAYSCALE) > 127 for path in paths]
    setup, description = calibrated(model, files, OTHER_WOOD_SETUP)
    for title, own in ("not calibrated", OTHER_WOOD_SETUP), (f"calibrated. {description}", setup):
        counts = Counter()
        for result, mask in zip(inspect(inspector, files, own), masks, strict=True):

            def touches(classes, result=result, mask=mask):
                boxes = (np.clip(box, 0, None).astype(int) for _, box in boxes_in_image(result, classes))
                return [mask[y : y + high + 1, x : x + wide + 1].any() for x, y, wide, high in boxes]

            counts[result.review_reasons[0].code.name if result.review_reasons else "judged"] += 1
            counts["judged with the damage unseen"] += not (result.review_reasons or any(touches(model.card.classes)))
            counts["invented cracks and resin pockets"] += touches(["crack", "resin"]).count(False)
        print(title, dict(counts))


def main():
    measures = {"cameras": measure_cameras, "own": measure_own, "wood": measure_wood}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--split", help="all of them unless it is given")
    parser.add_argument("--faces", type=int, default=50, help="the most to use for each camera")
    parser.add_argument("--only", nargs="+", choices=OTHER_CAMERAS, metavar="NAME")
    parser.add_argument("--model", type=Path, default=STARTER_FOLDER)
    options = parser.parse_args()
    measures[options.measure](load_model(options.model), options)


if __name__ == "__main__":
    main()
