"""The parts of strip training that a short run on a CPU does not reach."""

from contextlib import closing
from functools import partial

import cv2
import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from inspection.vision.classes import CLASSES
from inspection.vision.defects.boundary_refiner import refined, take_readings
from inspection.vision.geometry import Shape, corners
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.face import Picture
from inspection.vision.nets.model_folder import STARTER_FOLDER, read_card
from tests import boards
from training.engine.segmentation import crop_pool, refiner_fit, strip_learner
from training.engine.segmentation.strip_run import Distillation, Plan, train_strip
from training.engine.snapshot import LabelledFace, read_snapshot, write_snapshot

CARD = read_card(STARTER_FOLDER)


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    def face(seed, split):
        pixels = boards.face(1100, marks_mm=(300, 800), knots=(), seed=seed)
        (left, _), (right, _) = boards.to_px(300, 0), boards.to_px(800, 0)
        plain = boards.face(1100, knots=(), seed=seed)
        rows = np.flatnonzero(cv2.absdiff(pixels, plain).max(axis=(1, 2)) > 10)
        marks = Shape("roller_marks", corners((left, rows[0], right - left, np.ptp(rows))))
        checked = frozenset(CARD.classes)
        return LabelledFace(
            str(seed), "top", split, CameraSetup(boards.SCALE), [Picture("", pixels)], [[marks]], checked
        )

    folder = tmp_path_factory.mktemp("snapshot")
    write_snapshot((face(seed, split) for seed, split in enumerate(("train", "train", "val"))), folder)
    return folder


def test_a_refiner_is_fitted_on_the_maps_that_inspection_gives(inspector, snapshot, monkeypatch):
    for name, value in (("MIN_FACES", 2), ("_STEPS", 200)):
        monkeypatch.setattr(refiner_fit, name, value)
    (*train, unseen), head = read_snapshot(snapshot), CARD.heads[0]
    refiner = refiner_fit.fit_refiner(inspector.model.maps, head, train, 0)
    pixels = np.array(unseen.pixels)
    logits = refined(refiner, *take_readings(pixels, inspector.model.maps(pixels).coarse[head.channel], 0.686))
    columns, (x, _, length, _) = 8 * np.flatnonzero((logits > 0).any(axis=0)), unseen.shapes[0].box
    assert (columns[0], columns[-1]) == pytest.approx((x, x + length), abs=50)


def test_a_pool_mirrors_each_crop_together_with_its_maps(snapshot, monkeypatch, capfd):
    monkeypatch.setattr(crop_pool, "_MAX_CUTTERS", 1)
    supply = strip_learner.Supply(snapshot, CARD, 0)
    cut = supply.crops(0, 0).batch(4)
    with closing(crop_pool.CropPool(partial(supply.crops, 0), 4, "cpu")) as pool:
        drawn = pool.draw()
        for _ in range(20):
            pool.refresh()
        assert pool._added > 2
    assert cut.coarse.any()
    for index, (pixels, coarse) in enumerate(zip(drawn.pixels.numpy(), drawn.coarse.numpy(), strict=True)):
        step = 1 if index % 2 else -1
        source = next(row for row, own in enumerate(cut.pixels) if np.array_equal(own[:, ::step], pixels))
        assert np.allclose(cut.coarse[source, ..., ::step], coarse, atol=0.001)
    assert not capfd.readouterr().err


def test_a_teacher_is_trained_first_and_its_maps_count(snapshot, paced, tmp_path, monkeypatch):
    monkeypatch.setitem(strip_learner.BATCH_SIZES, "cpu", 1)
    monkeypatch.setattr(strip_learner, "_VAL_BATCHES", 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    save_file(timm.create_model("resnet34").state_dict(), tmp_path / "resnet34.safetensors")

    def first_loss(folder, distillation):
        folder.mkdir()
        seen = []

        def report(progress):
            seen.append(progress.loss)
            if len(seen) > bool(distillation):
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            plan = Plan("", CLASSES, 1 / 60, start=STARTER_FOLDER, distillation=distillation)
            train_strip(plan, snapshot, folder / "checkpoint.safetensors", folder / "model", report)
        return seen[-1]

    taught = first_loss(tmp_path / "taught", Distillation(tmp_path / "resnet34.safetensors", 1 / 60))
    assert taught > first_loss(tmp_path / "alone", None) + 0.5
    assert (tmp_path / "taught" / "teacher.safetensors").exists()


def test_continuing_keeps_the_model_and_its_record(snapshot, paced, tmp_path, monkeypatch):
    monkeypatch.setattr(strip_learner, "_VAL_BATCHES", 1)
    plan = Plan("", CLASSES, 1 / 60, start=STARTER_FOLDER, paints=True, continues=True)
    card = train_strip(plan, snapshot, tmp_path / "checkpoint.safetensors", tmp_path / "model", lambda _: None)
    assert (card.classes, card.training["before"]) == (CARD.classes, CARD.training)
    assert card.scores["val"]["roller_marks_iou"] > 0.8


def test_a_run_that_only_does_harm_keeps_the_weights_that_it_began_with(snapshot, paced, tmp_path, monkeypatch):
    def spoil(learner, rate_scale):
        learner._network.coarse.bias.data -= 50
        return 1.0

    monkeypatch.setattr(strip_learner, "_VAL_BATCHES", 1)
    monkeypatch.setattr(strip_learner.Descent, "step", spoil)
    plan = Plan("", CLASSES, 2 / 60, start=STARTER_FOLDER)
    card = train_strip(plan, snapshot, tmp_path / "checkpoint.safetensors", tmp_path / "model", lambda _: None)
    assert (card.training["steps"], card.training["best_step"]) == (2, 0)
    assert card.sha256 == CARD.sha256
    assert [head.thresholds for head in card.heads] == [head.thresholds for head in CARD.heads]
    assert {name for head in card.heads for name in head.formulas} == set(card.classes)
