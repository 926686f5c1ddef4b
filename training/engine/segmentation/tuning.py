"""Choose each head's thresholds, and score a model.

Thresholds are tuned on the validation faces, steadied by the training faces: two dozen faces may hold five labels
of a class, and the best threshold for those five is mostly luck.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from statistics import fmean

import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.classes import DIRT
from inspection.vision.defects.regions import find_regions, head_logits, is_line
from inspection.vision.geometry import Box
from inspection.vision.metrics import Matches, match_boxes, span_iou
from inspection.vision.nets.card import Head, StripCard, Thresholds
from inspection.vision.nets.maps import Maps
from inspection.vision.nets.scores import Clues
from training.engine.snapshot import Sample

Network = Callable[[Pixels], Maps]

_MIN_LABELS = 5  # with fewer, a search would only fit noise
_AMPLE_LABELS = 500  # with so many on the validation faces, the training faces would only mislead
_COMMON_LABELS = 5  # a face, from which a defect is not rare
_RARE_RECALL_WEIGHT = 4  # this is F2: missing a rare defect costs more than a second look
_VAL_WEIGHT = 2  # a validation face counts as this many training faces
_LUCK = 0.3  # two like models disagree on about a tenth of the labels, and this is the root of that share
_SEARCH_LUCK = 2.5  # the luckiest of hundreds of settings has so many times the luck of one
_GROWS = 0.15, 0.2, 0.27, 0.35, 0.45, 0.55, 0.65, 0.75
_SCORES = tuple((1 / (1 + np.exp(-np.arange(0, 6.1, 0.25)))).round(4).tolist())  # even steps in log-odds
_LENGTHS_MM = {True: (40.0, 80.0, 110.0), False: (0.0, 12.0, 25.0)}  # by whether the head is periodic
_GAPS_MM, _LONG_RATIO = (0.0, 15.0, 45.0), 4.0
_PAINTED_GROW, _MIN_PAINTED_SCORE, _QUIET_SHARE = 0.5, 0.85, 0.97  # the last is of the real faces
_CLEAN_SHARE = 0.8  # real faces are often dirty, and nobody has labelled that


@dataclass(frozen=True)
class Hit:
    """A hit is what tuning keeps of a region that the network has found."""

    defect: str
    score: float
    peak: float
    box: Box
    is_line: bool
    clues: Clues


Faces = Sequence[tuple[list[Hit], Sample]]


def luck(labels: int) -> float:
    """Return how far apart two equally good models may score on so many labels."""
    return _LUCK / math.sqrt(max(labels, 1))


def tune(
    card: StripCard,
    candidates: Sequence[Head],
    network: Network,
    samples: Sequence[Sample],
    inherited: Sequence[Head] = (),
) -> StripCard:
    """Give each head its best thresholds. `candidates` holds each head, some with a choice of refiners.

    An `inherited` head stays as it is, unless another setting is better by more than luck.
    """
    candidates = [
        replace(head, thresholds=replace(head.thresholds, gap_mm=gap_mm))
        for head in candidates
        for gap_mm in _gaps_mm(head, samples)
    ]
    loose = [_loosened(head, grow) for head in candidates for grow in _GROWS]
    found = survey(loose, network, samples, card.mm_per_px)
    choices = defaultdict(list)
    for index, head in enumerate(candidates):
        by_grow = found[index * len(_GROWS) :][: len(_GROWS)]
        choices[head.name].append(_tune(head, by_grow, card.mm_per_px, head in inherited))
    return replace(card, heads=tuple(max(choices[head.name], key=lambda choice: choice[0])[1] for head in card.heads))


def _gaps_mm(head: Head, samples: Sequence[Sample]) -> Sequence[float]:
    """Return the gaps to try. Only what is long may be found in pieces, and with too few labels the setting stays."""
    boxes = np.array([box for sample in samples for box in label_boxes(head.classes, sample)]).reshape(-1, 4)
    is_long = len(boxes) >= _MIN_LABELS and np.median(boxes[:, 2] / boxes[:, 3].clip(1)) > _LONG_RATIO
    return _GAPS_MM if is_long and not head.periodic else (head.thresholds.gap_mm,)


def _loosened(head: Head, grow: float) -> Head:
    """Let the head find all that any threshold might keep, and rank it by the network's own opinion."""
    return replace(head, thresholds=Thresholds(grow, _SCORES[0], gap_mm=head.thresholds.gap_mm), formulas={})


