"""Wood that is missing is found and cut, and wood that is hidden is never sold."""

from functools import partial

import cv2
import numpy as np
import pytest

from benchmarks import breaking, cameras
from benchmarks.breaking import BLUE, DARK, LIGHT, Board, box
from inspection.grading.verdict import judge
from inspection.vision.classes import MEASURED_CLASSES
from inspection.vision.consistency.declared_size import with_declared_size
from inspection.vision.geometry import corners
from inspection.vision.imaging.camera import CameraSetup, Scale
from inspection.vision.imaging.face import Picture, prepare_face
from inspection.vision.outline.checking import check_outline
from inspection.vision.reasons import Code
from inspection.vision.results import Finding
from tests.boards import SCALE, encode, face, inspect
from tests.one_grade import one_grade_rules

LENGTH_MM, WIDTH_MM = 2000, 150
SQUARE = CameraSetup(Scale(0.8, 0.8))
VIEWS = {
    "dark": (DARK, lambda pixels: [pixels], CameraSetup(SCALE)),
    "light, in three images": (LIGHT, lambda pixels: cameras.in_three(pixels, (300, 300)), CameraSetup(SCALE)),
    "blue, upright and askew": (
        BLUE,
        lambda pixels: [cameras.upright(cameras.turned(cameras.square(pixels, 0.8), 6, BLUE))],
        SQUARE,
    ),
}


def board(backdrop=DARK, seed=0, length_mm=LENGTH_MM):
    return Board(face(length_mm, knots=(), seed=seed), np.random.default_rng(1), backdrop)


def checked(pictures, setup=VIEWS["dark"][2], found=()):
    """The strip, the findings and the codes of the review reasons, with no network at all."""
    prepared = prepare_face([Picture(f"{n}.png", pixels) for n, pixels in enumerate(pictures)], setup, "top", 0.686)
    findings, reasons = check_outline(prepared.strip, "top", found)
    return prepared.strip, findings, {reason.code for reason in (*prepared.review_reasons, *reasons)}


@pytest.mark.parametrize("view", VIEWS)
def test_a_whole_board_lacks_nothing(view):
    backdrop, change, setup = VIEWS[view]
    assert checked(change(board(backdrop).pixels), setup)[1:] == ([], set())


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", [name for name in breaking.MISSING if "crook" not in name])
def test_missing_wood_is_named_and_placed_on_a_board_of_its_full_size(name, view):
    (paint, defect), (backdrop, change, setup) = breaking.MISSING[name], VIEWS[view]
    broken = board(backdrop)
    start_mm, end_mm = np.subtract(paint(broken), broken.start)
    strip, findings, codes = checked(change(broken.pixels), setup)
    finding = max(findings, key=lambda one: one.size_mm)
    assert (finding.defect, codes) == (defect, set())
    assert len(findings) == 1 or defect == "taper"  # its images are levelled one by one, so both edges may show it
    assert strip.width_mm == pytest.approx(WIDTH_MM, abs=7 if defect == "taper" else 2)
    # An end's longest splinters are gone too, and the shallow end of a taper is within the edges' error.
    lost_mm = LENGTH_MM - strip.length_mm
    assert -3 < lost_mm < (85 if defect == "broken_end" else 5)
    assert finding.start_mm == pytest.approx(start_mm, abs=6)
    if defect == "taper":
        assert 0.55 * end_mm < finding.end_mm < end_mm
    else:
        slack_mm = 0.25 * end_mm if "end" in name and "to end" not in name else 6  # it runs out to a point
        assert finding.end_mm + lost_mm == pytest.approx(end_mm, abs=slack_mm)


@pytest.mark.parametrize(("deep_mm", "is_crooked"), [(6, False), (25, True)])
def test_a_crook_is_as_deep_as_its_bow(deep_mm, is_crooked):
    bent = board()
    breaking.crook(bent, deep_mm)
    strip, findings, codes = checked([bent.pixels])
    assert (round(strip.width_mm / 3), codes) == (WIDTH_MM / 3, set())
    assert [finding.defect for finding in findings] == ["crook"] * is_crooked
    assert all(finding.box_mm[3] == pytest.approx(deep_mm, rel=0.25) for finding in findings)


def test_a_scale_from_the_width_is_taken_where_the_board_is_whole():
    broken = board()
    breaking.half_gone(broken, 0.7)
    pictures = cameras.in_three(cameras.square(broken.pixels, 0.7), (300, 300))
    strip, (finding,), _ = checked(pictures, CameraSetup(board_width_mm=WIDTH_MM))
    assert strip.length_mm == pytest.approx(LENGTH_MM, rel=0.02)
    assert finding.box_mm[2:] == pytest.approx((0.7 * LENGTH_MM, WIDTH_MM / 2), rel=0.05)


@pytest.mark.parametrize(
    ("size_mm", "said", "reported"),
    [(20, "knot_missing", "knot_missing"), (20, "dead_knot", "through_hole"), (80, "knot_missing", "through_hole")],
)
def test_a_model_may_only_say_that_a_small_hole_is_a_knots(size_mm, said, reported):
    holed = board()
    holed.paint(breaking.oval(holed.start + 900, holed.top + 30, size_mm, size_mm))
    found = Finding(said, "top", 0.9, breaking.oval(900, 30, size_mm, size_mm))
    assert [finding.defect for finding in checked([holed.pixels], found=[found])[1]] == [reported]


