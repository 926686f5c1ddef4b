"""The training loop. It is paced by the clock, so that a run ends well-trained whenever its time is up."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import torch
from torch import Tensor, nn

from .checkpoint import Position, load_checkpoint, save_checkpoint
from .optimiser import Muon

_CHECKPOINT_SECONDS = 30.0
_MIN_CHECKPOINTS = 12
_MUON_RATE, _ADAM_RATE, _DECAY = 0.015, 0.015, 0.03
_WARM_UP_STEPS = 30
_RETRAINING_PACE = 0.2


@dataclass(frozen=True)
class Progress:
    position: Position
    loss: float  # the mean since the last report
    val_loss: float


@dataclass(frozen=True)
class Lesson:
    """What a network is trained on."""

    batches: Callable[[int], Callable[[], Tensor]]  # from the steps done so far, to a source of batches' losses
    val_loss: Callable[[], float]
    is_retraining: bool = False  # smaller steps, and the normalisation that the network came with


def fit(
    network: nn.Module,
    lesson: Lesson,
    seconds: float,
    checkpoint: Path,
    report: Callable[[Progress], None],
) -> Position:
    """Resumes from the checkpoint, if there is one."""
    inner = [module.weight for module in network.modules() if isinstance(module, nn.Conv2d) and module.bias is None]
    others = [weight for weight in network.parameters() if all(weight is not other for other in inner)]
    optimisers = Muon(inner, _MUON_RATE, _DECAY), torch.optim.AdamW(others, _ADAM_RATE, (0.9, 0.99), weight_decay=0.0)
    position = saved = load_checkpoint(checkpoint, network, optimisers)
    step = lesson.batches(position.steps)
    network.train(not lesson.is_retraining)
    losses = []
    last = monotonic()
    while position.seconds < seconds:
        pace = min(1.0, (position.steps + 1) / _WARM_UP_STEPS, (1 - position.seconds / seconds) / 0.8)
        loss = step()
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for optimiser, rate in zip(optimisers, (_MUON_RATE, _ADAM_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace * (_RETRAINING_PACE if lesson.is_retraining else 1)
            optimiser.step()
        losses.append(loss.item())
        now = monotonic()
        position, last = Position(position.steps + 1, position.seconds + now - last), now
        if position.seconds >= min(seconds, saved.seconds + min(_CHECKPOINT_SECONDS, seconds / _MIN_CHECKPOINTS)):
            save_checkpoint(checkpoint, network, optimisers, position)
            with torch.no_grad():
                network.eval()
                report(Progress(position, sum(losses) / len(losses), lesson.val_loss()))
                network.train(not lesson.is_retraining)
            saved, losses = position, []
    network.eval()
    return position
