"""Choose each layer's thresholds on the validation faces, and score a model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from inspection.vision.card import Card, Layer, Thresholds
from inspection.vision.geometry import Box, bounds
from inspection.vision.metrics import Matches, match_boxes, span_iou
from inspection.vision.regions import Maps, Region, find_regions

from .snapshot import Sample

Seen = Sequence[tuple[Sample, Maps]]
_Found = list[tuple[list[Region], Sample]]

_MIN_LABELS = 5  # with fewer, a search would only fit noise
_SCORES = tuple((1 / (1 + np.exp(-np.arange(-0.5, 6.6, 0.25)))).round(4).tolist())  # even steps in log-odds


def tune(card: Card, seen: Seen) -> Card:
    return replace(
        card, layers=tuple(replace(layer, thresholds=_tune(layer, seen, card.mm_per_px)) for layer in card.layers)
    )


def score(card: Card, seen: Seen) -> dict[str, float]:
    scores: dict[str, float] = {}
    precisions = []
    for layer in card.layers:
        found = _find(layer, seen, card.mm_per_px)
        if not _label_count(layer, seen):
            continue
        if layer.periodic:
            scores[f"{layer.name}_iou"] = _span_iou(layer, found, 0)
            continue
        scores[f"{layer.name}_f1"] = _matches(layer.classes, found).f1
        for name in layer.classes:
            if (matches := _matches((name,), found)).labels:
                scores[f"{name}_ap50"] = matches.average_precision
                precisions.append(matches.average_precision)
    if precisions:
        scores["map50"] = sum(precisions) / len(precisions)
    return {name: round(value, 3) for name, value in scores.items()}


def _tune(layer: Layer, seen: Seen, mm_per_px: float) -> Thresholds:
    """The best setting on the grid once each is averaged with its neighbours, since a lone peak is usually luck."""
    if _label_count(layer, seen) < _MIN_LABELS:
        return layer.thresholds
    grows = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8
    shapes = (
        [(length, 0.0) for length in (40.0, 80.0, 110.0)] if layer.periodic else list(product((0.0, 15.0), (0.0, 25.0)))
    )
    merit = np.zeros((len(shapes), len(grows), len(_SCORES)))
    for (i, shape), (j, grow) in product(enumerate(shapes), enumerate(grows)):
        found = _find(replace(layer, thresholds=Thresholds(grow, _SCORES[0], *shape)), seen, mm_per_px)
        merit[i, j] = _merits(layer, found)
    padded = np.pad(merit, ((0, 0), (1, 1), (1, 1)), mode="edge")
    smooth = merit * 3 + np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2)).sum(axis=(3, 4))
    best = np.unravel_index(smooth.argmax(), smooth.shape)
    return Thresholds(grows[best[1]], _SCORES[best[2]], *shapes[best[0]])


def _merits(layer: Layer, found: _Found) -> list[float]:
    """For each score threshold. Common defects are tuned for F1; rare ones, where a miss costs more, for F2."""
    if layer.periodic:
        return [_span_iou(layer, found, threshold) for threshold in _SCORES]
    by_peak = [([replace(region, score=region.peak) for region in regions], sample) for regions, sample in found]
    matches = _matches(layer.classes, by_peak)
    recall_weight = 1 if len(layer.classes) > 1 else 4
    kept = [matches.hits[matches.scores >= threshold] for threshold in _SCORES]
    return [(1 + recall_weight) * hits.sum() / (len(hits) + recall_weight * matches.labels) for hits in kept]


def _find(layer: Layer, seen: Seen, mm_per_px: float) -> _Found:
    return [
        (list(find_regions(maps, layer, mm_per_px)), sample)
        for sample, maps in seen
        if sample.checked.issuperset(layer.classes)
    ]


def _labels(classes: Sequence[str], sample: Sample) -> list[Box]:
    return [shape.box for shape in sample.shapes if shape.defect in classes]


def _label_count(layer: Layer, seen: Seen) -> int:
    return sum(len(_labels(layer.classes, sample)) for sample, _ in seen if sample.checked.issuperset(layer.classes))


def _span_iou(layer: Layer, found: _Found, threshold: float) -> float:
    return span_iou(
        [
            ([bounds(r.outline) for r in regions if r.peak >= threshold], _labels(layer.classes, sample))
            for regions, sample in found
        ]
    )


def _matches(classes: Sequence[str], found: _Found) -> Matches:
    return match_boxes(
        [
            ([(r.score, bounds(r.outline)) for r in regions if r.defect in classes], _labels(classes, sample))
            for regions, sample in found
        ]
    )
