"""Keep the weights that do best on the validation faces, so that a run never ends worse than it began."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path

import torch
from torch import Tensor, nn

from inspection.vision.nets.card import StripCard
from inspection.vision.nets.devices import network_runner
from inspection.vision.nets.runtime import StripModel
from training.engine.checkpoint import Position, load_checkpoint, save_checkpoint
from training.engine.snapshot import Sample

from .tuning import luck, merit

_TRIALS = 4  # in a run, besides the one of its starting weights
_BLENDS = 0.5, 0.25  # the shares of the way from the starting weights to the last that are tried too
# Weights must beat the starting ones by so many times their luck, and a blend by its share of that. The validation
# faces may lack the very classes that have been forgotten, and most is forgotten while the learning rate is high.
_FINAL_MARGIN, _MIDWAY_MARGIN = 1.5, 3.0
_MERIT, _TRIED = "trial/merit", "trial/seconds"


class BestWeights:
    """The best weights are kept in a file, so that a run which is resumed still has them."""

    def __init__(self, network: nn.Module, card: StripCard, val: Sequence[Sample], file: Path, seconds: float) -> None:
        self._network, self._card, self._val, self._file, self._seconds = network, card, val, file, seconds
        self._start: dict[str, Tensor] = {}
        self._luck = 0.0

    def consider_start(self) -> None:
        """Try the weights that the network has before its first step. Others must beat them by more than luck would."""
        self._start = deepcopy(self._network.state_dict())
        self.consider(Position())
        self._luck = luck(sum(len(sample.labels) for sample in self._val))

    def consider(self, position: Position) -> None:
        """Try the network, if the run has entered another quarter or has ended. A tie goes to the later."""
        state, best = load_checkpoint(self._file)
        if self._stage(position.seconds) <= (self._stage(state[_TRIED].item()) if state else -1):
            return
        for network, margin in self._candidates(position):
            device = next(network.parameters()).device.type
            maps = StripModel(self._card, network_runner(network, self._card, device)).maps
            found = torch.tensor(merit(self._card, maps, self._val) - margin * self._luck, dtype=torch.float64)
            if not state or found >= state[_MERIT]:
                state, best = {**network.state_dict(), _MERIT: found}, position
        save_checkpoint(self._file, state | {_TRIED: torch.tensor(position.seconds, dtype=torch.float64)}, best)

    def _candidates(self, position: Position) -> Iterator[tuple[nn.Module, float]]:
        """Yield the network with its margin, and at the end also blends with the starting one."""
        has_ended = position.seconds >= self._seconds
        yield self._network, _FINAL_MARGIN if has_ended else _MIDWAY_MARGIN
        if self._start and has_ended:
            for share in _BLENDS:
                blend = deepcopy(self._network)
                for name, weight in blend.named_parameters():
                    weight.data.lerp_(self._start[name], 1 - share)
                yield blend, share * _FINAL_MARGIN

    def restore(self) -> Position:
        """Give the network its best weights, and return where in the run it had them."""
        state, position = load_checkpoint(self._file)
        self._network.load_state_dict({name: state[name] for name in self._network.state_dict()})
        return position

    def _stage(self, seconds: float) -> int:
        return _TRIALS if seconds >= self._seconds else int(_TRIALS * seconds / self._seconds)
