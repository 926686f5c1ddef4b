"""Find the board in one image: which way it runs, its centre line, width and ends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median  # on a few values, much quicker than NumPy's

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.geometry import Affine

from .backdrop import Backdrop, Shades, find_backdrop
from .camera import Axis, FaceView

_THUMBNAIL_PX = 256, 128  # long side, short side
_CROSS_LINES = 48
_ALONG_LINES = np.linspace(-0.44, 0.44, 7)[:, None]  # from the centre line, in board widths
_DEEP = np.ones((17, 1), np.uint8)  # in rows of the thumbnail
_BLACK, _BLANK = 36, 0.5  # brightness, and its spread, below which there is no wood to be seen
_LEAST_IMAGE_PX = 16
_LEAST_BOARD_AREA = 0.01  # of the picture's
_AROUND = np.ones((9, 9), np.uint8)
_FULL_SHARE = 1 / 8  # a board is as wide as it is over at least this much of its length
_SAME_WIDTH, _ON_EDGE, _SAME_END = 0.04, 0.02, 0.06  # in board widths
_COMPANY_AREA = 0.1  # of the board's
# A smaller piece counts if it has either of these shares of the board's size, and nearly the board's colour.
_OFFCUT_LENGTH, _OFFCUT_WIDTH = 0.25, 0.6
_OFFCUT_COLOUR = 0.2
_CUT_OFF_WIDTH = 0.85  # with less of its width than this in the picture, a good part of the board is outside
_UNLIT_CONTRAST = 0.17  # between the board's track and the belt beside it, as a share of the wood's brightness
_TRACK = -0.3, -0.1, 0.1, 0.3  # from the centre line, in board widths
_BESIDE = -0.56, -0.54, 0.54, 0.56
_PAST_END = 0.15, 0.4  # in board widths; nearer than this, the end grain or its shadow may show
_RIM_PX = 8
# Dark wood exceeds the belt by this share of the sound wood's red, or by so many levels of red less blue.
_DARK_WOOD_SHARE, _DARK_WOOD_WARMTH = 0.07, 10


@dataclass(frozen=True)
class Silhouette:
    """The board's rough shape, found on a thumbnail."""

    backdrop: Backdrop
    shades: Shades
    mask: Plane  # the board, filled, at thumbnail size
    has_company: bool  # a sizeable piece of wood lies apart from it

    @cached_property
    def near(self) -> Plane:
        """Return the mask grown by one pixel, within which the true edges lie."""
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
    """A board that was found in an image. The image is turned and flipped so that all faces run the same way."""

    along: Axis
    pixels: Pixels  # with the board along x
    backdrop: Backdrop
    shades: Shades
    location: Location
    is_partial: bool  # there is wood in the picture that the location leaves out
    from_image: Affine  # to these pixels


def sight(pixels: Pixels, view: FaceView) -> Sighting | None:
    """Find the board in an image, or return None if it shows none. The sighting's light and tones are corrected."""
    pixels = view.correction.relit(pixels)
    if (silhouette := _find_silhouette(pixels)) is None:
        return None
    along = view.along or _find_direction(pixels, silhouette)
    from_image = Affine()
    if along == "y":
        pixels, silhouette = cv2.transpose(pixels), silhouette.transposed()
        from_image = Affine.transpose()
    if view.reversed or view.mirrored:
        x, y = (-1 if flips else 1 for flips in (view.reversed, view.mirrored))
        pixels = cv2.flip(pixels, -1 if x == y else int(view.reversed))
        silhouette = replace(silhouette, mask=np.ascontiguousarray(silhouette.mask[::y, ::x]))
        shift_x = pixels.shape[1] if view.reversed else 0
        shift_y = pixels.shape[0] if view.mirrored else 0
        from_image = from_image.then(Affine(x, 0, shift_x, 0, y, shift_y))
    if (location := _locate(pixels, silhouette, view.aspect)) is None:
        return None
    is_partial = silhouette.has_company or _goes_on_unlit(pixels, location)
    is_partial = is_partial or (silhouette.backdrop.is_dark and _has_dark_end(pixels, location, view.aspect))
    return Sighting(along, pixels, silhouette.backdrop, silhouette.shades, location, is_partial, from_image)


def _find_silhouette(pixels: Pixels) -> Silhouette | None:
    height, width = pixels.shape[:2]
    if min(height, width) < _LEAST_IMAGE_PX:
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
    if largest is None or cv2.contourArea(largest) < _LEAST_BOARD_AREA * wood.size:
        return None
    mask = np.zeros_like(wood)
    cv2.drawContours(mask, [largest], -1, (1,), cv2.FILLED)
    is_beside = cv2.dilate(mask, _AROUND) > cv2.dilate(cv2.bitwise_or(mask, wood), np.ones((3, 3), np.uint8))
    beside = thumbnail.reshape(-1, 3)[np.flatnonzero(is_beside)[::3]]
    others = [contour for contour in contours if contour is not largest]
    has_company = sum(map(cv2.contourArea, others)) > _COMPANY_AREA * cv2.contourArea(largest) or any(
        _is_offcut(thumbnail, other, largest, colour.ravel()) for other in others
    )
    return Silhouette(backdrop, Shades.of(beside, colour.ravel()), mask, has_company)


