"""Train and score networks outside an installation, keeping every finished step in a work folder."""

import json
import shutil
import time
from dataclasses import replace

import cv2
import torch

from inspection.formats.files import read_image_file
from inspection.formats.manifest import read_manifest
from inspection.vision.classes import defect_class
from inspection.vision.defects.findings import find, labels_as_findings
from inspection.vision.image_files.decode import decode
from inspection.vision.image_files.naming import group_boards
from inspection.vision.imaging.camera import CameraSetup, FaceView
from inspection.vision.nets.gpu import training_device
from inspection.vision.nets.model_folder import CARD_FILE
from inspection.vision.nets.runtime import DamagePatchModel, load_model
from inspection.vision.pipeline import InspectionRequest, load_pictures
from inspection.vision.results import BoardResult, Face
from training.engine import loop
from training.engine.evaluation.patch_tally import tally_patches
from training.engine.evaluation.species_tally import try_species
from training.engine.evaluation.tally import damage_tasks, tally_spans
from training.engine.patches import patch_snapshot
from training.engine.snapshot import UnusableFace, has_snapshot, labelled_strip


class Workbench:
    """The work folder and the clock of a benchmark.

    Without a GPU a run gets one core and is paced by that core's time, so a busy machine gives the same figures.
    """

    def __init__(self, work):
        self.work, self.device = work, training_device()
        work.mkdir(parents=True, exist_ok=True)
        self.clock = time.process_time if self.device == "cpu" else time.perf_counter
        loop.monotonic = self.clock
        if self.device == "cpu":
            torch.set_num_threads(1)

    def snapshot(self, name, write):
        """Return the folder of the snapshot with that name, which is written first unless it is there."""
        folder = self.work / "snapshots" / name
        if not has_snapshot(folder):
            write(folder)
        return folder

    def model(self, name, train):
        """Return the folder of the model with that name. Its training goes on from where it was stopped, if need be."""
        folder = self.work / name
        if not (folder / "model" / CARD_FILE).exists():
            (folder / "run").mkdir(parents=True, exist_ok=True)
            train(folder / "run" / "checkpoint.safetensors", folder / "model", lambda _: None)
            shutil.rmtree(folder / "run")
        return folder / "model"

    def remembered(self, name, score):
        """Return the scores with that name, which are worked out first unless they are in the work folder."""
        file = self.work / f"{name}.json"
        if not file.exists():
            file.write_text(json.dumps(score()))
        return json.loads(file.read_text())

    def score_damage(self, folder, faces, checked):
        """Return a row of counts for each face. With no model's folder, nothing is found."""
        model, rows = folder and load_model(folder), []
        for face in faces:
            strip, shapes = labelled_strip(face)
            started = self.clock()
            findings = tuple(find(model, strip, face.face)) if model else ()
            row = {"ms": 1000 * (self.clock() - started)}
            found = BoardResult((Face(face.face, strip.length_mm, strip.width_mm, ()),), findings, (), True)
            truth = replace(found, findings=tuple(labels_as_findings(strip, face.face, shapes, defect_class)))
            for prefix, *classes in damage_tasks(checked, defect_class):
                row |= {prefix + key: value for key, value in tally_spans(found, truth, *classes).items()}
            by_patch_network = isinstance(model, DamagePatchModel)
            rows.append(row | tally_patches(strip, shapes, findings, checked, defect_class, by_patch_network))
        return rows

    def score_species(self, folder, boards, read=read_image_file):
        """Return a row of counts for each of these `SpeciesFiles`."""
        model, rows = load_model(folder), []
        for board in boards:
            try:
                request = InspectionRequest(board.files, CameraSetup())
                said, counts, ms = try_species(model, request, read, board.species, self.clock)
                row = counts | {"ms": ms, "confidence": said.confidence if said.name else 0}
            except UnusableFace:
                row = {"boards": 1, "not named": 1}
            rows.append(row | {f"labels {board.species}": 1})
        return rows


class SpeciesFiles:
    """The image files of one board of a known species."""

    def __init__(self, files, entry):
        self.files, self.species, self.split = files, entry.text("species"), entry.text("split")


def species_boards(manifest):
    """Return the boards of a manifest that has species and splits, in its order."""
    entries = read_manifest(manifest)
    files = {board.name: board for board in group_boards(entry.slot for entry in entries)}
    return [SpeciesFiles(files[name], entry) for name, entry in {entry.slot.board: entry for entry in entries}.items()]


def through(camera):
    """Return a reader of image files that passes each picture through this function first."""
    return lambda key: cv2.imencode(".bmp", camera(decode(read_image_file(key))))[1].tobytes()


def write_species_snapshot(boards, clean_only, read, folder):
    """Write the patches of the training and validation boards, as a run in an installation does."""
    learned = [
        patch_snapshot.SpeciesBoard(
            board.files.name,
            board.split,
            board.species,
            [(FaceView(), list(load_pictures(slots, read))) for slots in board.files.faces.values()],
        )
        for board in boards
        if board.split != "test"
    ]
    side_px = patch_snapshot.species_side_px(learned)
    examples = patch_snapshot.species_examples(learned, side_px, clean_only, [])
    patch_snapshot.write_patch_snapshot(examples, folder, side_px)
