"""Give a sample manifest, which people fill in with their own files."""

from typing import IO

from .spreadsheet import write_csv

_OF_BATCH = {
    "batch": "Monday morning",
    "supplier": "North Forest",
    "product": "Cladding",
    "customer": "Harbour Timber",
    "declared_species": "spruce",
    "thickness_mm": 50,
    "width_mm": 150,
    "length_mm": 4800,
}
_OF_IMAGE = "file", "board", "face", "n", "time", "package", "position"
_IMAGES = (
    ("IMG_0041.jpg", "B001", "top", 1, "2026-06-01 06:15:00", "P17", 1),
    ("IMG_0042.jpg", "B001", "bottom", 1, "2026-06-01 06:15:00", "P17", 1),
    ("IMG_0043.jpg", "B002", "top", 1, "2026-06-01 06:15:02", "P17", 2),
    ("IMG_0044.jpg", "B002", "bottom", 1, "2026-06-01 06:15:02", "P17", 2),
)


def write_sample_manifest(file: IO[bytes]) -> None:
    """Write a manifest of two boards with two faces each, as CSV."""
    write_csv(file, [*_OF_IMAGE, *_OF_BATCH], ([*image, *_OF_BATCH.values()] for image in _IMAGES))