def _is_offcut(thumbnail: Pixels, piece: Plane, board: Plane, colour: Plane) -> bool:
    """Tell whether a small piece is a sliver or an end that has come off the board, and not a chip or a rail."""

    def length_and_width(contour: Plane) -> tuple[int, int]:
        _, _, width, height = cv2.boundingRect(contour)
        return (height, width) if len(thumbnail) > thumbnail.shape[1] else (width, height)

    long, wide = length_and_width(piece)
    board_long, board_wide = length_and_width(board)
    if long < _OFFCUT_LENGTH * board_long and wide < _OFFCUT_WIDTH * board_wide:
        return False
    mask = np.zeros(thumbnail.shape[:2], np.uint8)
    cv2.drawContours(mask, [piece], -1, (1,), cv2.FILLED)
    shares = cv2.mean(thumbnail, mask)[:3] / (colour + 1)
    return bool(np.ptp(shares) < _OFFCUT_COLOUR * shares.mean() and shares.mean() > 0.5)


def are_full_width(widths: Sequence[float] | Plane, counted: Plane | None = None) -> Plane:
    """Tell which of the widths along a board are its own. Lost wood only ever narrows it, so those are the widest."""
    widths = np.asarray(widths)
    ranked = np.sort(widths if counted is None or counted.mean() < 0.5 else widths[counted])[::-1]
    full = ranked[int(_FULL_SHARE * len(ranked))]
    return np.abs(widths - full) <= _SAME_WIDTH * full


def full_width(widths: Sequence[float]) -> float:
    """Give the width that a board has where none of it is missing."""
    return float(np.median(np.compress(are_full_width(widths), widths)))


def _find_direction(pixels: Pixels, silhouette: Silhouette) -> Axis:
    """Take the board's longer side, unless the picture is a short frame whose edges and grain say otherwise."""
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


def _locate(pixels: Pixels, silhouette: Silhouette, aspect: float) -> Location | None:
    """Measure at full resolution, on a few lines across and along the silhouette.

    `aspect` is the size of a pixel across the board over its size along it.
    """
    height = pixels.shape[0]
    xs, tops, bottoms = _side_edges(pixels, silhouette)
    if len(xs) < 4:
        return None
    top_seen, bottom_seen = tops > 0, bottoms < height
    edges = (xs[top_seen], tops[top_seen]), (xs[bottom_seen], bottoms[bottom_seen])
    slope = _slope([edge for edge in edges if len(edge[0]) > 1], _ON_EDGE * (bottoms - tops).max())
    is_full = are_full_width(bottoms - tops, top_seen & bottom_seen)
    tops, bottoms = tops - slope * xs, bottoms - slope * xs
    top, bottom = (
        median(edge[seen if np.count_nonzero(seen) > 0.2 * np.count_nonzero(is_full) else is_full].tolist())
        for edge, seen in ((tops, top_seen & is_full), (bottoms, bottom_seen & is_full))
    )
    centre_y = (top + bottom) / 2
    ends = _ends(pixels, silhouette, slope, centre_y, bottom - top, aspect)
    if ends is None or bottom <= top:
        return None
    reach = max(centre_y - tops.min(), bottoms.max() - centre_y)
    outside = ~(top_seen & bottom_seen) & (bottoms - tops < _CUT_OFF_WIDTH * (bottom - top))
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
    """Tell whether the board goes on in the dark, beyond what was taken for its end.

    Past a true end, the belt looks the same in the board's track as beside it. Past a failed lamp it does not.
    """

    def brightness(xs: Plane, offsets: tuple[float, ...]) -> float:
        return _usual_colour(pixels, at, xs, offsets)[1]

    for first, last in ((0.0, at.start_x), (at.end_x, pixels.shape[1] - 1.0)):
        if last - first > 0.05 * (at.end_x - at.start_x) + 20:
            xs, board_xs = np.linspace(first, last, 24), np.linspace(at.start_x, at.end_x - 1, 24)
            beyond = brightness(xs, _TRACK)
            if abs(beyond - brightness(xs, _BESIDE)) > _UNLIT_CONTRAST * brightness(board_xs, _TRACK):
                return True
            # A long stretch that is blacker than the belt was never written to the file.
            if beyond == 0 and last - first > 0.25 * (at.end_x - at.start_x) and brightness(board_xs, _BESIDE) > 3:
                return True
    return False


