"""Load a model folder and run its network. A model is safe to call from several threads, one core each."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.calibration.known_woods import KnownWood, read_woods
from inspection.vision.imaging.level import GRID_PX
from inspection.vision.imaging.strip import halved

from .anomalies import NormalPrototype, most_anomalous_place
from .card import COARSE_STRIDE, FINE_STRIDE, Card, DamagePatchCard, PatchCard, SpeciesCard, StripCard
from .devices import DeviceFull, Runner, runner
from .gpu import inspection_device
from .maps import Maps
from .model_folder import STARTER_FOLDER, UnusableModel, read_card
from .networks import INPUT_PX
from .second_look import look_again

logger = logging.getLogger(__name__)

_PROTOTYPES_KEY = "familiar"  # under which a card's data holds the normal prototypes
_BATCH = 32  # patches at a time
_TILE_PIXELS = 2_200_000  # a usual face is one tile
_CONTEXT_PX = 256  # more than the network sees to either side, so tiles leave no seams
_MIN_TILE_PX = 4 * _CONTEXT_PX
_LENGTH_STEP_PX = 128  # OpenVINO prepares and keeps kernels for each input size


def known_woods(card: Card) -> list[KnownWood]:
    """Return the woods that a model knows. A card that lists none is taken to know the starter model's."""
    return read_woods(card.data.get("woods") or read_card(STARTER_FOLDER).data["woods"])