def test_a_short_crack_that_runs_on_from_a_split_is_cut_with_it():
    split = board()
    split.paint(box(split.start + 900, split.top + 70, 100, 5))
    crack = Finding("crack", "top", 0.9, corners((1000, 71, 90, 2)))
    (finding,) = checked([split.pixels], found=[crack])[1]
    assert (finding.defect, finding.end_mm) == ("open_split", 1090)


@pytest.mark.parametrize("name", breaking.HIDDEN)
def test_hidden_wood_needs_a_look(name):
    covered = board()
    breaking.HIDDEN[name](covered)
    assert Code.HIDDEN_WOOD in checked([covered.pixels])[2]


@pytest.mark.parametrize(("from_edge_mm", "codes"), [(0, set()), (40, {Code.HIDDEN_WOOD})])
def test_a_model_may_call_bark_wane_only_at_an_edge(from_edge_mm, codes):
    covered = board()
    covered.paint(box(covered.start + 900, covered.top + from_edge_mm, 200, 55), (50, 75, 105), noise=14)
    wane = Finding("wane", "top", 0.9, corners((900, from_edge_mm, 200, 55)))
    assert checked([covered.pixels], found=[wane])[2] == codes


def test_thin_grey_paint_needs_a_look():
    covered = board()
    breaking.patch(covered, 300, 60, lambda view: 0.45 * view + (85, 75, 65), breaking.oval)
    assert checked([covered.pixels])[2] == {Code.HIDDEN_WOOD}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("deep_mm", [14, 25])
def test_an_edge_that_is_gone_but_for_its_ends_does_not_make_a_narrower_board(deep_mm, view):
    backdrop, change, setup = VIEWS[view]
    broken = board(backdrop)
    broken.paint(box(broken.start + 90, broken.top - 5, LENGTH_MM - 180, deep_mm + 5))
    _, findings, codes = checked(change(broken.pixels), setup)
    assert codes == {Code.BOARDS_TOUCH} or "missing_edge" in {finding.defect for finding in findings}


def test_the_reason_says_where_the_wood_is_hidden(inspector):
    covered = board()
    covered.paint(box(covered.start + 1200, covered.top + 40, 100, 50), (240, 240, 240))
    (reason,) = inspect(inspector, covered.pixels).review_reasons
    assert "hides the wood" in reason.text
    start_m, end_m = (float(word) for word in reason.text.split() if word[0].isdigit())
    assert (start_m, end_m) == pytest.approx((1.2, 1.3), abs=0.05)


@pytest.mark.parametrize(
    ("lay", "gap_mm", "length_mm", "code"),
    [
        (breaking.side_by_side, 0, 1000, Code.MAY_BE_SIDE_BY_SIDE),
        (breaking.side_by_side, 1, 1000, Code.BOARDS_TOUCH),
        (breaking.side_by_side, 4, 1000, Code.BOARDS_TOUCH),
        (breaking.end_to_end, 1, 1000, Code.BOARDS_TOUCH),
        (breaking.end_to_end, 15, 1000, Code.BOARDS_TOUCH),
        (breaking.end_to_end, 0, 3300, Code.MAY_BE_END_TO_END),
    ],
)
def test_two_boards_that_touch_need_a_look(lay, gap_mm, length_mm, code):
    one, two = (board(seed=seed, length_mm=length_mm) for seed in (0, 1))
    two.pixels = cv2.transform(two.pixels, np.diag([0.9, 0.95, 0.97]))
    assert code in checked([lay(one, two, gap_mm)])[2]


def test_a_declared_width_settles_whether_a_wide_board_is_two(inspector):
    one, two = (board(seed=seed, length_mm=1000) for seed in (0, 1))
    two.pixels = cv2.transform(two.pixels, np.diag([0.9, 0.95, 0.97]))
    result = inspect(inspector, breaking.side_by_side(one, two))
    assert result.has_reason(Code.MAY_BE_SIDE_BY_SIDE)
    assert with_declared_size(result, None, 300).review_reasons == ()
    assert with_declared_size(result, None, 150).has_reason(Code.WIDTH_NOT_AS_DECLARED)


@pytest.mark.parametrize(
    "gap",
    [lambda b: box(0, b.top + 10, b.end + 20, 9), lambda b: box(b.start + 100, 0, 80, b.bottom + 10)],
    ids=["a sliver", "an end"],
)
def test_a_piece_that_has_come_off_is_not_overlooked(gap):
    broken = board()
    broken.paint(gap(broken))
    assert Code.PARTLY_SEEN in checked([broken.pixels])[2]


def test_an_edge_that_is_gone_from_end_to_end_shows_against_the_other_face_or_the_declared_width(inspector):
    narrow = board()
    narrow.paint(box(0, 0, narrow.end + 20, narrow.top + 18))
    files = {"B_top_1.jpg": encode(narrow.pixels), "B_bottom_1.jpg": encode(board(seed=1).pixels)}
    assert inspect(inspector, files).has_reason(Code.WIDTHS_DIFFER)
    assert with_declared_size(inspect(inspector, narrow.pixels), None, 150).has_reason(Code.WIDTH_NOT_AS_DECLARED)


@pytest.mark.parametrize(
    ("paint", "outcome"),
    [(partial(breaking.splintered_end, long=150), "trim"), (partial(breaking.split_right_through, wide=5), "reject")],
)
def test_the_initial_rules_cut_missing_wood(inspector, paint, outcome):
    broken = board(length_mm=2600)
    paint(broken)
    result = inspect(inspector, broken.pixels)
    verdict = judge(result, one_grade_rules())
    assert verdict.outcome == outcome
    assert result.findings[verdict.decider].defect in MEASURED_CLASSES
