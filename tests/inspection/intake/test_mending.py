"""A good copy that is added to a batch mends its board, whatever its folder and format."""

from contextlib import suppress

import cv2
import numpy as np
import pytest
from django.core.management import CommandError, call_command

from inspection.judging.verdicts import override_verdict
from inspection.models import Batch, Board, Image, User
from tests.actions import upload
from tests.boards import SCALE_OPTION, encode, face, write

from .namesakes import blurred, only, six, stored

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("one_grade")]
GOOD = six(0)
SPOILED = {"refused": GOOD["B7_top_2.jpg"][:3000], "blurred": blurred(GOOD["B7_top_2.jpg"])}


def within(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def as_png(files):
    pixels = {name: cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) for name, data in files.items()}
    return {name.replace(".jpg", ".png"): encode(one, ".png") for name, one in pixels.items()}


def preview(manager, batch, paths):
    page = manager.post(f"/batches/{batch.pk}/preview", {"paths": "\n".join(paths)})
    return " ".join(page.content.decode().split())


@pytest.mark.parametrize("how", SPOILED)
@pytest.mark.parametrize(
    "copies",
    [lambda: within("fixed", GOOD), lambda: as_png(only(GOOD, "top_2")), lambda: within("fixed", as_png(GOOD))],
    ids=["another folder", "as PNG", "all as PNG"],
)
def test_a_good_copy_mends_its_board(manager, how, copies):
    batch = upload(manager, within("shift", GOOD | {"B7_top_2.jpg": SPOILED[how]}))
    assert stored()[0][0] == "review"
    assert "takes the place of shift/B7_top_2.jpg" in preview(manager, batch, copies())
    upload(manager, copies(), batch)
    assert stored() == [("accept", 6)]
    assert Image.objects.filter(replaced=False).count() == 6


def test_a_retake_mends_a_board_that_was_overridden(manager):
    batch = upload(manager, GOOD | {"B7_top_2.jpg": SPOILED["blurred"]})
    stored()
    override_verdict(Board.objects.get(), User.objects.get(), "reject", "Could not see", None)
    upload(manager, only(GOOD, "top_2"), batch)
    assert stored() == [("accept", 6)]


@pytest.mark.parametrize("how", SPOILED)
def test_a_good_copy_mends_a_board_that_a_manifest_named(manager, tmp_path, how):
    files = {f"IMG{n}.jpg": data for n, data in enumerate((GOOD | {"B7_top_2.jpg": SPOILED[how]}).values())}
    rows = [f"IMG{n}.jpg,X,{'top' if n < 3 else 'bottom'},{n % 3 + 1},P1" for n in range(6)]
    write(tmp_path, files | {"m.csv": "\n".join(["file,board,face,n,package", *rows]).encode()})
    with suppress(CommandError):  # for the file that it refused
        call_command("import_boards", tmp_path / "m.csv", *SCALE_OPTION)
    stored()
    copies = within("again", files | {"IMG1.jpg": GOOD["B7_top_2.jpg"]})
    assert "Board X: again/IMG1.jpg takes the place of IMG1.jpg" in preview(manager, Batch.objects.get(), copies)
    upload(manager, copies, Batch.objects.get())
    assert (stored(), Board.objects.get().package) == ([("accept", 6)], "P1")


@pytest.mark.parametrize(("seed", "boards"), [(0, [("accept", 1)]), (1, [("review", 1), ("accept", 1)])])
def test_a_whole_board_is_replaced_only_by_a_picture_of_the_same_wood(manager, seed, boards):
    batch = upload(manager, {"mon/007.jpg": blurred(encode(face(900)))})
    stored()
    upload(manager, {"tue/007.jpg": encode(face(900, seed=seed))}, batch)
    assert stored() == boards


def test_a_refusal_goes_with_its_good_copy_but_not_with_a_namesake_of_the_same_upload(manager):
    batch = upload(manager, {"mon/007.jpg": b"cut short", "tue/007.jpg": encode(face(900))})
    assert Image.objects.exclude(refusal="").count() == 1
    upload(manager, {"fixed/007.png": encode(face(900, seed=1), ".png")}, batch)
    assert (stored(), Image.objects.exclude(refusal="").count()) == ([("accept", 1)] * 2, 0)


def test_a_board_keeps_its_images_when_a_namesake_is_added(manager):
    batch = upload(manager, within("top", only(GOOD, "top")) | within("bottom", only(GOOD, "bottom")))
    stored()
    assert "any other makes a new board" in preview(manager, batch, six(1))
    upload(manager, within("later", six(1)), batch)
    assert stored() == [("accept", 6)] * 2


@pytest.mark.parametrize("how", SPOILED)
def test_another_boards_image_does_not_mend_a_board(manager, how):
    batch = upload(manager, GOOD | {"B7_top_2.jpg": SPOILED[how]})
    stored()
    upload(manager, within("tue", only(six(1), "top_2")), batch)
    assert [
        (board.images.count(), board.images.filter(path__startswith="tue").count()) for board in batch.boards.all()
    ] == [(6, 0), (1, 1)]


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_whole_folder_that_was_saved_as_png_makes_no_second_copy_of_its_sound_boards(manager, tmp_path, is_listed):
    files = {f"IMG{n}.jpg": data for n, data in enumerate(GOOD.values())} if is_listed else GOOD
    rows = [f"{name},B7,{'top' if n < 3 else 'bottom'},{n % 3 + 1}" for n, name in enumerate(files)]
    write(tmp_path, files | {"m.csv": "\n".join(["file,board,face,n", *rows]).encode()})
    call_command("import_boards", tmp_path / "m.csv", *SCALE_OPTION)
    stored()
    upload(manager, within("again", as_png(files)), Batch.objects.get())
    assert (stored(), Board.objects.get().inspections.count()) == ([("accept", 6)], 1)


def test_a_picture_that_shows_more_damage_is_no_copy(manager):
    pixels = face(900, knots=()).copy()
    batch = upload(manager, {"007.jpg": encode(pixels)})
    stored()
    pixels[300:306, 500:800] = 20
    upload(manager, {"again/007.jpg": encode(pixels)}, batch)
    assert len(stored()) == 2
