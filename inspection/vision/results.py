"""Hold what the inspection of one board found, and pack it into the form in which it is stored."""

import json
import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from pathlib import PurePosixPath
from typing import Any, Literal

import cv2
import numpy as np

from .arrays import Points
from .classes import WANE, defect_class
from .extents import EXTENT, HUNDREDTHS, NO_STRENGTH, TENTHS, Extents, decode_extents, encode_extents
from .geometry import Affine, Box, bounds
from .old_reasons import reason_from_sentence
from .reasons import Code, ImageName, ReviewReason

# Version 4's extents lack the grader's sizes, and version 3 also has review reasons only as sentences. Version 2 lacks
# extents, repeats and camera statistics too, and version 1 the species and the anomaly.
PACK_VERSION = 5
_FIRST_VERSION_WITH_EXTENTS = 3
_HEADER_BYTES = 5  # one for the version, and four for the length of the extents
_ANOMALY_KEY, _CAMERA_STATISTICS_KEY, _OLD_REASONS_KEY = "oddity", "looks", "doubts"  # as they are stored
_EDGE_NAME = re.compile(r"edge|^left|^right", re.IGNORECASE)


@dataclass(frozen=True)
class Placement:
    """Where an image lies on its face. The face is shown from this image between `from_mm` and `until_mm`."""

    key: str
    name: str
    width_px: int
    height_px: int
    to_mm: Affine
    from_mm: float
    until_mm: float


@dataclass(frozen=True)
class Face:
    """One measured face of a board, and the images that it was joined from."""

    name: str
    length_mm: float
    width_mm: float
    images: tuple[Placement, ...]


@dataclass(frozen=True, eq=False)
class Finding:
    """A defect that was found on a face. Only periodic marks have a strength, a pitch or a repeat."""

    defect: str
    face: str
    score: float
    outline_mm: Points  # along the board from its start, and across it from its upper edge
    strength: float | None = None
    pitch_mm: float | None = None
    repeat_mm: float | None = None  # of something that comes once per turn of the roller, such as a broken tooth

    @cached_property
    def box_mm(self) -> Box:
        return bounds(self.outline_mm)

    @property
    def start_mm(self) -> float:
        return self.box_mm[0]

    @property
    def end_mm(self) -> float:
        return round(self.box_mm[0] + self.box_mm[2], 6)

    @property
    def size_mm(self) -> float:
        return round(max(self.box_mm[2:]), 6)

    @cached_property
    def diameter_mm(self) -> float:
        """Give the mean of the largest and the smallest diameter, whichever way the finding is turned."""
        return _diameter(_tenths(self.outline_mm)) / TENTHS

    @property
    def graded_size_mm(self) -> float:
        """Give the size as a grader takes it: a knot's mean diameter, wane's width, or else the longer side."""
        if defect_class(self.defect).is_knot:
            return self.diameter_mm
        return round(self.box_mm[3], 6) if self.defect == WANE else self.size_mm


def _tenths(outline_mm: Points) -> Points:
    return np.rint(outline_mm * TENTHS).astype(np.int32)


def _diameter(outline: Points) -> int:
    _, (largest, smallest), _ = cv2.minAreaRect(outline)
    return round((largest + smallest) / 2)


def edges_among(sides: Collection[str]) -> set[str]:
    """Tell which of a board's sides are its narrow edges, by their names. If all are named so, none is."""
    edges = {name for name in sides if _EDGE_NAME.search(name)}
    return edges if len(edges) < len(sides) else set()


def faces_and_edges(sides: Sequence[Face]) -> tuple[list[Face], list[Face]]:
    edges = edges_among([side.name for side in sides])
    return [side for side in sides if side.name not in edges], [side for side in sides if side.name in edges]


@dataclass(frozen=True)
class Vote:
    """What one patch says the species is."""

    key: str  # of its image
    outline_px: list[list[int]]
    species: str
    probability: float


@dataclass(frozen=True)
class Identification:
    """A board's species as a model read it, and whether it is sure enough to be named."""

    state: Literal["named", "unsure", "unknown"]
    likeliest: str | None = None  # None when no image shows any wood
    confidence: float | None = None
    votes: tuple[Vote, ...] = ()

    @property
    def name(self) -> str | None:
        return self.likeliest if self.state == "named" else None