def merit(card: StripCard, network: Network, samples: Sequence[Sample]) -> float:
    """Rate a network whose thresholds are not tuned yet. Each head counts by the root of its number of labels."""
    heads = [_loosened(replace(head, refiner=None), head.thresholds.grow) for head in card.heads]
    total = weights = 0.0
    for head, faces in zip(heads, survey(heads, network, samples, card.mm_per_px, by_spans=True), strict=True):
        if count := _label_count(head, faces):
            if head.periodic or not all(sample.is_outlined(head.classes) for _, sample in faces):
                own = max(_spans(head, faces, peak) for peak in _SCORES)
            else:
                named = [matches for name in head.classes if (matches := _matches((name,), faces)).labels]
                own = fmean(
                    [_matches(head.classes, faces).average_precision, fmean(m.average_precision for m in named)]
                )
            total, weights = total + own * count**0.5, weights + count**0.5
    return total / weights if weights else 0.0


def quieten(card: StripCard, lengths_mm: Mapping[str, float], network: Network, samples: Sequence[Sample]) -> StripCard:
    """Give the heads that learn from painted labels these least lengths, and thresholds as low as real faces allow."""
    loose = [
        replace(head, thresholds=Thresholds(_PAINTED_GROW, _MIN_PAINTED_SCORE, lengths_mm[head.name]))
        for head in card.heads
        if head.name in lengths_mm
    ]
    quiet = {}
    for head, surveyed in zip(loose, survey(loose, network, samples, card.mm_per_px), strict=True):
        faces = [(hits, sample) for hits, sample in surveyed if not label_boxes(head.classes, sample)]
        peaks = [
            max((hit.peak for hit in hits), default=_MIN_PAINTED_SCORE)
            for hits, sample in faces
            for _ in range(_VAL_WEIGHT if sample.split == "val" else 1)
        ]
        share = _CLEAN_SHARE if head.name == DIRT else _QUIET_SHARE
        least = _just_above(float(np.quantile(peaks or [_MIN_PAINTED_SCORE], share, method="lower")))
        # The network may hesitate between a scratch and a crack, but sound wood seldom shows such a line.
        line = _just_above(max([_MIN_PAINTED_SCORE, *(hit.peak for hits, _ in faces for hit in hits if hit.is_line)]))
        thresholds = replace(head.thresholds, score=least, line_score=line if line < least else None)
        quiet[head.name] = replace(head, thresholds=thresholds)
    return replace(card, heads=tuple(quiet.get(head.name, head) for head in card.heads))


def _just_above(peak: float) -> float:
    return min(round(peak + (1 - peak) / 20, 5), 0.99999)


def score(card: StripCard, network: Network, samples: Sequence[Sample]) -> dict[str, float]:
    """Return the figures that a card shows for these faces."""
    scores: dict[str, float] = {}
    precisions = []
    for head, faces in zip(card.heads, survey(card.heads, network, samples, card.mm_per_px), strict=True):
        if not _label_count(head, faces):
            continue
        if head.periodic:
            scores[f"{head.name}_iou"] = _spans(head, faces, 0)
            continue
        scores[f"{head.name}_f1"] = _matches(head.classes, faces).f1
        for name in head.classes:
            if (matches := _matches((name,), faces)).labels:
                scores[f"{name}_ap50"] = matches.average_precision
                precisions.append(matches.average_precision)
    if precisions:
        scores["map50"] = sum(precisions) / len(precisions)
    return {name: round(value, 3) for name, value in scores.items()}


