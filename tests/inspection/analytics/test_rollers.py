import math
from collections import Counter
from datetime import timedelta

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspection.analysis.diagnosis import group_pitches
from inspection.models import Line, Mark, Roller
from inspection.vision.drawing.pattern import fold
from tests import boards
from tests.actions import upload, work
from tests.inspection.mill import MONDAY, batch, customer_who_tolerates, marks, result, store
from tests.inspection.reports.test_reports import issue

pytestmark = pytest.mark.usefixtures("one_grade")


def register(manager, name, pitch=13.8, teeth=36, **fields):
    form = {"line": Line.objects.get().pk, "name": name, "diameter_mm": pitch * teeth / math.pi, "teeth": teeth}
    assert manager.post("/rollers/new", form | fields).status_code == 302
    return Roller.objects.get(name=name)


def named(manager):
    return {source.title: source.marked for source in manager.get("/rollers").context["sources"]}


def test_with_an_empty_register_marks_are_grouped_by_pitch(manager):
    runs = [marks(100, 900, pitch) for pitch in (13.7, 13.8, 13.8, 13.9, 41.0, None)]
    store(batch(), *map(result, runs), result(marks(100, 900), marks(2000, 2900, face="bottom")))
    assert named(manager) == {
        "Unregistered roller, teeth 13.8 mm apart": 5,
        "Unregistered roller, teeth 41.0 mm apart": 1,
        "Marks too short or faint to trace": 1,
    }
    found = manager.get("/").context["overview"]
    assert sum(source.cost.cost_mm for source in found.sources) == pytest.approx(found.totals.forgone_mm)
    assert b"teeth are 13.8 mm apart" in manager.get(found.sources[0].url).content


@pytest.mark.parametrize(
    ("second", "run", "answer"),
    [
        ({}, {}, "A or B"),
        ({"pitch": 14.1}, {"pitch": 14.1}, "A or B"),
        ({"pitch": 27.6}, {}, "A"),
        ({"face": "Bottom"}, {}, "A"),
        ({"across_from_mm": 100}, {}, "A"),
        ({"across_from_mm": 100}, {"across": 110}, "A or B"),
        ({"removed_at": "2026-05-01"}, {}, "A"),
        ({"teeth": 50}, {"repeat": 690}, "B"),
        ({}, {"pitch": 14.5}, "Unregistered roller, teeth 14.5 mm apart"),
    ],
)
def test_the_roller_that_fits_is_named_on_old_and_new_boards(manager, second, run, answer):
    (board,) = store(batch(), result(marks(100, 2900, **run)))
    register(manager, "A")
    register(manager, "B", **second)
    store(board.batch, result(marks(100, 2900, **run)))
    assert named(manager) == {answer: 2}
    manager.post(f"{Roller.objects.get(name='B').get_absolute_url()}/edit", {"delete": "", "confirmed": "yes"})
    assert list(named(manager)) == [answer if "Unregistered" in answer else "A"]


def test_a_roller_page_tells_since_when_and_compares_before_and_after(manager):
    good, bad = [result()] * 10, [result(marks(3000, 4000)), result()] * 5
    store(batch(), *good * 3, *bad * 3, *good * 3, step=timedelta(hours=1))
    page = register(manager, "A").get_absolute_url()
    manager.post(page, {"done_at": "2026-06-03 23:00", "note": "<b>New bearing"})
    answer = manager.get(page)
    spell, ((_, before, after),) = answer.context["source"].spell, answer.context["log"]
    assert (spell.start, spell.is_onset, spell.end) == (
        MONDAY + timedelta(hours=30),
        True,
        MONDAY + timedelta(hours=58.25),
    )
    assert (before.share, round(before.cost.cost_mm), after.share, after.line.judged) == (0.25, 15 * 1800, 0, 30)
    assert b"<b>New" not in answer.content


def test_the_evidence_puts_its_ticks_on_the_marks(manager):
    pixels = boards.face(marks_mm=(2200, 2500))
    board = upload(manager, {"B.jpg": boards.encode(pixels)}).boards.get()
    work()
    board.refresh_from_db()
    mark, stored = Mark.objects.filter(is_fault=True).latest("length_mm"), board.verdict.result
    assert mark.get_absolute_url().encode() in manager.get(board.get_absolute_url()).content
    assert b"No registered roller has teeth 13.8" in manager.get(mark.get_absolute_url()).content
    for url in (
        *(f"{mark.get_absolute_url()}/{kind}.jpg" for kind in ("ticks", "average", "sample")),
        "/rules/strength/35.jpg",
    ):
        assert cv2.imdecode(np.frombuffer(manager.get(url).content, np.uint8), 0).std() > 3
    right, wrong = (
        fold(stored.faces[0], stored.findings[mark.index], mm, lambda _: pixels) for mm in (mark.pitch_mm, 15.1)
    )
    assert right.average.std() > 2.5 * wrong.average.std()
    row = right.pixels[len(right.pixels) // 2 - 8 : len(right.pixels) // 2 + 8].mean(axis=(0, 2))
    assert np.median(row[np.rint(right.ticks_px[:-1]).astype(int)]) < 0.95 * np.median(row)


@given(st.lists(st.integers(500, 700).map(lambda n: n / 100), max_size=40))
def test_every_pitch_is_in_exactly_one_group(pitches):
    groups = group_pitches(Counter(pitches))
    assert all(sum(group.from_mm <= pitch <= group.to_mm for group in groups) == 1 for pitch in pitches)


def test_the_few_runs_of_one_roller_stay_together():
    pitches = [13.45, 13.45, 13.67, 13.72, 13.75, 13.8, 13.81, 13.86, 13.89, 13.97, 19.0]
    assert [(group.from_mm, group.to_mm) for group in group_pitches(Counter(pitches))] == [(13.45, 13.97), (19.0, 19.0)]


def test_pages_and_the_pdf_tell_of_damage_that_has_come_back_whatever_the_rules(manager):
    light, heavy = result(marks(3000, 4000, strength=2)), result(marks(3000, 4000))
    usual, step = batch(), timedelta(minutes=1)
    strict, lenient = customer_who_tolerates(1), customer_who_tolerates(9)
    for half_hour, (own, wood) in enumerate(
        [(usual, heavy), (usual, light), (strict, light), (usual, light), (usual, heavy), (lenient, heavy)]
    ):
        store(own, *[wood] * 30, time=MONDAY + 30 * half_hour * step, step=step)
    page = register(manager, "A").get_absolute_url()
    manager.post(page, {"done_at": "2026-06-01 11:30", "note": "Cleaned"})
    pdf, _ = issue(manager, "shift", moment="2026-06-01 12:00")
    for text in (pdf, *(manager.get(url).text for url in ("/", "/rollers", page))):
        assert "1 Jun 13:00, again" in text and "before that 1 Jun 11:00 or earlier, to 1 Jun 11:30" in text
    context = manager.get(page).context
    assert [column.reading.value for column in context["charts"][2].columns] == [1] * 2 + [0] * 6 + [1] * 4
    ((_, before, after),) = context["log"]
    assert (before.strong_share, after.strongly_marked) == (1, 60)
    assert manager.get(after.strong_url).context["totals"].boards == 60
