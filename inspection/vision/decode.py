"""Turn an image file's bytes into upright 8-bit BGR pixels, or say why that cannot be done."""

import io
import re
import warnings
from contextlib import suppress
from pathlib import PurePath

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from .arrays import Pixels

MAX_PIXELS = 200_000_000
MAX_FILE_BYTES = 600_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")

Image.MAX_IMAGE_PIXELS = None  # Pillow only reads headers here, and MAX_PIXELS is the limit
warnings.filterwarnings("ignore", module=r"PIL\.")  # a damaged file gets a message of ours, with its name
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class UnreadableImage(Exception):
    """The message is the cause, worded to follow the file's name."""


def is_image_name(name: str) -> bool:
    path = PurePath(name)
    return path.suffix.lower() in SUFFIXES and not path.name.startswith("._") and "__MACOSX" not in path.parts


def check_file_size(size_bytes: int) -> None:
    if size_bytes == 0:
        raise UnreadableImage("The file is empty. Copy it again.")
    if size_bytes > MAX_FILE_BYTES:
        raise UnreadableImage(f"The file is larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB.")


def decode(data: bytes) -> Pixels:
    header = _open_header(data)
    try:
        if header.format in ("JPEG", "MPO"):
            return _upright(_decode_jpeg(data), header)
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except (ValueError, cv2.error):
        pixels = None
    if pixels is None:
        raise UnreadableImage("The image is cut short or damaged. Copy it again.")
    return pixels if pixels.dtype == np.uint8 else _to_8_bits(pixels)


def upright_size(data: bytes) -> tuple[int, int]:
    """Width and height as `decode` would give them, from the header alone."""
    header = _open_header(data)
    turned = header.format != "TIFF" and _orientation(header) > 4
    return header.size[::-1] if turned else header.size  # Pillow itself turns a TIFF's size


def checked_size(data: bytes) -> tuple[int, int]:
    """Width and height, if `decode` would take the file. A JPEG is read to its end, but not painted in full."""
    if _open_header(data).format == "JPEG":
        with suppress(ValueError):
            simplejpeg.decode_jpeg(data, "GRAY", min_height=1, min_width=1)
            return upright_size(data)
    height, width = decode(data).shape[:2]
    return width, height


def _decode_jpeg(data: bytes) -> Pixels:
    """Strictly: OpenCV would paint over a lost block, and everything after it would be in the wrong place."""
    try:
        return simplejpeg.decode_jpeg(data, "BGR")
    except ValueError as error:
        if not re.search(r": \d\d? extraneous bytes before marker 0xd9", str(error)):
            raise
        return simplejpeg.decode_jpeg(data, "BGR", strict=False)  # some cameras pad the end of the picture


def _orientation(header: Image.Image) -> int:
    value = header.getexif().get(ExifTags.Base.Orientation)
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def _upright(pixels: Pixels, header: Image.Image) -> Pixels:
    turned, mirroring = divmod(_orientation(header) - 1, 4)
    pixels = cv2.transpose(pixels) if turned else pixels
    return cv2.flip(pixels, (1, -1, 0)[mirroring - 1]) if mirroring else pixels


def _open_header(data: bytes) -> Image.Image:
    check_file_size(len(data))
    try:
        header = Image.open(io.BytesIO(data), formats=FORMATS)
        width, height = header.size
    except UnidentifiedImageError:
        raise UnreadableImage(
            "The file is not a JPEG, PNG, BMP, TIFF or WebP image, or its start is damaged."
        ) from None
    except (OSError, ValueError):
        raise UnreadableImage("The image's header is cut short or damaged. Copy it again.") from None
    if width * height > MAX_PIXELS:
        raise UnreadableImage(
            f"The image claims {width:,} × {height:,} pixels; the limit is {MAX_PIXELS // 1_000_000} million."
        )
    return header


def _to_8_bits(pixels: Pixels) -> Pixels:
    """Cameras store 10, 12 or 14 bits in 16, so the depth comes from the values, hot pixels aside."""
    if pixels.dtype != np.uint16:
        raise UnreadableImage(f"The image holds {pixels.dtype} samples. Save it with 8 or 16 bits per channel.")
    bits = max(8, int(np.percentile(pixels[::4, ::4], 99.9)).bit_length())
    return cv2.convertScaleAbs(pixels, alpha=255 / (2**bits - 1))
