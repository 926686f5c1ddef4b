"""More damage never gives a better result. Hypothesis is seeded for all tests."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import breaking, outlines, painting
from inspection.grading.template import TEMPLATE
from inspection.grading.verdict import judge
from inspection.vision.classes import CLASSES
from inspection.vision.geometry import corners
from inspection.vision.results import BoardResult, Face, Finding
from tests.boards import END_MM, face, inspect
from tests.one_grade import USUAL_LIMITS, one_grade_rules

RULES = one_grade_rules(lengths_mm=tuple(range(300, 6001, 100)))
NAMES = st.sampled_from([defect.name for defect in CLASSES])
PAINTERS = [paint for name, (paint, _) in breaking.MISSING.items() if "crook" not in name]
PAINTERS += [breaking.label, breaking.snow, partial(breaking.chain, lies_across=True)]


def sold_mm(result, rules=RULES):
    return judge(result, rules).kept_mm(result.seen_mm)


def finding(name, side, start_mm, long_mm, strength):
    outline = corners((start_mm, 50, long_mm, 10))
    return Finding(name, side, 0.9, outline, strength if name == "roller_marks" else None)


FINDINGS = st.builds(
    finding, NAMES, st.sampled_from(["top", "bottom"]), st.integers(0, 4000), st.integers(1, 800), st.floats(1, 6)
)


@settings(max_examples=80)
@given(
    st.lists(FINDINGS, min_size=1, max_size=8),
    st.lists(st.builds(dict, defect=NAMES, from_mm=st.sampled_from([0, 100]), per_metre=st.integers(0, 2)), max_size=3),
    st.floats(0, 300),
)
def test_a_further_longer_or_stronger_finding_never_sells_more(findings, limits, grow_mm):
    rules, faces = (
        one_grade_rules((*USUAL_LIMITS, *limits)),
        tuple(Face(name, 4800, 150, ()) for name in ("top", "bottom")),
    )
    first, *rest = findings
    grown = finding(first.defect, first.face, first.start_mm, first.box_mm[2] + grow_mm, (first.strength or 0) + 1)
    whole = BoardResult(faces, has_scale=True)
    boards = [replace(whole, findings=tuple(own)) for own in ([], rest, findings, [grown, *rest])]
    sold, values = [sold_mm(one, rules) for one in boards], [judge(one, TEMPLATE).value for one in boards]
    assert (sold, values) == (sorted(sold, reverse=True), sorted(values, reverse=True))


@pytest.mark.parametrize("seed", range(8))
def test_further_damage_to_a_picture_never_sells_more(inspector, seed):
    random = np.random.default_rng(seed)
    backdrop = (breaking.DARK, breaking.LIGHT)[seed % 2]
    board = breaking.Board(face(1500, knots=()), random, backdrop)
    sold = [sold_mm(inspect(inspector, board.pixels))]
    for index in random.choice(len(PAINTERS), 3):
        PAINTERS[index](board)
        result = inspect(inspector, board.pixels)
        # A board that needs a look is not sold, but nor is it known to be worse.
        sold += [] if result.review_reasons else [sold_mm(result)]
        assert judge(result, RULES).outcome != "accept"
    assert sold == sorted(sold, reverse=True)


@pytest.mark.parametrize("across_mm", [0, 75], ids=["at the edge", "in the middle"])
def test_a_hole_that_grows_is_cut_at_every_size(inspector, across_mm):
    board, sold = breaking.Board(face(1500, knots=()), np.random.default_rng(0)), []
    for size_mm in (9, 16, 30, 60, 110):
        x, y = board.start + 500 - size_mm / 2, board.top + across_mm - size_mm / 2
        board.paint(breaking.oval(x, y, size_mm, size_mm))
        sold.append(sold_mm(inspect(inspector, board.pixels)))
    assert sold[0] <= 1000 and sold == sorted(sold, reverse=True)


@pytest.mark.parametrize(
    "places_mm", [(500, 583, 741, 790, 905), (500, 569, 638, 707, 776)], ids=["uneven", "every fifth tooth"]
)
def test_dents_among_light_roller_marks_are_cut_however_many(inspector, places_mm):
    board = painting.Face(face(1500, marks_mm=(300, 1200), knots=(), depth=0.14), None)
    light = inspect(inspector, board.pixels)
    assert any(one.pitch_mm for one in light.findings) and judge(light, RULES).outcome == "accept"
    for count, along_mm in enumerate(places_mm, 1):
        board.random = np.random.default_rng(2)
        view, x, y = board.window(painting.Truth(END_MM + along_mm, END_MM + along_mm + 20, 75, 95))
        board.carve(view, (1 - (x / 10 - 1) ** 2 - (y / 10 - 1) ** 2).clip(0), 2)
        view[np.hypot(x - 10, y - 10) < 10] //= np.uint8(2)
        result = inspect(inspector, board.pixels)
        cut = [result.findings[index] for index in judge(result, RULES).faults]
        assert all(any(one.start_mm < x + 10 < one.end_mm for one in cut) for x in places_mm[:count]), count


def test_widening_real_knot_holes_and_cracks_never_sells_more(inspector, real_data):
    kept = outlines.kept_when_widened(inspector, real_data / "incoming", "B004", (2, 10))
    assert kept[-1] < kept[0] and all(wider <= before for before, wider in pairwise(kept))
