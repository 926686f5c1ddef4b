"""Optimise convolutions by orthogonalised momentum (Muon), which learns more a step than Adam in a short run.

torch.optim.Muon takes only two-dimensional weights and computes in bfloat16, which most CPUs emulate.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315


class Muon(torch.optim.Optimizer):
    """The weights decay towards zero, or towards the values that they have now if they are `anchored`."""

    def __init__(
        self, weights: Sequence[Tensor], lr: float, weight_decay: float, anchored: bool = False, momentum: float = 0.9
    ) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})
        self._homes = {weight: weight.detach().clone() if anchored else torch.zeros_like(weight) for weight in weights}

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - group["momentum"])
                direction = _orthogonalise(weight.grad.lerp(average, group["momentum"]).reshape(len(weight), -1))
                weight.lerp_(self._homes[weight], group["lr"] * group["weight_decay"])
                weight.sub_(group["lr"] * direction.view(weight.shape))


def _orthogonalise(matrix: Tensor) -> Tensor:
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
