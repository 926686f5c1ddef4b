"""Turn the network's maps into outlined regions of the strip."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Plane, Points
from .card import COARSE_STRIDE, Layer
from .geometry import trace

_FINE_ZOOM, _COARSE_ZOOM = 4, 4  # maps are smooth, so an outline is traced on an enlarged map


@dataclass(frozen=True)
class Maps:
    """Logits, channels first."""

    fine: Plane
    coarse: Plane


@dataclass(frozen=True)
class Region:
    defect: str
    score: float
    outline: Points  # in strip pixels
    peak: float  # the value that the layer's score threshold is held against


def find_regions(maps: Maps, layer: Layer, mm_per_px: float) -> Iterator[Region]:
    """Regions grow from a sure core down to a lower threshold, so that faint ends stay with their finding."""
    limits = layer.thresholds
    logits = (maps.coarse if layer.periodic else maps.fine)[layer.channel]
    cell_mm = layer.stride * mm_per_px
    grow, bridge = _logit(limits.grow), round(limits.bridge_mm / cell_mm / 2)
    mask = (logits > grow).view(np.uint8)
    if not cv2.hasNonZero(mask):
        return
    for contour in cv2.findContours(_bridged(mask, bridge), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if width * cell_mm < limits.min_length_mm:
            continue
        left, top = max(0, x - 1), max(0, y - 1)
        window = logits[top : y + height + 1, left : x + width + 1]
        inside = np.zeros(window.shape, np.uint8)
        cv2.drawContours(inside, [contour], -1, (1,), cv2.FILLED, offset=(-left, -top))
        peak = _peak(window[inside.view(bool)])
        if peak < limits.score:
            continue
        # A neighbour that reaches into the window must not become part of this outline.
        window = np.where(
            inside, np.maximum(window, np.float32(grow + 0.05)), np.minimum(window, np.float32(grow - 0.05))
        )
        zoom = _COARSE_ZOOM if layer.periodic else _FINE_ZOOM
        enlarged = cv2.resize(window, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR) > grow
        blob = enlarged.view(np.uint8) | cv2.erode(
            cv2.resize(inside, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST), np.ones((3, 3), np.uint8)
        )
        outline = cv2.approxPolyDP(trace(blob).astype(np.float32), 0.9, True)[:, 0]
        outline = (outline / zoom + (left, top)) * layer.stride
        defect, certainty = _name(maps, layer, outline)
        yield Region(defect, peak * certainty, outline, peak)


def _bridged(mask: Plane, cells: int) -> Plane:
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((1, 2 * cells + 1), np.uint8)) if cells else mask


def _peak(logits: Plane) -> float:
    """The mean of the surest third, which one stray cell cannot raise."""
    surest = np.sort(logits)[-max(1, len(logits) // 3) :]
    return 1 / (1 + math.exp(-max(float(surest.mean()), -30.0)))


def _name(maps: Maps, layer: Layer, outline: Points) -> tuple[str, float]:
    if layer.naming_channel is None:
        return layer.classes[0], 1.0
    (left, top), (right, bottom) = outline.min(axis=0) / COARSE_STRIDE, outline.max(axis=0) / COARSE_STRIDE
    inset_x, inset_y = (right - left) / 4, (bottom - top) / 4
    votes = maps.coarse[
        layer.naming_channel : layer.naming_channel + len(layer.classes),
        int(top + inset_y) : int(bottom - inset_y) + 1,
        int(left + inset_x) : int(right - inset_x) + 1,
    ].mean(axis=(1, 2))
    odds = np.exp(votes - votes.max())
    return layer.classes[int(odds.argmax())], float(1 / odds.sum())


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
