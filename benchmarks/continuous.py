"""Measure how boards are found in line-scan frames and in synthetic video, against the same faces as whole pictures.

python -m benchmarks.continuous frames INCOMING [--boards 4 5 6] [--only WORD]
python -m benchmarks.continuous video INCOMING [--boards 4 5 6] [--only WORD]
python -m benchmarks.continuous fastest INCOMING [--boards 4]
python -m benchmarks.continuous memory INCOMING

The search was tuned on boards 1 to 3, and with other frame sizes, gaps and speeds. A finding of the whole face counts
as found if one of its class, at the same place, covers a third of what the two cover together.
"""

import argparse
import json
import tempfile
import time
import tracemalloc
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

import cv2
import numpy as np

from inspection.inspect_command import main as inspect_command
from inspection.vision.continuous.faces import Frame
from inspection.vision.continuous.line_scan import LineScan
from inspection.vision.continuous.video import read_file
from inspection.vision.continuous.video_strip import VideoStrip
from inspection.vision.imaging.camera import CameraSetup, Scale
from inspection.vision.metrics import box_iou
from inspection.vision.reasons import Code

from . import belts
from .cameras import ACROSS, ALONG, square

LEAST_IOU = 1 / 3
PLACE_MM = 25  # a finding may be so far off along the board, as the length may
RATE = 30
GAPS_PX = 1500, 22, 640, 3100, 90, 350

# name: (columns a frame, suffix, axis, how the faces are laid)
FRAMES = {
    "2,048 lines, PNG": (2048, ".png", "x", {}),
    "301 lines, JPEG, running down": (301, ".jpg", "y", {}),
    "64 lines, JPEG, dirty belt, off the middle": (64, ".jpg", "x", {"dirt": 150, "sideways_px": 60}),
}
# name: (pixels a picture, codec, the film's settings); pixels are 0.686 mm along and 0.2745 mm across, unless square
VIDEOS = {
    "H.264": (170, "libx264", {}),
    "MPEG-4, running up, noise": (95, "mpeg4", {"noise": 2.5, "along": "y", "backwards": True}),
    "H.264, square pixels, noise, dark corners": (210, "libx264", {"noise": 2.0, "vignette": 0.2, "square_mm": 0.5}),
    "H.264 compressed hard": (170, "libx264", {"quality": 26}),
}


def inspect(folder, path, *options, scale=(ALONG, ACROSS)):
    out = folder / "out.json"
    with redirect_stderr(StringIO()):
        inspect_command([str(path), "--mm-per-px", f"{scale[0]},{scale[1]}", "--json", str(out), *options])
    return json.loads(out.read_text())["boards"]


def as_whole(folder, faces, square_mm=None):
    """Inspect each face as one picture, with belt at its ends."""
    pictures = [belts.lay([face], [60, 60])[0] for face in faces]
    pictures = [square(one, square_mm) for one in pictures] if square_mm else pictures
    whole = belts.write_frames(Path(tempfile.mkdtemp(dir=folder)), pictures, ".bmp")
    return inspect(folder, whole, scale=(square_mm,) * 2 if square_mm else (ALONG, ACROSS))


def boxes(board, defect):
    own = [one for one in board["findings"] if one["class"] == defect]
    ends = np.array([[one[f"{axis}{end}_mm"] for end in ("start", "end") for axis in ("", "across_")] for one in own])
    return np.hstack([ends[:, :2], np.maximum(ends[:, 2:] - ends[:, :2], 1)]) if own else np.empty((0, 4))


def count_found(whole, board):
    found = 0
    for defect in {one["class"] for one in whole["findings"]}:
        free = boxes(board, defect)
        for box in boxes(whole, defect):
            moved = free.astype(float)
            moved[:, 0] += np.clip(box[0] + box[2] / 2 - free[:, 0] - free[:, 2] / 2, -PLACE_MM, PLACE_MM)
            if len(free) and (overlaps := box_iou(tuple(box), moved)).max() >= LEAST_IOU:
                found, free = found + 1, np.delete(free, overlaps.argmax(), axis=0)
    return found


def report(name, wholes, boards):
    if len(boards) != len(wholes):
        print(f"{name:46} {len(boards)} boards for {len(wholes)}")
        return
    pairs = list(zip(wholes, boards, strict=True))
    error = max(abs(whole["length_mm"] - board["length_mm"]) for whole, board in pairs)
    found, total = sum(count_found(*pair) for pair in pairs), sum(len(whole["findings"]) for whole in wholes)
    looks = [board["reason"] for whole, board in pairs if board["verdict"] == "review" != whole["verdict"]]
    print(
        f"{name:46} {len(boards)} of {len(wholes)} boards, lengths within {error} mm, {found} of {total} findings "
        f"({found / total:.1%}) among {sum(len(board['findings']) for board in boards)}, "
        f"same grade {sum(whole['grade'] == board['grade'] for whole, board in pairs)}, need a look {len(looks)}",
        *looks[:1],
    )


