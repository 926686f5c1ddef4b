"""Write results as JSON and CSV, in the same way from `inspect` and from the database."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from inspection.grading.verdict import Judgement
from inspection.vision.arrays import Points
from inspection.vision.geometry import bounds_within
from inspection.vision.results import BoardResult, Identification, Placement

Record = dict[str, Any]

_BOARD_COLUMNS = "board", "verdict", "reason", "length_mm", "width_mm", "keep_start_mm", "keep_end_mm"
_FINDING_COLUMNS = (
    "class",
    "face",
    "start_mm",
    "end_mm",
    "across_start_mm",
    "across_end_mm",
    "score",
    "strength",
    "pitch_mm",
    "breaks_rules",
)
_LAST_COLUMNS = "species", "species_confidence", "repeat_mm", "rule", "grade", "pieces", "size_mm"


def board_record(name: str, result: BoardResult, verdict: Judgement, files: Iterable[str]) -> Record:
    """Describe a board's result and verdict as the JSON output has it.

    `files` are the board's readable images. Those that show no board are listed with no findings.
    """
    mm = partial(_mm, result)
    placed = [_image_record(image, face.name, result) for face in result.faces for image in face.images]
    shown = {image["file"] for image in placed}
    keep = verdict.keep_mm
    return {
        "board": name,
        "length_mm": mm(result.length_mm),
        "width_mm": mm(result.width_mm),
        "verdict": verdict.outcome,
        "grade": verdict.grade,
        "pieces": [piece._asdict() for piece in verdict.pieces],
        "diverted": verdict.diverted or None,
        "reason": verdict.reason,
        "rule": verdict.rule or None,
        "decided_by": verdict.decider,
        "trim": keep
        and {
            "start_mm": keep[0],
            "end_mm": keep[1],
            "length_mm": verdict.kept_mm(result.seen_mm),
            "cuts_mm": verdict.cuts_mm(result),
        },
        "species": _species_record(result.species),
        "faces": [
            {"face": face.name, "length_mm": mm(face.length_mm), "width_mm": mm(face.width_mm)} for face in result.faces
        ],
        "findings": finding_records(result, verdict, np.ndarray.tolist),
        "images": placed + [{"file": file, "face": None, "findings": []} for file in files if file not in shown],
    }


def finding_records(result: BoardResult, verdict: Judgement, as_points: Callable[[Points], Any]) -> list[Record]:
    """Describe each finding. `as_points` puts an outline in a form that the caller can write as JSON."""
    mm = partial(_mm, result)
    return [
        {
            "class": finding.defect,
            "face": finding.face,
            "start_mm": mm(finding.start_mm),
            "end_mm": mm(finding.end_mm),
            "size_mm": round(finding.graded_size_mm, 1) if result.has_scale else None,
            "across_start_mm": mm(finding.box_mm[1]),
            "across_end_mm": mm(finding.box_mm[1] + finding.box_mm[3]),
            "score": finding.score,
            "strength": finding.strength,
            "pitch_mm": finding.pitch_mm if result.has_scale else None,
            "repeat_mm": finding.repeat_mm if result.has_scale else None,
            "breaks_rules": index in verdict.faults,
            "outline_mm": as_points(finding.outline_mm) if result.has_scale else None,
        }
        for index, finding in enumerate(result.findings)
    ]


def _mm(result: BoardResult, value: float | None) -> int | None:
    return round(value) if result.has_scale and value is not None else None


def _species_record(species: Identification | None) -> Record:
    if species is None:
        return {"name": None, "confidence": None, "state": "no model"}
    return {"name": species.name, "confidence": species.confidence if species.name else None, "state": species.state}


def _image_record(image: Placement, face: str, result: BoardResult) -> Record:
    own = {index: finding for index, finding in enumerate(result.findings) if finding.face == face}
    outlines = [finding.outline_mm for finding in own.values()]
    boxes = bounds_within(outlines, image.to_mm.inverse(), image.width_px, image.height_px)
    found = [
        {"class": finding.defect, "score": finding.score, "bbox": box, "finding": index}
        for (index, finding), box in zip(own.items(), boxes.round(1).tolist(), strict=True)
        if min(box[2:]) >= 0.5
    ]
    return {"file": image.name, "face": face, "findings": found}


class JsonWriter:
    """Writes JSON board by board, so that memory does not grow with a shift."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._separator = ""
        stream.write('{"boards": [')

    def add(self, board: Record) -> None:
        self._stream.write(f"{self._separator}\n{json.dumps(board)}")
        self._separator = ","

    def finish(self, refused: Iterable[tuple[str, str]]) -> None:
        self._stream.write(
            f'\n], "refused": {json.dumps([{"file": file, "reason": reason} for file, reason in refused])}}}\n'
        )


class CsvWriter:
    """Writes a row for each finding, one for a board with none, and one for each refused file."""

    def __init__(self, stream: TextIO) -> None:
        self._writer = csv.DictWriter(stream, _BOARD_COLUMNS + _FINDING_COLUMNS + _LAST_COLUMNS, extrasaction="ignore")
        stream.write("\ufeff")  # without this mark, Excel does not read the file as UTF-8
        self._writer.writeheader()

    def add(self, board: Record) -> None:
        trim = board["trim"] or {}
        shared = board | {"keep_start_mm": trim.get("start_mm"), "keep_end_mm": trim.get("end_mm")}
        shared |= {"species": board["species"]["name"], "species_confidence": board["species"]["confidence"]}
        shared["pieces"] = "; ".join("{grade} from {start_mm} to {end_mm}".format_map(one) for one in board["pieces"])
        self._writer.writerows(as_text(shared | finding) for finding in board["findings"] or [{}])

    def finish(self, refused: Iterable[tuple[str, str]]) -> None:
        self._writer.writerows(
            as_text({"board": file, "verdict": "refused", "reason": reason}) for file, reason in refused
        )


Writer = JsonWriter | CsvWriter


def open_writers(json_file: Path | None, csv_file: Path | None, files: ExitStack) -> list[Writer]:
    """Open a writer for each file that is given. The files are closed with `files`."""
    writers: list[Writer] = []
    for path, writer in ((json_file, JsonWriter), (csv_file, CsvWriter)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            writers.append(writer(files.enter_context(path.open("w", encoding="utf-8", errors="replace", newline=""))))
    return writers


def as_text(row: Mapping[str, Any]) -> Record:
    """Put an apostrophe before any text that a spreadsheet would otherwise run as a formula."""
    return {
        key: f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
        for key, value in row.items()
    }
