"""Fit each class's score formula on the validation faces, so that findings scored 80% are right four times in five."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.geometry import Box
from inspection.vision.metrics import covered_length, match_boxes
from inspection.vision.nets.card import Head, StripCard
from inspection.vision.nets.scores import UNFITTED_FORMULA, Clues
from training.engine.snapshot import Sample

from .tuning import Faces, Network, label_boxes, survey

# How far a formula's constant, and each of its weights, is expected to lie from the one that the fit starts with.
_CONSTANT_SPREAD, _WEIGHT_SPREADS = 2.0, (0.5, 1.0, 0.7, 0.7, 0.2)
_TRUSTED_SPREAD_SHARE = 0.25
_STEPS = 200
_LEAST_COVER = 0.5  # of a run of roller marks by labelled ones


def calibrate(
    card: StripCard, network: Network, samples: Sequence[Sample], trusts_inherited: bool = False
) -> StripCard:
    """Give each class a formula. One with no label on these faces keeps the formula that it inherited.

    A retrained network is much like the one whose formulas it has, so it takes more findings to move those.
    """
    trusted = {name for head in card.heads for name in head.formulas} if trusts_inherited else set()
    started = [replace(head, formulas=_starting_formulas(head)) for head in card.heads]
    heads = []
    for head, faces in zip(started, survey(started, network, samples, card.mm_per_px), strict=True):
        formulas = dict(head.formulas)
        for name in head.classes:
            if _has_labels(name, faces) and (judged := _judge(head, name, faces)):
                clues, right = zip(*judged, strict=True)
                spread_share = _TRUSTED_SPREAD_SHARE if name in trusted else 1.0
                formulas[name] = fit_formula(clues, right, formulas[name], spread_share)
        heads.append(replace(head, formulas=formulas))
    return replace(card, heads=tuple(heads))


def _starting_formulas(head: Head) -> dict[str, list[float]]:
    return {name: head.formulas.get(name, list(UNFITTED_FORMULA)) for name in head.classes}


def _has_labels(name: str, faces: Faces) -> bool:
    return any(label_boxes((name,), sample) for _, sample in faces)


def _judge(head: Head, name: str, faces: Faces) -> list[tuple[Clues, bool]]:
    """Pair the clues of each finding of this class with whether it is right."""
    judged: list[tuple[Clues, bool]] = []
    for hits, sample in faces:
        own = sorted((hit for hit in hits if hit.defect == name), key=lambda hit: -hit.peak)
        right = are_right([hit.box for hit in own], label_boxes((name,), sample), head.periodic)
        judged += zip((hit.clues for hit in own), right, strict=True)
    return judged


def are_right(boxes: Sequence[Box], labels: Sequence[Box], is_periodic: bool) -> list[bool]:
    """Tell which findings, surest first, match a label. A run of marks does if labels cover half of its length."""
    if not is_periodic:
        return list(match_boxes([([(-rank, box) for rank, box in enumerate(boxes)], labels)]).hits)
    labelled = covered_length(labels)
    return [labelled + box[2] - covered_length([*labels, box]) >= _LEAST_COVER * box[2] for box in boxes]


def fit_formula(
    clues: Sequence[Clues], right: Sequence[bool], start: Sequence[float], spread_share: float = 1.0
) -> list[float]:
    """Fit a logistic regression that is drawn towards the starting formula, which a few findings then hardly move."""
    values = np.array(clues)
    middle = values.mean(axis=0)  # measured from here, a weight says nothing about the mean score
    inputs = np.column_stack([np.ones(len(values)), values - middle])
    prior: Plane = np.array([start[0] + middle @ start[1:], *start[1:]])
    stiffness = np.diag(1 / (spread_share * np.array([_CONSTANT_SPREAD, *_WEIGHT_SPREADS])) ** 2)
    # With the greatest curvature that the loss can have, no step overshoots.
    weights, step = prior, np.linalg.inv(inputs.T @ inputs / 4 + stiffness)
    for _ in range(_STEPS):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        weights = weights - step @ (inputs.T @ (chances - right) + stiffness @ (weights - prior))
    return [round(float(weight), 4) for weight in (weights[0] - middle @ weights[1:], *weights[1:])]