class StripModel:
    """A damage model whose network reads a whole strip, and gives maps of where each kind of defect lies."""

    def __init__(self, card: StripCard, run: Runner, cpu_folder: Path | None = None) -> None:
        self.cpu_folder = cpu_folder  # from which another process can load it, if it runs on the CPU
        self.card = card
        self._network = run
        self._fitting_pixels = 0  # the size of a tile, once a GPU has run out of memory
        stored = card.data.get(_PROTOTYPES_KEY) or read_card(STARTER_FOLDER).data[_PROTOTYPES_KEY]
        self.normal_prototypes = [NormalPrototype(**one) for one in stored]
        self.woods = known_woods(card)

    def fits_its_card(self) -> bool:
        """Run the network on a blank strip, and tell whether it gives the maps that the card describes."""
        blank = np.zeros((4 * GRID_PX, _LENGTH_STEP_PX, 3), np.uint8)
        most_anomalous_place(halved(blank), (0, 0, *blank.shape[1::-1]), [], self.normal_prototypes)
        maps = self.maps(np.zeros((2 * GRID_PX, _LENGTH_STEP_PX, 3), np.uint8))
        return [maps.fine.shape, maps.coarse.shape] == [
            (count, 2 * GRID_PX // stride, _LENGTH_STEP_PX // stride)
            for count, stride in zip(self.card.map_counts, (FINE_STRIDE, COARSE_STRIDE), strict=True)
        ]

    def _run(self, strip: Pixels) -> Maps:
        fine, coarse = self._network(strip[None])
        # The runtime's outputs last only until its next call.
        is_shuffled = fine.shape[2] * FINE_STRIDE == len(strip)
        return Maps(fine[0].copy() if is_shuffled else _shuffled(fine[0]), coarse[0].copy())

    def _read_window(self, picture: Pixels) -> tuple[Plane, Plane]:
        maps = self._run(picture)
        return maps.fine, maps.coarse

    def maps(self, strip: Pixels) -> Maps:
        """Run the network on a strip, in tiles if it is long."""
        height, length = strip.shape[:2]
        while True:
            step = max((self._fitting_pixels or _TILE_PIXELS) // height // GRID_PX * GRID_PX, _MIN_TILE_PX)
            try:
                return replace(self._in_tiles(strip, step), second_look=partial(look_again, self._read_window, strip))
            except DeviceFull:
                if min(step, length) <= _MIN_TILE_PX:
                    raise
                self._fitting_pixels = height * min(step, length) // 2
                logger.warning("The GPU ran out of memory, so faces are now read in smaller tiles")

    def _in_tiles(self, strip: Pixels, step: int) -> Maps:
        length = strip.shape[1]
        strip = cv2.copyMakeBorder(strip, 0, 0, 0, -length % _LENGTH_STEP_PX, cv2.BORDER_CONSTANT)
        if length <= step:
            return self._run(strip)
        fine: list[Plane] = []
        coarse: list[Plane] = []
        for x in range(0, strip.shape[1], step):
            left = max(0, x - _CONTEXT_PX)
            tile = self._run(np.ascontiguousarray(strip[:, left : x + step + _CONTEXT_PX]))
            for parts, part, stride in ((fine, tile.fine, FINE_STRIDE), (coarse, tile.coarse, COARSE_STRIDE)):
                parts.append(part[..., (x - left) // stride :][..., : step // stride])
        return Maps(np.concatenate(fine, axis=2), np.concatenate(coarse, axis=2))


def _shuffled(quarters: Plane) -> Plane:
    """Interleave each four planes into a map of twice their size. OpenCV does it several times as fast as OpenVINO."""
    count = len(quarters) // 4
    height, length = quarters.shape[1:]
    maps = np.empty((count, height, 2, length, 2), quarters.dtype)
    for index, row in np.ndindex(count, 2):
        cv2.merge(list(quarters[4 * index + 2 * row :][:2]), maps[index, :, row])
    return maps.reshape(count, 2 * height, 2 * length)


@dataclass(frozen=True)
class Readings:
    """What a patch network says, with a row for each patch and a column for each answer."""

    probabilities: Plane
    ood_distance: Plane  # how far the patch lies from the training patches that had this answer


CardType = TypeVar("CardType", bound=PatchCard)


class PatchModel(Generic[CardType]):
    """A model whose network classifies square patches."""

    def __init__(self, card: CardType, run: Runner) -> None:
        self.card = card
        self._network = run
        self._batch = _BATCH

    def fits_its_card(self) -> bool:
        """Run the network on a blank patch, and tell whether it gives as many answers as the card describes."""
        readings = self.classify([np.zeros((INPUT_PX, INPUT_PX, 3), np.uint8)])
        answers = len(self.card.classes) if isinstance(self.card, SpeciesCard) else 2
        return readings.probabilities.shape == readings.ood_distance.shape == (1, answers)

    def classify(self, patches: Iterable[Pixels]) -> Readings:
        outputs: list[list[Plane]] = []
        waiting = iter(patches)
        while batch := list(islice(waiting, self._batch)):
            outputs += self._read(np.stack(batch))
        logits, ood_distance = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return Readings(odds / odds.sum(axis=1, keepdims=True), ood_distance)

    def _read(self, batch: Pixels) -> Iterator[list[Plane]]:
        try:
            yield [output.copy() for output in self._network(batch)]
        except DeviceFull:
            if len(batch) == 1:
                raise
            self._batch = min(self._batch, len(batch) // 2)
            logger.warning("The GPU ran out of memory, so patches are now read %s at a time", self._batch)
            for half in np.array_split(batch, 2):
                yield from self._read(half)


class DamagePatchModel(PatchModel[DamagePatchCard]):
    """A model that calls each patch along a strip clear or damaged."""


class SpeciesModel(PatchModel[SpeciesCard]):
    """A model that names the species of each patch."""


DamageModel = StripModel | DamagePatchModel


def load_model(folder: Path, device: str | None = None) -> DamageModel | SpeciesModel:
    """Load the model in a folder, or raise UnusableModel.

    It is tried on a blank picture, so that a model from elsewhere cannot fail later on a mill's boards.
    """
    card = read_card(folder)
    device = device or inspection_device(card.network)
    try:
        run = runner(folder, card, device)
    except (RuntimeError, KeyError) as error:
        raise UnusableModel(f"{folder}: the network cannot be loaded on {device}.") from error
    model: DamageModel | SpeciesModel
    try:
        if isinstance(card, StripCard):
            model = StripModel(card, run, folder.resolve() if device == "cpu" else None)
        else:
            model = SpeciesModel(card, run) if isinstance(card, SpeciesCard) else DamagePatchModel(card, run)
        if model.fits_its_card():
            return model
    except (RuntimeError, IndexError, ValueError, TypeError, ZeroDivisionError):
        pass
    raise UnusableModel(f"{folder}: the network does not give the output that its card describes.")


def load_models(folders: Iterable[Path]) -> tuple[DamageModel, SpeciesModel | None]:
    """Load at most one model for each task. With no damage model among them, the starter model stands in."""
    models = [load_model(folder) for folder in folders]
    species = [model for model in models if isinstance(model, SpeciesModel)]
    damage = [model for model in models if not isinstance(model, SpeciesModel)]
    if max(len(species), len(damage)) > 1:
        raise UnusableModel(f"There are two {'species' if len(species) > 1 else 'damage'} models. Give one.")
    return damage[0] if damage else load_models([STARTER_FOLDER])[0], species[0] if species else None
