import pytest

from inspection.vision.classes import defect_class
from training.engine.figures import LOST, MISSED, ROLLER_MARKS, Scores
from training.engine.tally import tally

from ..vision.test_verdict import RULES, board, finding

CHECKED = "roller_marks", "crack"
TRUTH = board(finding("roller_marks", 4000, 4500, 5), finding("crack", 100, 150))


def count(*findings):
    return tally(board(*findings), TRUTH, CHECKED, RULES, defect_class)


def test_the_labels_score_perfectly():
    counts = count(*TRUTH.findings)
    assert (counts["right"], counts["verdict trim trim"], counts["hits crack"], counts["kept_mm"]) == (True, 1, 1, 3900)
    assert [Scores([counts]).figure(measure).value for measure in ROLLER_MARKS] == [1, 1, 1, 0, 0]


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


def test_a_difference_is_called_only_beyond_noise():
    right, missed = count(*TRUTH.findings), count()
    old = Scores([missed] * 12 + [right] * 12)
    assert Scores([right] * 24).standing(MISSED, old) == "better"
    assert Scores([missed] * 24).standing(MISSED, old) == "worse"
    assert Scores([right] * 2 + [missed] * 11 + [right] * 11).standing(MISSED, old) == "within noise"
    assert Scores([right] * 24).standing(LOST, old) == "same"
    assert Scores([right] * 2).standing(MISSED, Scores([missed] * 2)) == "within noise"
