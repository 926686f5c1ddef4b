"""One synthetic board, as different cameras see it."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import cameras
from inspection.formats.report import board_record
from inspection.grading.verdict import judge
from inspection.vision.drawing.render import MARGIN_MM, render_face
from inspection.vision.image_files.decode import decode
from inspection.vision.imaging.calibrate import calibrate, scale_from_lines
from inspection.vision.imaging.camera import CameraSetup, FaceView, Scale
from inspection.vision.imaging.face import Picture
from inspection.vision.results import pack, unpack
from tests.boards import KNOTS, SCALE, encode, face, inspect, knot_centres
from tests.one_grade import one_grade_rules

MARKS = 600, 1100
BOARD = face(marks_mm=MARKS)
VIEWS = {
    **{name: (change(BOARD), Scale(*scale)) for name, (change, scale) in cameras.VARIANTS.items() if name != "upright"},
    "as it is": (BOARD, SCALE),
    "down the image": (cv2.transpose(BOARD), SCALE),
    "turned 10°": (cameras.turned(cameras.square(BOARD, 0.5), 10), Scale(0.5, 0.5)),
    "no background": (BOARD[37:-37, 59:-59], SCALE),
    "touching one edge": (BOARD[37:], SCALE),
    "light background": (face(marks_mm=MARKS, backdrop=(235, 235, 235)), SCALE),
    "belt on a light floor": (
        cv2.copyMakeBorder(BOARD, 90, 150, 40, 40, cv2.BORDER_CONSTANT, value=(225, 228, 230)),
        SCALE,
    ),
    "grey": (cv2.cvtColor(BOARD, cv2.COLOR_BGR2GRAY), SCALE),
}


@pytest.mark.parametrize("view", VIEWS)
def test_findings_are_in_the_same_place_in_millimetres(inspector, view):
    pixels, scale = VIEWS[view]
    result = inspect(inspector, pixels, CameraSetup(scale))
    assert result.review_reasons == ()
    assert (result.length_mm, result.width_mm) == pytest.approx((2600, 150), abs=4)
    assert knot_centres(result) == pytest.approx(np.array(KNOTS), abs=7)
    (marks,) = (finding for finding in result.findings if finding.defect == "roller_marks")
    assert (marks.start_mm, marks.end_mm) == pytest.approx(MARKS, abs=60)
    assert marks.pitch_mm == pytest.approx(13.8, rel=0.02)


@pytest.mark.parametrize("pitch_mm", [10.0, 17.5, 21.0])
def test_the_pitch_is_measured_and_not_assumed(inspector, pitch_mm):
    result = inspect(inspector, face(marks_mm=MARKS, pitch_mm=pitch_mm, depth=0.4)[::-1])
    assert [finding.pitch_mm for finding in result.findings if finding.pitch_mm] == [pytest.approx(pitch_mm, rel=0.02)]


@pytest.mark.parametrize("crop", [np.s_[:], np.s_[40:-40, 60:-60]])
def test_many_knots_are_not_taken_for_the_board(inspector, crop):
    knots = tuple((60 + 75 * index, 25 + index * 37 % 100) for index in range(12))
    assert len(knot_centres(inspect(inspector, face(1000, knots=knots)[crop]))) == len(knots)


def test_deeper_marks_are_stronger_in_any_light(inspector):
    def strength(pixels):
        return max(finding.strength or 0 for finding in inspect(inspector, pixels).findings)

    assert strength(face(marks_mm=MARKS, depth=0.2)) < 0.8 * strength(BOARD)
    assert strength(cameras.dim_and_blue(BOARD)) == pytest.approx(strength(BOARD), rel=0.1)


def test_boxes_are_in_the_pixels_of_a_turned_upright_original(inspector):
    pixels = cameras.upright(cameras.turned(cameras.square(BOARD, 0.5), 7))
    result = inspect(inspector, pixels, CameraSetup(Scale(0.5, 0.5)))
    (image,) = board_record("B", result, judge(result, one_grade_rules()), [])["images"]
    knots = [finding["bbox"] for finding in image["findings"] if "knot" in finding["class"]]
    assert len(knots) == len(KNOTS)
    for x, y, width, height in knots:
        assert pixels[round(y + height / 2), round(x + width / 2), 2] < 140
        assert (width, height) == pytest.approx((33, 33), abs=7)


def test_the_rendered_face_has_its_knots_under_their_outlines(inspector):
    pixels = cv2.transpose(cameras.turned(cameras.square(BOARD, 0.5), -6))
    result = unpack(pack(inspect(inspector, pixels, CameraSetup(Scale(0.5, 0.5)))))
    view = render_face(result.faces[0], lambda image: pixels, 1000, 1000, 0.5)
    rows, columns = np.nonzero(view[30:-30, :, 2] < 130)
    drawn = 1000 + (columns.mean() + 0.5) * 0.5, (rows.mean() + 30.5) * 0.5 - MARGIN_MM
    assert drawn == pytest.approx(knot_centres(result)[1], abs=1.5)


def test_the_boards_width_gives_the_scale_of_square_pixels(inspector):
    result = inspect(inspector, cameras.turned(cameras.square(BOARD, 0.3), 4), CameraSetup(board_width_mm=150))
    assert result.length_mm == pytest.approx(2600, rel=0.005)


def test_a_boards_width_and_length_give_both_scales():
    pictures = [Picture("part", np.ascontiguousarray(part)) for part in cameras.in_three(BOARD, (300, 450))]
    scale = calibrate(pictures, CameraSetup(), "top", 150, 2600)
    assert (scale.along, scale.across) == pytest.approx((SCALE.along, SCALE.across), rel=0.003)


def test_an_image_60000_px_long_is_inspected_to_its_end(inspector):
    wood = face()[:, 60:-60]
    pixels = np.hstack([wood, wood[:, ::-1]] * 8)[:, :60_000]
    result = inspect(inspector, {"long.bmp": encode(pixels, ".bmp")})
    assert result.review_reasons == ()
    assert result.length_mm == pytest.approx(60_000 * SCALE.along, abs=1)
    starts_mm = np.arange(16) * wood.shape[1] * SCALE.along
    places_mm = [start + (2600 - x if copy % 2 else x) for copy, start in enumerate(starts_mm) for x, _ in KNOTS]
    expected = sorted(place for place in places_mm if place < result.length_mm - 20)
    assert knot_centres(result)[:, 0] == pytest.approx(expected, abs=5)


@pytest.mark.parametrize("turn", [np.s_[:, ::-1], np.s_[::-1], np.s_[::-1, ::-1]], ids=["reversed", "mirrored", "both"])
@pytest.mark.parametrize("descending", [False, True])
def test_a_turned_camera_gives_the_same_positions(inspector, turn, descending):
    parts = cameras.in_three(BOARD, (300, 300))[:: -1 if descending else 1]
    files = {f"B_bottom_{n}.jpg": encode(cv2.transpose(part[turn])) for n, part in enumerate(parts, 1)}
    view = FaceView(turn != np.s_[::-1], turn != np.s_[:, ::-1], descending)
    result = inspect(inspector, files, CameraSetup(SCALE, faces={"bottom": view}))
    assert result.review_reasons == ()
    assert knot_centres(result) == pytest.approx(np.array(KNOTS), abs=4)
    for image in board_record("B", result, judge(result, one_grade_rules()), [])["images"]:
        x, y, width, height = next(found["bbox"] for found in image["findings"] if "knot" in found["class"])
        assert decode(files[image["file"]])[round(y + height / 2), round(x + width / 2), 2] < 140


@given(st.floats(0.05, 1.5), st.floats(0.05, 1.5), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3))
def test_two_lines_give_both_scales_even_when_they_slant(along, across, slant, other_slant):
    steps = (900, 900 * slant), (400 * other_slant, 400)
    scale = scale_from_lines([(x, y, np.hypot(x * along, y * across)) for x, y in steps])
    assert (scale.along, scale.across) == pytest.approx((along, across), rel=1e-3)
