"""A span, a box and a polygon all teach where the damage is."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from inspection.vision.classes import CLASSES
from inspection.vision.geometry import Shape, corners
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.face import Picture
from inspection.vision.nets.card import StripCard
from inspection.vision.nets.model_folder import STARTER_FOLDER, read_card
from inspection.vision.nets.strip_net import WIDTHS, StripNet
from inspection.vision.nets.tensors import as_input
from tests import boards
from training.engine.augment.painter import LEAST_LENGTHS_MM
from training.engine.descent import Descent
from training.engine.heads import plan_heads
from training.engine.segmentation import strip_learner
from training.engine.segmentation.crops import Crops
from training.engine.segmentation.inherit import inherit
from training.engine.segmentation.loss import StripLoss, bounded_loss
from training.engine.snapshot import LabelledFace, read_snapshot, write_snapshot

STEPS = 150


def scratched(seed):
    """A dark streak that slants across part of the width, and its outline in image pixels."""
    pixels, start = (
        boards.face(900, knots=(), seed=seed).copy(),
        np.array(boards.to_px(200 + 60 * seed, 25 + 20 * seed)),
    )
    outline = start + np.array([(0, 0), (300, 130), (300, 160), (0, 30)])
    return cv2.fillPoly(pixels, [outline.astype(np.int32)], (70, 90, 110)), outline


def samples(folder, shapes_of, checked=frozenset({"other_damage"})):
    faces = [
        LabelledFace(
            str(seed), "top", "train", CameraSetup(boards.SCALE), [Picture("", pixels)], [shapes_of(outline)], checked
        )
        for seed, (pixels, outline) in enumerate(map(scratched, range(4)))
    ]
    write_snapshot(faces, folder)
    return read_snapshot(folder)


def card():
    return StripCard("", 0.686, WIDTHS, plan_heads(CLASSES, {"other_damage": 10}))


def as_kind(kind, outline):
    x, y, width, height = Shape("", outline).box
    drawn = {"polygon": outline, "box": corners((x, y, width, height)), "span": corners((x, 36, width, 547))}
    return [Shape("other_damage", drawn[kind], kind)]


@pytest.mark.parametrize("kind", ["span", "box", "polygon"])
@pytest.mark.slow
def test_the_network_learns_the_damage_and_not_the_wood_beside_it(tmp_path, kind):
    faces = samples(tmp_path / "train", lambda outline: as_kind(kind, outline))
    *_, unseen = samples(tmp_path / "test", lambda outline: as_kind("polygon", outline))
    torch.manual_seed(0)
    old = read_card(STARTER_FOLDER)
    old = replace(old, heads=tuple(head for head in old.heads if head.name not in LEAST_LENGTHS_MM))
    new = replace(old, heads=plan_heads(CLASSES, {"other_damage": 10}, old.heads))
    network, crops, loss = (
        StripNet(*new.map_counts, new.widths),
        Crops(faces[:-1], new, (2,)),
        StripLoss(new, Counter()),
    )
    inherit(network, new, STARTER_FOLDER, old)

    def batches(steps_done):
        return lambda: loss(network, crops.batch(1)) + bounded_loss(network, crops.bounded())

    learner = Descent(network, strip_learner.strip_optimisers(network, 0.2), batches, float, True, False)
    learner.resume({}, 0)
    for step in range(STEPS):
        learner.step(min(1, (step + 1) / 20, 1.2 * (1 - step / STEPS)))
    found = (network(as_input(network, unseen.pixels[None]))[0][0, new.heads[-1].channel] > 0).numpy()
    x, y, width, height = (round(value / 2) for value in unseen.shapes[0].box)
    rows, columns = np.nonzero(found)
    middle = y + 3 + (columns - x) * (height - 6) / width
    assert found[:, x : x + width].any(axis=0).mean() > 0.8
    assert ((abs(rows - middle) < 12) & (abs(columns - x - width / 2) < width / 2 + 8)).mean() > 0.9


def test_a_rejected_finding_is_clear_wood_even_on_an_unchecked_face(tmp_path):
    def gradient(own):
        network = StripNet(*card().map_counts)
        StripLoss(card(), {})(network, Crops(own, card(), (0,)).batch(6)).backward()
        return network.fine.bias.grad.sum()

    rejected = samples(tmp_path, lambda outline: [Shape("other_damage", outline, "absent")], frozenset())
    assert gradient(rejected) > 0 == gradient([replace(sample, shapes=()) for sample in rejected])
