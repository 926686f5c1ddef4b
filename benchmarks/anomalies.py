"""Count how often real faces are queued for review, and how often faces with synthetic marks of no class are.

python -m benchmarks.anomalies SOFTWOOD [--split test]
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from inspection.formats.files import read_image_file
from inspection.formats.manifest import read_manifest
from inspection.grading.verdict import hangs_on
from inspection.vision.image_files.decode import decode
from inspection.vision.image_files.naming import BoardFiles
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.inspector import Inspector
from inspection.vision.nets.runtime import load_models
from inspection.vision.pipeline import InspectionRequest
from tests.one_grade import one_grade_rules

from .cameras import ACROSS, ALONG


def painted(pixels, x_px, size_mm, colour, roughness):
    """Return the picture with an oval on it that multiplies the wood's colour."""
    mask = np.zeros(pixels.shape[:2], np.float32)
    axes = round(size_mm[0] / ALONG / 2), round(size_mm[1] / ACROSS / 2)
    cv2.ellipse(mask, (x_px, len(pixels) // 2), axes, 0, 0, 360, 1, -1)
    grit = cv2.resize(np.random.default_rng(x_px).normal(0, roughness, (150, 1500)), mask.shape[::-1])
    change = 1 + cv2.GaussianBlur(mask, (0, 0), 2)[..., None] * (np.array(colour) - 1 + grit[..., None])
    return (pixels * change).clip(0, 255).astype(np.uint8)


NEAR_MM = 120  # an anomaly counts if it is so close to the painted mark
# name: (size in millimetres, factor for each colour, roughness)
MARKS = {
    "a burn, 80 × 30 mm": ((80, 30), (0.5, 0.52, 0.55), 0.02),
    "blue stain, 200 × 40 mm": ((200, 40), (1.0, 0.82, 0.68), 0.02),
    "oil, 60 × 40 mm": ((60, 40), (0.7, 0.75, 0.72), 0),
    "torn grain, 120 × 25 mm": ((120, 25), (0.95, 0.95, 0.95), 0.25),
    "a faint scuff, 120 × 25 mm": ((120, 25), (0.92, 0.92, 0.92), 0.05),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("softwood", type=Path)
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    inspector, counts = Inspector(*load_models([])), Counter()
    entries = [
        entry for entry in read_manifest(options.softwood / "boards.csv") if entry.text("split") == options.split
    ]
    for number, entry in enumerate(entries):
        pixels, x_px = decode(read_image_file(entry.slot.key)), 400 + 60 * number

        def inspect(picture, entry=entry):
            request = InspectionRequest(BoardFiles("", (entry.slot,)), CameraSetup(entry.scale))
            return next(inspector.inspect([request], lambda key: cv2.imencode(".bmp", picture)[1].tobytes())).result

        plain = inspect(pixels)
        counts["real faces: unusual wood"] += bool(plain.anomaly)
        counts["real faces: the verdict hangs on an unsure finding"] += bool(hangs_on(plain, one_grade_rules()))
        for name, mark in MARKS.items():
            result = inspect(painted(pixels, x_px, *mark))
            anomaly = result.anomaly
            counts[f"{name}: called other damage"] += any(f.defect == "other_damage" for f in result.findings)
            counts[f"{name}: unusual wood"] += bool(anomaly and abs(anomaly.along_mm - x_px * ALONG) < NEAR_MM)
    for name, count in counts.items():
        print(f"{name:55}{count:3} of {len(entries)}")


if __name__ == "__main__":
    main()
