from dataclasses import replace
from datetime import time, timedelta

import cv2
import numpy as np
import pytest

from inspection.alerts.incidents import watch_line
from inspection.analysis.camera_drift import CameraRecord
from inspection.jobs.clock import jumps
from inspection.models import Alert, Board, Line, Shift, User
from inspection.vision.imaging.camera import FaceView
from inspection.vision.imaging.camera_statistics import BANDS, measure_camera
from inspection.vision.imaging.locate import sight
from inspection.vision.results import CameraStatistics
from tests import boards
from tests.inspection.mill import BLURRED, MONDAY, batch, customer_who_tolerates, marks, result, store

pytestmark = pytest.mark.usefixtures("one_grade")

SOUND, DAMAGED = result(), result(marks(3000, 4000))
USUAL = ([SOUND] * 20 + [DAMAGED] + [SOUND] * 29) * 5
STEP = timedelta(seconds=30)


class ProductionRun:
    """A line with two boards a minute, which is watched after each lot of them."""

    def __init__(self, step=STEP, **goods):
        self.batch, self.now, self.step = batch(**goods), MONDAY, step

    def run(self, results):
        stored = store(self.batch, *results, time=self.now, step=self.step)
        self.wait(len(results) * self.step)
        return stored

    def wait(self, length):
        self.now += length
        for _ in range(2):
            watch_line(Line.objects.get(), self.now)


def test_a_bad_roller_is_one_alert_from_its_first_board_until_it_is_mended(manager):
    line = ProductionRun()
    line.run(USUAL)
    assert not Alert.objects.exists()
    light = line.run([result(marks(3000, 4000, 41.0, strength=3)), SOUND] * 10)
    assert (Alert.objects.get().title, Alert.objects.get().kind) == ("Marks with a new pitch, 41.0 mm", "pitch")
    bad = line.run([result(marks(3000, 4000, 41.0)), SOUND] * 30)
    alert = Alert.objects.get()
    assert (alert.kind, alert.first_seen_at, alert.ended_at) == ("rate", light[0].captured_at, None)
    assert set(alert.examples) <= {board.pk for board in bad[::2]}
    assert b"Damage is rising" in manager.get("/batches").content
    assert b"Unregistered roller, teeth 41.0 mm apart" in manager.get(alert.get_absolute_url()).content
    assert b"more than chance explains" in manager.get("/alerts").content

    assert b"is required" in manager.post(alert.get_absolute_url(), {"note": " "}).content
    manager.post(alert.get_absolute_url(), {"note": "Bearing ordered"})
    assert b"Damage is rising" not in manager.get("/batches").content
    line.run([SOUND] * 130)
    alert = Alert.objects.get()
    assert (alert.note, alert.acknowledged_by.username) == ("Bearing ordered", "maija")
    assert alert.ended_at == bad[-2].captured_at


def test_a_stricter_customers_boards_of_the_same_wood_raise_no_alert(db):
    wood = result(marks(100, 2000, strength=2.0), marks(3000, 3300, strength=3.0))
    line = ProductionRun()
    line.run([wood, SOUND] * 110)
    line.batch = customer_who_tolerates(1.5)
    assert line.run([wood, SOUND] * 35)[0].verdict.outcome == "reject"
    assert not Alert.objects.exists()


@pytest.mark.parametrize(("usual", "worse", "level"), [(2.0, 3.0, 2.5), (3.0, 4.5, 3.5), (4.5, 7.0, 5.0)])
def test_marks_that_get_stronger_raise_an_alert_even_if_the_rules_allow_them(db, usual, worse, level):
    line = ProductionRun()
    line.batch = customer_who_tolerates(9)
    line.run([result(marks(100, 2000, strength=usual))] * 220)
    bad = line.run([result(marks(100, 2000, strength=usual), marks(3000, 3300, strength=worse))] * 30)
    alert = Alert.objects.get()
    assert (alert.strength, alert.first_seen_at, bad[0].verdict.outcome) == (level, bad[0].captured_at, "accept")


def test_an_alert_on_a_slow_line_ends_with_its_last_damaged_board(db):
    line = ProductionRun(step=timedelta(minutes=2))
    line.run(USUAL)
    first = line.run([DAMAGED] * 30 + [SOUND] * 40)
    assert (Alert.objects.get().ended_at, Alert.objects.get().last_seen_at) == (None, first[29].captured_at)
    again = line.run([DAMAGED] * 20 + [SOUND] * 25 + [DAMAGED] + [SOUND] * 110)
    assert (Alert.objects.get().first_seen_at, Alert.objects.get().ended_at) == (
        first[0].captured_at,
        again[19].captured_at,
    )


def test_a_second_note_leaves_who_acknowledged_and_names_its_own_author(manager):
    ProductionRun(declared_species="Pine").run([result(species="spruce")] * 12)
    page = Alert.objects.get().get_absolute_url()
    manager.post(page, {"note": "Asked the yard"})
    first = Alert.objects.get()
    manager.force_login(
        User.objects.create(username="pekka", role="reviewer"), "django.contrib.auth.backends.ModelBackend"
    )
    manager.post(page, {"note": "It was spruce"})
    alert = Alert.objects.get()
    assert (alert.acknowledged_by.username, alert.acknowledged_at) == ("maija", first.acknowledged_at)
    notes = [(note.author.username, note.text) for note in manager.get(page).context["notes"]]
    assert notes == [("maija", "Asked the yard"), ("pekka", "It was spruce")]


