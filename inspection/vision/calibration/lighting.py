"""Learn how unevenly a camera's pictures are lit, from the brightness of many boards at each place in them."""

from collections.abc import Sequence

import cv2
import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.imaging.locate import Sighting

_ALONG = np.linspace(0.01, 0.99, 40)  # of the board's length in the picture
_ACROSS = np.linspace(-0.42, 0.42, 11)[:, None]  # from its centre line, in board widths
_STEPS = 17  # at which gains are kept, on each axis of the picture
_DEGREE = 4
_OUTLIER = 0.15  # knots and stains count as no more than this much darker than the fit
_ROUNDS = 4
_SEEN_PERCENT = 0.5, 99.5  # beyond the places where wood was seen, the gain stays as it is there
# Light is uneven if its logarithm ranges over more than the first. Wood adds the second over the root of the faces.
# The starter model's own light ranges over 0.24, from the middle of a board to its edges.
_EVEN_RANGE, _BETWEEN_FACES = 0.28, 0.3
_MOST_GAIN = 3.0
_CALM_WOOD_RANK = 0.65  # by brightness: the calm wood, on which contrast is measured, is the paler


def sample_light(seen: Sighting) -> Plane:
    """Return a row for each of some points on the wood.

    It holds x and y in shares of the picture, the logarithm of the brightness, and the levels of blue, green and red.
    """
    place, (height, width) = seen.location, seen.pixels.shape[:2]
    xs = place.start_x + _ALONG * (place.end_x - place.start_x)
    ys = place.centre_y + place.slope * xs + _ACROSS * place.height_px
    inside = (ys >= 0) & (ys < height)
    xs, ys = np.broadcast_to(xs, ys.shape)[inside], ys[inside]
    colours = seen.pixels[ys.astype(int), xs.astype(int).clip(0, width - 1)]
    light = np.log(cv2.cvtColor(colours[None], cv2.COLOR_BGR2GRAY)[0] + 1.0)
    size = (width, height) if seen.along == "x" else (height, width)
    return np.column_stack([seen.from_image.inverse().apply(np.column_stack([xs, ys])) / size, light, colours])


def calm_colour(pictures: Sequence[Plane]) -> Plane:
    """Return the colour of the calm wood in pictures whose light has been sampled."""
    return np.asarray(np.quantile(np.concatenate(pictures)[:, 3:], _CALM_WOOD_RANK, axis=0))


def fit_light(pictures: Sequence[Plane], faces: int, gamma: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the gains in x and in y that even out these pictures' light. An evenly lit axis gets none."""
    # Each board has a brightness of its own, so only differences within a picture count.
    terms = np.concatenate([_centred(np.hstack([_terms(one[:, 0]), _terms(one[:, 1])])) for one in pictures])
    light = np.concatenate([_centred(one[:, 2]) for one in pictures])
    weights = np.zeros(terms.shape[1])
    steadied = terms.T @ terms + 1e-4 * len(terms) * np.eye(len(weights))  # a board may fill little of one axis
    for turn in range(_ROUNDS):
        rest = light - terms @ weights
        weights += np.linalg.solve(steadied, terms.T @ (rest.clip(-_OUTLIER, _OUTLIER) if turn else rest))
    places = np.concatenate(pictures)
    even_range = gamma * (_EVEN_RANGE + _BETWEEN_FACES / np.sqrt(faces))
    return _gains(weights[:_DEGREE], places[:, 0], even_range), _gains(weights[_DEGREE:], places[:, 1], even_range)


def _gains(weights: Plane, places: Plane, even_range: float) -> tuple[float, ...]:
    steps = np.linspace(0, 1, _STEPS).clip(*np.percentile(places, _SEEN_PERCENT))
    light = _terms(steps) @ weights
    if np.ptp(light) < even_range:
        return ()
    gains = np.exp(np.median(light) - light).clip(1 / _MOST_GAIN, _MOST_GAIN)
    return tuple(gains.round(3).tolist())


def _terms(shares: Plane) -> Plane:
    return np.polynomial.legendre.legvander(2 * shares - 1, _DEGREE)[:, 1:]


def _centred(values: Plane) -> Plane:
    return np.asarray(values - values.mean(axis=0))
