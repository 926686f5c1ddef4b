"""Find the board in one image: which way it runs, its centre line, width and ends."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median  # on a few values, much quicker than NumPy's

import cv2
import numpy as np

from .arrays import Pixels, Plane
from .backdrop import Backdrop, find_backdrop
from .camera import Axis, FaceView
from .geometry import Affine

_THUMBNAIL_PX = 256, 128  # long side, short side
_CROSS_LINES = 48
_ALONG_LINES = np.linspace(-0.3, 0.3, 5)[:, None]  # from the centre line, in board widths
_DEEP = np.ones((17, 1), np.uint8)  # in rows of the thumbnail
_BLACK, _BLANK = 36, 0.5  # brightness, and its spread, below which there is no wood to be seen


@dataclass(frozen=True)
class Silhouette:
    backdrop: Backdrop
    mask: Plane  # the board, filled, at thumbnail size
    has_company: bool  # a sizeable piece of wood lies apart from it

    @cached_property
    def near(self) -> Plane:
        return cv2.dilate(np.ascontiguousarray(self.mask), np.ones((3, 3), np.uint8)).view(bool)

    def transposed(self) -> "Silhouette":
        return replace(self, mask=self.mask.T)


@dataclass(frozen=True)
class Location:
    """A board that runs along x, in image pixels. Its centre line is y = centre_y + slope·x."""

    slope: float
    centre_y: float
    height_px: float  # from edge to edge, straight down the image
    reach_px: float  # how far a wandering edge gets from the centre line
    start_x: float
    end_x: float
    start_seen: bool
    end_seen: bool
    share_outside: float  # of its length, where a good part of its width lies outside the picture


@dataclass(frozen=True)
class Sighting:
    along: Axis
    pixels: Pixels  # with the board along x
    backdrop: Backdrop
    location: Location
    is_partial: bool  # there is wood in the picture that the location leaves out
    from_image: Affine  # to these pixels


def sight(pixels: Pixels, view: FaceView) -> Sighting | None:
    if (silhouette := _find_silhouette(pixels)) is None:
        return None
    along, from_image = view.along or _find_direction(pixels, silhouette), Affine()
    if along == "y":
        pixels, silhouette, from_image = cv2.transpose(pixels), silhouette.transposed(), Affine.transpose()
    if view.reversed or view.mirrored:
        x, y = (-1 if flips else 1 for flips in (view.reversed, view.mirrored))
        pixels = cv2.flip(pixels, -1 if x == y else int(view.reversed))
        silhouette = replace(silhouette, mask=np.ascontiguousarray(silhouette.mask[::y, ::x]))
        from_image = from_image.then(Affine(x, 0, pixels.shape[1] * (x < 0), 0, y, pixels.shape[0] * (y < 0)))
    if (location := _locate(pixels, silhouette)) is None:
        return None
    is_partial = silhouette.has_company or _goes_on_unlit(pixels, location)
    return Sighting(along, pixels, silhouette.backdrop, location, is_partial, from_image)


def _find_silhouette(pixels: Pixels) -> Silhouette | None:
    height, width = pixels.shape[:2]
    if min(height, width) < 16:
        return None
    size = _THUMBNAIL_PX if width >= height else _THUMBNAIL_PX[::-1]
    thumbnail = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    backdrop = find_backdrop(thumbnail)
    wood: Plane = backdrop.wood(thumbnail).view(np.uint8)
    colour, spread = cv2.meanStdDev(thumbnail, mask=wood)
    if colour.max() < _BLACK or spread.max() < _BLANK:
        return None
    # Opening drops sawdust on the belt; closing then bridges a crack or a dark knot that runs right across.
    wood = cv2.morphologyEx(wood, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    wood = cv2.morphologyEx(wood, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8), borderType=cv2.BORDER_REPLICATE)
    contours, _ = cv2.findContours(wood, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) < 0.01 * wood.size:
        return None
    mask = np.zeros_like(wood)
    cv2.drawContours(mask, [largest], -1, (1,), cv2.FILLED)
    return Silhouette(backdrop, mask, sum(map(cv2.contourArea, contours)) > 1.1 * cv2.contourArea(largest))


def _find_direction(pixels: Pixels, silhouette: Silhouette) -> Axis:
    """The board's longer side, unless the picture is a short frame whose edges and grain say otherwise."""
    mask = silhouette.mask
    x, y, width, height = cv2.boundingRect(mask)
    step_x, step_y = pixels.shape[1] / mask.shape[1], pixels.shape[0] / mask.shape[0]
    lies = width * step_x >= height * step_y
    open_x, open_y = x == 0 or x + width == mask.shape[1], y == 0 or y + height == mask.shape[0]
    if open_x != open_y and open_x != lies:
        middle = pixels[
            round((y + height / 4) * step_y) : round((y + height * 3 / 4) * step_y),
            round((x + width / 4) * step_x) : round((x + width * 3 / 4) * step_x),
            1,
        ]
        streaks_x, streaks_y = (np.abs(np.diff(middle.mean(axis=axis), n=2)).mean() for axis in (1, 0))
        middle_is_long = max(middle.shape) > 6 * min(middle.shape)
        if not middle_is_long:
            lies = bool(streaks_x > streaks_y)
    return "x" if lies else "y"


