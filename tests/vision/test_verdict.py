from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspection.vision.geometry import corners
from inspection.vision.results import BoardResult, Face, Finding
from inspection.vision.verdict import Rules, judge

RULES = Rules(max_strength=3.0)


def finding(defect, start, end, strength=None, face="top"):
    return Finding(defect, face, 0.9, corners((start, 50, end - start, 10)), strength)


def board(*findings, top=4850, bottom=4850):
    return BoardResult((Face("top", top, 150, ()), Face("bottom", bottom, 150, ())), findings, (), True)


@pytest.mark.parametrize(
    ("result", "outcome", "keep", "words"),
    [
        (board(), "accept", None, "No roller marks"),
        (board(finding("roller_marks", 900, 3000, 3.0)), "accept", None, "strength 3.0; up to 3.0 is tolerated"),
        (
            board(finding("crack", 100, 240), finding("dead_knot", 900, 960)),
            "accept",
            None,
            "no defect that must be cut",
        ),
        (board(top=1200, bottom=1200), "accept", None, "shorter than 1.80 m, which is not damage"),
        (
            board(finding("roller_marks", 4000, 4500, 3.1)),
            "trim",
            (0, 3900),
            "Cut at 3.90 m, which leaves 3.90 m of 4.85 m",
        ),
        (board(finding("crack", 0, 400, face="bottom")), "trim", (650, 4850), "Crack from 0.00 to 0.40 m (bottom)"),
        (
            board(finding("crack", 0, 400), finding("knot_missing", 4500, 4520)),
            "trim",
            (500, 4400),
            "missing knot at 4.50 m",
        ),
        (board(finding("crack", 0, 400), bottom=4830), "trim", (630, 4830), "Cut at 0.63 m, which"),
        (board(finding("crack", 0, 400), bottom=4720), "trim", (520, 4720), "Cut at 0.52 and 4.72 m"),
        (board(finding("knot_missing", 4820, 4840), bottom=4800), "trim", (0, 4800), "Cut at 4.80 m"),
        (board(finding("roller_marks", 1700, 3200, 4)), "reject", None, "The longest clear piece is 1.70 m"),
        (replace(board(), doubts=("B1_top_2.jpg is blurred.",)), "review", None, "blurred"),
        (replace(board(), has_scale=False), "review", None, "could not be measured"),
    ],
)
def test_verdicts(result, outcome, keep, words):
    verdict = judge(result, RULES)
    assert (verdict.outcome, verdict.keep_mm) == (outcome, keep)
    assert words in verdict.reason


@given(st.lists(st.tuples(st.integers(0, 590), st.integers(1, 100)), min_size=1, max_size=5), st.integers(100, 620))
def test_the_trim_is_the_longest_that_brute_force_finds(damage_cm, length_cm):
    spans = [(10 * start, 10 * (start + size)) for start, size in damage_cm if start < length_cm] or [(0, 10)]
    length = 10 * length_cm

    def is_clear(start, end):
        return start >= 0 and end <= length and all(b <= start or a >= end for a, b in spans)

    best = max(
        (keep for keep in RULES.lengths_mm for start in range(0, length, 10) if is_clear(start, start + keep)),
        default=None,
    )
    verdict = judge(board(*(finding("roller_marks", a, b, 9) for a, b in spans), top=length, bottom=length), RULES)
    if best is None:
        assert verdict.outcome == "reject"
    else:
        assert verdict.keep_mm[1] - verdict.keep_mm[0] == best
        assert is_clear(*verdict.keep_mm)
