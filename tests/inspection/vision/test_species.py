from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.cameras import square, turned
from inspection.vision.defects.damage_patches import damaged_spans, is_damaged, patch_boxes
from inspection.vision.image_files.naming import BoardFiles, Slot
from inspection.vision.imaging.camera import CameraSetup, FaceView
from inspection.vision.imaging.locate import sight
from inspection.vision.inspector import Inspector
from inspection.vision.nets.card import SpeciesCard
from inspection.vision.nets.runtime import SpeciesModel
from inspection.vision.pipeline import InspectionRequest
from inspection.vision.species import identification
from inspection.vision.species.identification import MAX_PATCHES, MIN_PATCHES, winner
from inspection.vision.species.species_patches import cut_patches, spread_out
from tests import boards

CARD = SpeciesCard(
    "test",
    network="small",
    classes=("fir", "pine"),
    side_px=200,
    clean_only=True,
    rule="mean",
    threshold=0.7,
    max_ood_distance=1,
)


def identify(inspector, logits, ood_distance=0.5, pixels=None, card=CARD):
    distances = cycle(np.atleast_1d(ood_distance))

    def network(patches):
        return np.tile(logits, (len(patches), 1)), np.array([[next(distances)] * 2 for _ in patches])

    both = Inspector(inspector.model, SpeciesModel(card, network))
    return boards.inspect(both, boards.face(2000) if pixels is None else pixels, CameraSetup()).species


def test_reading_stops_when_the_evidence_is_enough(inspector):
    said = identify(inspector, [0.0, 6.0])
    assert (said.name, len(said.votes)) == ("pine", MIN_PATCHES)


def test_weak_evidence_is_read_to_the_limit_and_called_unsure(inspector):
    said = identify(inspector, [0.2, 0.0])
    assert (said.name, said.state, said.likeliest, len(said.votes)) == (None, "unsure", "fir", 25)


@pytest.mark.parametrize(("power", "confidence"), [(1, 0.75), (2, 0.9), (8, 0.99)])
def test_the_confidence_is_sharpened_as_the_card_says_and_never_certain(inspector, power, confidence):
    card = replace(CARD, confidence_power=power, data={"boards": {"val": 500}})
    assert identify(inspector, np.log([3, 1]), card=card).confidence == pytest.approx(confidence)


def test_two_odd_patches_do_not_make_a_board_unknown(inspector):
    said = identify(inspector, [0.0, 6.0], [3, 3, *[0.5] * 23])
    assert (said.name, len(said.votes)) == ("pine", 6)


@pytest.mark.parametrize(("deadline", "patches"), [(-5, MIN_PATCHES), (7.5, 7), (100, MAX_PATCHES)])
def test_a_board_in_doubt_is_read_only_as_long_as_its_deadline_allows(inspector, monkeypatch, deadline, patches):
    read = []
    monkeypatch.setattr(identification, "time", lambda: len(read))  # each patch takes a second

    def network(batch):
        read.extend(batch)
        return np.zeros((len(batch), 2)), np.zeros((len(batch), 2))

    request = InspectionRequest(BoardFiles("a", (Slot("a", "a", "a"),)), CameraSetup(), species_deadline=deadline)
    both = Inspector(inspector.model, SpeciesModel(CARD, network))
    (outcome,) = both.inspect([request], lambda key: boards.encode(boards.face(2000)))
    assert (outcome.result.species.state, len(read)) == ("unsure", patches)


def test_the_images_of_a_board_share_the_reading(inspector):
    keys = [vote.key for vote in identify(inspector, [0.2, 0.0], pixels=boards.six_files()).votes]
    assert (len(keys), len(set(keys))) == (MAX_PATCHES, 6)
    assert {key.split("_")[1] for key in keys[:MIN_PATCHES]} == {"top", "bottom"}


def test_out_of_distribution_wood_is_unknown_however_sure_the_vote(inspector):
    said = identify(inspector, [9.0, 0.0], ood_distance=3)
    assert (said.name, said.state) == (None, "unknown")


def test_an_image_without_background_is_read(inspector):
    assert identify(inspector, [9.0, 0.0], pixels=boards.face()[100:500, 700:1100]).name == "fir"


def test_the_three_rules_can_disagree():
    patches = np.array([[0.4, 0.35, 0.25]] * 4 + [[0.05, 0.9, 0.05]] * 2 + [[0, 0.01, 0.99]])
    assert [winner(patches, rule) for rule in ("majority", "mean", "max")] == [0, 1, 2]


@pytest.mark.parametrize("degrees", [0, 6])
def test_high_quality_patches_show_no_belt(degrees):
    pixels = square(boards.face(1000, knots=()), 0.6).copy()
    pixels[:70, 500:900] = boards.BELT  # wane
    patches = cut_patches("", sight(turned(pixels, degrees), FaceView()), 100)
    darkness = {clean: [(p.pixels()[..., 2] < 60).mean() for p in patches if p.is_clean == clean] for clean in (0, 1)}
    assert max(darkness[True]) < 0.02 < 0.2 < max(darkness[False])


@given(st.integers(0, 200))
def test_spreading_out_keeps_every_item(count):
    assert sorted(spread_out(range(count))) == list(range(count))


@given(st.integers(0, 300), st.integers(400, 9000), st.integers(30, 300))
def test_damage_patches_cover_the_board_twice_over(start, length, width):
    boxes = patch_boxes((start, 20, length, width))
    lefts, side = [box[0] for box in boxes], boxes[0][2]
    assert (lefts[0], lefts[-1] + side, side) == (start - 10, start + length + 10, round(1.2 * width))
    assert 0 < min(np.diff(lefts)) <= max(np.diff(lefts)) <= side / 2


def test_a_patch_is_damaged_from_half_its_length_and_a_run_of_them_is_a_span():
    boxes = [(left, 0, 100, 100) for left in range(0, 400, 50)]
    damaged = [is_damaged(box, [(150, 0, 60, 5), (200, 9, 90, 5)]) for box in boxes]
    assert damaged == [False, False, True, True, True, False, False, False]
    assert list(damaged_spans(boxes, np.array(damaged, float), 0.5)) == [(125, 275, 1.0)]
