"""Decode a JPEG file if, and only if, all of its picture is there.

A decoder paints over lost blocks with no more than a warning, and everything after them lies in the wrong place. So any
warning refuses a file. Sound files of some cameras raise warnings too, and the decoder reports only the first, which
may hide real damage behind it. Such a file is taken apart, and each of its parts must decode cleanly by itself.
"""

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import simplejpeg

from inspection.vision.arrays import Pixels

_START, _END = b"\xff\xd8", b"\xff\xd9"
_SEQUENTIAL_FRAMES, _PROGRESSIVE_FRAME = (0xC0, 0xC1), 0xC2
_SCAN, _RESTART_INTERVAL, _JFIF = 0xDA, 0xDD, 0xE0
_WHOLE_SPECTRUM = bytes([0, 63, 0])  # the only scan parameters that a sequential JPEG can have
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])")
_RESTART = re.compile(rb"(?<!\xff)\xff+([\xd0-\xd7])")
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_READ_AHEAD_BYTES = 16  # the decoder swallows this much padding without counting it
_STRAY_BYTES = 99  # some cameras leave this many bytes of any value after the picture


@dataclass(frozen=True)
class _Header:
    """What stands before the picture's data."""

    segments: dict[int, bytes]  # by their marker
    scan_start: int

    def rewritten(self, size: tuple[int, int] | None = None) -> bytes:
        """Give the header with no padding, and optionally with another width and height."""
        segments = dict(self.segments)
        scan = segments.pop(_SCAN)
        if self.is_one_scan:
            scan = scan[: -len(_WHOLE_SPECTRUM)] + _WHOLE_SPECTRUM
        if size:
            frame = segments[self.frame_marker]
            segments[self.frame_marker] = frame[:5] + struct.pack(">HH", size[1], size[0]) + frame[9:]
        return b"".join([_START, *segments.values(), scan])

    @property
    def frame_marker(self) -> int:
        (marker,) = self.segments.keys() & {*_SEQUENTIAL_FRAMES, _PROGRESSIVE_FRAME}
        return marker

    @property
    def is_one_scan(self) -> bool:
        channels_in_frame, channels_in_scan = self.segments[self.frame_marker][9], self.segments[_SCAN][4]
        return self.frame_marker != _PROGRESSIVE_FRAME and channels_in_scan == channels_in_frame

    def interval_sizes(self) -> list[tuple[int, int]]:
        """For each restart interval, give the width and height of a picture that has just as many blocks."""
        frame = self.segments[self.frame_marker]
        height, width, channels = struct.unpack_from(">HHB", frame, 5)
        sampling = frame[11::3] if channels > 1 else b"\x11"
        block_width, block_height = 8 * max(one >> 4 for one in sampling), 8 * max(one & 15 for one in sampling)
        per_row = math.ceil(width / block_width)
        blocks = per_row * math.ceil(height / block_height)
        interval = int.from_bytes(self.segments.get(_RESTART_INTERVAL, b"")[-2:]) or blocks
        sizes = []
        for first in range(0, blocks, interval):
            count = min(interval, blocks - first)
            columns = math.gcd(count, per_row)
            sizes.append((columns * block_width, count // columns * block_height))
        return sizes


def decode_jpeg(data: bytes, thumbnail: bool = False) -> Pixels:
    """Give BGR pixels, or raise ValueError. A thumbnail is grey and an eighth of the size, and checks just as much."""
    try:
        return _decode(data, thumbnail)
    except ValueError:
        try:
            return _decode(_proved_whole(data), thumbnail, strict=False)
        except (IndexError, ZeroDivisionError, struct.error):
            raise ValueError("the header is damaged") from None


def _decode(data: bytes, thumbnail: bool, strict: bool = True) -> Pixels:
    if thumbnail:
        return simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1, strict=strict)
    return simplejpeg.decode_jpeg(data, "BGR", strict=strict)


def _proved_whole(data: bytes) -> bytes:
    """Give the file with a clean header, or raise ValueError if any of its blocks are lost."""
    header = _read_header(data)
    scan, end, _ = data[header.scan_start :].partition(_END)
    if header.is_one_scan:
        pieces = _RESTART.split(scan)
        intervals, markers = pieces[::2], pieces[1::2]
        if [marker[0] % 8 for marker in markers] != [number % 8 for number in range(len(markers))]:
            raise ValueError("a restart interval is lost")
        for number, (interval, size) in enumerate(zip(intervals, header.interval_sizes(), strict=True), 1):
            _check_part(header.rewritten(size), interval, is_last=number == len(intervals) and bool(end))
    elif end:
        _check_part(header.rewritten(), scan, is_last=True)
    else:
        raise ValueError("further scans may be lost")
    return header.rewritten() + scan + _END


def header_segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield the marker, start and end of each segment, up to the first scan's. Padding between them is passed over."""
    marker, end = 0, len(_START)
    while marker != _SCAN and (found := _SEGMENT.search(data, end)):
        marker = found[1][0]
        end = found.end() + max(2, int.from_bytes(data[found.end() : found.end() + 2]))
        yield marker, found.start(), end


def _read_header(data: bytes) -> _Header:
    segments: dict[int, bytes] = {}
    for marker, start, end in header_segments(data):
        if marker != _JFIF:  # it holds nothing that is needed, and an unknown version of it raises a warning
            segments[marker] = segments.get(marker, b"") + data[start:end]
        if marker == _SCAN:
            return _Header(segments, end)
    raise ValueError("there is no picture")


def _check_part(header: bytes, blocks: bytes, is_last: bool) -> None:
    """Raise ValueError unless the blocks fill the header's picture exactly, with only padding after them."""
    blocks = blocks.rstrip(b"\xff")
    try:
        _decode(header + blocks + _END, thumbnail=True)
    except ValueError as error:
        if not (found := _LEFT_OVER.search(str(error))):
            raise
        left_over, padding = int(found[1]), len(blocks) - len(blocks.rstrip(blocks[-1:]))
        if padding > left_over + _READ_AHEAD_BYTES:
            raise ValueError("padding stands in for lost blocks") from None
        if left_over > max(padding, _STRAY_BYTES if is_last else _READ_AHEAD_BYTES):
            raise ValueError("the picture ends before its data does") from None
