"""Hold all that grading asks of a board, in a form that is quick to store, read and judge in bulk.

Lengths are whole tenths of a millimetre, as in stored outlines, so a board is judged alike before and after storing.
"""

import zlib
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

TENTHS = 10  # in a millimetre
HUNDREDTHS = 100  # in a unit of strength
NO_STRENGTH = 65_535  # above every limit, so marks that could not be measured never pass for light ones

EXTENT = np.dtype(
    [
        ("defect", "<u2"),  # an index into the board's classes
        ("face", "u1"),  # and into its faces
        ("start", "<i4"),
        ("end", "<i4"),
        ("across", "<u2"),
        ("diameter", "<u2"),  # the mean of the largest and the smallest
        ("breadth", "<u2"),  # the area divided by the length along the board
        ("from_edge", "<u2"),  # the distance to the nearer edge
        ("strength", "<u2"),
    ]
)
Rows = NDArray[Any]  # of the type `EXTENT`


class Extents(NamedTuple):
    """A board's size, species and findings, without outlines or pictures."""

    seen_mm: int  # the length that every face shows
    length_mm: float
    species: str | None
    faces: list[tuple[str, float, bool]]  # each one's name, its width in millimetres, and whether it is an edge
    classes: list[str]
    rows: bytes  # one for each finding, in the result's order

    @property
    def findings(self) -> Rows:
        return np.frombuffer(self.rows, EXTENT)

    def with_findings(self, findings: Rows) -> "Extents":
        return self._replace(rows=findings.tobytes())


def encode_extents(extents: Extents) -> bytes:
    return zlib.compress(orjson.dumps(extents[:-1], option=orjson.OPT_SERIALIZE_NUMPY) + b"\n" + extents.rows)


def decode_extents(encoded: bytes) -> Extents:
    head, _, rows = zlib.decompress(encoded).partition(b"\n")
    return Extents._make([*orjson.loads(head), rows])
