"""Boards from a line's camera sources: folders of frames, a video file and a network camera on loopback."""

import os
import time

import pytest

from benchmarks import belts
from inspection.intake.sources import line_reading, readers, reporting
from inspection.intake.sources.line_reading import LineReader
from inspection.mill.source_health import source_problems
from inspection.models import Board, CameraSource, Decision, Image, Output
from inspection.vision.continuous import pairing
from tests.actions import work
from tests.inspection.vision.continuous.belt import LENGTHS_MM, laid
from tests.rtsp_camera import RtspCamera

from .channels import make_line

pytestmark = pytest.mark.django_db


class Watcher:
    """The watcher's work for one line, done in the test's own thread."""

    def __init__(self, line):
        self.line, self.reader = line, LineReader(line.pk)

    def run_until(self, is_done):
        deadline = time.monotonic() + 60
        while not is_done():
            assert time.monotonic() < deadline, source_problems(self.line)
            self.reader.take_turn()

    def take(self, images):
        self.run_until(lambda: Image.objects.count() >= images)

    def run_for(self, seconds):
        until = time.monotonic() + seconds
        self.run_until(lambda: time.monotonic() > until)

    def restart(self):
        self.reader.stop()
        self.reader = LineReader(self.line.pk)


@pytest.fixture
def watcher(monkeypatch):
    monkeypatch.setattr(readers, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(line_reading, "_IDLE_SECONDS", 0.1)
    monkeypatch.setattr(reporting, "_PICTURE_SECONDS", 0.05)
    made = Watcher(make_line(places=[["top", number] for number in (1, 2, 3)]))
    yield made
    made.reader.stop()


def frames(seed=0):
    return belts.frames_of(laid(seed=seed)[0], 400)


def add_folder(line, folder, face="top", **fields):
    folder.mkdir()
    CameraSource.objects.create(line=line, face=face, kind="frames", address=str(folder), **fields)
    return folder


def write(folder, pictures, first=1):
    """Write the frames as a copy does, with no true times."""
    unfinished = belts.write_frames(folder / "unfinished", pictures, first=first)
    moment_ns = time.time_ns()
    for number in range(first, first + len(pictures)):
        if (file := unfinished / f"frame_{number}.jpg").exists():
            os.utime(file, ns=(moment_ns, moment_ns))
            file.replace(folder / file.name)


def results():
    """Inspect the boards, and give each one's length, or the codes of its review reasons."""
    work()
    inspected = [board.verdict.result for board in Board.objects.order_by("id")]
    return [[reason.code.name for reason in one.review_reasons] or round(one.length_mm, -2) for one in inspected]


def test_faces_are_paired_though_one_camera_misses_a_board(watcher, tmp_path):
    Output.objects.create(line=watcher.line, is_on=True, host="127.0.0.1", port=9)
    bottom, (_, (start, end), _) = laid(seed=1)
    bottom[:, start:end] = belts.DARK_BELT
    write(add_folder(watcher.line, tmp_path / "top"), frames())
    write(add_folder(watcher.line, tmp_path / "bottom", "bottom"), belts.frames_of(bottom, 250), first=7000)
    watcher.take(images=5)
    assert results() == [900, ["MISSING_FACE"], 1000]
    assert list(Decision.objects.order_by("id").values_list("board_name", flat=True)) == ["1", "2", "3"]


def test_a_late_face_completes_its_board_and_sends_nothing(watcher, tmp_path, monkeypatch):
    monkeypatch.setattr(pairing, "WAIT_SECONDS", 0)
    Output.objects.create(line=watcher.line, is_on=True, host="127.0.0.1", port=9)
    write(add_folder(watcher.line, tmp_path / "top"), frames())
    bottom = add_folder(watcher.line, tmp_path / "bottom", "bottom")
    watcher.take(images=3)
    write(bottom, frames(seed=1))
    watcher.take(images=6)
    assert (results(), Decision.objects.count()) == (list(LENGTHS_MM), 3)


@pytest.mark.parametrize("deletes", [False, True])
def test_a_restart_loses_no_board_and_doubles_none(watcher, tmp_path, deletes):
    folder, pictures = add_folder(watcher.line, tmp_path / "top", delete_taken=deletes), frames()
    write(folder, pictures[:7])
    watcher.take(images=1)
    watcher.restart()
    write(folder, pictures[7:], first=8)
    watcher.take(images=3)
    watcher.restart()
    watcher.run_for(0.3)
    assert results() == list(LENGTHS_MM)


def test_frames_are_deleted_only_once_their_board_is_stored(watcher, tmp_path):
    folder = add_folder(watcher.line, tmp_path / "top", delete_taken=True)
    write(folder, frames()[:8])
    watcher.run_until(lambda: not (folder / "frame_5.jpg").exists())
    assert Board.objects.count() == 1 and sorted(file.stem[-1] for file in folder.glob("*.jpg")) == ["6", "7", "8"]
    watcher.restart()
    (folder / "frame_5.jpg").touch()  # as if the process had been killed before it was deleted
    os.utime(folder / "frame_5.jpg", ns=(1, 1))
    watcher.run_until(lambda: not (folder / "frame_5.jpg").exists())


def test_a_second_watcher_doubles_no_board(watcher, tmp_path):
    write(add_folder(watcher.line, tmp_path / "top"), frames())
    second = LineReader(watcher.line.pk)
    watcher.run_until(lambda: second.take_turn() and Image.objects.count() >= 3)
    watcher.run_for(0.2)
    second.stop()
    assert sorted(Board.objects.values_list("name", flat=True)) == ["1", "2", "3"]


def test_a_camera_may_start_counting_again_over_its_old_frames(watcher, tmp_path):
    folder = add_folder(watcher.line, tmp_path / "top")
    write(folder, frames())
    watcher.take(images=3)
    watcher.restart()
    write(folder, frames(seed=1)[:11])
    watcher.take(images=5)
    watcher.run_for(0.2)
    assert results() == [*LENGTHS_MM, *LENGTHS_MM[:2]]


def test_missing_and_damaged_frames_still_need_a_look_after_another_inspection(watcher, tmp_path):
    folder, pictures = add_folder(watcher.line, tmp_path / "top"), frames()
    write(folder, [None if number == 3 else pixels for number, pixels in enumerate(pictures)])
    (folder / "frame_14.jpg").write_bytes(b"damaged")
    watcher.take(images=3)
    assert results() == [["DROPPED_FRAMES"], 1100, ["DROPPED_FRAMES"]]
    assert Board.objects.order_by("id").first().inspection_request.camera_faults


def test_a_camera_that_falls_silent_gives_its_board_once(watcher, tmp_path, monkeypatch):
    folder, pictures = add_folder(watcher.line, tmp_path / "top"), frames()
    write(folder, pictures[:4])
    with monkeypatch.context() as patch:
        patch.setattr(readers, "SILENT_SECONDS", 0.1)
        watcher.run_until(lambda: Board.objects.exists() and "No frames" in str(source_problems(watcher.line)))
    watcher.restart()
    write(folder, pictures[4:], first=5)
    watcher.take(images=3)
    assert results() == [["LOST_CAMERA"], 1100, 1000]


def test_a_folder_that_is_away_is_tried_again(watcher, tmp_path):
    folder = add_folder(watcher.line, tmp_path / "top")
    write(folder, frames())
    folder.rename(tmp_path / "away")
    watcher.run_until(lambda: "cannot be read" in str(source_problems(watcher.line)))
    (tmp_path / "away").rename(folder)
    watcher.take(images=3)
    watcher.run_until(lambda: not source_problems(watcher.line))


def filmed():
    belt, _ = laid()
    return list(belts.film(belt, 480, belts.positions(belt.shape[1] - 480, 200, 0.1)))


def test_a_video_file_that_is_played_again_moves_nothing(watcher, tmp_path):
    Output.objects.create(line=watcher.line, is_on=True, host="127.0.0.1", port=9)
    video = belts.write_video(tmp_path / "belt.avi", filmed()[:12], "mjpeg", rate=100)
    for plays in (1, 2):
        CameraSource.objects.all().delete()
        CameraSource.objects.create(line=watcher.line, face="top", kind="file", address=str(video))
        watcher.restart()
        watcher.take(images=2 * plays)
    assert list(Decision.objects.order_by("id").values_list("board_name", flat=True)) == ["1", "2"]


def test_a_video_file_is_played_once(watcher, tmp_path):
    video = belts.write_video(tmp_path / "belt.avi", filmed(), "mjpeg", rate=100)
    CameraSource.objects.create(line=watcher.line, face="top", kind="file", address=str(video))
    watcher.take(images=1)
    watcher.restart()
    watcher.run_until(lambda: Board.objects.count() >= 3 and "has ended" in str(source_problems(watcher.line)))
    watcher.restart()
    watcher.run_for(0.2)
    assert results() == list(LENGTHS_MM)


@pytest.fixture
def camera():
    made = RtspCamera()
    yield made
    made.close()


def test_a_network_camera_is_connected_again_and_its_password_is_never_logged(watcher, camera, caplog, capfd):
    pictures = filmed()
    camera.show(pictures[:13])
    camera.show(pictures[19:])
    wrong = camera.address.replace("hemlig", "fel")
    source = CameraSource.objects.create(line=watcher.line, face="top", kind="network", secret_address=wrong)
    watcher.run_until(lambda: "refuses the user name" in str(source_problems(watcher.line)))
    CameraSource.objects.filter(pk=source.pk).update(secret_address=camera.address)
    watcher.take(images=3)
    assert results() == [900, ["LOST_CAMERA"], 1000]
    assert "refuses" in caplog.text and "eero" not in caplog.text + "".join(capfd.readouterr())
