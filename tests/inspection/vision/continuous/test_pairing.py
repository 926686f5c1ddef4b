"""Which faces make one board. Boards are 4 m long, and one passes each second."""

import pytest

from inspection.vision.continuous.faces import Passing
from inspection.vision.continuous.pairing import Alignment, Offer, Pairer
from inspection.vision.reasons import Code


def offer(face, board, later=0.0, counter_mm=0.0, is_copied=False, faults=(), part=(0, 0.8)):
    start, end = (board + later + share for share in part)
    moments = (7.0, 7.0) if is_copied else (start, end)
    passing = Passing((5000 * start + counter_mm, 5000 * end + counter_mm), moments, 5000 * (end - start), faults)
    return Offer(face, passing, not is_copied, end, board)


def boards(pairer, offers, now=100.0, **states):
    for one in offers:
        pairer.offer(one)
    given = iter(lambda: pairer.next_board(now, **states), None)
    return [(board.number, *(f"{one.face} {one.load}" for one in board.faces)) for board in given]


def new_pairer(distance_mm=0):
    return Pairer({"top": 0, "bottom": distance_mm}, True, Alignment())


@pytest.mark.parametrize("missed", [0, 2])
@pytest.mark.parametrize(
    ("how", "distance_mm"),
    [({}, 0), ({"is_copied": True}, 0), ({"counter_mm": -5000}, 0), ({"later": 1.4}, 7000)],
    ids=["live", "copied", "another counter", "further along"],
)
def test_a_missed_board_shifts_no_other(missed, how, distance_mm):
    tops = [offer("top", board, is_copied="is_copied" in how) for board in range(4)]
    bottoms = [offer("bottom", board, **how) for board in range(4) if board != missed]
    expected = [(n + 1, f"top {n}", *([] if n == missed else [f"bottom {n}"])) for n in range(4)]
    assert boards(new_pairer(distance_mm), tops + bottoms) == expected


def test_a_board_waits_for_its_other_face_only_while_that_may_come():
    pairer = new_pairer()
    assert boards(pairer, [offer("top", 0)], now=1.0) == []
    assert boards(pairer, [], behind={"bottom"}) == boards(pairer, [], in_board={"bottom"}) == []
    assert boards(pairer, [], now=1.0, down={"bottom"}) == [(1, "top 0")]


def test_a_late_face_completes_its_board():
    pairer = new_pairer()
    assert boards(pairer, [offer("top", board) for board in range(3)]) == [(1, "top 0"), (2, "top 1"), (3, "top 2")]
    assert boards(pairer, [offer("bottom", 1), offer("bottom", 2)]) == [(2, "bottom 1"), (3, "bottom 2")]


def test_a_face_in_two_parts_makes_no_second_board():
    parts = [offer("bottom", 0, faults=(Code.LOST_CAMERA,), part=part) for part in ((0, 0.2), (0.5, 0.8))]
    given = boards(new_pairer(), [offer("top", 0), offer("top", 1), *parts, offer("bottom", 1)])
    assert given == [(1, "top 0", "bottom 0"), (1,), (2, "top 1", "bottom 1")]