@pytest.mark.parametrize(("ahead", "back"), [(24, 24), (0, 1)])
def test_alerts_go_on_after_the_clock_is_set_back(db, ahead, back):
    line = ProductionRun()
    line.run([SOUND] * 210)
    line.now += timedelta(hours=ahead)
    line.run([SOUND] * 10)
    line.wait(-timedelta(hours=back))
    bad = line.run([DAMAGED] * 20)
    assert Alert.objects.get().first_seen_at == bad[0].captured_at
    line.run([SOUND] * 130)
    assert Alert.objects.get().ended_at == bad[-1].captured_at


def test_a_line_that_stops_as_the_clock_is_set_back_is_silent_in_the_usual_time(db):
    line = ProductionRun(is_stream=True)
    line.run([SOUND] * 10)
    line.wait(-timedelta(days=1))
    line.wait(timedelta(minutes=44))
    assert not Alert.objects.exists()
    line.wait(timedelta(minutes=2))
    line.run([SOUND])
    assert (Alert.objects.get().kind, bool(Alert.objects.get().ended_at)) == ("silent", True)


def test_a_clock_that_is_set_ahead_is_no_silence(db, monkeypatch):
    line = ProductionRun(is_stream=True)
    line.run([SOUND] * 10)
    monkeypatch.setattr(jumps, "seconds_since_last", lambda: 10)
    line.wait(timedelta(days=1))
    assert not Alert.objects.exists()


def test_a_change_that_has_come_to_stay_is_learned(manager):
    line = ProductionRun()
    line.run(USUAL + [DAMAGED, SOUND] * 25)
    manager.post(Alert.objects.get().get_absolute_url(), {"note": "A rougher roller", "is_usual": "on"})
    line.run([DAMAGED, SOUND] * 110)
    assert Alert.objects.get().ended_at


def test_a_board_that_waits_is_waited_for_but_not_for_ever(db):
    line = ProductionRun(declared_species="Pine")
    Board.objects.create(batch=line.batch, captured_at=MONDAY - STEP)
    line.run([result(species="spruce")] * 8 + [result(species="pine")])
    assert not Alert.objects.exists()
    line.run([result(species="pine")] * 6)  # by now it is stuck
    assert Alert.objects.get().title == "Declared as pine, but seems to be spruce"


def test_one_wrong_species_in_thirty_is_the_models_own_error(db):
    ProductionRun(declared_species="Pine").run(([result(species="pine")] * 29 + [result(species="spruce")]) * 2)
    assert not Alert.objects.exists()


def test_a_failing_lamp_is_one_alert_even_when_boards_can_no_longer_be_judged(db):
    def lit(brightness, **rest):
        return result(
            camera_statistics=tuple(
                CameraStatistics(face, 1, brightness, 0.4, [0] * BANDS) for face in ("top", "bottom")
            ),
            **rest,
        )

    line = ProductionRun()
    line.run([lit(170)] * 30 + [lit(110)] * 30)
    assert Alert.objects.get().title == "The light has changed (top, bottom)"
    line.run([result(review_reasons=BLURRED)] * 30)
    assert Alert.objects.get().title == "Boards cannot be judged"


def striped(pixels):
    return np.where((abs(np.arange(len(pixels)) - 240) < 5)[:, None, None], pixels * 0.88, pixels).astype(np.uint8)


@pytest.mark.parametrize(
    ("change", "problems"),
    [
        (lambda pixels: (pixels * 0.9).astype(np.uint8), []),
        (lambda pixels: (pixels * 0.65).astype(np.uint8), ["light"]),
        (lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 1.5), ["focus"]),
        (striped, ["dirt"]),
    ],
)
def test_drift_shows_in_real_pictures(real_data, change, problems):
    record, files = CameraRecord(), sorted((real_data / "incoming").glob("*.jpg"))
    seen = [sight(cv2.imread(str(file)), FaceView()) for file in files[:32]]
    assert record.check([[measure_camera(one, "top", 1)] for one in seen[:16]], "", 0, True) == {}
    later = [[measure_camera(replace(one, pixels=change(one.pixels)), "top", 1)] for one in seen[16:]]
    assert list(record.check(later, "", 60, True)) == problems
    for problem in problems:
        record.take_as_usual(problem)
    assert record.check(later, "", 120, True) == {}


def test_every_inspected_image_has_a_look(inspector):
    camera_statistics = boards.inspect(inspector, boards.six_files()).camera_statistics
    assert sorted((picture.face, picture.number) for picture in camera_statistics) == [
        (f, n) for f in ("bottom", "top") for n in (1, 2, 3)
    ]


def test_a_line_is_silent_only_in_its_shifts_and_only_once(db):
    Shift.objects.create(name="Day", starts=time(6), ends=time(11, 30), weekdays=list(range(5)))
    line = ProductionRun(is_stream=True)
    last = line.run([SOUND] * 6)[-1]
    for hours in (2, 17.5):  # the shift ends half an hour after the last board, and the next begins at 6
        line.wait(timedelta(hours=hours))
        assert not Alert.objects.exists()
    for hours in (0.5, 1, 24):
        line.wait(timedelta(hours=hours))
        assert (Alert.objects.get().first_seen_at, Alert.objects.get().ended_at) == (last.captured_at, None)
    line.run([SOUND])
    assert Alert.objects.get().ended_at


def test_a_line_that_catches_up_is_not_silent(db):
    own = batch(is_stream=True, time=MONDAY)
    for minutes in range(120, 126):
        now = MONDAY + timedelta(minutes=minutes)
        for board in store(own, *[SOUND] * 3, time=now - timedelta(hours=2)):
            board.images.create(batch=own, stored_at=now)
        watch_line(own.line, now)
    assert not Alert.objects.exists()
