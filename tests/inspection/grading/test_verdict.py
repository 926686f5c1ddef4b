from collections import namedtuple
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.grading.rule_files import from_old_rules
from inspection.grading.verdict import judge
from inspection.vision.geometry import corners
from inspection.vision.reasons import Code, ReviewReason
from inspection.vision.results import BoardResult, Face, Finding
from tests.one_grade import USUAL_LIMITS, one_grade_rules

RULES = one_grade_rules(({"defect": "roller_marks", "above_strength": 3.0}, *USUAL_LIMITS[1:]))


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
        (board(finding("crack", -0.3, 400)), "trim", (650, 4850), "Crack from 0.00 to 0.40 m"),
        (
            board(finding("crack", 0, 400), finding("knot_missing", 4500, 4520)),
            "trim",
            (500, 4400),
            "knot hole at 4.50 m",
        ),
        (board(finding("crack", 0, 400), bottom=4830), "trim", (630, 4830), "Cut at 0.63 m, which"),
        (board(finding("crack", 0, 400), bottom=4720), "trim", (520, 4720), "Cut at 0.52 and 4.72 m"),
        (board(finding("knot_missing", 4820, 4840), bottom=4800), "trim", (0, 4800), "Cut at 4.80 m"),
        (board(finding("roller_marks", 1700, 3200, 4)), "reject", None, "The longest clear piece is 1.70 m"),
        (
            replace(board(), review_reasons=(ReviewReason(Code.BLURRED, "B1_top_2.jpg is blurred."),)),
            "review",
            None,
            "blurred",
        ),
        (replace(board(), has_scale=False), "review", None, "could not be measured"),
    ],
)
def test_verdicts(result, outcome, keep, words):
    verdict = judge(result, RULES)
    assert (verdict.outcome, verdict.keep_mm) == (outcome, keep)
    assert words in verdict.reason


def test_the_verdict_names_the_rule_and_the_finding_that_cost_most():
    result = board(finding("crack", 0, 600), finding("knot_missing", 100, 110), finding("knot_missing", 2900, 2910))
    verdict = judge(result, RULES)
    assert (verdict.rule, verdict.decider, verdict.faults) == ("Knot hole: none", 2, (0, 1, 2))
    rules = one_grade_rules([{"defect": "dead_knot", "from_mm": 15, "per_metre": 2, "face": "Top"}])
    knots = [finding("dead_knot", x, x + 20) for x in (300, 3000, 3400, 3900)]
    assert judge(board(*knots[:3], finding("dead_knot", 3900, 3920, face="bottom")), rules).outcome == "accept"
    verdict = judge(board(*knots), rules)
    assert (verdict.keep_mm, verdict.rule) == ((0, 3900), "Dead knot: at most 2 in a metre from 15 mm on the Top face")


CLASSES, FACES = st.sampled_from(["crack", "roller_marks"]), st.sampled_from(["top", "bottom"])
OldLimit = namedtuple("OldLimit", "defect from_mm above_strength per_metre face")
DM = 100  # everything lies on this grid, so brute force can try every piece and every metre


@settings(max_examples=200)
@given(
    st.lists(st.tuples(CLASSES, st.integers(0, 39), st.integers(1, 12), st.integers(1, 5), FACES), max_size=9),
    st.lists(
        st.builds(
            OldLimit,
            CLASSES,
            st.sampled_from([0, 300]),
            st.sampled_from([None, 2]),
            st.integers(0, 2),
            FACES | st.just(""),
        ),
        min_size=1,
        max_size=3,
    ),
    st.dictionaries(st.integers(3, 42).map(lambda n: n * DM), st.integers(1, 9), min_size=1, max_size=6),
    st.integers(38, 40),
)
def test_under_rules_from_before_grades_the_trim_is_the_most_valuable_piece_that_brute_force_finds(
    rows, limits, prices, bottom
):
    findings = [finding(name, DM * at, DM * (at + size), strength, face) for name, at, size, strength, face in rows]

    def is_allowed(start, end):
        for limit in limits:
            for face in [limit.face] if limit.face else ["top", "bottom"]:
                counted = [
                    f
                    for f in findings
                    if (f.defect, f.face) == (limit.defect, face)
                    and f.end_mm - f.start_mm >= limit.from_mm
                    and f.strength > (limit.above_strength or 0)
                ]
                for x in range(start, end, DM // 2):
                    if sum(f.start_mm < min(x + 1000, end) and f.end_mm > x for f in counted) > limit.per_metre:
                        return False
        return True

    rules = from_old_rules([limit._asdict() for limit in limits], list(prices), list(prices.values()))
    verdict = judge(board(*findings, top=4000, bottom=DM * bottom), rules)
    assert (verdict.outcome == "accept") == is_allowed(0, 6000)
    if verdict.outcome == "accept":
        return
    fitting = [mm for mm in prices if any(is_allowed(x, x + mm) for x in range(0, DM * bottom - mm + 1, DM))]
    assert (verdict.outcome == "trim") == bool(fitting)
    assert verdict.decider in verdict.faults
    if fitting:
        start, end = verdict.keep_mm
        assert (end - start) * prices[end - start] == max(mm * prices[mm] for mm in fitting)
        assert 0 <= start < end <= DM * bottom
        assert is_allowed(start, end)
