"""Cross-entropy plus Dice for each map, and cross-entropy for telling a family's classes apart."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inspection.vision.card import Card
from inspection.vision.strip_net import StripNet

from .crops import Crop

_PERIODIC_WEIGHT, _FAMILY_WEIGHT, _NAMING_WEIGHT = 2.0, 2.0, 0.4
_AGREEMENT_WEIGHT = 0.3
_BALANCE = 0.1
_FINE_ENTROPY_WEIGHT = 10.0  # defects cover about 1% of a fine map, so its mean cross-entropy is tiny


class StripLoss(nn.Module):
    def __init__(self, card: Card, counts: Counter[str]) -> None:
        super().__init__()
        self._layers, self._counts = card.layers, counts

    def forward(self, network: StripNet, batch: Crop) -> Tensor:
        pixels, twins = network.as_input(batch.pixels), network.as_input(batch.twin)
        # The twin is also mirrored across the board, which reverses the slant of the marks.
        inputs = torch.cat([pixels, twins.flip(2)]).contiguous(memory_format=torch.channels_last)
        fine, coarse = (torch.cat([maps[: len(pixels)], maps[len(pixels) :].flip(2)]) for maps in network(inputs))
        fine_target, coarse_target, emphasis, known = (
            torch.from_numpy(np.concatenate([part, part])).to(fine.device)
            for part in (batch.fine, batch.coarse, batch.emphasis, batch.known)
        )
        fine_maps, coarse = fine.float().contiguous().unbind(1), coarse.float().contiguous()
        total = fine.new_zeros((), dtype=torch.float32)
        for index, layer in enumerate(self._layers):
            weight = known[:, index, None, None]
            if layer.periodic:
                total = total + _PERIODIC_WEIGHT * _map_loss(
                    coarse[:, layer.channel], coarse_target[:, layer.channel], weight, 3.0
                )
                total = total + _AGREEMENT_WEIGHT * _disagreement(*coarse[:, layer.channel].chunk(2))
            else:
                weight = weight * emphasis[:, layer.channel]
                loss = _map_loss(fine_maps[layer.channel], fine_target[:, layer.channel], weight, _FINE_ENTROPY_WEIGHT)
                total = total + (_FAMILY_WEIGHT if len(layer.classes) > 1 else 0.7) * loss
            if layer.naming_channel is not None:
                channels = slice(layer.naming_channel, layer.naming_channel + len(layer.classes))
                rarity = coarse.new_tensor([self._counts[name] for name in layer.classes]).pow(-0.25)
                target = coarse_target[:, channels].sqrt() * rarity[:, None, None]
                entropy = -(target * coarse[:, channels].log_softmax(1)).sum() / (target.sum() + 1e-3)
                total = total + _NAMING_WEIGHT * entropy
        return total


def _disagreement(logits: Tensor, twin_logits: Tensor) -> Tensor:
    """Where a run of marks ends is a matter of degree. Without this, a softer lens moves that end a long way."""
    chance, twin_chance = logits.sigmoid(), twin_logits.sigmoid()
    divergence = (chance - twin_chance) * (logits - twin_logits)
    return divergence.sum() / ((chance + twin_chance).sum().detach() / 2 + 20)


def _map_loss(logits: Tensor, target: Tensor, weight: Tensor, entropy_weight: float) -> Tensor:
    found, wanted = logits.sigmoid() * weight, target * weight
    # Dice alone would switch a rare, thin class off for good, so the rarer its cells, the more each one counts.
    rarity = (_BALANCE * target.numel() / (wanted.sum() + 1)).sqrt().clamp(1, 10)
    entropy = functional.binary_cross_entropy_with_logits(logits, target, weight, pos_weight=rarity)
    dice = 1 - (2 * (found * target).sum() + 20) / (found.sum() + wanted.sum() + 20)
    return entropy_weight * entropy + dice
