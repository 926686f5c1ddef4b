"""One training run of the strip network: from a snapshot to a model folder."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import torch
from torch import Tensor

from inspection.vision.card import Card
from inspection.vision.classes import DefectClass
from inspection.vision.strip_net import WIDTHS, StripNet

from .crops import Crops
from .export import export
from .layers import MIN_LABELS, count_labels, plan_layers
from .loop import Progress, fit
from .loss import StripLoss
from .snapshot import MM_PER_PX, Sample, read_snapshot
from .tuning import score, tune

_BATCH_SIZES = {"cpu": 4, "cuda": 16}  # each crop comes with its twin


class CannotTrain(Exception):
    pass


@dataclass(frozen=True)
class Plan:
    name: str
    classes: Sequence[DefectClass]
    minutes: float
    seed: int = 0


def train_strip(plan: Plan, snapshot: Path, checkpoint: Path, out: Path, report: Callable[[Progress], None]) -> Card:
    """Learns from `train` and tunes thresholds on `val`. `test` is only scored, once everything is settled."""
    samples = read_snapshot(snapshot)
    train, val, test = ([sample for sample in samples if sample.split == split] for split in ("train", "val", "test"))
    counts = count_labels(train)
    card = Card(plan.name, MM_PER_PX, WIDTHS, plan_layers(plan.classes, counts))
    if not card.layers:
        raise CannotTrain(f"No class has {MIN_LABELS} labels on training boards. Import more labelled boards.")
    if not val:
        raise CannotTrain(
            "No labelled board is in the val split, and thresholds are tuned there. Import more labelled boards."
        )

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(plan.seed)
    cv2.setNumThreads(1)
    network = StripNet(*card.map_counts, card.widths).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    loss = StripLoss(card, counts)

    def make_step(steps_done: int) -> Callable[[], Tensor]:
        crops = Crops(train, card, (plan.seed, steps_done))

        return lambda: loss(network, crops.batch(_BATCH_SIZES[device]))

    position = fit(network, make_step, plan.minutes * 60, checkpoint, report)

    card = tune(card, [(sample, network.maps(sample.pixels)) for sample in val])
    card = replace(
        card,
        data=_describe(samples, counts, card),
        training={
            "minutes": plan.minutes,
            "steps": position.steps,
            "seed": plan.seed,
            "device": device,
            "torch": torch.__version__,
        },
        scores={
            split: score(card, [(sample, network.maps(sample.pixels)) for sample in faces])
            for split, faces in (("val", val), ("test", test))
            if faces
        },
    )
    return export(network, card, out)


def _describe(samples: Sequence[Sample], counts: Counter[str], card: Card) -> dict[str, object]:
    return {
        "faces": dict(Counter(sample.split for sample in samples)),
        "training_labels": {name: counts[name] for name in card.classes},
        "too_few_labels": {name: count for name, count in counts.items() if name not in card.classes},
    }
