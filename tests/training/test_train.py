import json

import numpy as np
import pytest
import torch
from django.core.management import CommandError, call_command
from django.db.models import ProtectedError

from inspection.models import Board
from inspection.services.model_store import active_model
from inspection.vision.camera import CameraSetup
from inspection.vision.card import Card
from inspection.vision.classes import CLASSES
from inspection.vision.face import Picture
from inspection.vision.geometry import Shape, corners
from inspection.vision.pipeline import Inspector
from inspection.vision.runtime import DamageModel
from inspection.vision.strip_net import WIDTHS, StripNet
from training.engine import loop
from training.engine.crops import Crops
from training.engine.layers import count_labels, plan_layers
from training.engine.loss import StripLoss
from training.engine.snapshot import LabelledFace, read_snapshot, write_snapshot
from training.models import Run

from .. import boards

KNOTS = tuple((60 + 75 * index, 25 + index * 37 % 100) for index in range(12))
LABELS = [("dead_knot", (x - 8, y - 8, 16, 16)) for x, y in KNOTS]


@pytest.fixture
def labelled(db, tmp_path):
    images = {
        f"{split}.jpg": (boards.face(1000, knots=KNOTS, seed=seed), LABELS)
        for seed, split in enumerate(("train", "val", "test"))
    }
    manifest = "file,split\n" + "".join(f"{name},{name[:-4]}\n" for name in images)
    files = {name: boards.encode(pixels) for name, (pixels, _) in images.items()}
    boards.write(
        tmp_path, files | {"boards.csv": manifest.encode(), "labels.json": json.dumps(boards.coco(images)).encode()}
    )
    call_command("import_boards", tmp_path / "boards.csv", "--labels", tmp_path / "labels.json", *boards.SCALE_OPTION)


@pytest.fixture
def paced(monkeypatch):
    """Each training step takes a second, so a run is the same length on any machine."""
    ticks = iter(range(10**6))
    monkeypatch.setattr(loop, "monotonic", lambda: next(ticks))


def test_an_interrupted_run_resumes_and_its_model_finds_what_was_labelled(
    labelled, paced, tmp_path, monkeypatch, capsys
):
    trained_on, original = [], Crops.batch

    def batch(crops, size):
        trained_on.append({sample.split for sample in crops._samples})
        if len(trained_on) == 70:
            raise KeyboardInterrupt
        return original(crops, size)

    monkeypatch.setattr(Crops, "batch", batch)
    with pytest.raises(KeyboardInterrupt):
        call_command("train", "damage", "--minutes", "2")
    call_command("train", "damage", "--resume", "--out", tmp_path / "model")
    assert trained_on == [{"train"}] * (70 + 60)  # it went on from the checkpoint at step 60

    model = DamageModel(tmp_path / "model")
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
    shapes = [
        Shape(name, corners((*boards.to_px(x, y), 23, 58))) for name in ("resin", "crack") for _, (x, y, _, _) in LABELS
    ]
    pictures = [Picture("a", boards.face(1000, knots=KNOTS))]
    write_snapshot(
        [LabelledFace("a", "train", CameraSetup(boards.SCALE), pictures, [shapes], frozenset({"crack"}))], tmp_path
    )
    samples = read_snapshot(tmp_path)
    card = Card("test", 0.686, WIDTHS, plan_layers(CLASSES, count_labels(samples)))
    network = StripNet(*card.map_counts)
    StripLoss(card, count_labels(samples))(network, Crops(samples, card, (0,)).batch(4)).backward()
    crack, resin = network.fine.bias.grad.chunk(2)
    assert crack.abs().sum() > 0
    assert torch.equal(resin, torch.zeros(4))
