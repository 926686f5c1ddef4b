"""Serve training patches in batches."""

from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane

from .patch_labels import DAMAGED
from .patch_snapshot import PatchSnapshot

_MIRRORINGS = (1, 1), (1, -1), (-1, 1), (-1, -1)
# Standard deviations, the first three in logarithms, of what differs between a mill's pictures.
_LIGHT, _TINT, _ZOOM, _SOFTNESS = 0.15, 0.04, 0.15, 0.3
# Each kind of variation is given to this share of the patches. With more, other species come to look like known ones.
_VARIED_SHARE = 0.2


class PatchBatches:
    """The batches go through the patches of one split again and again, each time in another order."""

    def __init__(
        self, snapshot: PatchSnapshot, split: str, answers: Sequence[str], for_species: bool, seed: Sequence[int]
    ) -> None:
        self._snapshot, self._for_species, self._random = snapshot, for_species, np.random.default_rng(seed)
        # As published, damaged patches also come mirrored both ways and turned half round.
        self._by_answer = [
            [
                (row, mirroring)
                for row in np.flatnonzero((snapshot.splits == split) & (snapshot.labels == answer))
                for mirroring in _MIRRORINGS[: 4 if answer == DAMAGED and not for_species else 1]
            ]
            for answer in answers
        ]
        self._stream = self._patches()

    def take(self, count: int) -> tuple[Pixels, Plane]:
        pixels, answers = zip(*islice(self._stream, count), strict=True)
        return np.stack(pixels), np.array(answers)

    def _patches(self) -> Iterator[tuple[Pixels, int]]:
        while True:
            # Each answer is spread evenly over a round, so that a slow network meets them all.
            places = [
                (rank / len(own), answer, own[index])
                for answer, own in enumerate(self._by_answer)
                for rank, index in enumerate(self._random.permutation(len(own)))
            ]
            for _, answer, (row, (down, along)) in sorted(places):
                pixels = self._snapshot.pixels[row][::down, ::along]
                yield self._varied(pixels) if self._for_species else pixels, answer

    def _varied(self, pixels: Pixels) -> Pixels:
        """Turn and mirror a patch at random, and now and then change its size, its sharpness or its light."""
        random, size = self._random, len(pixels)
        pixels = np.ascontiguousarray(np.rot90(pixels, int(random.integers(4)))[:: random.choice((1, -1))])
        if random.random() < _VARIED_SHARE:
            zoom = cv2.getRotationMatrix2D((size / 2, size / 2), 0, np.exp(random.normal(0, _ZOOM)))
            pixels = cv2.warpAffine(pixels, zoom, (size, size), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        if random.random() < _VARIED_SHARE:
            softness = random.normal(0, _SOFTNESS)  # below zero it sharpens
            pixels = cv2.addWeighted(pixels, 1 - softness, cv2.GaussianBlur(pixels, (0, 0), 1.2), softness, 0)
        if random.random() < _VARIED_SHARE:
            gains = np.exp(random.normal(0, _LIGHT) + random.normal(0, _TINT, 3))
            pixels = cv2.transform(pixels, np.diag(gains))
        return pixels
