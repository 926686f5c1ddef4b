"""Boards in synthetic video, and the advice on a camera's picture."""

import cv2
import numpy as np
import pytest

from benchmarks.belts import film, positions
from inspection.vision.continuous.advice import advise
from inspection.vision.continuous.faces import Frame
from inspection.vision.continuous.video_strip import VideoStrip
from inspection.vision.reasons import Code

from .belt import SETUP, are_whole, faults_of, laid

VIEW_PX = 480


def filmed(step_px=130, wander=0.3, stops=(), belt=None, **how):
    belt = laid()[0] if belt is None else belt
    return list(film(belt, VIEW_PX, positions(belt.shape[1] - VIEW_PX, step_px, wander, stops), **how))


def watched(pictures):
    """A picture that is None is left out, and its time with it."""
    strip, seen = VideoStrip(SETUP, "top", "x"), []
    for number, pixels in enumerate(pictures):
        seen += [] if pixels is None else strip.feed(Frame(pixels, str(number), seconds=number / 30))
    return seen + strip.stop(Code.CUT_OFF)


def knot_mm(face):
    return np.argmin(cv2.blur(face.pixels[170:190, 40:-40, 2], (9, 9)).mean(axis=0)) * SETUP.scale.along + 15


def test_the_speed_may_wander_and_the_belt_may_stop():
    seen = watched(filmed(stops=(600, 1800, 3800), noise=3, vignette=0.25))
    assert are_whole(seen) and list(map(knot_mm, seen)) == pytest.approx([400] * 3, abs=12)


def test_a_face_lies_as_in_the_pictures_whichever_way_the_belt_runs():
    seen = watched(filmed(200)[::-1])
    assert are_whole(seen[::-1]) and list(map(knot_mm, seen)) == pytest.approx([400] * 3, abs=12)


def test_a_belt_that_creeps_or_goes_back_adds_nothing():
    belt = laid()[0]
    travels = [*range(0, 1200, 100), *np.arange(1200, 1230, 0.9), *range(1230, 930, -60), *range(930, 6300, 150)]
    assert are_whole(watched(film(belt, VIEW_PX, travels)))


@pytest.mark.parametrize("gap_px", [330, 400, 450, 520])
def test_the_end_of_a_board_is_not_taken_for_the_start_of_the_next(gap_px):
    assert are_whole(watched(filmed(170, belt=laid((700, gap_px, gap_px, 700))[0])))


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda before, own: [None, *own[1:]], "DROPPED_FRAMES"),
        (lambda before, own: own[1:], "DROPPED_FRAMES"),
        (lambda before, own: [], "LOST_TRAVEL"),
        (lambda before, own: [before, *own[1:]], "FROZEN_PICTURE"),
        (lambda before, own: [before] * 4, "FROZEN_PICTURE"),
        (lambda before, own: [before * 0, *own[1:]], "DROPPED_FRAMES"),
    ],
    ids=["gap in the times", "one left out", "jump", "frozen briefly", "frozen", "black"],
)
def test_lost_pictures_spoil_their_own_board_only(spoil, fault):
    pictures = filmed(wander=0.1)
    assert faults_of(watched([*pictures[:17], *spoil(pictures[16], pictures[17:21]), *pictures[21:]])) == [
        [],
        [fault],
        [],
    ]


def test_a_belt_that_is_too_fast_gives_no_sound_board():
    faults = faults_of(watched(filmed(520, wander=0)))
    assert faults and all(faults)


def test_a_video_may_begin_and_end_in_a_board():
    assert faults_of(watched(filmed()[8:-10])) == [["CUT_OFF"], [], ["CUT_OFF"]]


@pytest.mark.parametrize(
    ("change", "step_share", "subjects"),
    [
        (lambda pixels: pixels, 0.3, []),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 2, sigmaY=5), 0, ["Focus"]),
        (lambda pixels: cv2.blur(pixels, (9, 1)), 0, ["Motion blur"]),
        (lambda pixels: pixels // 3, 0, ["Light"]),
        (lambda pixels: cv2.convertScaleAbs(pixels, alpha=1.35), 0, ["Light"]),
        (lambda pixels: pixels[100:], 0.7, ["View", "Speed"]),
    ],
)
def test_advice_names_what_is_wrong(real_data, change, step_share, subjects):
    pixels = cv2.imread(str(real_data / "incoming" / "B004_top_2.jpg"))[:, :1200].copy()
    advice = advise(change(pixels), SETUP, "top", step_share)
    assert advice and [one.subject for one in advice if not one.is_good] == subjects


def test_a_bare_belt_gets_no_advice():
    assert advise(laid()[0][:, :VIEW_PX].copy(), SETUP, "top") == []
