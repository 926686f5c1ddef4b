from dataclasses import replace

import numpy as np
import pytest

from inspection.grading.explanation import explain, unchecked
from inspection.grading.grades import Declared, Piece
from inspection.grading.template import TEMPLATE
from inspection.grading.true_costs import JudgedBoard, cost_boards
from inspection.grading.verdict import hangs_on, judge
from inspection.vision.classes import MEASURED_CLASSES
from inspection.vision.geometry import corners
from inspection.vision.reasons import Code, ReviewReason
from inspection.vision.results import BoardResult, Face, Finding, Identification


def found(defect, start, along, across=None, face="top", strength=None, score=0.9):
    return Finding(defect, face, score, corners((start, 20, along, across or along)), strength)


def board(*findings, length=4850, faces=("top", "bottom")):
    sides = tuple(Face(name, length, 50 if "edge" in name else 150, ()) for name in faces)
    return BoardResult(sides, findings, (), True)


def knots(count, face="top", start=2000):
    return [found("live_knot", start + 100 * number, 12, face=face) for number in range(count)]


@pytest.mark.parametrize(
    ("findings", "grade"),
    [
        ([], "G2-0"),
        ([found("live_knot", 2400, 25)], "G2-0"),
        ([found("knot_with_crack", 2400, 25.2)], "G2-1"),
        ([found("live_knot", 2400, 15, 35)], "G2-0"),
        ([found("dead_knot", 2400, 15)], "G2-0"),
        ([found("dead_knot", 2400, 26, face="bottom")], "G2-2"),
        ([found("dead_knot", 2400, 66)], "G2-4"),
        ([found("knot_missing", 2400, 11)], "G2-2"),
        ([found("knot_missing", 2400, 12, 8)], "G2-0"),
        ([found("knot_missing", 2400, 55)], "G2-3"),
        (knots(2) + knots(2, "bottom"), "G2-0"),
        (knots(3), "G2-1"),
        (knots(7), "G2-3"),
        ([found("crack", 2000, 480, 2), found("crack", 2100, 300, 2)], "G2-0"),
        ([found("crack", 2000, 481, 2)], "G2-1"),
        ([found("resin", 2000, 40, 4), found("resin", 2900, 40, 4)], "G2-1"),
        ([found("resin", 2000, 40, 4), found("resin", 3000, 40, 4)], "G2-0"),
        ([found("marrow", 2000, 50, 4)], "G2-1"),
        ([found("blue_stain", 2000, 720, 100)], "G2-2"),
        ([found("blue_stain", 2000, 730, 100)], "G2-3"),
        ([found("wane", 2000, 500, 4)], "G2-1"),
        ([found("roller_marks", 1000, 3000, 40, strength=3.5)], "G2-2"),
        ([found("roller_marks", 1000, 3000, 40)], "G2-4"),
        ([found("other_damage", 2400, 31, 5)], "G2-3"),
        ([found("missing_edge", 2400, 9), found("dirt", 1000, 2000, 100)], "G2-0"),
    ],
)
def test_a_whole_board_gets_the_best_grade_whose_limits_it_meets(findings, grade):
    only_whole = tuple(replace(one, prices={4800: one.prices[4800]}) for one in TEMPLATE.grades)
    verdict = judge(board(*findings), replace(TEMPLATE, grades=only_whole))
    assert (verdict.outcome, verdict.grade, verdict.pieces) == ("accept", grade, ((0, 4800, grade),))


def test_a_board_is_trimmed_only_where_the_shorter_piece_is_worth_more():
    near_the_end, nearer_the_middle = (judge(board(found("dead_knot", x, 30)), TEMPLATE) for x in (4300, 3400))
    assert (near_the_end.outcome, near_the_end.pieces) == ("trim", ((0, 4200, "G2-0"),))
    assert near_the_end.reason == (
        "4.20 m of G2-0. Dead knot at 4.30 m (top). Cut at 4.20 m, which leaves 4.20 m of 4.85 m."
    )
    assert (nearer_the_middle.outcome, nearer_the_middle.value) == ("accept", 4.8 * 250)
    assert nearer_the_middle.reason == "4.80 m of G2-2. Dead knot at 3.40 m (top): 30 mm. G2-1 allows 25 mm."


@pytest.mark.parametrize("defect", MEASURED_CLASSES)
@pytest.mark.parametrize(("start", "length"), [(0, 4850), (2400, 4850), (4830, 4850), (500, 1200)])
def test_a_board_with_missing_wood_is_never_accepted(defect, start, length):
    verdict = judge(board(found(defect, start, 20), length=length), TEMPLATE)
    assert verdict.outcome == ("trim" if length > 1800 else "reject")
    assert all(end <= start or begin >= start + 20 for begin, end, _ in verdict.pieces)


def test_a_board_that_needs_a_look_has_no_grade():
    verdict = judge(replace(board(), review_reasons=(ReviewReason(Code.HIDDEN_WOOD, "Hidden."),)), TEMPLATE)
    assert (verdict.outcome, verdict.grade, verdict.pieces, verdict.value) == ("review", None, (), 0)


def test_a_knot_is_measured_whichever_way_it_is_turned():
    angles = np.linspace(0, 2 * np.pi, 40)
    oval = np.column_stack([20 * np.cos(angles), 10 * np.sin(angles)])
    turned = Finding("live_knot", "top", 1, oval @ np.array([[0.8, 0.6], [-0.6, 0.8]]) + 70)
    assert turned.graded_size_mm == pytest.approx(30, abs=0.2)
    assert (found("wane", 0, 500, 4).graded_size_mm, found("crack", 0, 500, 4).graded_size_mm) == (4, 500)


