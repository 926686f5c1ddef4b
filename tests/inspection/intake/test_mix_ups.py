"""A board is never accepted on a part of its images, or on another board's."""

import os
import time
from datetime import timedelta

import numpy as np
import pytest
from django.core.management import call_command
from django.utils import timezone

from benchmarks.cameras import in_three
from inspection.formats.files import CannotOpen
from inspection.intake.lines import line_setup, watching
from inspection.intake.lines.production_runs import declare
from inspection.models import Batch, Board, Line, LineDraft, Watch
from tests import boards
from tests.actions import upload, work

from .channels import Folder, api_client, make_line, post_board

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("one_grade")]
PLACES = [[face, n] for face in ("top", "bottom") for n in (1, 2, 3)]


def six(seed, name="B1_{face}_{n}.jpg", faces=("top", "bottom")):
    return {
        name.format(face=face, n=n): boards.encode(part)
        for face in faces
        for n, part in enumerate(in_three(boards.face(seed=seed + (face == "top")), (300, 300)), 1)
    }


def outcomes():
    work()
    return [board.verdict.outcome for board in Board.objects.order_by("id")]


def test_namesakes_of_two_days_keep_their_own_images(manager):
    files = six(0, "20261230_B1_{face}_{n}.jpg", ["top"]) | six(2, "20261231_B1_{face}_{n}.jpg")
    upload(manager, files, name_pattern="{skip}_{board}_{face}_{n}")
    assert outcomes() == ["review", "accept"]
    assert {image.path[:8] for image in Board.objects.order_by("id").last().images.all()} == {"20261231"}


@pytest.mark.parametrize("name", ["B1_top_{n} - Copy.jpg", "B1_upper_{n}.jpg"])
def test_names_that_the_line_does_not_know_need_a_look(manager, name):
    make_line(places=PLACES)
    upload(manager, six(0, name, ["top"]))
    assert set(outcomes()) == {"review"}


def test_faces_of_two_packages_are_not_joined():
    make_line(places=PLACES)
    for seed, face, package in ((0, "top", "P1"), (2, "bottom", "P2"), (2, "top", "P2")):
        post_board(api_client(), six(seed, faces=[face]), package=package)
    assert outcomes() == ["review", "accept"]


def test_a_lone_face_after_whole_boards_needs_a_look():
    make_line()
    post_board(api_client(), six(0))
    post_board(api_client(), six(2, "B2_{face}_{n}.jpg", ["top"]))
    assert outcomes() == ["accept", "review"]


def test_a_retake_that_comes_before_the_verdict_makes_no_second_board():
    make_line(places=PLACES)
    post_board(api_client(), six(0) | {"B1_top_2.jpg": boards.encode(np.zeros((600, 1500, 3), np.uint8))})
    post_board(api_client(), six(0))
    assert outcomes() == ["accept"]


def test_posted_paths_carry_folders():
    make_line(places=PLACES, name_pattern="{board}/{face}_{n}")
    files = six(0, "B1/{face}_{n}.jpg")
    assert post_board(api_client(), files, paths=list(files)[:2]).status_code == 400
    post_board(api_client(), files, paths=list(files))
    assert outcomes() == ["accept"]


def test_a_manifest_row_is_read_by_its_lines_pattern(tmp_path):
    make_line("Saw 2", places=PLACES, name_pattern="{board}-{face}-{n}")
    files = six(0, "B1-{face}-{n}.jpg")
    boards.write(tmp_path, files | {"m.csv": ("file,line\n" + "".join(f"{name},saw 2\n" for name in files)).encode()})
    call_command("import_boards", tmp_path / "m.csv")
    assert outcomes() == ["accept"]


def test_opposite_faces_wait_for_the_users_word():
    parts = in_three(boards.face(seed=5), (300, 300))
    files = six(0, faces=["top"]) | {f"B1_bottom_{n}.jpg": boards.encode(p[:, ::-1]) for n, p in enumerate(parts, 1)}
    line_setup.begin(Line.objects.create(name="L"), {name: lambda data=data: data for name, data in files.items()})
    draft = LineDraft.objects.get()
    draft.scale = boards.SCALE
    line_setup.save_draft(draft)
    assert not line_setup.confirm(draft)
    line_setup.toggle(draft, "bottom", "reversed")
    line_setup.save_draft(draft, is_directed=True)
    assert line_setup.confirm(draft)


def test_an_unfinished_copy_of_full_size_waits(tmp_path, monkeypatch):
    folder = Folder(tmp_path / "in", make_line(), monkeypatch)
    data = boards.encode(boards.face(marks_mm=(100, 500)), ".bmp")
    (folder.path / "B1.bmp").write_bytes(data[: len(data) // 3].ljust(len(data), b"\0"))
    folder.wait(20)
    (folder.path / "B1.bmp").write_bytes(data)
    folder.wait(5)
    assert outcomes() == ["trim"]


def test_a_file_that_cannot_be_opened_is_taken_later(tmp_path, monkeypatch):
    def refuse(key):
        raise CannotOpen("Permission denied.")

    folder = Folder(tmp_path / "in", make_line(), monkeypatch)
    boards.write(folder.path, six(0))
    with monkeypatch.context() as locked:
        locked.setattr(watching, "read_image_file", refuse)
        folder.wait(100)
        folder.wait(100)
    assert "B1_" in Watch.objects.get().problem
    folder.wait(5)
    assert outcomes() == ["accept"]


def test_only_the_files_that_were_there_are_left_out(tmp_path, monkeypatch):
    def write_old(files):
        for name in files:
            os.utime(boards.write(tmp_path / "in", {name: files[name]}) / name, (time.time() - 3000,) * 2)

    write_old(six(0))
    folder = Folder(tmp_path / "in", make_line(), monkeypatch, ignore_before=timezone.now())
    folder.wait(5)
    write_old(six(2, "B2_{face}_{n}.jpg"))
    folder.restart()
    folder.wait(5)
    assert [board.name for board in Board.objects.all()] == ["B2"]


def test_correcting_the_supplier_keeps_what_was_typed_on_the_batch():
    line, now, typed = make_line(), timezone.now(), {"known_species": "pine", "shift": "Extra", "name": "Mine"}
    post_board(api_client(), six(0))
    Batch.objects.update(**typed)
    declare(line, {"supplier": "X"}, now - timedelta(hours=1), now + timedelta(hours=1), None)
    assert list(Batch.objects.values(*typed, "supplier")) == [typed | {"supplier": "X"}]
