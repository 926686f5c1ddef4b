import errno
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from django.core.management import CommandError, call_command
from django.db.models import ProtectedError

from benchmarks import painting
from inspection.models import Batch, Board
from inspection.storage.model_store import active_model
from inspection.vision.classes import CLASSES
from inspection.vision.geometry import Shape, corners
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.face import Picture
from inspection.vision.inspector import Inspector
from inspection.vision.nets.card import StripCard
from inspection.vision.nets.runtime import load_model
from inspection.vision.nets.strip_net import WIDTHS, StripNet
from tests import boards
from tests.actions import upload, work
from training.engine.augment.painter import PAINTED_CLASSES
from training.engine.heads import count_labels, plan_heads
from training.engine.segmentation.crops import Crops
from training.engine.segmentation.loss import StripLoss
from training.engine.snapshot import LabelledFace, read_snapshot, write_snapshot
from training.models import Run
from training.runs.queueing import create_run

from .data import KNOTS, write_labelled

pytestmark = pytest.mark.usefixtures("one_grade")


def new_run(start=None):
    return create_run(Run(task="damage", network="strip", minutes=1, seed=0, start=start), Batch.objects.all())


@pytest.fixture
def labelled(db, tmp_path):
    call_command("import_boards", *write_labelled(tmp_path))


@pytest.mark.slow
def test_an_interrupted_run_resumes_and_its_model_finds_what_was_labelled(
    labelled, paced, tmp_path, monkeypatch, capsys
):
    drawn, original = Counter(), Crops.batch

    def batch(crops, size):
        drawn.update(sample.split for sample in crops._samples)
        if drawn == {"train": 65, "val": 8}:
            raise KeyboardInterrupt
        return original(crops, size)

    monkeypatch.setattr(Crops, "batch", batch)
    with pytest.raises(KeyboardInterrupt):
        call_command("train", "damage", "--minutes", "2", "--from-scratch")
    call_command("train", "damage", "--resume", "--out", tmp_path / "model")
    assert drawn == {"train": 65 + 60, "val": 2 * 8}  # it went on from the checkpoint at step 60

    model = load_model(tmp_path / "model")
    assert (model.card.classes, model.card.training["steps"]) == (("dead_knot",), 120)
    assert model.card.scores["test"]["knot_f1"] > 0.9
    found = boards.knot_centres(boards.inspect(Inspector(model), boards.face(seed=9)))
    assert found == pytest.approx(np.array(boards.KNOTS), abs=3)
    assert b"strip_net.py" not in (tmp_path / "model/model.onnx").read_bytes()
    assert active_model("damage") != Run.objects.get().model
    with pytest.raises(ProtectedError):
        Board.objects.all().delete()


def test_activate_puts_the_model_to_work(labelled, paced):
    call_command("train", "damage", "--minutes", "0.05", "--activate")
    assert active_model("damage") == Run.objects.get().model


def test_nothing_to_train_on_is_explained(db):
    with pytest.raises(CommandError, match="No boards are labelled"):
        call_command("train", "damage")


def test_thresholds_are_never_tuned_without_val_boards(labelled):
    Board.objects.filter(split="val").update(split="test")
    with pytest.raises(CommandError, match="val split"):
        call_command("train", "damage")
    assert not Run.objects.exists()


def test_a_class_that_was_not_checked_is_not_background(tmp_path):
    shapes = [Shape(name, corners((*boards.to_px(x, y), 23, 58))) for name in ("resin", "crack") for x, y in KNOTS]
    pictures = [Picture("a", boards.face(1000, knots=KNOTS))]
    write_snapshot(
        [LabelledFace("a", "top", "train", CameraSetup(boards.SCALE), pictures, [shapes], frozenset({"crack"}))],
        tmp_path,
    )
    samples = read_snapshot(tmp_path)
    card = StripCard("test", 0.686, WIDTHS, plan_heads(CLASSES, count_labels(samples)))
    network = StripNet(*card.map_counts)
    unlabelled = [replace(sample, shapes=sample.shapes[len(KNOTS) :]) for sample in samples]  # cracks only
    StripLoss(card, count_labels(samples))(network, Crops(unlabelled, card, (0,)).batch(4)).backward()
    crack, resin = network.fine.bias.grad.chunk(2)
    assert crack.abs().sum() > 0
    assert torch.equal(resin, torch.zeros(4))


def test_a_new_class_is_learned_and_the_others_are_not_forgotten(db, paced, tmp_path, inspector):
    call_command("import_boards", *write_labelled(tmp_path, "Plug"))
    call_command("train", "damage", "--minutes", "2.5", "--out", tmp_path / "model")
    board = boards.face(marks_mm=(600, 1100), seed=9)
    before, after = (
        boards.inspect(one, board).findings for one in (inspector, Inspector(load_model(tmp_path / "model")))
    )
    assert sum(finding.defect == "plug" for finding in after) == len(boards.KNOTS)
    kept = [finding for finding in after if finding.defect != "plug"]
    assert [finding.strength is None for finding in kept] == [finding.strength is None for finding in before]
    assert [finding.start_mm for finding in kept] == pytest.approx([finding.start_mm for finding in before], abs=30)
    assert load_model(tmp_path / "model").card.training["painted"] == list(PAINTED_CLASSES)
    face = painting.Face(boards.face(knots=(), seed=9), np.random.default_rng(7))
    spikes, _, _ = painting.spikes(face), painting.gouge(face), painting.wane(face)
    found = boards.inspect(Inspector(load_model(tmp_path / "model")), face.pixels).findings
    assert {finding.defect for finding in found} >= {"other_damage", "wane"}
    assert pytest.approx(spikes.pitch_mm, rel=0.02) in [finding.pitch_mm for finding in found]


def test_a_label_corrected_after_a_run_began_is_seen_only_by_the_next(labelled, tmp_path):
    first = new_run()
    call_command("import_boards", *write_labelled(tmp_path, "crack"))
    counts = [run.entries.first().revision.counts for run in (first, new_run())]
    assert counts == [{"dead_knot": 12}, {"dead_knot": 12, "crack": 12}]


def test_inspected_boards_join_a_retraining_unless_they_are_held_back(labelled, manager):
    batch = upload(manager, {f"B{seed}.jpg": boards.encode(boards.face(seed=seed)) for seed in range(3)})
    work()
    for name, split in zip(("B0", "B1", "B2"), ("train", "val", "test"), strict=True):
        batch.boards.filter(name=name).update(split=split)
    assert [entry.board.name for entry in new_run(active_model("damage")).entries.filter(revision=None)] == ["B0"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT], ids=["disk", "quota"])
def test_a_failure_is_recorded_in_plain_words(labelled, monkeypatch, code):
    def fill_the_disk(*arguments):
        raise OSError(code, "No space left on device")

    monkeypatch.setattr(np, "save", fill_the_disk)
    with pytest.raises(CommandError):
        call_command("train", "damage")
    assert Run.objects.get().error == "The disk is full. Free some space, then resume."
