"""A bad ZIP is refused whole, and a damaged entry costs only itself."""

import pytest
from django.core.management import CommandError, call_command

from inspection.formats import archive
from inspection.models import Image
from tests.boards import encode

from .channels import zipped
from .images import BOARD

pytestmark = pytest.mark.usefixtures("one_grade")

GOOD = {"B1.jpg": encode(BOARD), "B2.jpg": encode(BOARD)}


@pytest.mark.parametrize(
    ("data", "limits", "cause"),
    [
        (zipped(GOOD | {"..\\x.jpg": b"x"}), {}, "points outside it"),
        (zipped(GOOD)[:-30], {}, "it is damaged"),
        (zipped(GOOD), {"MAX_ENTRIES": 1}, "more than the limit of 1 files"),
        (zipped(GOOD), {"MAX_UNPACKED_BYTES": 1000}, "unpacks to more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_is_refused_whole(db, tmp_path, monkeypatch, data, limits, cause):
    for name, limit in limits.items():
        monkeypatch.setattr(archive, name, limit)
    (tmp_path / "in.zip").write_bytes(data)
    with pytest.raises(CommandError, match=f"in.zip.*{cause}"):
        call_command("import_boards", tmp_path / "in.zip")
    assert not Image.objects.exists()


def test_a_damaged_entry_costs_only_itself(db, tmp_path):
    data = bytearray(zipped(GOOD))
    data[5000] ^= 255
    (tmp_path / "in.zip").write_bytes(data)
    with pytest.raises(CommandError, match="refused: 1"):
        call_command("import_boards", tmp_path / "in.zip")
    assert [bool(image.board) for image in Image.objects.all()] == [False, True]
