"""The patch networks. They live here, apart from training, because inspection on a GPU runs them in torch.

Each is a trunk, whose stages are summed up by their channels' means and spreads, and a linear discriminant over those.
A network that was trained in full also keeps its published top, which then gives the answer.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .networks import SMALL

SCALE_COUNT = 4
_DROPOUT = 0.5
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # mean and spread of red, green and blue


@dataclass(frozen=True)
class Parts:
    """A published network, taken apart into the pieces that a `PatchNet` is built from."""

    original: nn.Module  # as its library makes it, for loading ImageNet weights
    stages: list[nn.Module]
    top: list[nn.Module]  # from the last stage up to the final linear layer
    top_width: int
    colours: tuple[tuple[float, ...], tuple[float, ...]] = _IMAGENET


def _split(layers: list[nn.Module], *ends: int) -> list[nn.Module]:
    return [nn.Sequential(*layers[start:end]) for start, end in zip((0, *ends), ends, strict=False)]


def _pooled() -> list[nn.Module]:
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(_DROPOUT)]


def _small() -> Parts:
    """Take the first eleven blocks of EfficientNet-B0. Later ones know objects, and wood is texture."""
    import timm

    net = timm.create_model("efficientnet_b0")
    blocks = [block for stage in net.get_submodule("blocks").children() for block in stage.children()]
    layers = [*list(net.children())[:2], *blocks]
    return Parts(net, _split(layers, *range(3, 14)), _pooled(), 112)


def _alexnet() -> Parts:
    from torchvision.models import alexnet

    net = alexnet(dropout=_DROPOUT)
    return Parts(net, _split(list(net.features), 3, 6, 8, 10, 13), [nn.Flatten(), *net.classifier[:-1]], 4096)


def _googlenet() -> Parts:
    from torchvision.models import googlenet

    net = googlenet(aux_logits=False, init_weights=False)
    layers = list(net.children())
    return Parts(net, _split(layers, 2, 5, 7, 11), [*layers[11:16], *_pooled()], 1024, ((0.5,) * 3, (0.5,) * 3))


def _resnet50() -> Parts:
    from torchvision.models import resnet50

    net = resnet50()
    layers = list(net.children())
    return Parts(net, _split(layers, 4, 5, 6, 7), [net.layer4, *_pooled()], 2048)


def _vgg16() -> Parts:
    from torchvision.models import vgg16

    net = vgg16(init_weights=False, dropout=_DROPOUT)
    return Parts(net, _split(list(net.features), 5, 10, 17, 24, 31), [nn.Flatten(), *net.classifier[:-1]], 4096)


ARCHITECTURES: dict[str, Callable[[], Parts]] = {
    SMALL: _small,
    "alexnet": _alexnet,
    "googlenet": _googlenet,
    "resnet50": _resnet50,
    "vgg16": _vgg16,
}


class Discriminant(nn.Module):
    """Compares a patch's features with the mean features of each answer, in units of their spread in training."""

    mean: Tensor
    whitening: Tensor
    centres: Tensor
    basis: Tensor  # of the directions in which the centres differ
    priors: Tensor  # as logits
    scales: Tensor  # of the logits, and of each of the three distances

    def __init__(self, values: Mapping[str, Tensor]) -> None:
        super().__init__()
        for name in ("mean", "whitening", "centres", "basis", "priors", "scales"):
            self.register_buffer(name, values[name].float().contiguous())
        # A model from before format 5 has no scale for the third distance, which then never counts.
        self.scales = functional.pad(self.scales, (0, SCALE_COUNT - len(self.scales)))

    @classmethod
    def among(cls, weights: Mapping[str, Tensor]) -> "Discriminant":
        """Pick the discriminant out of the weights of a whole network."""
        return cls({key.partition(".")[2]: value for key, value in weights.items() if key.startswith("discriminant.")})

    def distances(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return three distances of each patch from each centre.

        The first two are squared, along the basis and in all directions. Another camera, or a fourth species among
        three, shows beside the basis. The third is the geometric mean of the first and the cosine distance, as seen
        from the middle of the centres. Another species tends to fall between the centres, whereas an unusual piece of
        a known one keeps its direction, so this distance tells the two apart best.
        """
        places, middle = (features - self.mean) @ self.whitening, self.centres.mean(0)
        offsets = places[:, None] - self.centres
        along = (offsets @ self.basis).square().sum(2)
        cosines = functional.normalize(places - middle) @ functional.normalize(self.centres - middle).T
        return along, offsets.square().sum(2), (along * (1 - cosines)).clamp(min=0).sqrt()

    def forward(self, features: Tensor, own_logits: Tensor | None = None) -> tuple[Tensor, Tensor]:
        along, overall, angled = self.distances(features)
        logits = (-along / 2 if own_logits is None else own_logits) * self.scales[0] + self.priors
        return logits, (along * self.scales[1]).maximum(overall * self.scales[2]).maximum(angled * self.scales[3])


class PatchNet(nn.Module):
    """The network that classifies patches.

    It takes a batch of BGR patches, 0 to 255, and returns logits and out-of-distribution distances, with a column for
    each answer.
    """

    offset: Tensor
    spread: Tensor
    discriminant: Discriminant

    def __init__(self, parts: Parts, top_answers: int = 0) -> None:
        super().__init__()
        for name, values in zip(("offset", "spread"), parts.colours, strict=True):
            self.register_buffer(name, 255 * torch.tensor(values)[:, None, None])
        self.stages = nn.ModuleList(parts.stages)
        self.top = nn.Sequential(*parts.top, nn.Linear(parts.top_width, top_answers)) if top_answers else None

    @classmethod
    def from_weights(cls, network: str, weights: Mapping[str, Tensor]) -> "PatchNet":
        discriminant = Discriminant.among(weights)
        has_top = any(name.startswith("top.") for name in weights)
        net = cls(ARCHITECTURES[network](), len(discriminant.centres) if has_top else 0)
        net.discriminant = discriminant
        net.load_state_dict({**weights, "discriminant.scales": discriminant.scales})
        return net

    def _standard(self, patches: Tensor) -> Tensor:
        return (patches.flip(1) - self.offset) / self.spread

    def top_logits(self, patches: Tensor) -> Tensor:
        assert self.top is not None
        return self.top(nn.Sequential(*self.stages)(self._standard(patches)))

    def describe(self, patches: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the patches' features, and the top's logits if there is a top."""
        maps = self._standard(patches)
        moments = []
        for stage in self.stages:
            maps = stage(maps)
            mean = maps.mean((2, 3))
            moments += [mean, (maps.square().mean((2, 3)) - mean.square()).clamp(min=1e-12).sqrt()]
        features = torch.cat(moments, 1)
        return features.sign() * features.abs().sqrt(), None if self.top is None else self.top(maps)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        return self.discriminant(*self.describe(patches))
