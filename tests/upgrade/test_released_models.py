"""A strip model in floating point, as 0.3.0 saved it. Its weights are random, and its network is narrow."""

from pathlib import Path

import numpy as np

from inspection.vision.card import FINE_STEP
from inspection.vision.devices import torch_runner
from inspection.vision.runtime import StripModel, load_model

FOLDER = Path(__file__).with_name("model-0.3.0")


def test_its_graph_and_its_weights_still_give_the_same_maps():
    strip = np.random.default_rng(0).integers(0, 256, (64, 512, 3), np.uint8)
    model = load_model(FOLDER, "cpu")
    ours, theirs = model.maps(strip), StripModel(model.card, torch_runner(FOLDER, model.card, "cpu")).maps(strip)
    assert np.ptp(ours.fine) > 10 * FINE_STEP
    assert np.abs(ours.fine.clip(-16, 15.875) - theirs.fine * FINE_STEP).max() < FINE_STEP
    assert np.abs(ours.coarse - theirs.coarse).max() < 0.01
