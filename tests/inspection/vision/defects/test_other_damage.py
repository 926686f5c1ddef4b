"""The starter model on synthetic damage, from a painter that it was not trained with."""

from functools import partial

import numpy as np
import pytest

from benchmarks import painting
from benchmarks.marks import judge
from inspection.formats.report import board_record
from inspection.grading import verdict
from tests.boards import face, inspect
from tests.one_grade import one_grade_rules


def outcome(inspector, paint, name, seed=2):
    board = painting.Face(face(1800, knots=()), np.random.default_rng(seed))
    truth = paint(board)
    result = inspect(inspector, board.pixels)
    record = board_record("B", result, verdict.judge(result, one_grade_rules()), [])
    return {key for key, holds in judge(record, truth, name).items() if holds}


@pytest.mark.parametrize(
    "paint",
    [painting.spikes, partial(painting.spikes, pitches=(100, 120)), partial(painting.teeth, pitches=(6, 8))],
    ids=["spikes", "far-spaced spikes", "fine teeth"],
)
def test_another_rollers_marks_are_one_strong_finding_with_their_pitch(inspector, paint):
    assert outcome(inspector, paint, "roller_marks") == {"found with its pitch", "as one finding", "over the limit"}


def test_a_broken_tooth_is_reported(inspector):
    assert "right repeat" in outcome(inspector, painting.broken_tooth, "roller_marks")


@pytest.mark.parametrize("paint", [painting.gouge, painting.scratch, painting.dent])
def test_other_damage_is_found(inspector, paint):
    assert "found" in outcome(inspector, paint, "other_damage")


def test_wane_with_bark_is_found_and_is_not_mechanical_damage(inspector):
    assert outcome(inspector, painting.wane, "wane", seed=0) == {"found"}


def test_wane_without_bark_is_not_mechanical_damage_either(inspector):
    assert "called mechanical" not in outcome(inspector, painting.wane, "wane")
