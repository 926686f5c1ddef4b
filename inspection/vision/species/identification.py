"""Name a board's species from the votes of its patches, or say that it is unsure or unknown."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import time
from typing import Literal

import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.image_files.naming import Slot
from inspection.vision.imaging.locate import Sighting
from inspection.vision.nets.card import SpeciesCard
from inspection.vision.nets.runtime import SpeciesModel
from inspection.vision.results import Identification, Vote

from .species_patches import Patch, cut_patches, patch_set, spread_out

MIN_PATCHES, MAX_PATCHES = 2, 25  # that are read from one board; the thesis found no gain beyond 25
MAX_CONFIDENCE = 0.99
_SURE_LEAD = 1.5  # in whole votes, over the next species
_KNOWN_LEAD, _UNKNOWN_LEAD = 2, 4  # in patches that are like the training wood over those that are not, and the reverse

Cutter = Callable[[str, Sighting], list[Patch]]  # from an image's key; it may be sent to another process


@dataclass(frozen=True)
class Ballot:
    """One patch as the network read it. The arrays have a value for each species."""

    key: str  # of its image
    outline_px: list[list[int]]
    probabilities: Plane
    ood_distance: Plane


class Poll:
    """The patches of one board, gathered as its pictures pass.

    `deadline` is the time, as `time.time` gives it, by which a board that is still in doubt must have its answer.
    """

    def __init__(
        self, model: SpeciesModel, slots: Sequence[Slot], per_image: int | None = None, deadline: float | None = None
    ) -> None:
        self._model, self._deadline = model, deadline
        per_image = per_image or max(MIN_PATCHES, math.ceil(MAX_PATCHES / len(slots)))
        self.cut: Cutter = partial(_cut, model.card.side_px, per_image)
        self.patches: dict[Slot, list[Patch]] = {slot: [] for slot in slots}
        self._ballots: list[Ballot] = []

    def add(self, slot: Slot, seen: Sighting) -> None:
        self.patches[slot] = self.cut(slot.key, seen)

    def take(self, count: int | None = None) -> list[Ballot]:
        """Read patches from all over the board: `count` of them, or until more would hardly change the answer."""
        patches = [patch for own in self.patches.values() for patch in own]
        waiting = spread_out(patch_set(patches, self._model.card.clean_only))[: count or MAX_PATCHES]
        started = time()
        self._read(waiting[len(self._ballots) : count or MIN_PATCHES])
        for patch in waiting[len(self._ballots) :]:
            if _is_enough(self._model.card, self._ballots) or not self._has_time_for_another(started):
                break
            self._read([patch])
        return list(self._ballots)

    def _has_time_for_another(self, started: float) -> bool:
        now = time()
        return self._deadline is None or now + (now - started) / len(self._ballots) <= self._deadline

    def identify(self) -> Identification:
        return identify(self._model.card, self.take())

    def _read(self, patches: Sequence[Patch]) -> None:
        if not patches:
            return
        readings = self._model.classify(patch.pixels() for patch in patches)
        self._ballots += [
            Ballot(patch.key, np.rint(patch.outline).astype(int).tolist(), *rows)
            for patch, *rows in zip(patches, readings.probabilities, readings.ood_distance, strict=True)
        ]


def _cut(side_px: int, count: int, key: str, seen: Sighting) -> list[Patch]:
    patches = cut_patches(key, seen, side_px, count)
    return [replace(patch, source=patch.source.copy()) for patch in patches]  # lets the picture go


def winner(probabilities: Plane, rule: str) -> Plane:
    """Pick the species by one of the three decision rules of Shustrov's thesis.

    The last two axes are patches and species. The mean probability breaks a tie.
    """
    mean = probabilities.mean(axis=-2)
    if rule == "majority":
        votes = (probabilities == probabilities.max(axis=-1, keepdims=True)).sum(axis=-2)
        return (votes + mean / 2).argmax(axis=-1)
    if rule == "max":
        return (probabilities.max(axis=-2) + 1e-6 * mean.astype(float)).argmax(axis=-1)
    return mean.argmax(axis=-1)


def weigh(probabilities: Plane, ood_distance: Plane, rule: str) -> tuple[int, float, float]:
    """Return the likeliest species, its mean probability, and the wood's out-of-distribution distance from it."""
    best = int(winner(probabilities, rule))
    return best, float(probabilities[:, best].mean()), float(np.median(ood_distance[:, best]))


def chances(probabilities: Plane, power: float) -> Plane:
    """Return each species' chance of being the board's.

    Patches that agree are right more often than their mean probability says, and the power makes up for that.
    """
    odds = probabilities.mean(axis=0, dtype=float) ** power
    return odds / odds.sum()


def identify(card: SpeciesCard, ballots: Sequence[Ballot]) -> Identification:
    """Count a board's ballots, and name its species unless they are unsure or its wood is unlike any in training."""
    if not ballots:
        return Identification("unknown")
    probabilities, ood_distances = _stacked(ballots)
    best, probability, ood_distance = weigh(probabilities, ood_distances, card.rule)
    state: Literal["named", "unsure", "unknown"] = "named" if probability >= card.threshold else "unsure"
    votes = tuple(
        Vote(b.key, b.outline_px, card.classes[int(b.probabilities.argmax())], round(float(b.probabilities.max()), 3))
        for b in ballots
    )
    is_known = ood_distance <= card.max_ood_distance
    confidence = min(float(chances(probabilities, card.confidence_power)[best]), _most_confidence(card))
    return Identification(state if is_known else "unknown", card.classes[best], round(confidence, 4), votes)


def _most_confidence(card: SpeciesCard) -> float:
    """Return the highest confidence that the model's validation bears out.

    A model that was right on all its n validation boards is right on the next with a chance of (n + 1) / (n + 2). The
    network's own probability only ranks the species that it has learned, and nears 1 for other wood too.
    """
    return min((card.validation_boards + 1) / (card.validation_boards + 2), MAX_CONFIDENCE)


def _is_enough(card: SpeciesCard, ballots: Sequence[Ballot]) -> bool:
    """Tell whether further patches would hardly change the answer."""
    probabilities, ood_distance = _stacked(ballots)
    best, probability, _ = weigh(probabilities, ood_distance, card.rule)
    known_lead = np.where(ood_distance[:, best] <= card.max_ood_distance, 1, -1).sum()
    if known_lead <= -_UNKNOWN_LEAD:
        return True
    runner_up, leader = np.sort(probabilities.sum(axis=0))[-2:]
    return leader - runner_up >= _SURE_LEAD and probability >= card.threshold and known_lead >= _KNOWN_LEAD


def _stacked(ballots: Sequence[Ballot]) -> tuple[Plane, Plane]:
    return np.array([b.probabilities for b in ballots]), np.array([b.ood_distance for b in ballots])
