"""Learn with a frozen trunk: sum up the features of patches, and solve for a linear discriminant."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.nets.patch_net import SCALE_COUNT, Discriminant, PatchNet
from inspection.vision.nets.tensors import as_input

from .patch_batches import PatchBatches

_SHRINKAGES = 0.01, 0.1, 1.0  # towards features that vary independently
_SHARPNESSES = [1.5**power for power in range(-16, 4)]
_READINGS_PER_VAL_PATCH = 3  # each is turned and varied anew
_SMOOTHING = 0.01  # held-back patches that are all right would otherwise call for boundless certainty


@dataclass(frozen=True)
class HeldBack:
    """These are the validation patches as the trunk describes them."""

    features: Tensor
    own_logits: Tensor | None
    answers: Tensor
    boards: Plane


@torch.no_grad()
def describe(network: PatchNet, pixels: Pixels) -> tuple[Tensor, Tensor | None]:
    return network.describe(as_input(network, pixels))


class FeatureSums:
    """This learner keeps only the sums that a discriminant needs, so it computes no feature twice and does not grow."""

    def __init__(
        self, network: PatchNet, batches: Callable[[int], PatchBatches], batch_size: int, priors: Tensor, val: HeldBack
    ) -> None:
        self._network, self._batches, self._batch_size, self._priors, self._val = (
            network,
            batches,
            batch_size,
            priors,
            val,
        )
        width, device = val.features.shape[1], val.features.device
        shapes = {"counts": (len(priors),), "sums": (len(priors), width), "products": (width, width)}
        self._state = {name: torch.zeros(shape, dtype=torch.float64, device=device) for name, shape in shapes.items()}
        self._remembered = {
            name: torch.zeros_like(value) for name, value in self._state.items()
        }  # as of one patch each
        self._best: Discriminant | None = None
        self._shrinkage = _SHRINKAGES[-1]

    def remember(self, old: Discriminant, places: Mapping[int, int]) -> None:
        """Count in the answers of a model with the same trunk, by their places there and here."""
        unwhiten = torch.linalg.inv(old.whitening.double())
        for before, after in places.items():
            mean = old.mean + old.centres[before].double() @ unwhiten
            self._remembered["counts"][after], self._remembered["sums"][after] = 1, mean
            self._remembered["products"] += mean.outer(mean)
        self._remembered["products"] += len(places) * unwhiten.T @ unwhiten

    @property
    def has_met_every_answer(self) -> bool:
        return bool(self._state["counts"].any() and (self._state["counts"] + self._remembered["counts"]).all())

    def state(self) -> dict[str, Tensor]:
        return self._state

    def resume(self, state: Mapping[str, Tensor], steps_done: int) -> None:
        self._source = self._batches(steps_done)
        for name, value in state.items():
            self._state[name].copy_(value)

    def step(self, rate_scale: float) -> float:
        features, answers = self._add(self._source, 1.0)
        if self._best is None:
            return math.log(len(self._priors))
        return functional.cross_entropy(self._best(features)[0], answers).item()

    def _add(self, source: PatchBatches, weight: float) -> tuple[Tensor, Tensor]:
        """Add one batch to the sums, and return its features and answers."""
        pixels, labels = source.take(self._batch_size)
        features = describe(self._network, pixels)[0]
        answers = torch.from_numpy(labels).to(features.device)
        self._state["counts"].index_add_(0, answers, torch.ones_like(answers, dtype=torch.float64), alpha=weight)
        self._state["sums"].index_add_(0, answers, features.double(), alpha=weight)
        self._state["products"].addmm_(features.double().T, features.double(), alpha=weight)
        return features, answers

    def val_loss(self) -> float:
        """Return the loss on the validation patches, after settling the shrinkage and sharpness that suit them."""
        choices = [(*self._calibrated(self._solve(shrinkage, False), None), shrinkage) for shrinkage in _SHRINKAGES]
        loss, self._best, self._shrinkage = min(choices, key=lambda choice: choice[0])
        return loss

    def result(self, all_directions: bool) -> Discriminant:
        self.val_loss()
        return self._calibrated(self._solve(self._shrinkage, all_directions), self._val.own_logits)[1]

    def refitted(self, tuned: Discriminant, val_batches: PatchBatches, share: float) -> Discriminant:
        """Count the validation boards in, now that they have set the scales, and solve again.

        Together they weigh `share` of what the training boards do, however few of their patches are read.
        """
        total_weight = share * self._state["counts"].sum().item()
        steps = math.ceil(min(total_weight, _READINGS_PER_VAL_PATCH * len(self._val.answers)) / self._batch_size)
        for _ in range(steps):
            self._add(val_batches, total_weight / (steps * self._batch_size))
        discriminant = self._solve(self._shrinkage, True)
        discriminant.scales.copy_(tuned.scales)
        return discriminant

    def _calibrated(self, discriminant: Discriminant, own_logits: Tensor | None) -> tuple[float, Discriminant]:
        def loss(sharpness: float, smoothing: float = _SMOOTHING) -> float:
            discriminant.scales[0] = sharpness
            logits = discriminant(self._val.features, own_logits)[0]
            return functional.cross_entropy(logits, self._val.answers, label_smoothing=smoothing).item()

        return loss(min(_SHARPNESSES, key=loss), 0.0), discriminant

    def _solve(self, shrinkage: float, all_directions: bool) -> Discriminant:
        usual_count = self._state["counts"].sum() / self._state["counts"].count_nonzero()
        counts, sums, products = (value + usual_count * self._remembered[name] for name, value in self._state.items())
        mean, means = sums.sum(0) / counts.sum(), sums / counts.clamp(min=1)[:, None]
        spread = (products.diagonal() / counts.sum() - mean.square()).clamp(min=0).sqrt()
        spread += 0.01 * spread.mean() + 1e-9  # a channel that never fires has none
        within = ((products - sums.T @ means) / counts.sum() / spread / spread[:, None]).float()
        within.diagonal().add_(shrinkage)
        root = torch.linalg.cholesky(within)
        centres = torch.linalg.solve_triangular(root, ((means - mean) / spread).float().T, upper=False).T
        basis = torch.linalg.qr((centres[1:] - centres[0]).T)[0]
        kept = torch.eye(len(mean), device=mean.device) if all_directions else basis
        values = {
            "mean": mean,
            "whitening": torch.linalg.solve_triangular(root.T, kept, upper=True) / spread[:, None],
            "centres": centres @ kept,
            "basis": kept.T @ basis,
            "priors": self._priors,
            "scales": torch.ones(SCALE_COUNT),
        }
        return Discriminant(values).to(mean.device)
