"""Scores on the patches of the published method for damage."""

import numpy as np
import pytest

from inspection.vision.classes import OTHER_DAMAGE, ROLLER_MARKS, defect_class
from inspection.vision.defects.findings import find
from inspection.vision.geometry import Shape, corners
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.face import Picture, prepare_face
from inspection.vision.nets.card import DamagePatchCard
from inspection.vision.nets.runtime import DamagePatchModel
from tests import boards
from tests.inspection.grading.test_verdict import board, finding
from training.engine.evaluation.patch_tally import tally_patches
from training.engine.evaluation.tally import tally_spans
from training.engine.patches.patch_labels import DAMAGED, label_patches
from training.engine.snapshot import MM_PER_PX

BOTH = ROLLER_MARKS, OTHER_DAMAGE


@pytest.fixture(scope="module")
def strip():
    return prepare_face([Picture("a", boards.face(1500))], CameraSetup(boards.SCALE), "top", MM_PER_PX).strip


def label(defect, start_px, length_px):
    return Shape(defect, corners((start_px, 60, length_px, 40)))


def found_by(strip, calls):
    """Return the findings of a patch network that calls just these patches damaged."""
    logits = np.array([[0, 9] if damaged else [9, 0] for damaged in calls], float)
    card = DamagePatchCard("test", network="alexnet", classes=(ROLLER_MARKS,), mm_per_px=MM_PER_PX)
    return list(find(DamagePatchModel(card, lambda patches: (logits, logits)), strip, "top"))


@pytest.mark.parametrize("seed", range(8))
def test_each_patch_counts_as_the_network_called_it(strip, seed):
    random = np.random.default_rng(seed)
    labels = [label(ROLLER_MARKS, random.uniform(0, 2200), random.uniform(100, 300)) for _ in range(5)]
    truth = np.array([was == DAMAGED for _, was in label_patches(strip, labels, BOTH, (), BOTH)])
    for calls in (truth, random.random(len(truth)) < 0.5):
        counts = tally_patches(strip, labels, found_by(strip, calls), [ROLLER_MARKS], defect_class, True)
        assert (counts["patches"], counts["patches right"]) == (len(truth), (calls == truth).sum())


def test_other_damage_is_left_out_of_the_periodic_task_and_counts_in_the_combined_one(strip):
    counts = tally_patches(strip, [label(OTHER_DAMAGE, 900, 400)], [], BOTH, defect_class, False)
    assert counts["patches right"] == counts["patches"] == counts["combined patches"] - 5
    assert counts["combined patch damaged clear"] == 3
    found, truth = board(finding(ROLLER_MARKS, 600, 800, 5)), board(finding(OTHER_DAMAGE, 600, 900))
    assert tally_spans(found, truth, [ROLLER_MARKS], [OTHER_DAMAGE])["faces falsely flagged"] == 0
