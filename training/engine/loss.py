"""Cross-entropy plus Dice for each map, and cross-entropy for telling a family's classes apart.

Where a face was not checked for a class, wood without a label is not background. There the network is held to what
the starting model says, if that knew the class, and is otherwise left free.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspection.vision.arrays import Plane
from inspection.vision.card import COARSE_STRIDE, FINE_STRIDE, Layer, StripCard
from inspection.vision.strip_net import StripNet
from inspection.vision.tensors import as_input

from .crops import BoundedCrop, Crop

_PERIODIC_WEIGHT, _FAMILY_WEIGHT, _SINGLE_WEIGHT, _NAMING_WEIGHT = 1.0, 2.0, 1.0, 1.0
_COARSE_ENTROPY_WEIGHT = 3.0
_FINE_ENTROPY_WEIGHT = 10.0  # defects cover about 1% of a fine map, so its mean cross-entropy is tiny
_AGREEMENT_WEIGHT = 0.15
_MEMORY_WEIGHT, _FAMILY_ADVICE_WEIGHT, _ADVICE_WEIGHT = 2.0, 2.5, 1.0
_BALANCE = 0.2
_BOUNDED_PULL = 1.0  # keeps outlines tight
_BOUNDED_MARGIN = 2.0  # so that several cells of a column each become likely
_CLEAR_LOGIT = -3.0  # below this, a map only says that the wood is clear


@dataclass(frozen=True)
class Teacher:
    """The starting model, with its maps in the channels of the model being trained."""

    network: StripNet
    card: StripCard


@dataclass(frozen=True)
class Advice:
    mentor: nn.Module
    layers: Sequence[Layer]
    weight: float = 1.0


@dataclass(frozen=True)
class _Maps:
    fine: Tensor
    coarse: Tensor

    def outline(self, layer: Layer) -> Tensor:
        return (self.coarse if layer.periodic else self.fine)[:, layer.channel]

    def naming(self, layer: Layer, classes: int) -> Tensor:
        return self.coarse[:, layer.naming_channel :][:, :classes]


class StripLoss:
    def __init__(
        self, card: StripCard, counts: Counter[str], teacher: Teacher | None = None, advice: Advice | None = None
    ) -> None:
        self._layers, self._counts, self._teacher, self._advice = card.layers, counts, teacher, advice

    def __call__(self, network: nn.Module, batch: Crop[Plane] | Crop[Tensor]) -> Tensor:
        pixels, twins = as_input(network, batch.pixels), as_input(network, batch.twin)
        # The twin is also mirrored across the board, which reverses the slant of the marks.
        outputs = network(torch.cat([pixels, twins.flip(2)]).contiguous(memory_format=torch.channels_last))
        found = _Maps(
            *(torch.cat([maps[: len(pixels)], maps[len(pixels) :].flip(2)]).float().contiguous() for maps in outputs)
        )
        fine, coarse, emphasis, fine_trust, coarse_trust, known = (
            torch.cat([torch.as_tensor(part, device=pixels.device)] * 2)
            for part in (batch.fine, batch.coarse, batch.emphasis, batch.fine_trust, batch.coarse_trust, batch.known)
        )
        wanted, trust = _Maps(fine, coarse), _Maps(fine_trust, coarse_trust)
        total = pixels.new_zeros(())
        for index, layer in enumerate(self._layers):
            is_clear = (known[:, index, None, None] + trust.outline(layer)).clamp(0, 1)
            total = total + self._label_loss(layer, found, wanted, emphasis, is_clear)
        if self._teacher and (known.is_cuda or not known.all()):  # a GPU's step cannot depend on its data
            remembered = _opinion(self._teacher.network, pixels)
            for index, (old, layer) in enumerate(zip(self._teacher.card.layers, self._layers, strict=False)):
                unchecked = (1 - known[:, index, None, None]) * (trust.outline(layer) == 0)
                if self._has_labels(layer):  # else it keeps its thresholds, so its painted marks must keep their logits
                    unchecked = unchecked * (wanted.outline(layer) == 0)
                total = total + _MEMORY_WEIGHT * _drift(layer, len(old.classes), found, remembered, unchecked)
        if self._advice:
            advised = _opinion(self._advice.mentor, pixels)
            # What is only painted has exact labels without end, and needs no advice.
            for layer in filter(self._has_labels, self._advice.layers):
                weight = self._advice.weight * (_FAMILY_ADVICE_WEIGHT if len(layer.classes) > 1 else _ADVICE_WEIGHT)
                total = total + weight * _drift(layer, len(layer.classes), found, advised, total.new_ones(()))
        return total

    def _has_labels(self, layer: Layer) -> bool:
        return any(self._counts[name] for name in layer.classes)

    def _label_loss(self, layer: Layer, found: _Maps, wanted: _Maps, emphasis: Tensor, known: Tensor) -> Tensor:
        logits, target = found.outline(layer), wanted.outline(layer)
        weight = torch.maximum(known, (target > 0).float())  # a label counts even on a face that was not fully checked
        if layer.periodic:
            loss = _PERIODIC_WEIGHT * _map_loss(logits, target, weight, _COARSE_ENTROPY_WEIGHT)
            loss = loss + _AGREEMENT_WEIGHT * _disagreement(*logits.chunk(2))
        else:
            loss = _map_loss(logits, target, weight * emphasis[:, layer.channel], _FINE_ENTROPY_WEIGHT)
            loss = loss * (_FAMILY_WEIGHT if len(layer.classes) > 1 else _SINGLE_WEIGHT)
        if layer.naming_channel is None:
            return loss
        shares = wanted.naming(layer, len(layer.classes)).sqrt().unbind(1)
        rarities = (max(self._counts[name], 1) ** -0.25 for name in layer.classes)
        names = torch.stack([share * rarity for share, rarity in zip(shares, rarities, strict=True)], 1)
        entropy = -(names * found.naming(layer, len(layer.classes)).log_softmax(1)).sum() / (names.sum() + 1e-3)
        return loss + _NAMING_WEIGHT * entropy


@torch.no_grad()
def _opinion(network: nn.Module, pixels: Tensor) -> _Maps:
    """For the crops, and the same again for their twins."""
    return _Maps(*(torch.cat([maps, maps]).float().contiguous() for maps in network(pixels)))


def bounded_loss(network: nn.Module, crop: BoundedCrop | None) -> Tensor | float:
    """Each column is judged as a whole, so the network itself settles where across the board the damage is.

    Clear columns are judged in the same way. Otherwise the board's edge, which every column has, would do.
    """
    if crop is None or not crop.inside.any():
        return 0.0
    logits = _Maps(*(maps.float() for maps in network(as_input(network, crop.pixels)))).outline(crop.layer)
    if not crop.layer.periodic:  # a fine map could otherwise answer with every other row
        logits = -functional.max_pool2d(-logits, 2, 1)
    total = logits.new_zeros(()) if crop.layer.periodic else _BOUNDED_PULL * functional.softplus(logits).mean()
    for mask, sign in ((crop.inside, -1), (crop.is_clear, 1)):
        cells = torch.from_numpy(mask[:, : logits.shape[1], : logits.shape[2]]).to(logits.device)
        if (columns := cells.any(1)).any():
            evidence = logits.masked_fill(~cells, -100).logsumexp(1)[columns]
            total = total + functional.softplus(sign * evidence + _BOUNDED_MARGIN * (sign < 0)).mean()
    return total


def _map_loss(logits: Tensor, target: Tensor, weight: Tensor, entropy_weight: float) -> Tensor:
    found, wanted = logits.sigmoid() * weight, target * weight
    # Dice alone would switch a rare, thin class off for good, so the rarer its cells, the more each one counts.
    rarity = (_BALANCE * target.numel() / (wanted.sum() + 1)).sqrt().clamp(1, 10)
    surprise = logits.relu() + (1 + (-logits.abs()).exp()).log()  # torch's own cross-entropy is twice as slow on a CPU
    entropy = ((weight + (rarity - 1) * wanted) * surprise - rarity * wanted * logits).mean()
    dice = 1 - (2 * (found * target).sum() + 20) / (found.sum() + wanted.sum() + 20)
    return entropy_weight * entropy + dice


def _disagreement(logits: Tensor, twin_logits: Tensor) -> Tensor:
    """Where a run of marks ends is a matter of degree. Without this, a softer lens moves that end a long way."""
    chance, twin_chance = logits.sigmoid(), twin_logits.sigmoid()
    divergence = (chance - twin_chance) * (logits - twin_logits)
    return divergence.sum() / ((chance + twin_chance).sum().detach() / 2 + 20)


def _drift(layer: Layer, old_classes: int, found: _Maps, remembered: _Maps, where: Tensor) -> Tensor:
    """From another network's maps. In logits, since thresholds lie far out where probabilities hardly move."""
    logits, old = found.outline(layer), remembered.outline(layer)
    matters = where * (torch.maximum(logits.detach(), old) > _CLEAR_LOGIT)
    drift = functional.smooth_l1_loss(logits, old, reduction="none")
    loss = (drift * matters).sum() / (matters.sum() + 200) + 0.1 * (drift * where).mean()
    if old_classes > 1:
        inside = where * (old > 0)
        inside = inside if layer.periodic else functional.max_pool2d(inside, COARSE_STRIDE // FINE_STRIDE)
        names = found.naming(layer, len(layer.classes)).log_softmax(1)[:, :old_classes]
        entropy = -(remembered.naming(layer, old_classes).softmax(1) * names).sum(1)
        loss = loss + (entropy * inside).sum() / (inside.sum() + 1)
    return loss
