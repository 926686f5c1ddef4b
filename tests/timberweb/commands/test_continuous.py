"""`inspect --continuous`, on folders of frames and on video files."""

import json

import cv2
import pytest

from benchmarks import belts
from inspection.inspect_command import main
from tests import boards
from tests.inspection.vision.continuous.belt import LENGTHS_MM, laid

_TS_PACKET_BYTES = 188


def inspect(tmp_path, *arguments):
    status = main(["--continuous", *map(str, arguments), *boards.SCALE_OPTION, "--json", str(tmp_path / "out.json")])
    results = json.loads((tmp_path / "out.json").read_text())
    return status, results["boards"], {one["file"].rpartition("/")[2]: one["reason"] for one in results["refused"]}


def needs_a_look(found):
    return [board["verdict"] == "review" for board in found]


def test_frames_and_video_give_the_same_boards_in_order(tmp_path):
    belt, _ = laid()
    frames = belts.write_frames(tmp_path / "camera", map(cv2.transpose, belts.frames_of(belt, 300)))
    pictures = belts.film(belt, 480, belts.positions(belt.shape[1] - 480, 240, 0.2))
    video = belts.write_video(tmp_path / "belt.avi", pictures, "mjpeg")
    status, found, refused = inspect(tmp_path, frames, video, "--overlays", tmp_path / "overlays")
    assert (status, refused, any(needs_a_look(found))) == (0, {}, False)
    assert [board["board"] for board in found] == [f"{name}-000{n}" for name in ("camera", "belt") for n in (1, 2, 3)]
    assert [board["length_mm"] for board in found] == pytest.approx(LENGTHS_MM * 2, abs=8)
    for board in found:
        (knot,) = (one for one in board["findings"] if "knot" in one["class"])
        assert (knot["start_mm"] + knot["end_mm"]) / 2 == pytest.approx(400, abs=8)
    assert (found[0]["frames"]["first"], found[0]["frames"]["last"]) == ("frame_3.jpg", "frame_7.jpg")
    assert len(list((tmp_path / "overlays").iterdir())) == 6


def test_a_frame_that_cannot_be_read_is_refused_and_its_board_needs_a_look(tmp_path):
    frames = belts.write_frames(tmp_path / "camera", belts.frames_of(laid()[0], 300))
    (frames / "frame_10.jpg").write_bytes((frames / "frame_10.jpg").read_bytes()[:3000])
    cv2.imwrite(str(frames / "logo.png"), boards.face()[:90, :90])
    status, found, refused = inspect(tmp_path, frames, "--along", "x")
    assert (status, needs_a_look(found)) == (1, [False, True, False])
    assert "cut short" in refused["frame_10.jpg"] and "90 pixels across" in refused["logo.png"]


def test_a_board_whose_dark_end_is_not_measured_needs_a_look(tmp_path):
    belt, ((_, end), *_) = laid()
    belt[:, end - 150 : end] //= 4
    _, (board,), _ = inspect(
        tmp_path, belts.write_frames(tmp_path / "camera", belts.frames_of(belt[:, : end + 15], 300))
    )
    assert board["verdict"] == "review"


def test_a_bad_video_is_refused_and_what_it_holds_is_kept(tmp_path):
    belt, _ = laid()
    pictures = belts.film(belt, 480, belts.positions(belt.shape[1] - 480, 240))
    video = belts.write_video(tmp_path / "short.avi", pictures, "mjpeg")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    others = boards.write(tmp_path, {"empty.mp4": b"", "notes.txt": b"no video"})
    status, found, refused = inspect(tmp_path, others / "empty.mp4", video, others / "notes.txt", "--along", "x")
    assert (status, needs_a_look(found), set(refused)) == (1, [False, True], {"empty.mp4", "short.avi", "notes.txt"})


def test_a_video_that_has_lost_data_spoils_its_boards_until_the_next_key_picture(tmp_path):
    belt, _ = laid()
    video = belts.write_video(tmp_path / "belt.ts", belts.film(belt, 480, belts.positions(belt.shape[1] - 480, 240)))
    data = video.read_bytes()
    middle = len(data) // _TS_PACKET_BYTES // 2 * _TS_PACKET_BYTES
    video.write_bytes(data[:middle] + data[middle + 3 * _TS_PACKET_BYTES :])
    _, found, _ = inspect(tmp_path, video, "--along", "x")
    assert needs_a_look(found) == [False, True, True] and "were lost" in found[1]["reason"]


def test_an_empty_belt_has_no_boards(tmp_path):
    frames = belts.write_frames(tmp_path / "camera", belts.frames_of(laid()[0][:, :600], 200))
    assert inspect(tmp_path, frames) == (0, [], {})
