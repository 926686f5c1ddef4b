"""Draw any stretch of a face, level and at any size, from its original images."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from inspection.vision.arrays import Pixels
from inspection.vision.geometry import Affine, bounds, corners, resize, warp
from inspection.vision.results import Face, Placement

MARGIN_MM = 8.0  # of backdrop shown on either side of the board

Loader = Callable[[Placement], Pixels]


def view_height_mm(face: Face) -> float:
    return face.width_mm + 2 * MARGIN_MM


def preview_span_mm(length_mm: float, width_mm: float) -> float:
    """Return the length that a list's picture spans. It is more than a short board's, or that would be drawn tall."""
    return max(length_mm, 12 * width_mm)


def to_view(start_mm: float, mm_per_px: float, top_mm: float = -MARGIN_MM) -> Affine:
    """Return the transform from board millimetres to the pixels of a view that begins at this place."""
    return Affine.shift(-start_mm, -top_mm).then(Affine.scale(1 / mm_per_px, 1 / mm_per_px))


def render_face(
    face: Face, load: Loader, start_mm: float, width_px: int, mm_per_px: float, rows: tuple[float, int] | None = None
) -> Pixels:
    """Draw `width_px` columns of a face, from `start_mm` on.

    `rows` gives the top in millimetres and the height in pixels. By default, the whole width is drawn with its margins.
    """
    top_mm, height_px = rows or (-MARGIN_MM, math.ceil(view_height_mm(face) / mm_per_px))
    view = np.zeros((height_px, width_px, 3), np.uint8)
    for image in face.images:
        left, right = (
            min(max(round((x - start_mm) / mm_per_px), 0), width_px) for x in (image.from_mm, image.until_mm)
        )
        if right <= left:
            continue
        transform = image.to_mm.then(to_view(start_mm, mm_per_px, top_mm)).then(Affine.shift(-left, 0))
        x, y, wide, high = bounds(transform.inverse().apply(corners((-3, -3, right - left + 6, height_px + 6))))
        x0, y0 = max(0, int(x) - 2), max(0, int(y) - 2)
        source = load(image)[y0 : max(0, int(y + high) + 3), x0 : max(0, int(x + wide) + 3)]
        if source.size:
            sizes = math.hypot(transform.a, transform.d), math.hypot(transform.b, transform.e)
            shrunk, shrink = resize(source, min(sizes[0], 1), min(sizes[1], 1))
            transform = shrink.inverse().then(Affine.shift(x0, y0)).then(transform)
            view[:, left:right] = warp(shrunk, transform, right - left, height_px)
    return view


def relief(pixels: Pixels, mm_per_px: float) -> Pixels:
    """Show change along the board only. Grain runs along it and fades; dents lie across it and stand out."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY).astype(np.float32) + 20
    fine = cv2.GaussianBlur(grey, (0, 0), max(0.3, 0.4 / mm_per_px), sigmaY=max(0.3, 1.2 / mm_per_px))
    around = cv2.blur(fine, (2 * max(2, round(4 / mm_per_px)) + 1, 1))
    return (128 + 1100 * (fine / around - 1)).clip(0, 255).astype(np.uint8)
