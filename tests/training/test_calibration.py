"""Scores are fitted to say how often findings are right."""

import numpy as np
import pytest

from inspection.vision.nets.scores import UNFITTED_FORMULA, Clues, calibrated_score
from training.engine.segmentation.calibration import are_right, fit_formula


def findings(count, seed):
    """The network is far too sure, and its short findings are the wrong ones."""
    random = np.random.default_rng(seed)
    clues = [Clues(random.uniform(0, 6), 0, random.normal(4, 1), 1, -6) for _ in range(count)]
    chances = np.array([1 / (1 + np.exp(5 - 0.4 * one.margin - one.log_length)) for one in clues])
    return clues, random.random(count) < chances


def test_findings_are_right_as_often_as_their_scores_say():
    formula = fit_formula(*findings(1000, 0), UNFITTED_FORMULA)
    clues, right = findings(5000, 1)
    scores = np.array([calibrated_score(formula, one) for one in clues])
    for middle in (0.2, 0.5, 0.8):
        assert right[abs(scores - middle) < 0.1].mean() == pytest.approx(middle, abs=0.06)


@pytest.mark.parametrize("is_right", [True, False])
def test_two_findings_do_not_make_a_class_certain(is_right):
    clues = Clues(0, 0, 3, 3, -6)
    score = calibrated_score(fit_formula([clues] * 2, [is_right] * 2, UNFITTED_FORMULA), clues)
    assert 0.5 < (score if is_right else 1 - score) < 0.9


def test_a_trusted_formula_gives_way_to_many_findings_but_not_to_a_few():
    clues = Clues(0, 0, 3, 3, -6)
    start = calibrated_score(UNFITTED_FORMULA, clues)
    few, many = (
        calibrated_score(fit_formula([clues] * count, [False] * count, UNFITTED_FORMULA, 0.25), clues)
        for count in (2, 200)
    )
    assert few == pytest.approx(start, abs=0.07)
    assert many < 0.1


def test_a_label_makes_only_one_finding_right_and_a_run_is_judged_by_its_length():
    label = 100, 0, 100, 10
    assert are_right([(0, 0, 50, 10), label, label], [label], False) == [False, True, False]
    assert are_right([(120, 50, 20, 10), (180, 0, 100, 10)], [label], True) == [True, False]
