"""A watched folder takes each board once, when its files are whole."""

import os
import shutil
from datetime import datetime, time

import pytest
from django.utils import timezone

from inspection.mill.shifts import shift_at
from inspection.models import Batch, Board, Image, Inspection, Shift, Watch
from tests.actions import work
from tests.boards import encode, face, six_files, write

from .channels import Folder, make_line

PLACES = [[face, n] for face in ("top", "bottom") for n in (1, 2, 3)]
FILES = six_files(length_mm=1200)


@pytest.fixture
def folder(db, tmp_path, monkeypatch):
    return Folder(tmp_path / "share", make_line(places=PLACES), monkeypatch)


def outcomes():
    work()
    return [board.verdict.outcome for board in Board.objects.order_by("id")]


def photographed(folder, name, hour, minute=0):
    write(folder.path, {f"{name}.jpg": encode(face(900, knots=())) + name.encode()})
    os.utime(
        folder.path / f"{name}.jpg",
        (stamp := timezone.make_aware(datetime(2026, 12, 1, hour, minute)).timestamp(), stamp),
    )
    folder.wait(2)


def test_a_file_still_being_copied_is_taken_once_and_whole(folder):
    write(folder.path, FILES | {"B1_top_2.jpg": FILES["B1_top_2.jpg"][:5000]})
    folder.wait(30)  # the copy stalls
    assert not Image.objects.exists()
    assert Watch.objects.get().backlog == 6
    write(folder.path, {"B1_top_2.jpg": FILES["B1_top_2.jpg"]})
    for _ in range(3):
        folder.wait(5)
    assert (outcomes(), Image.objects.count(), Watch.objects.get().backlog) == (["accept"], 6, 0)
    assert {file.name: file.read_bytes() for file in folder.path.iterdir()} == FILES


@pytest.mark.parametrize("gap", [slice(-9000, None), slice(20_000, 29_000)], ids=["end", "middle"])
def test_a_copy_that_has_its_size_before_its_content_is_waited_for(folder, gap):
    unfinished = bytearray(FILES["B1_top_2.jpg"])
    unfinished[gap] = bytes(9000)
    write(folder.path, FILES | {"B1_top_2.jpg": unfinished})
    folder.wait(30)
    assert not Image.objects.exists()


def test_a_file_that_is_overwritten_long_after_it_was_taken_is_noticed(folder):
    write(folder.path, FILES)
    for _ in range(3):
        folder.wait(5)
    write(folder.path, six_files(length_mm=1300))
    folder.wait(5)
    assert outcomes() == ["accept"] * 2


def test_a_stall_of_the_share_does_not_hide_names_that_are_used_again(folder, monkeypatch):
    def stalling(path, scandir=os.scandir):
        folder.now += 10
        return scandir(path)

    write(folder.path, FILES)
    for _ in range(2):
        folder.wait(2)
    with monkeypatch.context() as stall:
        stall.setattr(os, "scandir", stalling)
        folder.watcher.take_turn()
    write(folder.path, six_files(length_mm=1300))
    folder.wait(5)
    assert outcomes() == ["accept"] * 2


def test_a_board_waits_for_its_second_face_and_a_late_image_completes_it(folder):
    write(folder.path, {name: data for name, data in FILES.items() if "top" in name})
    folder.wait(5)
    assert outcomes() == []
    folder.wait(10)
    assert outcomes() == ["review"]
    write(folder.path, {name: data for name, data in FILES.items() if "bottom" in name})
    folder.wait(15)
    assert (outcomes(), Inspection.objects.count()) == (["accept"], 2)


def test_a_misnamed_image_is_not_accepted_as_a_board(folder):
    write(folder.path, {"copy of B1.jpg": FILES["B1_top_2.jpg"]})
    folder.wait(2)
    assert outcomes() == ["review"]


def test_a_good_copy_replaces_a_refused_file(folder):
    write(folder.path, FILES | {"B1_top_2.jpg": b""})
    folder.wait(100)
    assert outcomes() == ["review"]
    write(folder.path, {"B1_top_2.jpg": FILES["B1_top_2.jpg"]})
    folder.wait(15)
    assert (outcomes(), Image.objects.count()) == (["accept"], 6)


def test_a_restart_takes_what_came_meanwhile_and_nothing_twice(folder):
    write(folder.path, FILES)
    folder.wait(2)
    write(folder.path / "later", six_files("B2", length_mm=1300))
    folder.restart()
    folder.wait(2)
    assert (outcomes(), Image.objects.count(), Inspection.objects.count()) == (["accept"] * 2, 12, 2)


def test_a_share_that_is_away_is_reported_and_taken_up_again(folder, manager):
    shutil.rmtree(folder.path)
    folder.wait(2)
    assert b"share cannot be read" in manager.get(folder.watch.line.get_absolute_url()).content
    write(folder.path, FILES)
    folder.wait(2)
    assert (outcomes(), Watch.objects.get().problem) == (["accept"], "")
    assert b">B1</a></strong>" in manager.get("/lines").content


def test_only_stored_images_are_deleted_and_only_when_asked(folder):
    Watch.objects.update(delete_taken=True)
    write(folder.path, FILES | {"bad.jpg": b"?", "notes.txt": b"mine"})
    folder.wait(100)
    assert sorted(file.name for file in folder.path.iterdir()) == ["bad.jpg", "notes.txt"]


def test_shifts_and_what_runs_make_the_batches_and_can_be_corrected(folder, manager):
    for name, starts, ends in (("Morning", 6, 14), ("Evening", 14, 22)):
        Shift.objects.create(name=name, starts=time(starts), ends=time(ends), weekdays=list(range(7)))
    line = folder.watch.line
    line.production_runs.create(since=timezone.make_aware(datetime(2026, 11, 1)), supplier="A", product="Stud")
    for name, hour in (("one", 7), ("two", 13), ("three", 15)):
        photographed(folder, name, hour)

    def filed():
        return [(shift_at(b.batch.time).name, b.batch.supplier, b.batch.product) for b in Board.objects.order_by("id")]

    assert filed() == [("Morning", "A", "Stud")] * 2 + [("Evening", "A", "Stud")]
    correction = {
        "correct": "",
        "past-start": "2026-12-01T12:00",
        "past-end": "2026-12-01T16:00",
        "past-supplier": "=B",
    }
    assert b"Boards corrected: 2" in manager.post(line.get_absolute_url(), correction, follow=True).content
    manager.post(line.get_absolute_url(), {"run": "", "supplier": "C"})
    photographed(folder, "late", 15, 30)
    photographed(folder, "four", 17)
    write(folder.path, FILES)
    folder.wait(2)
    assert [supplier for _, supplier, _ in filed()] == ["A", "=B", "=B", "=B", "A", "C"]
    assert (filed()[1], Batch.objects.count()) == (("Morning", "=B", "Stud"), 5)
    assert all(image.batch == image.board.batch for image in Image.objects.all())


@pytest.mark.parametrize(
    ("where", "cause"), [("nowhere", "no such folder"), ("share/inner", "overlaps that of Line 1")]
)
def test_a_folder_that_cannot_be_watched_is_explained(folder, manager, tmp_path, where, cause):
    (folder.path / "inner").mkdir()
    page = manager.post(make_line("Other").get_absolute_url(), {"watch": "", "folder": str(tmp_path / where)})
    assert cause in page.content.decode()
