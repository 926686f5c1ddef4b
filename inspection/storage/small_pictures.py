"""Keep a small picture of each board after its originals have expired.

The picture is made when the originals are about to be removed, so inspection does no extra work. It shows the bare
wood, and findings and cuts are drawn over it on request. A later verdict therefore needs no new picture.
"""

import logging
import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import cv2
import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from inspection.jobs.outages import FileRefused
from inspection.models import Board, Image, Inspection, SmallPicture
from inspection.vision.arrays import Pixels
from inspection.vision.drawing.render import Loader, render_face, to_view, view_height_mm
from inspection.vision.image_files.decode import decode
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.results import BoardResult, Face, Placement

from . import disk, originals

logger = logging.getLogger(__name__)

MM_PER_PX = 2.0  # knots, cracks and the dents of a roller can still be seen
USUAL_BYTES = 25_000  # for two faces of 5 m
_MOST_WIDTH_PX = 4000
_WEBP_QUALITY = 60  # it takes half the room of a JPEG that shows as much
_FILES_IN_FOLDER = 10_000
_MEASURED_PICTURES = 1000  # the size of all is estimated from so many of the newest


@dataclass(frozen=True)
class KeptPictures:
    """How many small pictures are kept, and the room that they take."""

    count: int
    bytes: int
    is_estimate: bool

    @property
    def bytes_each(self) -> float:
        return self.bytes / self.count if self.count else USUAL_BYTES


def keep_for_files(digests: Collection[str]) -> None:
    """Make the missing small pictures of the boards that use these originals. Call it outside any transaction.

    A board whose originals cannot be read gets none. Neither does any while the disk is full, since removing
    originals is the way out of that.
    """
    boards = Board.with_deleted.filter(images__sha256__in=digests)
    lacking = Inspection.objects.filter(pk__in=boards.values("verdict__inspection"), small_picture=None)
    for inspection in lacking.filter(face_count__gt=0):
        try:
            _keep(inspection)
        except (UnreadableImage, FileRefused, disk.DiskFull) as error:
            logger.warning("Board %s gets no small picture: %s", inspection.board_id, error)


def _keep(inspection: Inspection) -> None:
    faces = inspection.result.faces
    digests = dict(
        Image.objects.filter(pk__in=[image.key for face in faces for image in face.images]).values_list("pk", "sha256")
    )

    def load(image: Placement) -> Pixels:
        return decode(originals.read(digests[int(image.key)]))

    length_mm = max(face.length_mm for face in faces)
    mm_per_px = max(MM_PER_PX, length_mm / _MOST_WIDTH_PX)
    rows = [render_face(face, load, 0, math.ceil(length_mm / mm_per_px), mm_per_px) for face in faces]
    data = cv2.imencode(".webp", np.vstack(rows), [cv2.IMWRITE_WEBP_QUALITY, _WEBP_QUALITY])[1].tobytes()
    with disk.writing():
        default_storage.save(stored_name(inspection.pk), ContentFile(data))
    picture = SmallPicture(inspection=inspection, mm_per_px=mm_per_px, size_bytes=len(data))
    SmallPicture.objects.bulk_create([picture], ignore_conflicts=True)  # another worker may have been quicker


def read(inspection_id: int, result: BoardResult) -> tuple[BoardResult, Loader] | None:
    """Return the result with the small picture in place of each face's images, and the loader of that picture.

    It is None if no small picture is kept.
    """
    if (picture := SmallPicture.objects.filter(pk=inspection_id).first()) is None:
        return None
    try:
        with default_storage.open(stored_name(inspection_id)) as file:
            pixels = decode(file.read())
    except (FileNotFoundError, UnreadableImage):
        return None
    to_mm, top_px = to_view(0, picture.mm_per_px).inverse(), 0
    faces: list[Face] = []
    rows: dict[str, Pixels] = {}
    for face in result.faces:
        height_px = math.ceil(view_height_mm(face) / picture.mm_per_px)
        rows[face.name] = pixels[top_px : top_px + height_px]
        placement = Placement(face.name, face.name, pixels.shape[1], height_px, to_mm, 0, face.length_mm)
        faces.append(replace(face, images=(placement,)))
        top_px += height_px
    return replace(result, faces=tuple(faces)), lambda placement: rows[placement.key]


def delete_files(boards: QuerySet[Board]) -> None:
    """Remove the small pictures of boards that are about to be erased from the store."""
    for inspection_id in SmallPicture.objects.filter(inspection__board__in=boards).values_list("pk", flat=True):
        default_storage.delete(stored_name(inspection_id))


def kept() -> KeptPictures:
    """Count the small pictures of the whole installation."""
    sizes = list(SmallPicture.objects.order_by("-pk").values_list("size_bytes", flat=True)[:_MEASURED_PICTURES])
    count = SmallPicture.objects.count()
    return KeptPictures(count, round(count * sum(sizes) / len(sizes)) if sizes else 0, count > len(sizes))


def stored_name(inspection_id: int) -> str:
    return f"small-pictures/{inspection_id // _FILES_IN_FOLDER}/{inspection_id}.webp"