def gaps_for(faces, ends_px=1500):
    return [ends_px, *(GAPS_PX[index % len(GAPS_PX)] for index in range(1, len(faces))), ends_px]


def measure_frames(folder, faces, only):
    wholes = as_whole(folder, faces)
    for name, (frame_px, suffix, along, laying) in FRAMES.items():
        if only in name:
            frames = belts.frames_of(belts.lay(faces, gaps_for(faces), **laying)[0], frame_px)
            frames = [cv2.transpose(frame) for frame in frames] if along == "y" else frames
            path = belts.write_frames(Path(tempfile.mkdtemp(dir=folder)), frames, suffix)
            report(name, wholes, inspect(folder, path, "--continuous", "--along", along))


def make_video(path, faces, step_px, codec, along="x", backwards=False, square_mm=None, quality=18, **film):
    """Film the faces with a view of 960 pixels, at a speed that wanders by 30%, with a stop in every other board."""
    belt, spans = belts.lay(faces, gaps_for(faces))
    stretch = ALONG / square_mm if square_mm else 1
    belt = square(belt, square_mm) if square_mm else belt
    stops = [stretch * (start + end) / 2 for start, end in spans[::2]]
    travels = list(belts.positions(belt.shape[1] - 960, step_px, 0.3, stops))
    pictures = belts.film(belt[: len(belt) // 2 * 2], 960, travels[::-1] if backwards else travels, **film)
    return belts.write_video(path, map(cv2.transpose, pictures) if along == "y" else pictures, codec, quality, RATE)


def measure_video(folder, faces, only):
    wholes = {}
    for name, (step_px, codec, settings) in VIDEOS.items():
        if only in name:
            square_mm, along = settings.get("square_mm"), settings.get("along", "x")
            wholes[square_mm] = wholes.get(square_mm) or as_whole(folder, faces, square_mm)
            path = make_video(folder / "belt.mp4", faces, step_px, codec, **settings)
            scale = (square_mm,) * 2 if square_mm else (ALONG, ACROSS)
            boards = inspect(folder, path, "--continuous", "--along", along, scale=scale)
            report(name, wholes[square_mm], boards[::-1] if settings.get("backwards") else boards)


def measure_fastest(folder, faces, _):
    """Raise the speed until a board needs a look or is 25 mm off, for a 1280 × 720 camera that sees 0.88 m."""
    view_px, setup = 1280, CameraSetup(Scale(ALONG, ACROSS))
    belt, spans = belts.lay(faces, gaps_for(faces, 2 * view_px), sideways_px=54)
    for share in (0.4, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9):
        pictures = belts.film(belt, view_px, belts.positions(belt.shape[1] - view_px, share * view_px, 0.05), noise=2.0)
        path, strip = belts.write_video(folder / "belt.mp4", pictures), VideoStrip(setup, "top", "x")
        started, seen, count = time.process_time(), [], 0
        for frame, is_damaged in read_file(path):
            seen, count = seen + strip.feed(frame, is_damaged), count + 1
        seen += strip.stop(Code.CUT_OFF)
        sound = sum(
            not face.passing.faults and abs(face.passing.length_mm - (end - start) * ALONG) <= PLACE_MM
            for face, (start, end) in zip(seen, spans, strict=False)
        )
        print(
            f"{share:.0%} of the view, {share * view_px * ALONG * RATE / 1000:4.1f} m/s at {RATE} pictures a second: "
            f"{len(seen)} boards for {len(spans)}, {sound} sound, "
            f"{1000 * (time.process_time() - started) / count:.1f} ms of a core a picture"
        )


def measure_memory(_, faces, __):
    """Feed 300 m of empty belt and of endless wood, and give the peak after each 100 m."""
    empty, wood = belts.lay([faces[0][:, :0]], [4096, 0], dirt=100)[0], faces[0][:, 500:4596]
    for name, belt in (("empty belt", empty), ("no end", np.hstack([wood, wood[:, ::-1]]))):
        scan, frames = LineScan(CameraSetup(Scale(ALONG, ACROSS)), "top", "x"), belts.frames_of(belt, 512)
        tracemalloc.start()
        peaks, boards = [], 0
        for _ in range(3):
            for number in range(round(100_000 / ALONG / 512)):
                boards += len(scan.feed(Frame(frames[number % len(frames)].copy(), "")))
            peaks.append(f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.reset_peak()
        tracemalloc.stop()
        print(f"{name}: {', '.join(peaks)}; boards: {boards}")


def main():
    measures = {"frames": measure_frames, "video": measure_video, "fastest": measure_fastest, "memory": measure_memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=measures)
    parser.add_argument("incoming", type=Path)
    parser.add_argument("--boards", type=int, nargs="+", default=[4, 5, 6])
    parser.add_argument("--only", default="", metavar="WORD")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    faces = [face for name, face in belts.whole_faces(options.incoming).items() if int(name[1:4]) in options.boards]
    with tempfile.TemporaryDirectory() as folder:
        measures[options.what](Path(folder), faces, options.only)


if __name__ == "__main__":
    main()
