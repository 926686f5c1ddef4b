"""Setting a line up on its camera sources, as an administrator does."""

import pytest
from django.urls import reverse

from benchmarks import belts
from inspection.models import Board, CameraSource, Line, Role, SourceState, User, Watch
from tests import boards
from tests.inspection.intake.test_camera_sources import Watcher, frames, results, write
from tests.inspection.views.pages import Page, agree, open_form
from tests.inspection.vision.continuous.belt import laid
from timberweb.operations.models import Change

pytestmark = pytest.mark.django_db


@pytest.fixture
def line():
    return Line.objects.create(name="Planer")


def add(client, line, kind, **typed):
    return open_form(client, reverse("camera-source-new", args=[line.pk, kind]), "face").send(typed)


def test_a_line_is_set_up_from_its_live_picture(manager, line, tmp_path):
    write(tmp_path, belts.frames_of(laid((700, 200, 200, 200))[0], 400)[:9])
    agree(add(manager, line, "frames", address=str(tmp_path)))
    watcher, set_up = Watcher(line), reverse("line-setup", args=[line.pk])
    try:
        assert (
            "No whole board"
            in Page(open_form(manager, set_up, "last_board").send(None, "last_board", follow=True)).text
        )
        watcher.run_until(SourceState.objects.exclude(sample=b"").exclude(advice=[]).exists)
        page = Page(manager.get(set_up))
        assert "Motion blur" in page.text and not Board.objects.exists()
        picture = manager.get(reverse("camera-picture", args=[line.pk, CameraSource.objects.get().pk]))
        assert picture["Content-Type"] == "image/jpeg"
        page.form("last_board").send(button="last_board")
        scale = {"along": boards.SCALE.along, "across": boards.SCALE.across}
        open_form(manager, set_up, "by_pixels").send(scale, "by_pixels")
        open_form(manager, set_up, "confirm").send(button="confirm")
        watcher.take(images=1)
    finally:
        watcher.reader.stop()
    assert results() == [900]


def test_frames_that_are_there_can_be_left_out(manager, line, tmp_path):
    line.scale, line.confirmed_at = boards.SCALE, "2027-01-04 06:00Z"
    line.save()
    write(tmp_path, frames()[:10])
    assert add(manager, line, "frames", address=str(tmp_path), only_new="on").status_code == 302
    write(tmp_path, frames()[10:], first=11)
    watcher = Watcher(line)
    watcher.take(images=1)
    watcher.reader.stop()
    assert results() == [1000]


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://eero:hemlig@127.0.0.1:9/belt",
        "RTSP://127.0.0.1:9/user=eero_password=hemlig_channel=1",
        "http://127.0.0.1:9/video?user=eero&pwd=hemlig",
    ],
)
def test_a_password_is_never_shown(manager, line, address):
    assert "hemlig" not in Page(add(manager, line, "network", secret_address=address, distance_mm="far")).text
    add(manager, line, "network", secret_address=address)
    source = CameraSource.objects.get()
    open_form(manager, source.get_absolute_url(), "face").send({"paused": "on"})
    source.refresh_from_db()
    assert (
        source.paused and source.secret_address.lower() == address.lower() and source.address.endswith("//127.0.0.1:9")
    )
    pages = line.get_absolute_url(), source.get_absolute_url(), f"/lines/{line.pk}/sources", reverse("changes")
    assert not any("hemlig" in Page(manager.get(page)).text for page in pages)
    assert Change.objects.exists() and "hemlig" not in str(list(Change.objects.values()))


@pytest.mark.parametrize(
    ("kind", "typed", "message"),
    [
        ("network", {"secret_address": "file:///belt.mp4"}, "starts with rtsp://"),
        ("network", {"secret_address": "rtsp://eero:12/34@127.0.0.1/belt"}, "write / as %2F"),
        ("usb", {"address": "belt.mp4"}, "such as 0"),
        ("file", {"address": __file__}, "not a video"),
        ("file", {"address": "belt.mp4"}, "no such file"),
        ("frames", {"address": "frames"}, "no such folder"),
    ],
)
def test_a_bad_address_is_refused(manager, line, kind, typed, message):
    assert message in Page(add(manager, line, kind, **typed)).text and not CameraSource.objects.exists()


def test_nothing_is_read_twice(manager, line, tmp_path):
    older = open_form(manager, reverse("camera-source-new", args=[line.pk, "usb"]), "face")
    add(manager, line, "frames", address=str(tmp_path))
    assert "has a source already" in Page(older.send({"address": "0"})).text
    assert "overlaps that of the top camera" in Page(add(manager, line, "frames", address=str(tmp_path))).text
    agree(open_form(manager, CameraSource.objects.get().get_absolute_url(), "remove").send(button="remove"))
    Watch.objects.create(line=line, folder=str(tmp_path))
    assert "overlaps that of Planer" in Page(add(manager, line, "frames", address=str(tmp_path))).text


def test_a_manager_sees_the_sources_but_sets_no_address(manager, line):
    User.objects.update(role=Role.MANAGER)
    assert "Only an administrator" in Page(manager.get(reverse("camera-sources", args=[line.pk]))).text
    assert manager.post(reverse("camera-source-new", args=[line.pk, "usb"]), {"address": "0"}).status_code == 403
