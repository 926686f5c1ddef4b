"""Find wood that is unlike all clear wood in training, and that no finding explains.

Each place on a strip is described by its colour and roughness, both as they are and against the wood before and after
it. Each description is compared with typical ones from the training boards.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.geometry import Box, sum_rows
from inspection.vision.imaging.level import GRID_PX
from inspection.vision.imaging.strip import board_box_in, halved

_TYPES = 16  # the typical places that are kept for each description
_PLACES_PER_FACE = 400
_USUAL_SHARE = 0.97  # of the training faces, that show no anomaly in one description
_WIDE_CELLS, _NEAR_CELLS, _SURROUNDING_CELLS = (6, 2), (4, 2), (31, 1)


@dataclass(frozen=True)
class NormalPrototype:
    """One description of clear wood, as a model's card keeps it."""

    whitening: list[list[float]]
    types: list[list[float]]
    limit: float


def most_anomalous_place(
    half: Pixels, board: Box, explained: Iterable[Box], normal_prototypes: Sequence[NormalPrototype]
) -> tuple[float, float, float]:
    """Return the highest anomaly score on the board, where 1 is the limit, and its x and y.

    `half` is the strip at half its size. The boxes and the answer are in the pixels of the whole strip.
    """
    return max(
        _most_anomalous(*one, own)
        for one, own in zip(_describe(half, board, explained), normal_prototypes, strict=True)
    )


def learn_normal_prototypes(faces: Iterable[tuple[Pixels, Sequence[Box]]]) -> list[NormalPrototype]:
    """Learn what clear wood looks like from strips, each with the boxes of its defects.

    The boxes should not include roller marks, since anomalous wood may lie under those.
    """
    described = [_describe(halved(pixels), board_box_in(pixels), boxes) for pixels, boxes in faces]
    return [_learn(own) for own in zip(*described, strict=True)]


def _learn(faces: Sequence[tuple[Plane, Plane]]) -> NormalPrototype:
    random = np.random.default_rng(0)
    sample = np.concatenate([random.permutation(cells[clear])[:_PLACES_PER_FACE] for cells, clear in faces])
    whitening = np.linalg.inv(np.linalg.cholesky(np.cov(sample.T) + 1e-6 * np.eye(sample.shape[1]))).T
    cv2.setRNGSeed(0)
    points, rounds = (sample @ whitening).astype(np.float32), (cv2.TERM_CRITERIA_MAX_ITER, 30, 0.0)
    types = cv2.kmeans(points, _TYPES, np.zeros(0), rounds, 1, cv2.KMEANS_PP_CENTERS)[2]
    shape = whitening.round(3).tolist(), types.astype(float).round(2).tolist()
    worst = [_most_anomalous(cells, clear, NormalPrototype(*shape, 1.0))[0] for cells, clear in faces]
    return NormalPrototype(*shape, round(float(np.quantile(worst, _USUAL_SHARE)), 2))


def _describe(half: Pixels, board: Box, explained: Iterable[Box]) -> list[tuple[Plane, Plane]]:
    """Return each description of the cells, with the cells for which it holds."""
    cells = _measure(half)
    clear = _unexplained(cells, board, explained)

    def averaged(values: Plane, window: tuple[int, int]) -> tuple[Plane, Plane]:
        sums, shares = (
            cv2.blur(part, window, borderType=cv2.BORDER_CONSTANT) for part in (values * clear[..., None], clear)
        )
        return sums / (shares[..., None] + 1e-6), clear * shares > 0.7

    return [averaged(cells, _WIDE_CELLS), averaged(cells - averaged(cells, _SURROUNDING_CELLS)[0], _NEAR_CELLS)]


def _measure(half: Pixels) -> Plane:
    """Describe each cell by the logarithms of its brightness, two colour ratios, and roughness along and across."""

    def by_cell(values: Pixels) -> Plane:
        side = GRID_PX // 2
        size = half.shape[1] // side, len(half) // side
        means = sum_rows(values, side) / np.float32(side)
        return np.rint(cv2.resize(means, size, interpolation=cv2.INTER_AREA)) + 8

    grey = cv2.copyMakeBorder(cv2.extractChannel(half, 1), 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    changes = cv2.absdiff(grey[1:-1, 2:], grey[1:-1, :-2]), cv2.absdiff(grey[2:, 1:-1], grey[:-2, 1:-1])
    along, across = (by_cell(cv2.convertScaleAbs(change, change, 4)) for change in changes)
    blue, green, red = cv2.split(by_cell(half))
    return np.log(np.dstack([green, red / green, blue / green, along / green, across / green]))


def _unexplained(cells: Plane, board: Box, explained: Iterable[Box]) -> Plane:
    """Give 1 for the cells that lie well within the board and clear of every finding, and 0 for the others."""
    clear = np.zeros(cells.shape[:2], np.float32)
    boxes = np.array([board, *explained]) / GRID_PX
    margins = np.array([-2] + [1] * (len(boxes) - 1))[:, None]
    touched = np.hstack([np.floor(boxes[:, :2]) - margins, np.ceil(boxes[:, :2] + boxes[:, 2:]) + margins])
    for index, (left, top, right, bottom) in enumerate(touched.clip(0).astype(int).tolist()):
        clear[top:bottom, left:right] = index == 0
    return clear


def _most_anomalous(cells: Plane, clear: Plane, prototype: NormalPrototype) -> tuple[float, float, float]:
    points = np.array(prototype.whitening, np.float32).T @ cells.reshape(clear.size, -1).T
    types = np.array(prototype.types, np.float32)
    nearest = ((types**2).sum(axis=1, keepdims=True) - 2 * types @ points).min(axis=0)
    squares = ((points**2).sum(axis=0) + nearest).reshape(clear.shape) * clear
    row, column = np.unravel_index(squares.argmax(), squares.shape)
    return math.sqrt(max(squares.max(), 0)) / prototype.limit, float(column * GRID_PX), float(row * GRID_PX)