@dataclass(frozen=True)
class Anomaly:
    """A place whose wood is unlike any in training."""

    degree: float  # its anomaly score, from 1 up
    face: str
    along_mm: float
    across_mm: float


@dataclass(frozen=True)
class CameraStatistics:
    """A few numbers about one picture, which show over many boards whether its camera is drifting."""

    face: str
    number: int  # of the image, from 1
    brightness: int
    sharpness: float
    stripes: list[int]  # for each band across the picture, by how many percent it is darker than those around it
    white: int | None = None  # of a file with more than 8 bits, the sample that became 255

    @property
    def light(self) -> float:
        """Give the brightness in the camera's own samples, which no guess at their depth can change."""
        return self.brightness * (self.white or 255) / 255


@dataclass(frozen=True)
class BoardResult:
    """All that the inspection of one board found, before any rules are applied."""

    faces: tuple[Face, ...] = ()
    findings: tuple[Finding, ...] = ()
    review_reasons: tuple[ReviewReason, ...] = ()  # any of these means that the board cannot be judged
    has_scale: bool = False  # without one, "millimetres" only place findings on the pictures and are never reported
    species: Identification | None = None  # None when there was no species model
    anomaly: Anomaly | None = None  # the one with the highest score
    camera_statistics: tuple[CameraStatistics, ...] = ()

    def has_reason(self, code: Code) -> bool:
        return any(reason.code is code for reason in self.review_reasons)

    @property
    def length_mm(self) -> float | None:
        return max(face.length_mm for face in self.faces) if self.has_scale and self.faces else None

    @property
    def seen_mm(self) -> int:
        """Give the length that every face shows. A trim promises no wood beyond it."""
        return int(min((face.length_mm for face in self.faces), default=0))

    @property
    def width_mm(self) -> float | None:
        return max(face.width_mm for face in self.faces) if self.has_scale and self.faces else None

    @cached_property
    def extents(self) -> Extents:
        """Give all that grading asks of the board."""
        classes = sorted({finding.defect for finding in self.findings})
        names = [face.name for face in self.faces]
        edges = edges_among(names)
        rows = np.zeros(len(self.findings), EXTENT)
        if self.findings and self.faces:
            sides = [names.index(finding.face) for finding in self.findings]
            rows["defect"], rows["face"] = [classes.index(finding.defect) for finding in self.findings], sides
            for column, values in _measures(self.findings, [self.faces[side].width_mm for side in sides]).items():
                rows[column] = np.rint(values).clip(0, np.iinfo(EXTENT[column]).max)
        return Extents(
            self.seen_mm,
            max((face.length_mm for face in self.faces), default=0.0),
            self.species.name if self.species else None,
            [(face.name, face.width_mm, face.name in edges) for face in self.faces],
            classes,
            rows.tobytes(),
        )


def _measures(findings: Sequence[Finding], widths_mm: Sequence[float]) -> dict[str, Points]:
    """Measure findings for the columns of their extents."""
    points = _tenths(np.concatenate([finding.outline_mm for finding in findings]))
    *firsts, _ = places = [0, *accumulate(len(finding.outline_mm) for finding in findings)]
    outlines = [points[first:last] for first, last in pairwise(places)]
    (start, upper), (end, lower) = np.minimum.reduceat(points, firsts).T, np.maximum.reduceat(points, firsts).T
    return {
        "start": start,
        "end": end,
        "across": lower - upper,
        "diameter": np.array([_diameter(outline) for outline in outlines]),
        "breadth": np.array([cv2.contourArea(outline) for outline in outlines]) / np.maximum(end - start, 1),
        "from_edge": np.minimum(upper, np.array(widths_mm) * TENTHS - lower),
        "strength": np.array([NO_STRENGTH if one.strength is None else one.strength * HUNDREDTHS for one in findings]),
    }


