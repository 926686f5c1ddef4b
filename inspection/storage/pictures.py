"""Draw pictures of inspected boards at the moment when someone asks for them.

They are drawn from the originals, or from a stand-in once those are gone.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mode

import cv2
import numpy as np
from cachetools import TTLCache, cached

from inspection.grading.overlay import draw_preview, draw_votes
from inspection.grading.verdict import Judgement
from inspection.mill.classes import defect_classes
from inspection.models import Image, Verdict
from inspection.vision.arrays import Pixels
from inspection.vision.drawing.render import Loader, relief, render_face
from inspection.vision.geometry import Box, resize
from inspection.vision.image_files.decode import decode
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.results import BoardResult, Face, Placement, Vote

from . import originals, small_pictures

TILE_PX = 1024
TILE_OVERLAP_PX = 2  # browsers leave hairlines between tiles that only touch
PREVIEW_PX = 1400
_CROP_PX = 200
_CROP_MM = 40, 220  # the shortest and the longest side of a crop
_CROP_MARGIN = 1.6  # its side, as a multiple of the size of what it shows
_VOTES_HEIGHT_PX = 260
_LEVELS_MM_PER_PX = 8.0, 2.0, 0.7, 0.27, 0.1
_BLANK_GREY = 130
_PLACEHOLDER_PX = 200, 420
_JPEG_QUALITY = 88


@dataclass(frozen=True)
class Wood:
    """What a board is drawn from: a result whose faces name some images, and the loader of those images."""

    result: BoardResult
    load: Loader
    is_blank: bool = False


def original_wood(result: BoardResult) -> Wood:
    """Return the board's originals. Drawing from them raises OriginalGone if they have been removed."""
    return Wood(result, loader(result))


def stand_in_wood(inspection_id: int, result: BoardResult) -> Wood:
    """Return what is left of a board whose originals are gone: its small picture, or else plain grey."""
    if small := small_pictures.read(inspection_id, result):
        return Wood(*small)
    return Wood(result, _plain_grey, is_blank=True)


def _plain_grey(placement: Placement) -> Pixels:
    return np.full((placement.height_px, placement.width_px, 3), _BLANK_GREY, np.uint8)


def levels(face: Face) -> list[float]:
    """Return the zoom levels in millimetres per pixel, from coarse to the first that shows all the camera saw."""
    finest = min(min(math.hypot(m.a, m.d), math.hypot(m.b, m.e)) for m in (image.to_mm for image in face.images))
    return [
        size for index, size in enumerate(_LEVELS_MM_PER_PX) if index < 2 or _LEVELS_MM_PER_PX[index - 1] > 1.1 * finest
    ]


def tile(
    result: BoardResult, face_index: int, level: int, column: int, in_relief: bool = False, wood: Wood | None = None
) -> bytes:
    """Draw one tile of the viewer as a JPEG.

    Raises IndexError for a tile that does not exist. Here and below, `wood` is by default the originals.
    """
    face = result.faces[face_index]
    mm_per_px = levels(face)[level]
    start_mm = column * TILE_PX * mm_per_px
    if start_mm >= face.length_mm:
        raise IndexError(column)
    wood = wood or original_wood(result)
    pixels = render_face(wood.result.faces[face_index], wood.load, start_mm, TILE_PX + TILE_OVERLAP_PX, mm_per_px)
    return jpeg(relief(pixels, mm_per_px) if in_relief else pixels)


def frame_around(box: Box) -> tuple[int, int, int]:
    """Return the corner and side of a square around the box, in millimetres. Of a long finding it shows the middle."""
    x, y, width, height = box
    side = round(min(max(_CROP_MARGIN * max(width, height), _CROP_MM[0]), _CROP_MM[1]))
    return round(x + width / 2 - side / 2), round(y + height / 2 - side / 2), side


def crop(result: BoardResult, face_index: int, frame: tuple[int, int, int]) -> bytes:
    """Draw a square from `frame_around` as a JPEG. Raises IndexError for a size that it would not give."""
    x, y, side = frame
    if not _CROP_MM[0] <= side <= _CROP_MM[1]:
        raise IndexError(side)
    return jpeg(render_face(result.faces[face_index], loader(result), x, _CROP_PX, side / _CROP_PX, (y, _CROP_PX)))


def preview(result: BoardResult, verdict: Judgement, wood: Wood | None = None) -> bytes:
    """Draw the whole board with its findings and verdict."""
    wood = wood or original_wood(result)
    pixels = draw_preview(wood.result, verdict, wood.load, PREVIEW_PX, defect_classes())
    return jpeg(_marked_as_gone(pixels) if wood.is_blank else pixels)


def lasting_preview(verdict: Verdict) -> bytes:
    """Draw the whole board with a stored verdict, from its stand-in if the originals cannot be read."""
    try:
        return preview(verdict.result, verdict.value)
    except UnreadableImage:
        return preview(verdict.result, verdict.value, stand_in_wood(verdict.inspection_id, verdict.result))


def placeholder() -> bytes:
    """Draw the grey picture that stands in for images that are gone."""
    return jpeg(_marked_as_gone(np.full((*_PLACEHOLDER_PX, 3), _BLANK_GREY, np.uint8)))


def _marked_as_gone(pixels: Pixels) -> Pixels:
    cv2.putText(pixels, "Images no longer kept", (10, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 1, cv2.LINE_AA)
    return pixels


def with_votes(votes: Sequence[Vote]) -> bytes:
    """Draw the patches that voted on the species, on the image that most of them are from."""
    key = mode(vote.key for vote in votes)
    pixels = _decoded(Image.objects.get(pk=key).sha256)
    return jpeg(draw_votes(pixels, [vote for vote in votes if vote.key == key], PREVIEW_PX, _VOTES_HEIGHT_PX))


def shrunk(pixels: Pixels) -> bytes:
    """Return the pixels as a JPEG that is small enough for a page."""
    factor = min(1.0, 2 * PREVIEW_PX / max(pixels.shape))
    return jpeg(resize(pixels, factor, factor)[0])


def whole_face(result: BoardResult, name: str, load: Loader | None = None) -> bytes:
    """Draw one face, at the same scale as the board's others. With no loader, its images' keys are their SHA-256."""
    face, width_px = {face.name: face for face in result.faces}[name], 2 * PREVIEW_PX
    mm_per_px = max(max(one.length_mm, 6 * one.width_mm) for one in result.faces) / width_px
    return jpeg(render_face(face, load or (lambda image: _decoded(image.key)), 0, width_px, mm_per_px))


def bare_face(result: BoardResult, name: str) -> bytes:
    """Draw one face from end to end, with nothing on it."""
    face = next(face for face in result.faces if face.name == name)
    return jpeg(render_face(face, loader(result), 0, PREVIEW_PX, (result.length_mm or face.length_mm) / PREVIEW_PX))


def loader(result: BoardResult) -> Loader:
    """Return a function that gives the pixels of the result's original images."""
    images = Image.objects.in_bulk([int(image.key) for face in result.faces for image in face.images])
    return lambda placement: _decoded(images[int(placement.key)].sha256)


@cached(TTLCache(maxsize=200_000_000, ttl=120, getsizeof=lambda pixels: pixels.nbytes), condition=threading.Condition())
def _decoded(sha256: str) -> Pixels:
    return decode(originals.read(sha256))


def jpeg(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
