"""Everything needed to go on with a run, in one safetensors file that is replaced in one step."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer


@dataclass(frozen=True)
class Position:
    steps: int = 0
    seconds: float = 0.0


def save_checkpoint(file: Path, network: nn.Module, optimisers: Sequence[Optimizer], position: Position) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for weight, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{weight}/{name}": value for name, value in state.items()}
    partial = file.with_suffix(".partial")
    metadata = {"steps": str(position.steps), "seconds": str(position.seconds)}
    save_file({name: value.cpu().contiguous() for name, value in tensors.items()}, partial, metadata)
    partial.replace(file)


def load_checkpoint(file: Path, network: nn.Module, optimisers: Sequence[Optimizer]) -> Position:
    if not file.exists():
        return Position()
    tensors = {tuple(name.split("/")): value.clone() for name, value in load_file(file).items()}
    network.load_state_dict({key[1]: value for key, value in tensors.items() if key[0] == "network"})
    for number, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in tensors.items():
            if key[0] == str(number):
                state.setdefault(int(key[1]), {})[key[2]] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    with safe_open(file, "pt") as opened:
        metadata = opened.metadata()
    return Position(int(metadata["steps"]), float(metadata["seconds"]))
