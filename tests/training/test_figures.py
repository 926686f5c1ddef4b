import numpy as np
import pytest

from inspection.grading.template import TEMPLATE
from inspection.vision.classes import defect_class
from tests.inspection.grading.test_verdict import RULES, board, finding
from training.engine.evaluation.figures import (
    LOST,
    MISSED,
    RIGHT,
    RIGHT_GRADE,
    ROLLER_MARKS,
    VALUE,
    Figure,
    Scores,
    class_measures,
)
from training.engine.evaluation.tally import cell_key, tally

CHECKED = "roller_marks", "crack"
TRUTH = board(finding("roller_marks", 4000, 4500, 5), finding("crack", 100, 150))


def count(*findings):
    return tally(board(*findings), TRUTH, CHECKED, RULES, defect_class)


def test_the_labels_score_perfectly():
    counts = count(*TRUTH.findings)
    assert (counts["right"], counts["verdict trim trim"], counts["hits crack"], counts["kept_mm"]) == (True, 1, 1, 3900)
    assert [Scores([counts]).figure(measure).value for measure in ROLLER_MARKS[1:]] == [1, 1, 0, 0]


def test_a_miss_leaves_damage_in():
    counts = count()
    assert (counts["missed_mm"], counts["lost_mm"], counts["verdict trim accept"], counts["faces missed"]) == (
        500,
        0,
        1,
        1,
    )
    assert counts["jaccard"] == pytest.approx(1 + 4350 / 4850)


def test_a_false_alarm_cuts_good_wood():
    counts = count(finding("roller_marks", 3000, 4500, 5))
    assert (counts["missed_mm"], counts["lost_mm"], counts["marks both_mm"], counts["marks either_mm"]) == (
        0,
        900,
        500,
        1500,
    )


def test_a_model_is_judged_by_the_grades_and_the_value_that_it_gives():
    marked, clear = board(finding("roller_marks", 1000, 4000, 3.3)), board()
    short = board(top=1000, bottom=1000)
    pairs = (marked, marked), (clear, marked), (short, short)
    scores = Scores([tally(found, truth, CHECKED, TEMPLATE, defect_class) for found, truth in pairs])
    assert scores.figure(RIGHT_GRADE).value == 1 / 2
    assert scores.figure(VALUE).value == pytest.approx((250 + 340) / 500)
    assert (scores.total(cell_key("grade", "G2-2", "G2-0")), scores.total("right"), scores.figure(MISSED)) == (
        1,
        2,
        None,
    )


def test_the_interval_of_the_value_reaches_to_both_sides():
    figure = Scores([{"value": 3, "labels_value": 3}] * 24).figure(VALUE)
    assert (figure.low, figure.value, figure.high) == pytest.approx((0.86, 1, 1.14), abs=0.02)


def test_a_difference_is_called_only_beyond_noise():
    right, missed = count(*TRUTH.findings), count()
    old = Scores([missed] * 12 + [right] * 12)
    assert Scores([right] * 24).standing(MISSED, old) == "better"
    assert Scores([missed] * 24).standing(MISSED, old) == "worse"
    assert Scores([right] * 2 + [missed] * 11 + [right] * 11).standing(MISSED, old) == "within noise"
    assert Scores([right] * 24).standing(LOST, old) == "same"
    assert Scores([right] * 2).standing(MISSED, Scores([missed] * 2)) == "within noise"


def boards_right(right, total):
    return Scores([{"right": n < right, "boards": 1} for n in range(total)])


@pytest.mark.parametrize(
    ("right", "total", "low", "high"),
    [(5, 5, 0.478, 1), (24, 24, 0.858, 1), (0, 10, 0, 0.308), (8, 10, 0.444, 0.975), (90, 100, 0.824, 0.951)],
)
def test_a_count_of_boards_gets_the_interval_of_clopper_and_pearson(right, total, low, high):
    figure = boards_right(right, total).figure(RIGHT)
    assert (figure.low, figure.high) == pytest.approx((low, high), abs=0.025)


def test_one_label_is_too_few_however_many_boards_there_are():
    recall, clean = class_measures("crack")[1], [{"boards": 1}] * 30
    found, missed = (Scores([{"labels crack": 1, "hits crack": hits}, *clean]) for hits in (1, 0))
    assert found.figure(recall) == Figure(1, 0, 1, is_too_few=True)
    assert missed.standing(recall, found) == "within noise"


def test_a_difference_on_one_board_in_many_is_within_noise():
    assert boards_right(29, 30).standing(RIGHT, boards_right(30, 30)) == "within noise"
    assert boards_right(22, 30).standing(RIGHT, boards_right(30, 30)) == "worse"


@pytest.mark.parametrize("boards", [6, 30])
def test_intervals_hold_the_truth_when_the_loss_lies_on_a_few_boards(boards):
    """One board in ten loses up to all its length, so many a sample shows no loss at all."""
    random, truth, held = np.random.default_rng(0), 0.05, 0
    for _ in range(200):
        lost = 4000 * random.random(boards) * (random.random(boards) < 0.1)
        figure = Scores([{"lost_mm": mm, "length_mm": 4000} for mm in lost]).figure(LOST)
        assert figure.low < figure.high
        held += figure.low <= truth <= figure.high
    assert held >= 190


def test_a_model_that_loses_on_every_board_is_worse_even_if_one_board_is_far_the_largest():
    overlap, marked = ROLLER_MARKS[2], [3000, 900, 500, 400, 300, 300, 200, 100, 100]
    found, blind = (
        Scores([{"marks both_mm": share * mm, "marks either_mm": mm} for mm in marked]) for share in (0.7, 0)
    )
    assert blind.standing(overlap, found) == "worse"