def pack(result: BoardResult) -> bytes:
    """Pack a result as its version, the length of its extents, the extents, and the whole result.

    The result is compressed JSON. Its outlines are steps in tenths of a millimetre, which compress well.
    """
    findings = [
        (one.defect, one.face, one.score, _steps(one.outline_mm), one.strength, one.pitch_mm, one.repeat_mm)
        for one in result.findings
    ]
    value = {
        "version": PACK_VERSION,
        "faces": [astuple(face) for face in result.faces],
        "findings": findings,
        "review_reasons": [
            (reason.code.name, reason.text, reason.face, reason.images) for reason in result.review_reasons
        ],
        "has_scale": result.has_scale,
        "species": result.species and astuple(result.species),
        _ANOMALY_KEY: result.anomaly and astuple(result.anomaly),
        _CAMERA_STATISTICS_KEY: [tuple(vars(one).values()) for one in result.camera_statistics],
    }
    packed_extents = encode_extents(result.extents)
    return pack_header(len(packed_extents)) + packed_extents + _squeeze(value)


def pack_header(extents_bytes: int) -> bytes:
    return bytes([PACK_VERSION]) + extents_bytes.to_bytes(4)


def _steps(outline_mm: Points) -> list[int]:
    tenths = _tenths(outline_mm).ravel()
    return [*tenths[:2].tolist(), *(tenths[2:] - tenths[:-2]).tolist()]


def _squeeze(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode())


def _parts(packed: bytes) -> tuple[bytes, bytes]:
    """Split packed bytes into the extents and the whole result. Before version 3, there is only the result."""
    if not _FIRST_VERSION_WITH_EXTENTS <= packed[0] <= PACK_VERSION:
        return b"", packed
    end = _HEADER_BYTES + int.from_bytes(packed[1:_HEADER_BYTES])
    return packed[_HEADER_BYTES:end], packed[end:]


def unpack_extents(packed: bytes) -> Extents:
    """Read only what grading asks of a board. It is far quicker than `unpack`, unless an older version packed it."""
    return decode_extents(_parts(packed)[0]) if packed[0] == PACK_VERSION else unpack(packed).extents


def _outlines(steps: Sequence[Sequence[int]]) -> list[Points]:
    """Add the steps of all outlines up at once, since NumPy's overhead would dominate for each alone."""
    sizes = np.array([len(own) // 2 for own in steps], int)
    ends = sizes.cumsum()
    walk = np.array([0, 0, *chain.from_iterable(steps)]).reshape(-1, 2).cumsum(axis=0)
    points = (walk[1:] - walk[ends - sizes].repeat(sizes, axis=0)) / 10
    return [points[start:end] for start, end in pairwise([0, *ends.tolist()])]


def unpack(packed: bytes, only: Collection[str] | None = None) -> BoardResult:
    """Read a packed result of any version. With `only`, findings of other classes are left out, which is quicker."""
    value = json.loads(zlib.decompress(_parts(packed)[1]))
    faces = tuple(
        Face(name, length_mm, width_mm, tuple(map(_placement, images)))
        for name, length_mm, width_mm, images in value["faces"]
    )
    wanted = [finding for finding in value["findings"] if only is None or finding[0] in only]
    findings = tuple(
        Finding(defect, face, score, outline, *marks)
        for (defect, face, score, _, *marks), outline in zip(wanted, _outlines([one[3] for one in wanted]), strict=True)
    )
    species = None
    if value.get("species"):
        state, likeliest, confidence, votes = value["species"]
        species = Identification(state, likeliest, confidence, tuple(Vote(*vote) for vote in votes))
    anomaly = Anomaly(*value[_ANOMALY_KEY]) if value.get(_ANOMALY_KEY) else None
    camera_statistics = tuple(CameraStatistics(*one) for one in value.get(_CAMERA_STATISTICS_KEY, ()))
    return BoardResult(
        faces, findings, _review_reasons(value, faces), value["has_scale"], species, anomaly, camera_statistics
    )


def _placement(row: Sequence[Any]) -> Placement:
    key, name, width_px, height_px, to_mm, from_mm, until_mm = row
    return Placement(key, name, width_px, height_px, Affine(*to_mm), from_mm, until_mm)


def _review_reasons(value: Mapping[str, Any], faces: Sequence[Face]) -> tuple[ReviewReason, ...]:
    if _OLD_REASONS_KEY in value:
        face_of_image = {PurePosixPath(image.name).name: face.name for face in faces for image in face.images}
        return tuple(reason_from_sentence(text, face_of_image) for text in value[_OLD_REASONS_KEY])
    return tuple(
        ReviewReason(Code[code], text, face, tuple(ImageName(*image) for image in images))
        for code, text, face, images in value["review_reasons"]
    )
