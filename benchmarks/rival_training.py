"""Trains YOLO26n on the softwood set, and scores it. Runs in the environment that `rivals.py` describes.

PYTHON benchmarks/rival_training.py SOFTWOOD WORK --minutes 10 --scorer score.py

Like the starter model, it starts from random weights, sees square pixels of 0.686 mm, and has a threshold for each
class tuned on the validation faces. If WORK holds its weights, it is only scored.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false"}

import cv2
import numpy as np
from ultralytics import YOLO

HEIGHT, TILE = 256, 512
THRESHOLDS = 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6
KNOTS = "live_knot", "dead_knot", "knot_with_crack", "knot_missing"


def face(file):
    pixels = cv2.imread(str(file))
    return cv2.resize(pixels, (pixels.shape[1], HEIGHT), interpolation=cv2.INTER_AREA), HEIGHT / len(pixels)


def write_tiles(files, coco, folder):
    """Each picture holds two overlapping tiles, one above the other, since YOLO trains on squares."""
    numbers = {category["id"]: number for number, category in enumerate(coco["categories"])}
    names, labels = {image["id"]: image["file_name"] for image in coco["images"]}, defaultdict(list)
    for label in coco["annotations"]:
        labels[names[label["image_id"]]].append((numbers[label["category_id"]], *label["bbox"]))
    for kind in ("images", "labels"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for file in files:
        pixels, shrink = face(file)
        starts = np.linspace(0, pixels.shape[1] - TILE, 2 * (pixels.shape[1] // TILE)).astype(int)
        for pair in starts.reshape(2, -1).T:
            lines = []
            for row, start in enumerate(pair):
                for number, x, y, width, height in labels[file.name]:
                    left, right = np.clip([x - start, x + width - start], 0, TILE)
                    if right - left > min(0.4 * width, 60):
                        box = (
                            (left + right) / 2,
                            row * HEIGHT + (y + height / 2) * shrink,
                            right - left,
                            height * shrink,
                        )
                        lines.append(" ".join(map(str, (number, *np.array(box) / TILE))))
            name = f"{file.stem}-{pair[0]}"
            cv2.imwrite(str(folder / "images" / f"{name}.bmp"), np.vstack([pixels[:, x : x + TILE] for x in pair]))
            (folder / "labels" / f"{name}.txt").write_text("\n".join(lines))


def train(files, coco, work, minutes):
    write_tiles(files["train"], coco, work / "train")
    write_tiles(files["val"][:2], coco, work / "val")  # only because the trainer insists; the last weights are taken
    names = [category["name"] for category in coco["categories"]]
    (data := work / "data.yaml").write_text(json.dumps({"train": "train", "val": "val", "names": names}))
    settings = {
        "imgsz": TILE,
        "batch": 32,
        "workers": 5,
        "flipud": 0.5,
        "scale": 0.25,
        "optimizer": "AdamW",
        "lr0": 0.002,
    }
    YOLO("yolo26n.yaml").train(data=data, time=minutes / 60, project=work, name="run", plots=False, **settings)


def detect(model, file):
    pixels, shrink = face(file)
    boxes = model.predict(pixels, imgsz=(HEIGHT, -(-pixels.shape[1] // 32) * 32), conf=THRESHOLDS[0], verbose=False)
    return [
        {"class": model.names[number], "score": score, "bbox": [x, y / shrink, right - x, (bottom - y) / shrink]}
        for x, y, right, bottom, score, number in boxes[0].boxes.data.tolist()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("softwood", type=Path)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--scorer", help="a script that takes the results and the COCO labels")
    options = parser.parse_args()
    files, labels = defaultdict(list), options.softwood / "labels.coco.json"
    with (options.softwood / "boards.csv").open() as manifest:
        for row in csv.DictReader(manifest):
            files[row["split"]].append(options.softwood / row["file"])
    if not (weights := options.work / "run/weights/last.pt").exists():
        train(files, json.loads(labels.read_bytes()), options.work, options.minutes)
    if not options.scorer:
        return

    def score(found, least):
        images = [
            {"file": file.name, "findings": [one for one in own if one["score"] >= least[one["class"]]]}
            for file, own in found.items()
        ]
        (results := options.work / "results.json").write_text(json.dumps({"boards": [{"images": images}]}))
        return json.loads(subprocess.check_output([sys.executable, options.scorer, results, labels]))

    model = YOLO(weights)
    val, test = ({file: detect(model, file) for file in files[split]} for split in ("val", "test"))
    tried = {least: score(val, dict.fromkeys(model.names.values(), least)) for least in THRESHOLDS}
    # Average precision only gains from a lower threshold, so the classes that have no other figure get the lowest.
    least = dict.fromkeys(model.names.values(), THRESHOLDS[0])
    least |= dict.fromkeys(KNOTS, max(tried, key=lambda one: tried[one]["knot_f1"]))
    least["roller_marks"] = max(tried, key=lambda one: tried[one]["roller"]["damage_iou"])
    print("thresholds", least, "\nval", score(val, least), "\ntest", score(test, least))


if __name__ == "__main__":
    main()