def test_limits_grow_with_the_declared_width_where_there_is_one():
    result = board(found("live_knot", 2400, 25.5))
    assert [judge(result, TEMPLATE, declared=Declared(width)).grade for width in (None, 155)] == ["G2-1", "G2-0"]


def test_the_ends_are_trimmed_and_a_board_is_cut_in_two_where_the_mill_says_so():
    rules = replace(TEMPLATE, end_trim_mm=30, cuts_in_two=True, kerf_mm=5)
    assert judge(board(), rules).pieces == ((30, 4530, "G2-0"),)
    verdict = judge(result := board(found("through_hole", 2000, 20), found("live_knot", 3500, 30)), rules)
    assert (verdict.pieces, verdict.grade) == (((30, 1830, "G2-0"), (2120, 4820, "G2-1")), "G2-1")
    assert (verdict.cuts_mm(result), verdict.kept_mm(4850)) == ([30, 1830, 2120, 4820], 4500)


def test_the_pith_face_may_be_one_grade_worse():
    result = board(found("dead_knot", 2400, 30, face="bottom"))
    grades = [judge(result, replace(TEMPLATE, pith_face=face)).grade for face in ("", "top", "Bottom", "either")]
    assert grades == ["G2-2", "G2-2", "G2-1", "G2-1"]


def test_a_narrow_board_or_one_of_the_wrong_species_is_diverted_by_a_rule():
    rules = replace(TEMPLATE, divert_under_width_mm=2, divert_wrong_species=True, chips_price=40)
    pine = replace(board(), species=Identification("named", "pine"))
    assert judge(pine, rules, declared=Declared(152, species="Pine")).outcome == "accept"
    assert judge(pine, TEMPLATE, declared=Declared(153, species="spruce")).outcome == "accept"
    for declared, code in ((Declared(153), "under_width"), (Declared(species="spruce"), "wrong_species")):
        verdict = judge(pine, rules, declared=declared)
        assert (verdict.outcome, verdict.diverted, verdict.pieces, verdict.value) == ("reject", code, (), 194)
    doubted = replace(pine, review_reasons=(ReviewReason(Code.WIDTH_NOT_AS_DECLARED, "Not as declared."),))
    assert [judge(doubted, rules, declared=Declared(width)).outcome for width in (200, 100)] == ["reject", "review"]


def test_the_explanation_says_why_not_the_next_grade_and_what_else_the_board_could_give():
    result = board(*knots(5, start=3000), found("dead_knot", 2000, 28, face="bottom"))
    told = explain(result, TEMPLATE, judge(result, TEMPLATE))
    assert (told.next_grade, told.cut_away) == ("G2-1", ())
    assert [reason.text for reason in told.why_not] == [
        "Knots from 3.00 to 3.41 m (top): 5 in a metre. G2-1 allows 4 in a metre.",
        "Dead knot at 2.00 m (bottom): 28 mm. G2-1 allows 25 mm.",
    ]
    assert (told.in_next_grade.pieces, told.runner_up.pieces) == (((0, 1800, "G2-1"),), (Piece(0, 4800, "G2-3"),))


def test_what_was_not_checked_is_said():
    sought = [name for name in TEMPLATE.limited_classes if name != "blue_stain"]
    assert unchecked(board(faces=["top"]), TEMPLATE, sought) == [
        "Not photographed: the other face and the edges.",
        "Not looked for: blue stain.",
    ]
    assert unchecked(board(faces=["top", "bottom", "edge1", "edge2"]), TEMPLATE, TEMPLATE.limited_classes) == []


def test_missing_wood_that_the_rules_forget_is_pointed_out():
    forgetful = replace(TEMPLATE, grades=(replace(TEMPLATE.grades[0], limits=()),))
    said = unchecked(board(found("open_split", 0, 500, 5)), forgetful, None)
    assert said[-1] == "Found, but no grade limits it: open split."


def test_a_cause_costs_only_what_the_board_would_gain_without_it():
    result = board(found("dead_knot", 2400, 30), found("roller_marks", 1000, 3000, 40, strength=4), *knots(1))
    causes = {"knot": frozenset([0]), "marks": frozenset([1]), "both": frozenset([0, 1])}
    judged = JudgedBoard(result.extents, Declared(), [("G2-3", 4800)], False, causes)
    (costing,) = cost_boards([judged], TEMPLATE, TEMPLATE)
    assert [340 * cost.cost_share for cost in costing.costs.values()] == pytest.approx([0, 50, 140])


def test_only_a_doubt_that_moves_much_value_is_worth_a_look():
    slight, grave = found("live_knot", 2400, 30, score=0.5), found("other_damage", 2400, 120, score=0.5)
    assert (hangs_on(board(slight), TEMPLATE), hangs_on(board(slight, grave), TEMPLATE)) == (None, grave)


def test_an_accepted_board_says_where_to_cut_if_its_grade_depends_on_that():
    near, far = (board(found("other_damage", start, 15, 4)) for start in (0, 4830))
    assert [(judge(one, TEMPLATE).outcome, judge(one, TEMPLATE).cuts_mm(one)) for one in (near, far)] == [
        ("accept", [50]),
        ("accept", []),
    ]
    assert judge(near, TEMPLATE).reason == (
        "4.80 m of G2-0. Other damage at 0.00 m (top): 15 mm. G2-0 allows none. "
        "Cutting the board to length takes care of that. Cut at 0.05 m, which leaves 4.80 m of 4.85 m."
    )