def survey(
    heads: Sequence[Head], network: Network, samples: Iterable[Sample], mm_per_px: float, by_spans: bool = False
) -> list[Faces]:
    """Return what each head finds on the faces that were checked for it. Only one face's maps are held at a time.

    Unless the findings are to be judged `by_spans`, a face counts only if its labels say where across it they lie.
    """
    found: list[list[tuple[list[Hit], Sample]]] = [[] for _ in heads]
    for sample in samples:
        pixels = np.array(sample.pixels)
        maps = network(pixels)
        # Neighbours that differ only in their thresholds share their logits.
        for _, group in groupby(enumerate(heads), lambda pair: (pair[1].name, pair[1].refiner)):
            alike = dict(group)
            first = heads[min(alike)]
            if (
                sample.checked.issuperset(first.classes)
                if first.periodic or by_spans
                else sample.is_outlined(first.classes)
            ):
                logits = head_logits(maps, first, pixels, mm_per_px)
                for index, head in alike.items():
                    regions = find_regions(logits, maps, head, mm_per_px)
                    hits = [
                        Hit(r.defect, r.score, r.peak, r.box, is_line(r.outline, mm_per_px), r.clues)
                        for r in regions
                        if r.clues
                    ]
                    found[index].append((hits, sample))
    return list(found)


def _tune(head: Head, by_grow: Sequence[Faces], mm_per_px: float, is_inherited: bool) -> tuple[float, Head]:
    """Choose the best setting once each is averaged with its neighbours, since a lone peak is usually luck."""
    if _label_count(head, by_grow[0]) < _MIN_LABELS:
        return 0.0, head
    on_val = [[(hits, sample) for hits, sample in faces if sample.split == "val"] for faces in by_grow]
    if _label_count(head, on_val[0]) >= _AMPLE_LABELS:
        by_grow = on_val
    recall_weight = 1 if _label_count(head, by_grow[0]) >= _COMMON_LABELS * len(by_grow[0]) else _RARE_RECALL_WEIGHT
    lengths = _LENGTHS_MM[head.periodic]
    merit = np.zeros((len(lengths), len(_GROWS), len(_SCORES)))
    for (i, length_mm), (j, faces) in product(enumerate(lengths), enumerate(by_grow)):
        kept = [([hit for hit in hits if max(hit.box[2:]) * mm_per_px >= length_mm], sample) for hits, sample in faces]
        kept += [face for face in kept if face[1].split == "val"] * (_VAL_WEIGHT - 1)
        merit[i, j] = _merits(head, kept, recall_weight)
    padded = np.pad(merit, ((0, 0), (1, 1), (1, 1)), mode="edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2)).mean(axis=(3, 4))
    smooth = (merit + 3 * around) / 4
    if is_inherited:
        now = head.thresholds
        place = _nearest(lengths, now.min_length_mm), _nearest(_GROWS, now.grow), _nearest(_SCORES, now.score)
        to_beat = smooth[place] + _SEARCH_LUCK * luck(_label_count(head, by_grow[0]))
        if to_beat >= smooth.max():
            return float(to_beat), head
    length, grow, peak = np.unravel_index(smooth.argmax(), smooth.shape)
    thresholds = Thresholds(_GROWS[grow], _SCORES[peak], lengths[length], gap_mm=head.thresholds.gap_mm)
    return float(smooth.max()), replace(head, thresholds=thresholds)


def _nearest(steps: Sequence[float], value: float) -> int:
    return int(np.abs(np.subtract(steps, value)).argmin())


def _merits(head: Head, faces: Faces, recall_weight: int) -> Plane:
    """Rate each score threshold by the IoU of spans, or by an F-score in which a miss counts so many times."""
    if head.periodic:
        return np.array([_spans(head, faces, peak) for peak in _SCORES])
    matches = _matches(
        head.classes, [([replace(hit, score=hit.peak) for hit in hits], sample) for hits, sample in faces]
    )
    kept = [matches.hits[matches.scores >= peak] for peak in _SCORES]
    return np.array([(1 + recall_weight) * hits.sum() / (len(hits) + recall_weight * matches.labels) for hits in kept])


def label_boxes(classes: Sequence[str], sample: Sample) -> list[Box]:
    return [shape.box for shape in sample.labels if shape.defect in classes]


def _label_count(head: Head, faces: Faces) -> int:
    return sum(len(label_boxes(head.classes, sample)) for _, sample in faces)


def _spans(head: Head, faces: Faces, peak: float) -> float:
    return span_iou(
        [([hit.box for hit in hits if hit.peak >= peak], label_boxes(head.classes, sample)) for hits, sample in faces]
    )


def _matches(classes: Sequence[str], faces: Faces) -> Matches:
    return match_boxes(
        [
            ([(hit.score, hit.box) for hit in hits if hit.defect in classes], label_boxes(classes, sample))
            for hits, sample in faces
        ]
    )
