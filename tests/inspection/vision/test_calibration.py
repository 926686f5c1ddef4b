"""An unfamiliar camera or wood is never judged, and a camera is learned from unlabelled boards."""

import json
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.other_cameras import OTHER_WOOD_SETUP, SETUP, calibrated, inspect, strength_ratio
from benchmarks.simulated_cameras import OTHER_CAMERAS, noisy, sharpened, unevenly_lit, with_gamma, with_s_curve
from benchmarks.softwood import split_files
from inspection.inspect_command import main
from inspection.vision.calibration.known_woods import KnownWood, learn_woods
from inspection.vision.calibration.spectrum import measure_spectrum
from inspection.vision.calibration.tone_curve import fit_s_curve, measure_fading
from inspection.vision.imaging.correction import NO_CORRECTION, Correction, read_corrections
from inspection.vision.inspector import Inspector
from inspection.vision.nets.model_folder import UnusableModel, read_card, write_card
from inspection.vision.nets.runtime import load_model
from inspection.vision.reasons import Code
from tests.boards import SCALE_OPTION, encode, write
from tests.other_cameras import boards, model_of_synthetic_wood, short_face, steep, strip_of
from training.demo.wood import MM_PER_PX, WOODS, generate_face

CAMERAS = {
    "steep": steep,
    "flat": lambda pixels: with_gamma(pixels, 0.55),
    "sharpened": lambda pixels: sharpened(pixels, 2, 1.5),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return model_of_synthetic_wood(tmp_path_factory.mktemp("models") / "model")


@pytest.fixture(scope="module")
def own(folder):
    return Inspector(load_model(folder))


def codes(results):
    return {reason.code for result in results for reason in result.review_reasons}


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_another_camera_needs_a_look_until_it_is_calibrated_and_then_gives_the_same_strength(own, camera):
    files = boards(range(4), camera)
    before = inspect(own, files, SETUP)
    assert all(result.has_reason(Code.UNFAMILIAR_CAMERA) for result in before)
    after = inspect(own, files, calibrated(own.model, files, SETUP)[0])
    assert not codes(after)
    assert strength_ratio(after, inspect(own, boards(range(4)), SETUP)) == pytest.approx(1, abs=0.1)


def test_the_models_own_camera_is_left_exactly_as_it_is(own):
    assert calibrated(own.model, boards(range(4)), SETUP)[0].corrections == {"top": NO_CORRECTION}
    pixels = short_face(0)
    assert NO_CORRECTION.refocused(NO_CORRECTION.relit(pixels), 0.686) is pixels


@pytest.mark.parametrize("upright", [False, True])
def test_uneven_light_is_evened_out_in_the_pictures_own_directions(own, upright):
    def camera(pixels):
        lit = unevenly_lit(pixels, (1, 0.6), (0.5, 1))
        return cv2.transpose(lit) if upright else lit

    correction = calibrated(own.model, boards(range(8), camera), SETUP)[0].corrections["top"]
    relit = correction.relit(camera(short_face(0)))
    shares = ((cv2.transpose(relit) if upright else relit) / short_face(0))[80:-80, 100:-100, 1]
    assert shares.max() / shares.min() < 1.15


def test_an_s_curve_is_told_from_a_gamma_and_undone(own):
    bent, steeper = (
        calibrated(own.model, boards(range(20), camera), SETUP)[0].corrections["top"]
        for camera in (with_s_curve, steep)
    )
    assert (bent.s_curve, steeper.s_curve) == (pytest.approx(1, abs=0.2), 0)
    assert "S-shaped" in bent.describe()
    setup = replace(SETUP, corrections={"top": bent})
    after = inspect(own, boards(range(4), with_s_curve), setup)
    assert not codes(after)
    assert strength_ratio(after, inspect(own, boards(range(4)), SETUP)) == pytest.approx(1, abs=0.1)


def test_neither_a_soft_lens_nor_the_luck_of_a_few_boards_is_taken_for_an_s_curve():
    def is_bent(correction, faces):
        return fit_s_curve(correction, np.array([120, 175, 205]), 2.2, 1.4, faces) is not None

    assert is_bent(NO_CORRECTION, 20)
    assert not is_bent(NO_CORRECTION, 10)
    assert not is_bent(Correction(sharpening=0.75), 20)


@given(st.floats(0.5, 2), st.floats(0, 1), st.integers(60, 200))
def test_a_corrected_level_is_traced_back_to_the_cameras_own(gamma, s_curve, level):
    correction = Correction(gamma=gamma, s_curve=s_curve)
    corrected = correction.relit(np.full((1, 1, 3), level, np.uint8))
    assert correction.as_taken(corrected[0, 0, 0]) == pytest.approx(level, abs=2)


@given(st.integers(40, 120), st.integers(32, 70), st.integers(0, 40))
def test_fading_is_a_number_on_any_board_that_has_a_spectrum(length, width, noise):
    pixels = np.random.default_rng(0).integers(180, 181 + noise, (width, length, 3), np.uint8)
    board = 0, 0, length, width
    assert measure_spectrum(pixels, board) is None or np.isfinite(measure_fading(pixels, board))


def test_a_correction_and_a_wood_of_release_0_6_have_no_s_curve(own):
    lens = {"sharpening": 0.0, "radius_along_mm": 0.0, "radius_across_mm": 0.0}
    stored = lens | {"gamma": 2.0, "noise": 0.0, "gains_x": [], "gains_y": []}
    assert read_corrections({"top": stored})["top"].tones()[64] == pytest.approx(128, abs=0.5)
    card = own.model.card
    woods = [{"spectrum": wood["spectrum"], "limits": wood["limits"]} for wood in card.data["woods"]]
    older = SimpleNamespace(card=replace(card, data=card.data | {"woods": woods}))
    assert calibrated(older, boards(range(4), steep), SETUP)[0].corrections["top"].gamma > 1.8


def test_noise_is_learned_but_not_without_limit(own):
    for levels, is_judged in (12, True), (60, False):
        files = boards(range(4), lambda pixels, levels=levels: noisy(pixels, levels))
        assert codes(inspect(own, files, SETUP))
        assert (not codes(inspect(own, files, calibrated(own.model, files, SETUP)[0]))) == is_judged


def test_boards_from_two_cameras_teach_nothing(own):
    setup, description = calibrated(own.model, boards(range(3), steep) | boards(range(3, 6), CAMERAS["flat"]), SETUP)
    assert not setup.corrections
    assert "several cameras" in description


def test_training_on_an_unfamiliar_wood_makes_it_known_and_keeps_the_old(own):
    old, new = ([strip_of(camera(short_face(n))).pixels for n in range(4)] for camera in (lambda same: same, steep))
    assert [KnownWood(**one) for one in learn_woods(old, own.model.woods)] == own.model.woods
    model = load_model(own.model.cpu_folder)
    model.woods = [KnownWood(**one) for one in learn_woods(old + new, own.model.woods)]
    assert not codes(inspect(Inspector(model), boards([0]) | boards([1], steep), SETUP))
    assert calibrated(own.model, boards(range(4), steep), SETUP)[0].corrections["top"].gamma > 1.8


def test_a_card_whose_wood_is_damaged_is_refused(tmp_path):
    card = read_card(model_of_synthetic_wood(tmp_path / "model"))
    write_card(replace(card, data=card.data | {"woods": [{"spectrum": [[0]], "limits": [1]}]}), tmp_path / "model")
    with pytest.raises(UnusableModel):
        load_model(tmp_path / "model")


def test_generated_boards_are_plainer_than_real_ones_so_they_are_judged_and_teach_the_starter_no_camera(inspector):
    files = {name: encode(generate_face(name, 900, 0)[0]) for name in WOODS}
    setup = SETUP.with_scale(replace(SETUP.scale, along=MM_PER_PX, across=MM_PER_PX))
    assert not codes(inspect(inspector, files, setup))
    assert not calibrated(inspector.model, files, setup)[0].corrections


def test_the_command_calibrates_from_the_images_given(folder, tmp_path, capsys):
    images, out = write(tmp_path / "in", boards(range(4), steep)), tmp_path / "out.json"
    for options, needs_a_look in ([], True), (["--calibrate"], False):
        assert main([str(images), *SCALE_OPTION, "--model", str(folder), "--json", str(out), *options]) == 0
        assert {board["verdict"] == "review" for board in json.loads(out.read_text())["boards"]} == {needs_a_look}
    assert "more contrast" in capsys.readouterr().err


@pytest.mark.parametrize(("gamma", "count", "needs_a_look"), [(1.35, 10, True), (1.35, 4, False), (1, 10, False)])
def test_the_command_notices_from_many_boards_a_camera_that_one_board_does_not_show(
    folder, tmp_path, gamma, count, needs_a_look
):
    def picture(number):  # each differs, or it would be taken for a repeat
        return encode(np.roll(with_gamma(short_face(number), gamma), number, axis=1))

    images, out = write(tmp_path / "in", {f"B{n}_top.jpg": picture(n) for n in range(count)}), tmp_path / "out.json"
    assert main([str(images), *SCALE_OPTION, "--model", str(folder), "--json", str(out)]) == 0
    assert [board["verdict"] == "review" for board in json.loads(out.read_text())["boards"]] == [needs_a_look] * count
    assert ("inspect --calibrate" in out.read_text()) == needs_a_look


def test_real_boards_through_a_steep_camera(inspector, real_data):
    faces = {path.stem: cv2.imread(path) for path in split_files([real_data / "softwood"], "val")[:8]}
    own, changed = (
        {name: encode(OTHER_CAMERAS[camera](pixels)) for name, pixels in faces.items()}
        for camera in ("own", "gamma 1.9")
    )
    assert calibrated(inspector.model, own, SETUP)[0].corrections == {"top": NO_CORRECTION}
    assert all(result.review_reasons for result in inspect(inspector, changed, SETUP))
    assert calibrated(inspector.model, changed, SETUP)[0].corrections["top"].gamma == pytest.approx(1.9, rel=0.1)


def test_another_real_wood_is_not_judged_and_cannot_be_calibrated_away(inspector, real_data):
    files = {path.stem: path.read_bytes() for path in (real_data / "other-wood" / "images").glob("*.jpg")}
    setup, description = calibrated(inspector.model, files, OTHER_WOOD_SETUP)
    assert "label some boards" in description
    assert all(result.review_reasons for result in inspect(inspector, files, setup))
