"""Boards in the frames of a line-scan camera."""

import tracemalloc

import cv2
import numpy as np
import pytest

from benchmarks.belts import frames_of, lay
from inspection.vision.continuous.axis import find_axis
from inspection.vision.continuous.faces import Frame
from inspection.vision.continuous.frame_numbers import FrameNumbers, following_name
from inspection.vision.continuous.line_scan import LineScan
from inspection.vision.reasons import Code

from .belt import SETUP, are_whole, faces, faults_of, laid


def scanned(frames, along="x", start=None, first=0):
    """A frame that is None is missing."""
    scan, seen, missing = LineScan(SETUP, "top", along, start), [], 0
    for number, pixels in enumerate(frames[first:], first):
        if pixels is not None:
            seen += scan.feed(Frame(pixels, str(number)), missing)
        missing = missing + 1 if pixels is None else 0
    return seen + scan.stop(Code.CUT_OFF)


@pytest.mark.parametrize("frame_px", [13, 350, 700, 20_000])
def test_frames_may_be_cut_anywhere(frame_px):
    belt, spans = laid()
    seen = scanned(frames_of(belt, frame_px))
    assert are_whole(seen)
    for face, (start, end) in zip(seen, spans, strict=True):
        first = int(np.argmax(face.pixels[300, :, 2] > 100))
        assert np.array_equal(face.pixels[:, first : first + end - start], belt[:, start:end])


def test_boards_may_run_down_the_frames():
    frames = frames_of(laid()[0], 200)
    upright = [cv2.transpose(frame) for frame in frames]
    assert (find_axis(frames), find_axis(upright)) == ("x", "y")
    assert are_whole(scanned(upright, "y"))


@pytest.mark.parametrize("colour", [(22, 20, 14), (225, 228, 230), (60, 110, 40), (120, 120, 120), (45, 60, 75)])
def test_any_even_belt_will_do_even_if_the_first_frame_shows_a_board(colour):
    belt, _ = laid(colour=colour, sideways_px=40)
    assert are_whole(scanned(frames_of(belt, 300)))
    assert faults_of(scanned(frames_of(belt[:, 1200:-1000], 300))) == [["CUT_OFF"], [], ["CUT_OFF"]]


def test_dirt_and_a_bright_rail_are_no_boards():
    belt, _ = laid(dirt=150, sideways_px=90)
    belt[:60] = 170
    assert are_whole(scanned(frames_of(belt, 300)), slack_mm=25)
    assert scanned(frames_of(lay([faces()[0][:, :0]], [9000, 0], dirt=150)[0], 300)) == []


def test_a_board_may_fill_the_view_and_be_grey():
    belt = laid()[0][100:500, 1200:]
    for pixels in (belt, cv2.cvtColor(belt[..., 1], cv2.COLOR_GRAY2BGR)):
        assert faults_of(scanned(frames_of(pixels, 300))) == [["CUT_OFF"], [], []]


def test_dark_wood_is_no_gap():
    belt, ((start, _), (_, end), (third, _)) = laid()
    belt[:, start : start + 200] //= 5
    belt[:, end - 200 : end] //= 5
    belt[:, third + 600 : third + 660] //= 6
    assert are_whole(scanned(frames_of(belt, 300)))


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda frames: [None], "DROPPED_FRAMES"),
        (lambda frames: [frames[14] * 0], "DROPPED_FRAMES"),
        (lambda frames: [frames[13]], "FROZEN_PICTURE"),
    ],
    ids=["missing number", "black", "frozen"],
)
def test_a_lost_frame_spoils_its_own_board_only(spoil, fault):
    frames = frames_of(laid()[0], 200)
    assert faults_of(scanned([*frames[:14], *spoil(frames), *frames[15:]])) == [[], [fault], []]


@pytest.mark.parametrize(
    "lost", [0, 128, np.random.default_rng(0).integers(0, 256, (1000, 300, 3))], ids=["black", "grey", "noise"]
)
@pytest.mark.parametrize("first", [0, 150], ids=["whole frame", "end of a frame"])
@pytest.mark.parametrize("number", [2, 4], ids=["over the start", "in the middle"])
def test_a_frame_without_a_picture_neither_shortens_nor_parts_a_board(lost, first, number):
    frames = frames_of(laid()[0][:, :2400], 300)
    frames[number] = spoiled = frames[number].copy()
    spoiled[:, first:] = lost[: len(spoiled), first:] if np.ndim(lost) else lost
    assert faults_of(scanned(frames))[:2] == [["DROPPED_FRAMES"], ["CUT_OFF"]]


def test_real_grain_shows_a_jump_though_the_numbers_run_on(real_data):
    frames = frames_of(lay([cv2.imread(str(real_data / "incoming" / "B004_top_2.jpg"))], [300, 300])[0], 224)
    assert faults_of(scanned(frames)) == [[]]
    assert faults_of(scanned([*frames[:5], *frames[6:]])) == [["DROPPED_FRAMES"]]


def test_a_frame_that_is_lost_on_bare_belt_spoils_nothing():
    frames = frames_of(laid()[0], 200)
    frames[20] = None
    assert are_whole(scanned(frames))


def test_two_boards_whose_gap_was_in_a_lost_frame_stay_two():
    long = np.hstack(faces() * 2)[:, :7000]
    frames = frames_of(lay([long, long], [400, 100, 400])[0], 360)
    frames[20] = None
    assert faults_of(scanned(frames)) == [["DROPPED_FRAMES"], ["DROPPED_FRAMES"]]


def test_the_search_can_go_on_from_the_end_of_any_board():
    frames = frames_of(laid()[0], 500)
    whole = scanned(frames)
    for done, face in enumerate(whole, 1):
        rest = scanned(frames, start=face.end, first=int(face.end.frame_name))
        assert faults_of(rest) == [[]] * (3 - done)
        assert [one.end.clock for one in rest] == pytest.approx([one.end.clock for one in whole[done:]], abs=5)


@pytest.mark.parametrize(("first_px", "boards"), [(0, []), (2100, [["CUT_OFF", "NEVER_ENDS"]])], ids=["belt", "wood"])
def test_memory_stays_flat(first_px, boards):
    there = frames_of(laid()[0][:, first_px : first_px + 600], 300)
    frames, scan, seen, held = [*there, *(one[:, ::-1] for one in there[::-1])], LineScan(SETUP, "top", "x"), [], []
    tracemalloc.start()
    for number in range(300):  # 60 m
        seen += faults_of(scan.feed(Frame(frames[number % 4].copy(), "")))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert seen == boards and max(held[100:]) < 6e6


@pytest.mark.parametrize(
    ("name", "step"),
    [("f{}.png", 1), ("cam2_{:05}_top3.jpg", 1), ("20270104_{}.jpg", 10), ("{:08}.bmp", 512)],
)
def test_a_missing_number_is_noticed_however_frames_are_named(name, step):
    names = [name.format(step * number) for number in range(30)]
    numbers = FrameNumbers(names[:20])
    assert [numbers.missing_between(names[20], names[later]) for later in (21, 22, 25, 0)] == [0, 1, 4, 1]


def test_times_in_names_are_not_taken_for_counters():
    times = np.cumsum(np.random.default_rng(0).integers(20, 90, 60))
    names = [f"1200{ms // 1000:02}_{ms % 1000:03}.jpg" for ms in times]
    numbers = FrameNumbers(names)
    assert not any(map(numbers.missing_between, names, names[1:]))
    assert (following_name("a_0099.png"), following_name("a.png")) == ("a_0100.png", None)
