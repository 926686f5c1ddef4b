"""Feed the strip network: on a CPU with crops that are cut as it goes, and on a GPU from a pool of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from inspection.vision.nets.card import StripCard
from inspection.vision.nets.strip_net import StripNet
from training.engine.descent import Descent, has_mixed_precision
from training.engine.snapshot import read_snapshot

from .crop_pool import CropPool
from .crops import Crops
from .loss import StripLoss, bounded_loss
from .optimiser import Muon
from .recorded import RecordedDescent

BATCH_SIZES = {"cpu": 6, "cuda": 32}
TWIN_SHARES = {"cpu": 1 / 3, "cuda": 1.0}  # a CPU gains more from other wood than from the same wood again
_VAL_BATCHES = 8
_RATE, _DECAY = 0.015, 0.03
_ANCHOR_DECAY = 3.0  # over the number of labelled faces


@dataclass(frozen=True)
class Supply:
    """A supply holds all that another process needs to cut a run's crops."""

    snapshot: Path
    card: StripCard
    seed: int
    painted_share: float = 0.0
    pasted_share: float = 0.0
    twin_share: float = 1.0

    def crops(self, *stream: int, split: str = "train") -> Crops:
        samples = [sample for sample in read_snapshot(self.snapshot) if sample.split == split]
        shares = (self.painted_share, self.pasted_share) if split == "train" else (0.0, 0.0)
        return Crops(samples, self.card, (self.seed, *stream), *shares, self.twin_share)


@contextmanager
def strip_learner(
    network: nn.Module,
    optimisers: Sequence[torch.optim.Optimizer],
    loss: StripLoss,
    supply: Supply,
    size: int,
    keep_normalisation: bool,
) -> Iterator[Descent]:
    """Yield the learner that suits the network's device, and close its supply of crops afterwards."""
    device = next(network.parameters()).device.type
    val_crops = supply.crops(split="val")
    val_batches = [val_crops.batch(BATCH_SIZES["cpu"]) for _ in range(_VAL_BATCHES)]
    pool: CropPool | None = None

    def batches(steps_done: int) -> Callable[[], Tensor]:
        nonlocal pool
        crops = supply.crops(steps_done)
        if device != "cpu":
            pool = stack.enter_context(closing(CropPool(partial(supply.crops, steps_done), size, device)))
        return lambda: (
            loss(network, pool.draw() if pool else crops.batch(size)) + bounded_loss(network, crops.bounded())
        )

    def refresh() -> None:
        if pool:
            pool.refresh()

    # The crops of loose labels differ in size, so with those each step has to be issued anew.
    kind = Descent if device == "cpu" or supply.crops().has_loose_labels else RecordedDescent
    with ExitStack() as stack:
        yield kind(
            network,
            optimisers,
            batches,
            lambda: fmean(loss(network, batch).item() for batch in val_batches),
            keep_normalisation,
            has_mixed_precision(device),
            refresh,
        )


def strip_optimisers(network: StripNet, rate_scale: float, retraining_faces: int = 0) -> list[torch.optim.Optimizer]:
    """Return Muon for the inner convolutions and AdamW for the rest, at this share of the full learning rate.

    A network that is retrained would soon learn a few faces by heart and forget the rest. So the fewer the
    `retraining_faces`, the harder its weights are drawn back to those that it has now.
    """
    decay = max(_DECAY, _ANCHOR_DECAY / retraining_faces) if retraining_faces else _DECAY
    inner = [module.weight for module in network.modules() if isinstance(module, nn.Conv2d) and module.bias is None]
    others = [weight for weight in network.parameters() if all(weight is not other for other in inner)]
    return [
        Muon(inner, rate_scale * _RATE, decay, anchored=bool(retraining_faces)),
        torch.optim.AdamW(others, rate_scale * _RATE, (0.9, 0.99), weight_decay=0.0),
    ]
