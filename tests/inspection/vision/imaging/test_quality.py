"""A board that could not be judged is never accepted."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import cameras
from inspection.grading.verdict import judge
from inspection.vision.imaging.camera import CameraSetup, Scale
from tests.boards import BELT, SCALE, face, inspect
from tests.one_grade import one_grade_rules

BOARD = face()
NOISE = np.random.default_rng(0).standard_normal((612, 2600, 3))


def spoiled(columns, change):
    pixels = BOARD.copy()
    pixels[:, columns] = change(pixels[:, columns])
    return pixels


PICTURES = {
    "a lamp out": (spoiled(np.s_[2000:], lambda part: part * 0.3), SCALE, "partly in shadow"),
    "a short dark end": (spoiled(np.s_[-220:], lambda part: part * 0.4), SCALE, "partly in shadow"),
    "a stained end": (spoiled(np.s_[:900], lambda part: np.where(part > 40, part * 0.15, part)), SCALE, "in shadow"),
    "half written": (spoiled(np.s_[2000:], lambda part: 0), SCALE, "partly in shadow"),
    "glare": (spoiled(np.s_[2800:], lambda part: (part * 2.0).clip(0, 255)), SCALE, "in glare"),
    "a strap across": (spoiled(np.s_[2000:2160], lambda part: 0), SCALE, "more than one piece"),
    "a smeared lens": (
        spoiled(np.s_[900:1900], lambda part: cv2.GaussianBlur(part, (0, 0), 4)),
        SCALE,
        "blurred in part",
    ),
    "two boards": (np.vstack([BOARD, face(seed=1)]), SCALE, "more than one piece"),
    "black": (np.zeros_like(BOARD), SCALE, "shows no board"),
    "white": (np.full_like(BOARD, 255), SCALE, "shows no board"),
    "empty belt": ((BELT + 3 * NOISE).clip(0).astype(np.uint8), SCALE, "shows no board"),
    "empty light belt": ((170 + 3 * NOISE).astype(np.uint8), SCALE, "wood"),
    "burnt out": (cv2.convertScaleAbs(BOARD, alpha=1.7), SCALE, "burnt out"),
    "blurred": (cv2.GaussianBlur(BOARD, (0, 0), 4), SCALE, "blurred"),
    "smeared by motion": (cv2.blur(BOARD, (15, 1)), SCALE, "blurred"),
    "coloured noise": ((128 + 60 * NOISE).clip(0, 255).astype(np.uint8), SCALE, "wood"),
    "blue plastic": (cv2.transform(BOARD, np.diag([1.6, 0.7, 0.3])), SCALE, "does not look like wood"),
    "too coarse": (cameras.square(BOARD, 3), Scale(3, 3), "too coarse"),
    "a wrong scale": (BOARD, Scale(6.86, 2.745), "mm wide at this scale"),
    "half outside": (cameras.turned(cameras.square(BOARD, 0.5), 5)[200:-200], Scale(0.5, 0.5), "outside the picture"),
    "tiny": (BOARD[200:208, 200:208], SCALE, "shows no board"),
}


@pytest.mark.parametrize("name", PICTURES)
def test_needs_a_look_and_says_why(inspector, name):
    pixels, scale, reason = PICTURES[name]
    verdict = judge(inspect(inspector, pixels, CameraSetup(scale)), one_grade_rules())
    assert verdict.outcome == "review"
    assert reason in verdict.reason


def test_a_clean_board_is_accepted(inspector):
    assert judge(inspect(inspector, BOARD), one_grade_rules()).outcome == "accept"


@settings(max_examples=80)
@given(
    st.lists(st.tuples(*[st.integers(0, 700)] * 4, st.tuples(*[st.integers(0, 255)] * 3)), max_size=4),
    st.integers(1, 700),
    st.integers(1, 400),
    st.sampled_from([CameraSetup(SCALE), CameraSetup(), CameraSetup(board_width_mm=150, along="y")]),
)
def test_flat_shapes_are_never_accepted(inspector, shapes, width, height, setup):
    pixels = np.full((height, width, 3), BELT, np.uint8)
    for x0, y0, x1, y1, colour in shapes:
        cv2.line(pixels, (x0, y0), (x1, y1), colour, 1 + x0 % 200)
    assert judge(inspect(inspector, pixels, setup), one_grade_rules()).outcome == "review"
