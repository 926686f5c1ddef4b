import cv2
import numpy as np
import pytest

from benchmarks import cameras
from inspection.formats.report import board_record
from inspection.grading.verdict import judge
from inspection.vision.imaging.camera import CameraSetup, Scale
from tests.boards import BELT, KNOTS, SCALE, encode, face, inspect, knot_centres, six_files
from tests.one_grade import one_grade_rules

BOARD = face(marks_mm=(600, 1100))


def as_face(parts, numbers=(1, 2, 3)):
    return {f"B_top_{n}.jpg": encode(part) for n, part in zip(numbers, parts, strict=True)}


def assert_whole(result):
    assert result.review_reasons == ()
    assert result.length_mm == pytest.approx(2600, abs=5)
    assert knot_centres(result) == pytest.approx(np.array(KNOTS), abs=6)
    assert sum(finding.defect == "roller_marks" for finding in result.findings) == 1


@pytest.mark.parametrize("overlaps", [(100, 100), (101, 599), (316, 316), (600, 600)])
def test_three_images_make_the_whole_face(inspector, overlaps):
    assert_whole(inspect(inspector, as_face(cameras.in_three(BOARD, overlaps))))


def test_cameras_may_differ_in_angle_exposure_and_position(inspector):
    one, two, three = cameras.in_three(cameras.square(BOARD, 0.5), (300, 300))
    parts = cameras.turned(one, 2), cv2.convertScaleAbs(cameras.turned(two, -3), alpha=0.7), three[9:]
    assert_whole(inspect(inspector, as_face(parts), CameraSetup(Scale(0.5, 0.5))))


@pytest.mark.parametrize("numbers", [(3, 2, 1), (1, 2, 10), (0, 1, 2)])
def test_images_may_be_numbered_backwards_or_with_gaps(inspector, numbers):
    assert_whole(inspect(inspector, as_face(cameras.in_three(BOARD, (300, 300)), numbers)))


def test_a_knot_in_an_overlap_is_one_finding_shown_in_both_images(inspector):
    result = inspect(inspector, as_face([BOARD[:, :2000], BOARD[:, 1700:]], (1, 2)))
    assert_whole(result)
    images = board_record("B", result, judge(result, one_grade_rules()), [])["images"]
    first, second = ({f["finding"]: f["bbox"] for f in image["findings"]} for image in images)
    (shared,) = first.keys() & second.keys() - {i for i, f in enumerate(result.findings) if f.strength}
    assert first[shared][0] - second[shared][0] == pytest.approx(1700, abs=1)


def test_the_set_up_decides_where_pictures_do_not_overlap(inspector):
    files = as_face(cameras.in_three(BOARD, (0, 0)))
    assert "do not show how B_top_1.jpg joins B_top_2.jpg" in inspect(inspector, files).review_reasons[0].text
    assert_whole(inspect(inspector, files, CameraSetup(SCALE, overlap_mm=0)))


def test_the_pictures_overrule_the_set_up(inspector):
    assert_whole(inspect(inspector, as_face(cameras.in_three(BOARD, (300, 300))), CameraSetup(SCALE, overlap_mm=50)))


def test_roller_marks_alone_do_not_join_two_boards(inspector):
    one, other = (face(marks_mm=(0, 2600), knots=(), seed=seed) for seed in (1, 2))
    assert (
        "do not show how"
        in inspect(inspector, as_face([one[:, :2000], other[:, 1700:]], (1, 2))).review_reasons[0].text
    )


def test_a_short_board_leaves_the_last_camera_an_empty_belt(inspector):
    belt = np.full((BOARD.shape[0], 2000, 3), BELT, np.uint8)
    assert_whole(inspect(inspector, as_face([BOARD[:, :2200], BOARD[:, 1900:], belt])))


@pytest.mark.parametrize("lost", ["B1_top_1.jpg", "B1_top_2.jpg", "B1_bottom_3.jpg"])
def test_a_missing_or_black_image_needs_a_look(inspector, lost):
    files = six_files()
    setup = CameraSetup(SCALE, overlap_mm=200)
    assert (
        f"{lost} shows no board"
        in inspect(inspector, files | {lost: encode(np.zeros((612, 1500, 3), np.uint8))}, setup).review_reasons[0].text
    )
    del files[lost]
    _, side, number = lost.removesuffix(".jpg").split("_")
    (reason,) = inspect(inspector, files, setup).review_reasons
    assert (reason.face, reason.text) == (side, f"The board is incomplete: {side} image {number} is missing.")


def test_faces_of_different_boards_need_a_look(inspector):
    files = {"B_top_1.jpg": encode(face()), "B_bottom_1.jpg": encode(face(2200))}
    assert "faces differ in length" in inspect(inspector, files).review_reasons[0].text


def test_a_board_that_goes_on_past_its_last_images_needs_a_look(inspector):
    files = {name: data for name, data in six_files().items() if "_3" not in name}
    assert "goes on past its last image" in inspect(inspector, files).review_reasons[0].text


def test_faces_that_run_opposite_ways_need_a_look(inspector):
    parts = cameras.in_three(BOARD, (300, 300))
    files = as_face(parts) | {f"B_bottom_{n}.jpg": encode(part[:, ::-1]) for n, part in enumerate(parts, 1)}
    assert "opposite directions" in inspect(inspector, files).review_reasons[0].text


def test_whole_boards_with_names_of_one_board_are_not_joined(inspector):
    files = as_face([face(), face(seed=1)], (1, 2))
    assert "different boards" in inspect(inspector, files, CameraSetup(SCALE, overlap_mm=0)).review_reasons[0].text
