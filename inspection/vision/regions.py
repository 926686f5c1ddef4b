"""Turn the network's maps into outlined regions of the strip."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .arrays import Pixels, Plane, Points
from .card import COARSE_STRIDE, FINE_STEP, Layer
from .gauge import gauged, take_readings
from .geometry import Box, bounds, trace

_ZOOM = 4  # maps are smooth, so an outline is traced on an enlarged map


@dataclass(frozen=True)
class Maps:
    """Logits, channels first. Integers count in steps of `FINE_STEP`."""

    fine: Plane
    coarse: Plane


@dataclass(frozen=True, eq=False)
class Region:
    defect: str
    score: float
    outline: Points  # in strip pixels
    peak: float  # the value that the layer's score threshold is held against

    @cached_property
    def box(self) -> Box:
        return bounds(self.outline)


def layer_logits(maps: Maps, layer: Layer, pixels: Pixels, mm_per_px: float) -> Plane:
    logits = (maps.coarse if layer.periodic else maps.fine)[layer.channel]
    return gauged(layer.gauge, *take_readings(pixels, logits, mm_per_px)) if layer.gauge else logits


def find_regions(logits: Plane, maps: Maps, layer: Layer, mm_per_px: float) -> Iterator[Region]:
    """Regions grow from a sure core down to a lower threshold, so that faint ends stay with their finding."""
    limits = layer.thresholds
    cell_mm = layer.stride * mm_per_px
    grow = _logit(limits.grow)
    unit = np.float32(FINE_STEP if logits.dtype == np.int8 else 1)
    mask = (logits > (math.floor(grow / unit) if logits.dtype == np.int8 else grow)).view(np.uint8)
    if not cv2.hasNonZero(mask):
        return
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if (max(width, height) + 1) * cell_mm < limits.min_length_mm:
            continue
        left, top = max(0, x - 1), max(0, y - 1)
        window = logits[top : y + height + 1, left : x + width + 1] * unit
        if cv2.minMaxLoc(window)[1] < _logit(limits.score):
            continue
        inside = np.zeros(window.shape, np.uint8)
        cv2.drawContours(inside, [contour], -1, (1,), cv2.FILLED, offset=(-left, -top))
        peak = _peak(window[inside.view(bool)])
        if peak >= limits.score:
            outline = (_outline(window - np.float32(grow), inside) + np.array((left, top))) * layer.stride
            if max(bounds(outline)[2:]) * mm_per_px >= limits.min_length_mm:
                defect, certainty = _name(maps, layer, outline)
                yield Region(defect, peak * certainty, outline, peak)


def _outline(excess: Plane, inside: Plane) -> Points:
    """Where the map crosses its threshold, to a fraction of a cell."""
    # A neighbour that reaches into the window is kept out, and a hole is filled.
    excess = np.where(inside, np.where(excess > 0, excess, 1), np.minimum(excess, 0))
    blob: Plane = (cv2.resize(excess, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_LINEAR) > 0).view(np.uint8)
    if len(cv2.findContours(blob, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]) != 1:  # a thin neck has parted
        blob |= cv2.resize(inside, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_NEAREST)
    outline = trace(blob)
    simple = cv2.approxPolyDP(outline.astype(np.float32), 1.0, True)[:, 0]
    return (simple if len(simple) > 3 else outline) / _ZOOM


def _peak(logits: Plane) -> float:
    """The mean of the surest third, which one stray cell cannot raise."""
    surest = np.sort(logits)[-max(1, len(logits) // 3) :]
    return 1 / (1 + math.exp(-float(surest.sum()) / len(surest)))


def _name(maps: Maps, layer: Layer, outline: Points) -> tuple[str, float]:
    if layer.naming_channel is None:
        return layer.classes[0], 1.0
    x, y, width, height = (value / COARSE_STRIDE for value in bounds(outline))
    middle = maps.coarse[
        layer.naming_channel : layer.naming_channel + len(layer.classes),
        int(y + height / 4) : int(y + height * 3 / 4) + 1,
        int(x + width / 4) : int(x + width * 3 / 4) + 1,
    ]
    votes = middle.sum(axis=(1, 2)) / middle[0].size
    odds = np.exp(votes - votes.max())
    return layer.classes[int(odds.argmax())], float(1 / odds.sum())


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
