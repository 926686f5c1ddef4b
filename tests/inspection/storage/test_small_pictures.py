"""A small picture of each board outlives its originals."""

import errno

import cv2
import numpy as np
import pytest
from django.core.files.storage import default_storage

from inspection.intake.changes.erasing import erase_batch
from inspection.models import Board, Line, SmallPicture
from inspection.storage import originals, pictures, small_pictures
from inspection.storage.retention import remove_expired
from tests.actions import upload, work
from tests.boards import encode, face
from timberweb.backups.writing import other_files

from .test_retention import pass_days

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("one_grade")]

FILES = {f"B_{name}_1.jpg": encode(face(900, seed=seed)) for seed, name in enumerate(("top", "bottom"), 90)}


@pytest.fixture
def board(manager):
    """A board with two faces, whose images are due for removal."""
    upload(manager, FILES)
    work()
    pass_days(8)
    Line.objects.update(keep_uploaded_days=7)
    return Board.objects.get()


def shown(client, address):
    pictures._decoded.cache_clear()
    return cv2.imdecode(np.frombuffer(client.get(address).content, np.uint8), cv2.IMREAD_GRAYSCALE).astype(float)


def test_pages_show_the_same_wood_after_the_originals_have_gone(manager, board):
    tiles = [f"/tiles/{board.verdict.inspection_id}/{face}/1/0.jpg" for face in (0, 1)]
    addresses = [*tiles, f"/previews/{board.verdict_id}.jpg"]
    before = [shown(manager, address) for address in addresses]
    assert not SmallPicture.objects.exists()
    remove_expired()
    assert originals.are_gone(board)
    after = [shown(manager, address) for address in addresses]
    differences = [np.abs(old - new)[:, :440].mean() for old, new in zip(before, after, strict=True)]
    assert max(differences) < 5
    assert np.abs(before[0][:80, :440] - after[1][:80, :440]).mean() > 1.5 * differences[1]  # each face has its own


def test_it_is_counted_backed_up_and_erased_with_its_board(manager, board):
    remove_expired()
    name = small_pictures.stored_name(board.verdict.inspection_id)
    kept = manager.get("/system/storage").context["small"]
    assert (kept.count, kept.bytes) == (1, default_storage.size(name))
    assert name in other_files()
    erase_batch(board.batch)
    assert not (default_storage.exists(name) or SmallPicture.objects.exists())


def test_boards_that_share_their_files_each_get_one(manager, board):
    upload(manager, {name.replace("B", "Twin"): data for name, data in FILES.items()})
    work()
    remove_expired()
    assert not SmallPicture.objects.exists()
    pass_days(8)
    remove_expired()
    assert SmallPicture.objects.count() == 2


def test_a_full_disk_does_not_hold_the_removal_up(board, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(default_storage, "save", fail)
    remove_expired()
    assert originals.are_gone(board) and not SmallPicture.objects.exists()


def test_a_lost_small_picture_gives_plain_grey(manager, board):
    remove_expired()
    default_storage.delete(small_pictures.stored_name(board.verdict.inspection_id))
    assert shown(manager, f"/tiles/{board.verdict.inspection_id}/0/1/0.jpg")[10:60, 10:400].std() < 1
