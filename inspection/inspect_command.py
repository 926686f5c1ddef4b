"""`inspect`: files in, results out, with no server, database or Django."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice, tee
from pathlib import Path

import cv2
from tqdm import tqdm

from inspection.formats.deliveries import SortedFiles, sort_files
from inspection.formats.files import find_images
from inspection.formats.labels.label_files import FORMAT_NAMES
from inspection.formats.manifest import DIMENSIONS
from inspection.formats.recordings import RecordedBoards, find_recordings
from inspection.formats.report import Writer, board_record, open_writers
from inspection.grading.explanation import unchecked, unfound_classes
from inspection.grading.grades import Declared, Rules
from inspection.grading.overlay import OVERLAY_SUFFIX, draw_overlay
from inspection.grading.template import TEMPLATE_NAME, TEMPLATES
from inspection.grading.verdict import OUTCOME_TITLES, Judgement, judge, summary
from inspection.vision.camera_learning import ENOUGH_BOARDS, calibrate_cameras
from inspection.vision.classes import defect_class
from inspection.vision.consistency.repeated_pictures import with_repeats
from inspection.vision.image_files.decode import decode
from inspection.vision.image_files.naming import DEFAULT_PATTERN
from inspection.vision.inspector import Inspector
from inspection.vision.labelled import LabelInspector
from inspection.vision.nets.model_folder import UnusableModel
from inspection.vision.nets.runtime import load_models
from inspection.vision.pipeline import InspectionRequest, Reader
from inspection.vision.results import BoardResult
from inspection.vision.uncalibrated import uncalibrated_faces, with_uncalibrated

from .arguments import add_camera_options, add_class_option, camera_setup, number_between
from .formats import BadFile
from .inspect_inputs import GivenLabels, load_labels, load_rules


def main(arguments: Sequence[str]) -> int:
    """Inspect the files that the arguments name. The exit status is 1 if any file was refused."""
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    options.paths = [match for path in options.paths for match in _expand(path)]
    if missing := [str(path) for path in options.paths if not path.exists()]:
        parser.error(f"no such file or folder: {', '.join(missing)}")
    if options.continuous and options.labels:
        parser.error("--labels cannot be used with --continuous, since labels name the images of boards")
    try:
        recordings = find_recordings(options.paths) if options.continuous else []
        entries = [] if options.continuous else find_images(options.paths, options.pattern or DEFAULT_PATTERN)
        slots = [entry.slot for entry in entries]
        rules = load_rules(options.rules)
        labels = None
        if options.labels and slots:
            labels = load_labels(options.labels, [slot.path for slot in slots], dict(options.map))
    except BadFile as error:
        parser.error(str(error))
    if not (slots or recordings):
        parser.error(f"no images in {', '.join(map(str, options.paths))}")
    with ExitStack() as files:
        try:
            models = load_models(options.model)
            inspector = LabelInspector(labels, *models) if labels else Inspector(*models, spreads=True)
            if options.overlays:
                options.overlays.mkdir(parents=True, exist_ok=True)
            writers = open_writers(options.json, options.csv, files)
        except UnusableModel as error:
            parser.error(str(error))
        except OSError as error:
            parser.error(f"cannot write {error.filename}: {error.strerror}")
        sought = labels.classes if labels else inspector.model.card.classes
        _warn_of_unchecked(rules, sought, labels)
        setup = camera_setup(options)
        given = RecordedBoards(recordings, setup) if recordings else sort_files(slots, setup)
        return _run(inspector, given, options, writers, rules, sought)


def _warn_of_unchecked(rules: Rules, sought: Collection[str], labels: GivenLabels | None) -> None:
    if lacking := ", ".join(defect_class(name).title.lower() for name in unfound_classes(rules, sought)):
        source = "the labels have" if labels else "the model has"
        print(f"Not checked, since {source} no such class: {lacking}.", file=sys.stderr)
    if labels and (unruled := ", ".join(sorted(labels.unknown_classes.difference(rules.limited_classes)))):
        print(f"No rule knows these classes of the labels: {unruled}. Rename them with --map.", file=sys.stderr)


def _expand(path: Path) -> list[Path]:
    """Windows shells leave wildcards to the program."""
    return [path] if path.exists() else sorted(path.parent.glob(path.name)) or [path]


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="inspect", description="Inspect image files, folders or ZIP files, with no server or database."
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write all results")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write a row per finding")
    parser.add_argument("--overlays", type=Path, metavar="DIR", help="draw each board with its findings")
    parser.add_argument(
        "--model", type=Path, metavar="DIR", action="append", default=[], help="one for damage, one for species"
    )
    parser.add_argument(
        "--continuous",
        action="store_true",
        help="a folder is one camera's consecutive frames and a file is a video; find the boards in them",
    )
    parser.add_argument("--calibrate", action="store_true", help="first learn each face's camera from these boards")
    parser.add_argument(
        "--rules",
        default=TEMPLATE_NAME,
        metavar="NAME_OR_FILE",
        help=f"a downloaded rule set, or a template: {', '.join(TEMPLATES)} (the default; no certified grading)",
    )
    parser.add_argument("--labels", type=Path, metavar="FILE", help=f"judge by these {FORMAT_NAMES} labels alone")
    add_class_option(parser)
    add_camera_options(parser)
    parser.add_argument(
        "--width",
        type=number_between(*DIMENSIONS["width_mm"]),
        metavar="MM",
        help="the declared width, which limits grow with (default: the measured one)",
    )
    parser.add_argument("--species", metavar="NAME", help="the declared species, for a rule that diverts others")
    return parser


def _run(
    inspector: Inspector,
    files: SortedFiles | RecordedBoards,
    options: Namespace,
    writers: list[Writer],
    rules: Rules,
    sought: Collection[str],
) -> int:
    setup, declared = camera_setup(options), Declared(options.width, species=options.species)
    if options.calibrate:
        requests = [InspectionRequest(board, setup) for board in files.for_calibration()]
        calibration = calibrate_cameras(requests, files.read, inspector.model.card)
        print(calibration.describe(), file=sys.stderr)
        setup = replace(setup, corrections=calibration.corrections)
    stream = iter(files)
    first = [] if options.calibrate or options.labels else list(islice(stream, ENOUGH_BOARDS))
    uncalibrated = uncalibrated_faces(
        [InspectionRequest(one.files, setup) for one in first], files.read, inspector.model
    )
    boards, ahead = tee(chain(first, stream))
    sizes = options.length, options.width
    outcomes = inspector.inspect(
        (InspectionRequest(given.files, setup, *sizes, camera_faults=given.camera_faults) for given in ahead),
        files.read,
    )
    refused: list[tuple[str, str]] = []
    tally: Counter[str] = Counter()
    drawn: Counter[str] = Counter()
    progress = tqdm(boards, total=files.count, unit="board", leave=False, disable=None)
    for given, outcome in zip(progress, outcomes, strict=True):
        board = given.files
        refused += [_refuse(slot.path, reason) for slot, reason in outcome.refused.items()]
        readable = [slot.path for slot in board.slots if slot.key and slot not in outcome.refused]
        if not readable:
            continue
        result = with_repeats(with_uncalibrated(outcome.result, uncalibrated), files.other_boards)
        verdict = judge(result, rules, declared=declared)
        tally[OUTCOME_TITLES[verdict.outcome].lower()] += 1
        if writers:
            record = board_record(board.name, result, verdict, readable) | dict(given.facts)
            record["unchecked"] = unchecked(result, rules, sought, declared=declared)
            for writer in writers:
                writer.add(record)
        else:
            tqdm.write(summary(board.name, result, verdict))
        if options.overlays:
            _write_overlay(options.overlays, board.name, result, verdict, drawn, files.read)
        files.forget(given)
    refused += [_refuse(path, reason) for path, reason in files.refused]
    for writer in writers:
        writer.finish(refused)
    counts = [f"{count} {title}" for title, count in tally.most_common()]
    if refused:
        counts.append(f"{len(refused)} refused")
    print(f"Boards inspected: {tally.total()} ({', '.join(counts) or 'none was found'})", file=sys.stderr)
    return 1 if refused else 0


def _refuse(path: str, reason: str) -> tuple[str, str]:
    tqdm.write(f"Refused {path}: {reason}", sys.stderr)
    return path, reason


def _write_overlay(
    folder: Path, board: str, result: BoardResult, verdict: Judgement, drawn: Counter[str], read: Reader
) -> None:
    stem = re.sub(r'[<>:"/\\|?*]', "_", board)
    drawn[stem.casefold()] += 1
    repeat = f" ({drawn[stem.casefold()]})" if drawn[stem.casefold()] > 1 else ""
    picture = draw_overlay(board, result, verdict, lambda image: decode(read(image.key)))
    (folder / f"{stem}{repeat}{OVERLAY_SUFFIX}").write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())
