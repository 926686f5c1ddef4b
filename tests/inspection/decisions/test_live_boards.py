"""Which boards get a message, how soon a watched folder gives them up, and that they are inspected first."""

import os
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.utils import timezone

from inspection.decisions.record import open_decisions
from inspection.jobs import live as live_jobs
from inspection.jobs import slices
from inspection.jobs.tasks import run_live
from inspection.judging.inspecting import queue_boards
from inspection.models import Board, Decision, Line, Output
from tests.actions import upload, work
from tests.boards import SCALE, encode, face, write
from tests.inspection.intake.channels import Folder, api_client, post_board

from .conftest import told

PICTURE = encode(face(900, knots=()))


def files(name):
    return {f"{name}_{side}_1.jpg": PICTURE + f"{name}{side}".encode() for side in ("top", "bottom")}


@pytest.fixture
def live(live, monkeypatch):
    monkeypatch.setattr(live_jobs, "_WAIT_SECONDS", 0)
    scale = {"mm_per_px_along": SCALE.along, "mm_per_px_across": SCALE.across}
    Line.objects.update(confirmed_at=timezone.now(), places=[["top", 1], ["bottom", 1]], **scale)
    return live


@pytest.fixture
def folder(live, tmp_path, monkeypatch):
    Output.objects.update(deadline_ms=1000)
    return Folder(tmp_path / "share", Line.objects.get(), monkeypatch)


def expected():
    return list(Decision.objects.order_by("id").values_list("board_name", "lug", "state"))


def test_only_a_boards_first_passage_moves_the_machine(live, plc, manager):
    client = api_client()
    post_board(client, files("A17"))
    post_board(client, files("B18"), lug=3)
    post_board(client, files("old"), time=(timezone.now() - timedelta(hours=1)).isoformat())
    upload(manager, files("uploaded"))
    work()
    live.send()
    post_board(client, files("A17"))
    queue_boards(list(Board.objects.all()[:1]))
    work()
    live.send()
    assert told(plc) == [(1, "A17", None), (2, "B18", None)]
    assert expected() == [("A17", 17, "sent"), ("B18", 3, "sent"), ("old", None, "old")]


def test_a_board_with_no_sound_image_gets_one_fallback_although_a_good_copy_follows(live, plc):
    client = api_client()
    for _ in range(2):
        assert post_board(client, dict.fromkeys(files("B1"), PICTURE[:900])).status_code == 400
        live.send()
    post_board(client, files("B1"))
    live.send()
    assert told(plc) == [(1, "B1", "needs_a_look")]


def test_the_rest_of_a_board_gets_no_message_but_the_next_board_of_its_name_does(live):
    client = api_client()
    for name, data in files("B1").items():
        post_board(client, {name: data}, package=name)  # by which they are stored as two boards
    assert (Board.objects.count(), Decision.objects.count()) == (2, 1)
    post_board(client, {name: data + b"again" for name, data in files("B1").items()})
    assert Decision.objects.count() == 2


def test_a_live_board_goes_before_waiting_work_and_one_that_is_late_does_not(live, manager):
    upload(manager, files("uploaded"))
    post_board(api_client(), files("late"))
    live.run_out_of_time()
    post_board(api_client(), files("timely"))
    assert (run_live(), run_live()) == (True, False)
    assert Board.objects.get(job=None).name == "timely"


def test_a_whole_board_is_taken_at_the_second_glance(folder):
    folder.wait(0.03)
    write(folder.path, files("B1"))
    folder.now += 0.03
    folder.wait(0.03)
    assert (expected(), folder.watcher.pause_seconds() < 0.03) == ([("B1", 1, "waiting")], True)


@pytest.mark.parametrize("bottom", [None, PICTURE[:900]], ids=["missing", "cut short"])
def test_a_board_that_lacks_an_image_keeps_its_place_and_gets_no_second_message(live, plc, folder, bottom):
    first = files("B1")
    write(folder.path, {"B1_top_1.jpg": first["B1_top_1.jpg"]} | ({"B1_bottom_1.jpg": bottom} if bottom else {}))
    for file in folder.path.iterdir():
        os.utime(file, (file.stat().st_mtime - 0.1,) * 2)
    folder.wait(0.3)
    write(folder.path, files("B2"))
    folder.wait(0.1)
    assert expected() == []
    folder.wait(0.2)
    Decision.objects.update(due_at=timezone.now() + timedelta(seconds=50))
    work()
    live.send()
    write(folder.path, {"B1_bottom_1.jpg": first["B1_bottom_1.jpg"]})
    for _ in range(3):
        folder.wait(11)
    live.send()
    assert told(plc) == [(1, "B1", "needs_a_look"), (2, "B2", None)]
    assert Board.objects.get(name="B1").missing == []


def test_old_files_that_are_moved_into_the_folder_move_nothing(folder):
    write(folder.path, files("B1"))
    for file in folder.path.iterdir():
        os.utime(file, (file.stat().st_mtime - 3600,) * 2)
    folder.wait(0.03)
    assert expected() == [("B1", 1, "old")]


def test_long_changes_leave_the_write_lock_to_a_live_board_ten_times_a_second(live, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(slices, "time", clock)
    monkeypatch.setattr(slices, "connection", SimpleNamespace(vendor="sqlite", in_atomic_block=False))
    held_since = freed_at = 0.0
    while clock.now < 1:
        with slices.giving_way():
            held_since = clock.now if clock.now - freed_at > 0.025 else held_since
            clock.sleep(0.015)
            freed_at = clock.now
        assert freed_at - held_since < 0.05


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads SQLite's plan")
def test_the_next_message_is_found_without_reading_the_record(live):
    assert "decisions_by_closing" in open_decisions(live.line.pk)[:1].explain()
