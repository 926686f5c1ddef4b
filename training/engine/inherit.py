"""Start a network from an earlier model."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from inspection.vision.card import StripCard
from inspection.vision.model_folder import WEIGHTS_FILE
from inspection.vision.strip_net import StripNet

from .layers import shared_channels

_ROWS_PER_MAP = {"fine": 4, "coarse": 1}  # a fine map is shuffled together from four rows of its head


@torch.no_grad()
def inherit(network: StripNet, card: StripCard, folder: Path, old: StripCard) -> None:
    """The network then gives the old model's maps, and blank ones for its new classes. It may be the wider."""
    weights = load_file(folder / WEIGHTS_FILE)
    heads = {name: weights.pop(name) for name in list(weights) if name.split(".")[0] in _ROWS_PER_MAP}
    own = network.state_dict()
    for name, values in weights.items():
        _fill(own[name], values)
    for head, before, after in shared_channels(old, card):
        rows = _ROWS_PER_MAP[head]
        for name in (f"{head}.weight", f"{head}.bias"):
            _fill(own[name][after * rows :][:rows], heads[name][before * rows :][:rows])


def _fill(target: Tensor, values: Tensor) -> None:
    """New channels keep their random weights, and old ones take nothing from them yet."""
    if target.ndim > 1:
        target[: len(values)] = 0
    target[tuple(map(slice, values.shape))] = values
