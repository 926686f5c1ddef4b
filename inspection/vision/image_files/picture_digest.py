"""Give a digest that is the same for two files which differ only in their notes, such as a time or a frame number.

A frozen camera may write new notes into each copy of its last picture. The picture is not decoded, and the digest
changes with how it is encoded, so one picture that was saved in two ways has two digests.
"""

import hashlib
from collections.abc import Iterator

from . import tiff
from .file_kinds import UnreadableImage
from .jpeg import header_segments

_JPEG, _PNG = b"\xff\xd8", b"\x89PNG\r\n\x1a\n"
_JPEG_MARKER_BYTES = 2
_JPEG_NOTES = {*range(0xE0, 0xF0), 0xFE}  # the notes are applications' segments and comments
_PNG_NOTES = b"tEXt", b"zTXt", b"iTXt", b"tIME", b"eXIf"
_PNG_CHUNK_FRAME = 12  # bytes for a chunk's length, type and checksum


def picture_digest(data: bytes) -> str:
    """Return the SHA-256 of a file without the contents of its notes. A damaged file counts with all its bytes."""
    digest = hashlib.sha256()
    for part in _without_notes(data):
        digest.update(part)
    return digest.hexdigest()


def _without_notes(data: bytes) -> Iterator[bytes]:
    if data.startswith(_JPEG):
        yield from _jpeg_without_notes(data)
    elif data.startswith(_PNG):
        yield from _png_without_notes(data)
    elif data.startswith(tiff.SIGNATURES):
        yield from _tiff_without_notes(data)
    else:
        yield data


def _jpeg_without_notes(data: bytes) -> Iterator[bytes]:
    place = 0
    for marker, start, end in header_segments(data):
        yield data[place : start + _JPEG_MARKER_BYTES if marker in _JPEG_NOTES else end]
        place = end
    yield data[place:]


def _png_without_notes(data: bytes) -> Iterator[bytes]:
    place = len(_PNG)
    while place < len(data):
        kind, end = data[place + 4 : place + 8], place + int.from_bytes(data[place : place + 4]) + _PNG_CHUNK_FRAME
        yield kind if kind in _PNG_NOTES else data[place:end]
        place = end


def _tiff_without_notes(data: bytes) -> Iterator[bytes]:
    try:
        places = tiff.Tiff(data).places
    except (ValueError, UnreadableImage):
        places = [(0, len(data))]
    return (data[start : start + length] for start, length in places)
