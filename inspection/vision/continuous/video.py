"""Read the pictures of a video file, a network camera or a USB camera."""

import math
import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from .faces import Frame

NETWORK_SCHEMES = "rtsp", "rtsps", "http", "https"
SILENT_SECONDS = 3.0  # after which a camera counts as lost
_CONNECTING_SECONDS = 5.0
_NETWORK_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,tcp,tls",
    "rtsp_transport": "tcp",  # which loses no packets
    "analyzeduration": "200000",  # microseconds; boards pass meanwhile
}
_FILE_OPTIONS = {"protocol_whitelist": "file"}  # a playlist must not make us call any host
_CLOCK_DRIFT = 0.002  # the most by which a camera's clock runs slow
_LARGEST_USB_PX = 1920, 1080

Picture = tuple[Frame, bool]  # the second says that it may be spoiled by lost data


class UnreadableVideo(Exception):
    """A video cannot be read, or breaks off. The message gives the cause, and never the address with its password."""


def read_file(path: Path) -> Iterator[Picture]:
    """Yield the pictures of a video file. Raise UnreadableVideo if it has none, or ends before it says it does."""
    try:
        with av.open(f"file:{path.resolve()}", options=_FILE_OPTIONS) as container:
            seconds, wait = None, 0.0
            for frame, is_damaged in _decode(container):
                seconds, wait = frame.seconds, frame.seconds - (seconds or 0)
                yield frame, is_damaged
            stream = container.streams.video[0]
            stated = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0
    except OSError as error:
        raise UnreadableVideo(f"The file cannot be opened: {error.strerror}.") from None
    except av.FFmpegError:
        raise UnreadableVideo("The file is not a video that can be read, or it is damaged or cut short.") from None
    if seconds is None:
        raise UnreadableVideo("The video has no pictures that can be read.")
    if seconds + 2 * wait + 0.2 < stated:
        raise UnreadableVideo(f"The video is cut short: it ends after {seconds:.1f} of {stated:.1f} s. Copy it again.")


def read_network(address: str) -> Generator[Picture]:
    """Yield the pictures of a camera on the network. It never ends but by raising UnreadableVideo."""
    try:
        with av.open(address, options=_NETWORK_OPTIONS, timeout=(_CONNECTING_SECONDS, SILENT_SECONDS)) as container:
            pictures = _decode(container)
            yield from _dated_by_camera(pictures) if address.startswith("rtsp") else pictures
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        raise UnreadableVideo("The camera refuses the user name or the password.") from None
    except (av.error.HTTPNotFoundError, av.error.InvalidDataError):
        raise UnreadableVideo("The camera sends no video from this address.") from None
    except (av.FFmpegError, OSError):
        raise UnreadableVideo("The camera does not answer.") from None
    raise UnreadableVideo("The camera has stopped sending.")


def read_usb(device: str) -> Generator[Picture]:
    """Yield the pictures of the USB camera of this number or path. It never ends but by raising UnreadableVideo."""
    capture = cv2.VideoCapture(int(device) if device.isdecimal() else device)
    try:
        if not capture.isOpened():
            raise UnreadableVideo("The camera is not plugged in, or another program is using it.")
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # plain pictures come too seldom over USB 2
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, _LARGEST_USB_PX[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, _LARGEST_USB_PX[1])
        started = time.monotonic()
        while (taken := capture.read())[0]:
            # Not every driver gives times, so lost pictures are known by the wood's travel alone.
            yield Frame(taken[1], _time_text(time.monotonic() - started), time.time()), False
    finally:
        capture.release()
    raise UnreadableVideo("The camera has stopped sending.")


def _decode(container: InputContainer) -> Iterator[Picture]:
    if not container.streams.video:
        raise UnreadableVideo("It holds no video.")
    stream = container.streams.video[0]
    stream.codec_context.options = {"err_detect": "explode"}  # or the decoder would paint over what is lost
    stream.codec_context.thread_count = 1  # with more, it does not notice a picture that lacks a part
    reformatter = VideoReformatter()  # setting one up takes longer than using it
    first, is_cut = None, False
    damaged_at: int | None = None  # the pictures that follow are built on what was lost, until a later key picture
    for count, packet in enumerate(container.demux(stream)):
        is_cut = packet.is_corrupt if packet.size else is_cut
        try:
            pictures, is_lost = packet.decode(), packet.is_corrupt
        except av.FFmpegError:
            pictures, is_lost = [], True
        damaged_at = (packet.pts or 0) if is_lost else damaged_at
        for picture in pictures:
            if picture.is_corrupt:
                damaged_at = picture.pts or 0
            elif damaged_at is not None and picture.key_frame and (picture.pts is None or picture.pts > damaged_at):
                damaged_at = None
            at = picture.time if picture.time is not None else count / float(stream.guessed_rate or 25)
            first = at if first is None else first
            stored = reformatter.reformat(picture, format="bgr24").to_ndarray()
            pixels = np.ascontiguousarray(np.rot90(stored, picture.rotation // 90))
            yield Frame(pixels, _time_text(at - first), time.time(), at - first), damaged_at is not None
    if is_cut:
        raise UnreadableVideo("The video breaks off in the middle of a picture.")


def _dated_by_camera(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """Date each picture by the camera's own clock, so that one which has waited in a buffer does not pass for fresh."""
    start, last = math.inf, 0.0
    for frame, is_damaged in pictures:
        drifted = start + _CLOCK_DRIFT * (frame.seconds - last) if frame.seconds >= last else math.inf
        start, last = min(drifted, frame.moment - frame.seconds), frame.seconds
        yield replace(frame, moment=start + frame.seconds), is_damaged


def _time_text(seconds: float) -> str:
    return f"{int(seconds // 60)}:{seconds % 60:05.2f}"