def _locate(pixels: Pixels, silhouette: Silhouette) -> Location | None:
    """Measure at full resolution, on a few lines across and along the silhouette."""
    height = pixels.shape[0]
    xs, tops, bottoms = _side_edges(pixels, silhouette)
    if len(xs) < 4:
        return None
    top_seen, bottom_seen = tops > 0, bottoms < height
    slopes = np.concatenate([_slopes(xs[top_seen], tops[top_seen]), _slopes(xs[bottom_seen], bottoms[bottom_seen])])
    slope = median(slopes.tolist()) if len(slopes) >= _CROSS_LINES // 8 else 0.0
    tops, bottoms = tops - slope * xs, bottoms - slope * xs
    top, bottom = (
        median((edge[seen] if np.count_nonzero(seen) > 0.2 * len(seen) else edge).tolist())
        for edge, seen in ((tops, top_seen), (bottoms, bottom_seen))
    )
    centre_y = (top + bottom) / 2
    ends = _ends(pixels, silhouette, slope, centre_y, bottom - top)
    if ends is None or bottom <= top:
        return None
    reach = max(centre_y - tops.min(), bottoms.max() - centre_y)
    outside = ~(top_seen & bottom_seen) & (bottoms - tops < 0.85 * (bottom - top))
    return Location(
        slope=slope,
        centre_y=centre_y,
        height_px=bottom - top,
        reach_px=float(min(reach, bottom - top)),
        start_x=ends[0],
        end_x=ends[1],
        start_seen=ends[0] > 1,
        end_seen=ends[1] < pixels.shape[1] - 1,
        share_outside=float(outside.mean()),
    )


def _goes_on_unlit(pixels: Pixels, at: Location) -> bool:
    """Past a true end, the belt looks the same in the board's track as beside it. Past a failed lamp it does not."""

    def brightness(xs: Plane, offsets: tuple[float, ...]) -> float:
        ys = at.centre_y + at.slope * xs + np.array(offsets)[:, None] * at.height_px
        inside = (ys >= 0) & (ys < len(pixels))
        green = pixels[ys[inside].astype(int), np.broadcast_to(xs, ys.shape)[inside].astype(int), 1]
        return median(green.tolist()) if green.size else np.nan

    track, beside = (-0.3, -0.1, 0.1, 0.3), (-0.56, -0.54, 0.54, 0.56)
    for first, last in ((0.0, at.start_x), (at.end_x, pixels.shape[1] - 1.0)):
        if last - first > 0.05 * (at.end_x - at.start_x) + 20:
            xs, board_xs = np.linspace(first, last, 24), np.linspace(at.start_x, at.end_x - 1, 24)
            beyond = brightness(xs, track)
            if abs(beyond - brightness(xs, beside)) > 0.17 * brightness(board_xs, track):
                return True
            # A long stretch that is blacker than the belt was never written to the file.
            if beyond == 0 and last - first > 0.25 * (at.end_x - at.start_x) and brightness(board_xs, beside) > 3:
                return True
    return False


def _side_edges(pixels: Pixels, silhouette: Silhouette) -> tuple[Plane, Plane, Plane]:
    columns = np.flatnonzero(silhouette.mask.any(axis=0))
    step = pixels.shape[1] / silhouette.mask.shape[1]
    xs = np.linspace(columns[0] * step, (columns[-1] + 1) * step, _CROSS_LINES + 2)[1:-1]
    (height, width), near, lines = pixels.shape[:2], silhouette.near, xs.astype(int)
    near = near.take(lines * near.shape[1] // width, axis=1)
    # Rows that lie deep within the board on every line hold no edge, and fetching them is slow.
    deep = np.flatnonzero(cv2.erode(near.all(axis=1).view(np.uint8), _DEEP, borderValue=0))
    top, bottom = (int(row) * height // len(near) for row in (deep[[0, -1]] if len(deep) else (0, 0)))
    rows = np.concatenate([np.arange(top), np.arange(bottom, height)])
    colours = np.concatenate([part.take(lines, axis=1) for part in (pixels[:top], pixels[bottom:])])
    wood = near.take(rows * len(near) // height, axis=0) & silhouette.backdrop.wood(colours)
    first, last, found = _extent(cv2.transpose(wood.view(np.uint8)))
    return xs[found], rows[first[found]], rows[last[found] - 1] + 1


def _ends(
    pixels: Pixels, silhouette: Silhouette, slope: float, centre_y: float, height_px: float
) -> tuple[float, float] | None:
    (height, width), near = pixels.shape[:2], silhouette.near
    xs = np.arange(width)
    ys = centre_y + slope * xs + _ALONG_LINES * height_px
    rows = ys.clip(0, height - 1).astype(int)
    near = near.take((np.arange(height) * len(near) // height * near.shape[1]).take(rows) + xs * near.shape[1] // width)
    wood = silhouette.backdrop.wood(pixels.reshape(-1, 3).take(rows * width + xs, axis=0))
    first, last, found = _extent((wood & near & (ys >= 0) & (ys < height)).view(np.uint8))
    return (float(median(first[found].tolist())), float(median(last[found].tolist()))) if found.any() else None


def _extent(lines: Plane) -> tuple[Plane, Plane, Plane]:
    """Where the wood on each line begins and ends, specks aside, and whether it has any."""
    wood = cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((1, 5), np.uint8))
    ahead, back = wood.view(bool), cv2.flip(wood, 1).view(bool)
    return ahead.argmax(axis=1), wood.shape[1] - back.argmax(axis=1), np.asarray(ahead.any(axis=1))


def _slopes(xs: Plane, ys: Plane) -> Plane:
    """Between points half the run apart; their median ignores corners, knots at the edge and wane."""
    half = len(xs) // 2
    return (ys[half : 2 * half] - ys[:half]) / (xs[half : 2 * half] - xs[:half])
