"""A short synthetic belt with three boards of different lengths on it."""

from functools import cache

import pytest

from benchmarks import belts
from inspection.vision.imaging.camera import CameraSetup
from tests import boards

SETUP = CameraSetup(boards.SCALE)
LENGTHS_MM = 900, 1100, 1000
GAPS_PX = 700, 20, 900, 700


@cache
def faces(seed=0):
    return [belts.without_ends(boards.face(mm, knots=((400, 40),), seed=seed + mm))[:-1] for mm in LENGTHS_MM]


def laid(gaps_px=GAPS_PX, seed=0, **how):
    return belts.lay(faces(seed), gaps_px, **how)


def faults_of(seen):
    return [[code.name for code in face.passing.faults] for face in seen]


def are_whole(seen, slack_mm=8):
    assert [face.passing.length_mm for face in seen] == pytest.approx(LENGTHS_MM, abs=slack_mm)
    return faults_of(seen) == [[], [], []]
