"""A few labelled faces change a model only as far as they prove that it should change."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from inspection.vision.geometry import Shape, corners
from inspection.vision.nets.card import Head, StripCard, Thresholds
from inspection.vision.nets.maps import Maps
from training.engine.checkpoint import Position
from training.engine.segmentation import best
from training.engine.segmentation.strip_learner import strip_optimisers
from training.engine.segmentation.tuning import tune
from training.engine.snapshot import MM_PER_PX, Sample

HEAD = Head("resin", ("resin",), False, 0, thresholds=Thresholds(0.45, 0.9))
CARD = StripCard("", MM_PER_PX, (), (HEAD,))
STRONG, FAINT = 5, 1  # in log-odds, above and below the head's threshold


def face(logits):
    """Return a validation face with a labelled spot for each logit. Its pixels carry the map."""
    pixels = np.zeros((64, 64 * len(logits), 3), np.uint8)
    shapes = []
    for number, logit in enumerate(logits):
        pixels[16:48, 64 * number + 16 : 64 * number + 48] = 8 + logit
        shapes.append(Shape("resin", corners((64 * number + 16, 16, 32, 32))))
    return Sample("", "val", pixels, tuple(shapes), frozenset(HEAD.classes))


def maps(pixels):
    logits = pixels[None, ..., 0] - np.float32(8)
    return Maps(logits[:, ::2, ::2], logits[:, ::8, ::8])


@pytest.mark.parametrize(("faces", "stays"), [(1, True), (20, False)])
def test_an_inherited_threshold_moves_only_for_more_than_luck(faces, stays):
    samples = [face([STRONG] * 6 + [FAINT] * 2)] * faces
    assert tune(CARD, [HEAD], maps, samples).heads[0].thresholds.score < 0.73
    assert (tune(CARD, [HEAD], maps, samples, [HEAD]).heads == (HEAD,)) == stays


def drift(faces):
    """Push a network's weights one way for a long run, and return how far they have come."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(2, 2, 1, bias=False), nn.Conv2d(2, 2, 1))
    weight = network[0].weight
    start, muon = weight.detach().clone(), strip_optimisers(network, 1, faces)[0]
    weight.grad = torch.randn_like(weight)
    for _ in range(600):
        muon.step()
    return (weight - start).norm().item()


def test_the_fewer_the_faces_the_nearer_the_weights_stay():
    assert drift(3) < drift(10) / 2 < drift(100) / 4


@pytest.mark.parametrize(
    ("merits", "kept"),
    [
        ({0: 0.5, 1: 0.7}, 1),
        ({0: 0.5, 1: 0.52}, 0),  # a gain that luck explains
        ({0: 0.5, 2: 0.57}, 0),  # and so it does for weights from the middle of a run
        ({0: 0.5, 2: 0.7}, 2),
        ({0: 0.5, 0.5: 0.7, 1: 0.4}, 0.5),
    ],
)
def test_the_start_gives_way_only_to_clearly_better_weights_or_a_blend(merits, kept, tmp_path, monkeypatch):
    network = nn.Linear(1, 1, bias=False)
    monkeypatch.setattr(best, "network_runner", lambda tried, card, device: tried.weight.item())
    monkeypatch.setattr(best, "StripModel", lambda card, weight: SimpleNamespace(maps=weight))
    monkeypatch.setattr(best, "merit", lambda card, weight, faces: merits.get(weight, 0))
    weights = best.BestWeights(network, CARD, [face([STRONG] * 10)] * 10, tmp_path / "best.safetensors", 60)
    nn.init.zeros_(network.weight)
    weights.consider_start()
    nn.init.constant_(network.weight, 2)
    weights.consider(Position(steps=9, seconds=30))
    nn.init.ones_(network.weight)
    weights.consider(Position(steps=9, seconds=60))
    assert (weights.restore().steps, network.weight.item()) == (9 if kept else 0, kept)
