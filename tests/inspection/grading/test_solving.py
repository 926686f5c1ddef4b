import random
from dataclasses import replace

import pytest

from inspection.grading.boards import BoardTable
from inspection.grading.fitting import Fitter
from inspection.grading.grades import Grade, Rules
from inspection.grading.limits import SIZES, Limit
from inspection.grading.obstacles import find_obstacles
from inspection.grading.solving import solve
from inspection.grading.verdict import judge
from inspection.vision.geometry import corners
from inspection.vision.results import BoardResult, Face, Finding, pack, unpack_extents

from .brute_force import best_value, checker

STEP = 100  # findings lie on this grid, and totals are limited in its multiples, so the best cuts lie on it too
CLASSES = "crack", "dead_knot", "live_knot"
FACES = Face("top", 4000, 100, ()), Face("bottom", 3900, 100, ()), Face("edge1", 4000, 50, ())
MOSTS = {
    "count_per_metre": (0, 1, 2),
    "count": (1, 2, 3),
    "diameter": (0, 100, 200),
    "across": (10, 30),
    "length": (200, 500),
    "size": (0, 300),
    "strength": (2, 4),
    "length_per_metre": (200, 400, 700),
    "length_percent": (0, 20, 40, 60),
    "area_percent": (10, 20),
}


def some_board(draw):
    faces = FACES[: draw.randint(1, 3)]
    findings = []
    for _ in range(draw.randint(0, 12)):
        start, face = STEP * draw.randrange(39), draw.choice(faces)
        across = 50 if face.width_mm == 100 else 25  # half the width, so that shares of a face lie on the grid
        box = start, draw.choice([0, 10, across // 2]), min(STEP * draw.choice([1, 1, 2, 3, 9]), 4000 - start), across
        findings.append(Finding(draw.choice(CLASSES), face.name, 0.9, corners(box), draw.randint(1, 5)))
    return BoardResult(faces, tuple(findings), (), True)


def some_limit(draw):
    measure, zone = draw.choice(list(MOSTS)), draw.choice(["", "", "", "ends", "edges"])
    return Limit(
        tuple(draw.sample(CLASSES, draw.randint(1, 3))),
        measure,
        draw.choice(MOSTS[measure]),
        width_percent=draw.choice([0, 30]) if measure in SIZES else 0,
        from_mm=draw.choice([0, 0, 200]),
        by_longest_side=draw.random() < 0.5,
        above_strength=draw.choice([None, None, 2]),
        side=draw.choice(["all", "all", "faces", "better", "edges"]),
        face=draw.choice(["", "", "", "top"]),
        zone=zone,
        zone_mm={"": 0, "ends": draw.choice([500, 1500]), "edges": 11}[zone],
    )


def some_rules(draw):
    grades = tuple(
        Grade(
            name,
            tuple(some_limit(draw) for _ in range(draw.randint(1, 4))),
            {500 * n: price + draw.randint(0, 3) for n in draw.sample(range(1, 9), draw.randint(1, 4))},
        )
        for name, price in [("A", 9), ("B", 6), ("C", 3)][: draw.randint(1, 3)]
    )
    return Rules(
        grades,
        chips_price=draw.choice([0, 4]),
        ignored_mm=draw.choice([0, 0, 80]),
        end_trim_mm=draw.choice([0, STEP]),
        cuts_in_two=draw.random() < 0.5,
        kerf_mm=draw.choice([0, STEP]),
        pith_face=draw.choice(["", "", "top", "either"]),
    )


@pytest.mark.parametrize("seed", range(100))
def test_the_solution_is_as_valuable_as_the_best_that_brute_force_finds(seed):
    draw = random.Random(seed)
    rules, boards = some_rules(draw), [some_board(draw) for _ in range(3)]
    together = solve(BoardTable([unpack_extents(pack(board)) for board in boards]), rules)
    for index, board in enumerate(boards):
        verdict = judge(board, rules)
        assert verdict.value == pytest.approx(best_value(board, rules, STEP))
        assert verdict.value == pytest.approx(rules.value_of(verdict.pieces, board.length_mm))
        assert (together.value[index], together.outcomes[index]) == (verdict.value, verdict.outcome)
        meets, free_mm = checker(board, rules, STEP), rules.end_trim_mm
        for start, end, grade in verdict.pieces:
            assert free_mm <= start < end <= board.seen_mm - rules.end_trim_mm
            assert end - start in rules.grades[rules.rank(grade)].prices
            assert start % STEP or meets(rules.rank(grade), start, end)
            free_mm = end + rules.kerf_mm
        assert verdict.decider is None or verdict.decider in verdict.faults


@pytest.mark.parametrize("seed", range(100))
def test_a_piece_has_obstacles_exactly_if_it_fails_a_grade(seed):
    draw = random.Random(seed)
    rules, board = some_rules(draw), some_board(draw)
    fitter, meets = Fitter(BoardTable([board.extents]), rules), checker(board, rules, STEP)
    for grade in range(len(rules.grades)):
        span = tuple(sorted(STEP * x for x in draw.sample(range(40), 2)))
        assert (not find_obstacles(fitter, grade, span)) == meets(grade, *span)


@pytest.mark.parametrize("seed", range(100))
def test_one_more_finding_never_raises_a_boards_value(seed):
    draw = random.Random(seed)
    rules, board = some_rules(draw), some_board(draw)
    growing = [replace(board, findings=board.findings[:count]).extents for count in range(len(board.findings) + 1)]
    values = solve(BoardTable(growing), rules).value.tolist()
    assert values == sorted(values, reverse=True)
