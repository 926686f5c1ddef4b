import numpy as np
import pytest

from inspection.models import Batch, Board, Image, Inspection
from inspection.storage import originals
from tests.actions import PIXEL_SIZE, create_batch, send, upload, work
from tests.boards import encode, face, six_files

pytestmark = pytest.mark.usefixtures("one_grade")

BY_SIZE = {"scale_from": "board", "known_width_mm": "150", "known_length_mm": "2 600"}


def test_six_files_become_one_inspected_board(manager):
    files = six_files(marks_mm=(100, 500))
    batch = upload(manager, files)
    assert b"Inspecting: 1 to go" in manager.get(batch.get_absolute_url()).content
    work()
    page = manager.get(batch.get_absolute_url(), headers={"HX-Request": "true"}).content.decode()
    assert "Roller marks from" in page
    assert "hx-trigger" not in page
    assert {image.path: originals.read(image.sha256) for image in Board.objects.get().images.all()} == files


def test_the_scale_is_asked_once(manager):
    assert b"asked once" in manager.get("/upload").content
    upload(manager, six_files(), mm_per_px_along="0,686")
    assert b'value="0.686"' in manager.get("/upload").content


@pytest.mark.parametrize(
    ("fields", "wrong"),
    [
        ({"mm_per_px_across": ""}, "mm_per_px_across"),
        ({"mm_per_px_along": "686"}, "mm_per_px_along"),
        (BY_SIZE | {"known_length_mm": "4.9"}, "known_length_mm"),
        ({"name_pattern": "{n}"}, "name_pattern"),
    ],
)
def test_a_wrong_set_up_is_explained_before_anything_is_sent(manager, fields, wrong):
    response = manager.post("/upload", {"name": "Monday", "name_pattern": "{board}"} | PIXEL_SIZE | fields)
    assert list(response.json()["errors"]) == [wrong]
    assert not Batch.objects.exists()


def test_one_boards_size_gives_the_scale_of_all(manager):
    batch = upload(manager, six_files("A", length_mm=3000) | six_files("B"), **BY_SIZE, known_board="b")
    work()
    assert [board.verdict.inspection.length_mm for board in batch.boards.all()] == pytest.approx([3000, 2600], abs=5)
    assert manager.get("/upload").context["form"].scales[0].across == pytest.approx(0.2745, rel=0.005)


def test_a_scale_that_could_not_be_measured_can_be_given_afterwards(manager):
    batch = upload(manager, six_files(), **BY_SIZE, known_board="B9")
    work()
    assert b"this batch has no board B9" in manager.get(batch.get_absolute_url()).content
    assert Board.objects.get().verdict.outcome == "review"
    manager.post(f"/batches/{batch.pk}/again", PIXEL_SIZE)
    work()
    assert (Board.objects.get().verdict.outcome, Inspection.objects.count()) == ("accept", 2)


def test_a_bad_file_is_refused_by_name_until_a_good_copy_comes(manager):
    files = six_files("B1")
    batch = upload(manager, files | six_files("B2") | {"B1_top_2.jpg": files["B1_top_2.jpg"][:5000]})
    work()
    assert b"<b>B1_top_2.jpg</b>: The image is cut short" in manager.get(batch.get_absolute_url()).content
    assert [board.verdict.outcome for board in batch.boards.all()] == ["review", "accept"]
    upload(manager, files, batch)
    work()
    assert [board.verdict.outcome for board in batch.boards.all()] == ["accept", "accept"]
    assert (Image.objects.count(), Image.objects.exclude(refusal="").count(), Inspection.objects.count()) == (12, 0, 3)


def test_a_late_image_completes_its_board(manager):
    files = six_files()
    late = {"B1_bottom_3.jpg": files.pop("B1_bottom_3.jpg")}
    batch = upload(manager, files)
    work()
    assert "bottom image 3 is missing" in Board.objects.get().verdict.reason
    upload(manager, late, batch)
    work()
    assert Board.objects.get().verdict.outcome == "accept"


@pytest.mark.parametrize("bad", [b"", encode(np.zeros((600, 1400, 3), np.uint8))], ids=["refused", "black"])
def test_a_file_sent_on_its_own_repairs_a_board_that_came_in_a_folder(manager, bad):
    files = six_files()
    batch = upload(manager, {f"shift/{name}": data for name, data in (files | {"B1_top_2.jpg": bad}).items()})
    work()
    upload(manager, {name: files[name] for name in ("B1_top_1.jpg", "B1_top_2.jpg")}, batch)
    work()
    assert Board.objects.get().verdict.outcome == "accept"
    assert b'class="notice' not in manager.get(batch.get_absolute_url()).content


def test_no_scale_is_measured_from_part_of_a_board(manager):
    files = six_files()
    batch = upload(manager, {name: data for name, data in files.items() if "_3" not in name}, **BY_SIZE)
    assert Batch.objects.get().scale is None
    upload(manager, files, batch)
    work()
    assert Board.objects.get().verdict.inspection.length_mm == pytest.approx(2600, abs=5)


def test_an_interrupted_upload_can_be_finished(manager):
    batch = create_batch(manager)
    send(manager, batch, six_files())
    assert b"not finished: 6 images arrived" in manager.get(batch.get_absolute_url()).content


def test_namesakes_are_both_kept(manager):
    batch = create_batch(manager)
    for seed in (0, 1):
        upload(manager, {"Mänty_ž 12 (2).JPG": encode(face(seed=seed))}, batch)
    upload(manager, {"Mänty_ž 12 (2).JPG": encode(face())})
    assert [board.name for board in Board.objects.all()] == ["Mänty_ž 12 (2)"] * 3


def test_a_file_past_the_size_limit_is_refused_unsent(manager):
    answer = manager.post(f"/batches/{create_batch(manager).pk}/file", {"path": "huge.tif", "size": 10**10}).json()
    assert "larger than the limit" in answer["refusals"][0]