def _has_dark_end(pixels: Pixels, at: Location, aspect: float) -> bool:
    """Tell whether an end of the board is so stained or so badly lit that it was taken for the dark belt.

    Just past that place, the board's track is then lighter or warmer than the belt beside it. So is the worn track of a
    belt, but that stays the same up to the rims of the picture.
    """
    width = pixels.shape[1]
    past = np.linspace(*_PAST_END, 12) * at.height_px * aspect
    stretches = [xs for xs in (at.start_x - past, at.end_x + past) if xs.min() >= 0 and xs.max() < width]
    if not stretches:
        return False
    wood_red = _usual_colour(pixels, at, np.linspace(at.start_x, at.end_x - 1, 24), _TRACK)[2]
    rims = [_usual_colour(pixels, at, xs, _TRACK) for xs in (np.arange(_RIM_PX), np.arange(width - _RIM_PX, width))]

    def stands_out(colour: list[float], belt: list[float]) -> bool:
        blue, _, red = np.subtract(colour, belt)
        return bool(red > _DARK_WOOD_SHARE * wood_red or red - blue > _DARK_WOOD_WARMTH)

    for xs in stretches:
        colour, beside = (_usual_colour(pixels, at, xs, offsets) for offsets in (_TRACK, _BESIDE))
        if (np.isnan(beside[0]) or stands_out(colour, beside)) and any(stands_out(colour, rim) for rim in rims):
            return True
    return False


def _usual_colour(pixels: Pixels, at: Location, xs: Plane, offsets: tuple[float, ...]) -> list[float]:
    """Give the median colour at these offsets from the centre line. It is NaN if they lie outside the picture."""
    ys = at.centre_y + at.slope * xs + np.array(offsets)[:, None] * at.height_px
    inside = (ys >= 0) & (ys < len(pixels))
    colours = pixels[ys[inside].astype(int), np.broadcast_to(xs, ys.shape)[inside].astype(int)]
    return [median(channel) if channel else np.nan for channel in colours.T.tolist()]


def _side_edges(pixels: Pixels, silhouette: Silhouette) -> tuple[Plane, Plane, Plane]:
    """Return the x of each line across the board that meets wood, and the y of both edges on it."""
    columns = np.flatnonzero(silhouette.mask.any(axis=0))
    step = pixels.shape[1] / silhouette.mask.shape[1]
    xs = np.linspace(columns[0] * step, (columns[-1] + 1) * step, _CROSS_LINES + 2)[1:-1]
    height, width = pixels.shape[:2]
    near = silhouette.near
    lines = xs.astype(int)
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
    pixels: Pixels, silhouette: Silhouette, slope: float, centre_y: float, height_px: float, aspect: float
) -> tuple[float, float] | None:
    """Return the x of the board's start and end, as a few lines along it show them."""
    height, width = pixels.shape[:2]
    near = silhouette.near
    xs = np.arange(width)
    ys = centre_y + slope * xs + _ALONG_LINES * height_px
    rows = ys.clip(0, height - 1).astype(int)
    near = near.take((np.arange(height) * len(near) // height * near.shape[1]).take(rows) + xs * near.shape[1] // width)
    wood = silhouette.backdrop.wood(pixels.reshape(-1, 3).take(rows * width + xs, axis=0))
    first, last, found = _extent((wood & near & (ys >= 0) & (ys < height)).view(np.uint8))
    if not found.any():
        return None
    # A broken end reaches as far as its longest splinters. What is missing between them is then a finding.
    first, last = first[found], last[found]
    slack = (_SAME_END + abs(slope) * aspect) * height_px * aspect
    start, end = (
        float(median(own.tolist())) for own in (first[first <= first.min() + slack], last[last >= last.max() - slack])
    )
    return start, end


def _extent(lines: Plane) -> tuple[Plane, Plane, Plane]:
    """Return where the wood on each line begins and ends, specks aside, and whether the line has any."""
    wood = cv2.morphologyEx(lines, cv2.MORPH_OPEN, np.ones((1, 5), np.uint8))
    ahead, back = wood.view(bool), cv2.flip(wood, 1).view(bool)
    return ahead.argmax(axis=1), wood.shape[1] - back.argmax(axis=1), np.asarray(ahead.any(axis=1))


def _slope(edges: list[tuple[Plane, Plane]], slack_px: float) -> float:
    """Find the slope that most points of the edges lie on, so that a broken edge does not tilt the board."""
    far = [_slopes(xs, ys, len(xs) // 2) for xs, ys in edges]
    if sum(map(len, far)) < _CROSS_LINES // 8:
        return 0.0

    def support(slope: float) -> int:
        levels = [ys - slope * xs for xs, ys in edges]
        return sum(int((np.abs(own - median(own.tolist())) <= slack_px).sum()) for own in levels)

    both = median(np.concatenate(far).tolist())
    supported = support(both)
    if supported >= 0.9 * sum(len(xs) for xs, _ in edges):
        return both
    near = np.concatenate([_slopes(xs, ys, len(xs) // 8 + 1) for xs, ys in edges])
    best = max((median(slopes.tolist()) for slopes in (*far, near)), key=support)
    return best if support(best) > 1.1 * supported else both


def _slopes(xs: Plane, ys: Plane, apart: int) -> Plane:
    """Give the slopes between points so far apart. Their median ignores corners, knots at the edge and wane."""
    count = len(xs) // apart * apart
    return (ys[apart:count] - ys[: count - apart]) / (xs[apart:count] - xs[: count - apart])
