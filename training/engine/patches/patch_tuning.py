"""Choose a patch model's thresholds on the validation patches."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.nets.card import MAX_CONFIDENCE_POWER, DamagePatchCard, SpeciesCard
from inspection.vision.nets.patch_net import Discriminant
from inspection.vision.species.identification import chances, weigh

from .discriminant import HeldBack

_KNOWN_SHARE = 0.975  # of the boards of a learned species, which are not to be called unknown
_SLACK = 1.5  # of the two plain distances, which are there for what the third misses
_SURE_FROM = 0.5, 0.6, 0.7
_CONFIDENCE_POWERS = np.geomspace(0.5, MAX_CONFIDENCE_POWER, 17).tolist()
_COST_OF_WRONG = 3  # a wrong name, against a right one


def tune_damage(card: DamagePatchCard, discriminant: Discriminant, val: HeldBack) -> DamagePatchCard:
    """Choose the threshold by the overlap of the damaged patches, since accuracy would favour saying nothing."""
    probabilities = discriminant(val.features, val.own_logits)[0].softmax(1)[:, 1].cpu().numpy()
    damaged, thresholds = val.answers.cpu().numpy() == 1, np.linspace(0.1, 0.9, 33)
    said = probabilities >= thresholds[:, None]
    overlaps = (said & damaged).sum(axis=1) / np.maximum((said | damaged).sum(axis=1), 1)
    best = int(np.convolve(overlaps, np.hanning(9), "same").argmax()) if overlaps.any() else len(thresholds) // 2
    scores = {"patch_accuracy": (said[best] == damaged).mean(), "damaged_patch_iou": overlaps[best]}
    return replace(card, threshold=round(float(thresholds[best]), 3), scores=_as_val(scores))


def tune_species(card: SpeciesCard, discriminant: Discriminant, val: HeldBack) -> SpeciesCard:
    """Choose the threshold, and scale the discriminant so that an out-of-distribution distance of 1 is the limit."""
    answers = val.answers.cpu().numpy()
    boards = [val.boards == board for board in np.unique(val.boards)]
    probabilities = discriminant(val.features, val.own_logits)[0].softmax(1).cpu().numpy()

    def by_board(ood_distance: Plane) -> list[Plane]:
        return list(np.array([weigh(probabilities[own], ood_distance[own], card.rule) for own in boards]).T)

    distances = [by_board(part.cpu().numpy()) for part in discriminant.distances(val.features)]
    best, probability, _ = distances[0]
    is_right = best == [answers[own][0] for own in boards]
    # A board that is taken for another species should be called unknown, so it must not widen the limits.
    along, overall, angled = (part[is_right] if is_right.any() else part for _, _, part in distances)
    directions = discriminant.basis.shape[1]
    least_along = directions + 4 * math.sqrt(2 * directions)  # what the training patches themselves reach
    least_angled = np.median(angled) * math.sqrt(least_along / max(np.median(along), 1e-6))
    limits = _SLACK * max(_limit(along), least_along), _SLACK * _limit(overall), max(_limit(angled), least_angled)
    for place, limit in enumerate(limits, 1):
        discriminant.scales[place] = 1 / limit

    ood_distance = by_board(discriminant(val.features, val.own_logits)[1].cpu().numpy())[2]

    def is_named(threshold: float) -> Plane:
        return (probability >= threshold) & (ood_distance <= 1)

    def shares(threshold: float) -> dict[str, float]:
        named = is_named(threshold)
        return {"named_rightly": (named & is_right).mean(), "named_wrongly": (named & ~is_right).mean()}

    # Halfway from chance to certainty is sure enough. A few validation boards can call for more by luck alone.
    choices = [one for one in _SURE_FROM if one <= (1 + 1 / len(card.classes)) / 2]
    threshold = max(choices, key=lambda one: np.dot(list(shares(one).values()), (1, -_COST_OF_WRONG)))
    scores = shares(threshold) | {"patch_accuracy": (probabilities.argmax(axis=1) == answers).mean()}
    named = np.flatnonzero(is_named(threshold))
    power = _confidence_power([probabilities[boards[n]] for n in named], is_right[named], best[named].astype(int))
    return replace(card, threshold=threshold, max_ood_distance=1.0, confidence_power=power, scores=_as_val(scores))


def _confidence_power(boards: Sequence[Plane], is_right: Plane, names: Plane) -> float:
    """Choose the power at which the confidence best tells how often the names of these boards are right.

    As in Platt's scaling, a right answer is taken as a little less than certain, and more so among few boards.
    """
    if not boards:
        return 1.0
    targets = is_right * (is_right.sum() + 1) / (is_right.sum() + 2)

    def brier_score(power: float) -> float:
        confidences = [chances(board, power)[species] for board, species in zip(boards, names, strict=True)]
        return float(np.square(confidences - targets).mean())

    return round(min(_CONFIDENCE_POWERS, key=brier_score), 2)


def _limit(distances: Plane) -> float:
    """Return the distance within which nearly all boards of a learned species lie.

    It is read from a log-normal distribution, since the boards' own quantile would hang on the oddest two or three. A
    few boards do not show how far the next may lie, so they get more room.
    """
    logarithms = np.log(distances + 1e-6)
    limit = logarithms.mean() + NormalDist().inv_cdf(_KNOWN_SHARE) * logarithms.std()
    return math.exp(limit) * (1 + 5 / len(distances))


def _as_val(scores: dict[str, float]) -> dict[str, dict[str, float]]:
    return {"val": {name: round(float(value), 3) for name, value in scores.items()}}
