"""Train the strip network, from a snapshot to a model folder."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
import torch

from inspection.vision.calibration.known_woods import learn_woods
from inspection.vision.classes import ClassDefinition
from inspection.vision.nets.anomalies import learn_normal_prototypes
from inspection.vision.nets.card import Head, StripCard
from inspection.vision.nets.devices import runner
from inspection.vision.nets.model_folder import read_card, write_card
from inspection.vision.nets.runtime import StripModel, known_woods
from inspection.vision.nets.strip_net import WIDTHS, StripNet
from training.engine.augment.painter import LEAST_LENGTHS_MM, PAINTED_CLASSES
from training.engine.errors import CannotTrain
from training.engine.export import copy_network, export
from training.engine.heads import MIN_LABELS, count_labels, plan_heads
from training.engine.loop import Progress, Report, begin, fit, halved, run_record
from training.engine.snapshot import MM_PER_PX, Sample, read_snapshot

from .best import BestWeights
from .calibration import calibrate
from .inherit import inherit
from .loss import ReferenceModel, StripLoss
from .refiner_fit import fit_refiner
from .strip_learner import BATCH_SIZES, TWIN_SHARES, Supply, strip_learner, strip_optimisers
from .teacher import Teacher
from .tuning import Network, quieten, score, tune

_MAX_WOOD_FACES = 500
_MAX_TUNING_FACES, _CALIBRATION_FACES, _MIN_PROTOTYPE_FACES = 150, 12, 30
_MAX_TRIAL_FACES = 100
_RETRAINING_RATE_SCALE, _CONTINUING_RATE_SCALE = 0.2, 0.3
_CONTINUING_BATCH = 12
_PAINTED_SHARE, _PASTED_SHARE = 0.7, 0.24  # of the crops


@dataclass(frozen=True)
class Distillation:
    """A teacher is trained first, and the strip network then learns from its maps as well as from the labels."""

    weights: Path  # ResNet-34's, from ImageNet
    minutes: float


@dataclass(frozen=True)
class Plan:
    """A plan says what a run learns, from which model, and for how long."""

    name: str
    classes: Sequence[ClassDefinition]
    minutes: float
    seed: int = 0
    start: Path | None = None  # the folder of a model to go on from
    data: Mapping[str, object] = field(default_factory=dict)  # for the card
    # Paints marks and pastes rare defects. A run also paints if its starting model did, so that nothing is forgotten.
    paints: bool = False
    distillation: Distillation | None = None
    continues: bool = False  # the starting model is an earlier stage of the same one, and its record is kept
    counts_waiting: bool = True  # the minutes are those of the clock, and not of the processor
    halvings: int = 0  # of the batch size, for a GPU with little memory


def train_strip(plan: Plan, snapshot: Path, checkpoint: Path, out: Path, report: Report) -> StripCard:
    """Learn from `train`, and tune and calibrate on `val`. `test` is only scored, once everything is settled."""
    samples = read_snapshot(snapshot)
    train, val, test = ([sample for sample in samples if sample.split == split] for split in ("train", "val", "test"))
    counts = count_labels(train)
    old = read_card(plan.start) if plan.start else StripCard("", MM_PER_PX, WIDTHS, ())
    if not isinstance(old, StripCard) or old.mm_per_px != MM_PER_PX:
        raise CannotTrain(f"{old.name} has another network or resolution, so training cannot go on from it.")
    labelled = [sample for sample in train if sample.checked]
    # With no face that is known to be free of it elsewhere, a new class would be learned as being everywhere.
    learnable = [defect for defect in plan.classes if any(defect.name in sample.checked for sample in labelled)]
    painted = PAINTED_CLASSES if plan.paints else old.training.get("painted", ())
    heads = plan_heads(learnable, counts + Counter(dict.fromkeys(painted, MIN_LABELS)), old.heads)
    card = StripCard(plan.name, MM_PER_PX, old.widths, heads)
    if not any(sample.checked or sample.shapes for sample in train):
        raise CannotTrain("No usable labelled board is in the train split. Import more labelled boards.")
    if not card.heads:
        raise CannotTrain(f"No class has {MIN_LABELS} labels on checked training boards. Label more boards.")
    if not val:
        raise CannotTrain(
            "No usable labelled board is in the val split, and thresholds are tuned there. Import more labelled boards."
        )

    device = begin(plan.seed)
    network = StripNet(*card.map_counts, card.widths).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    reference = None
    if plan.start:
        inherit(network, card, plan.start, old)
        reference = ReferenceModel(deepcopy(network).eval(), old)

    painted_share, pasted_share = _PAINTED_SHARE if painted else 0.0, _PASTED_SHARE if plan.paints else 0.0
    supply = Supply(snapshot, card, plan.seed, painted_share, pasted_share, TWIN_SHARES[device])
    size = halved(BATCH_SIZES[device], plan.halvings)
    record: dict[str, object] = {"painted": list(painted)}
    teacher = None
    rate_scale = _RETRAINING_RATE_SCALE if reference else 1.0
    if plan.distillation:
        teacher = Teacher(*card.map_counts, plan.distillation.weights).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        minutes, file = plan.distillation.minutes, checkpoint.with_stem("teacher")
        with strip_learner(
            teacher, teacher.optimisers(), StripLoss(card, counts), supply, size // 3 + 1, False
        ) as learner:
            position = fit(learner, minutes * 60, file, report, plan.counts_waiting)
        record["mentor"] = {"network": "ResNet-34", "minutes": minutes, "steps": position.steps}
    elif plan.continues:
        size, rate_scale = max(size, _CONTINUING_BATCH), _CONTINUING_RATE_SCALE
        record["before"] = old.training
    loss = StripLoss(card, counts, reference, teacher)
    is_retraining = plan.start is not None and not plan.continues
    optimisers = strip_optimisers(network, rate_scale, max(len(labelled), 1) if is_retraining else 0)
    best_file = checkpoint.with_stem(f"best-{checkpoint.stem}")
    best = BestWeights(network.eval(), card, _spread(val, _MAX_TRIAL_FACES), best_file, plan.minutes * 60)
    has_no_new_class = card.heads == old.heads  # or else the starting model is no answer
    if has_no_new_class:
        best.consider_start()

    def report_and_try(progress: Progress) -> None:
        report(progress)
        best.consider(progress.position)

    with strip_learner(network, optimisers, loss, supply, size, keep_normalisation=reference is not None) as learner:
        position = fit(learner, plan.minutes * 60, checkpoint, report_and_try, plan.counts_waiting)
    best.consider(position)
    record["best_step"] = best_step = best.restore().steps

    steadying = _spread(labelled, _MAX_TUNING_FACES)
    if plan.start and has_no_new_class and not best_step:
        card = copy_network(plan.start, card, out)
    else:
        card = export(network, card, out, (np.array(one.pixels) for one in _spread(train, _CALIBRATION_FACES)))
    # Thresholds are tuned on the graph in integers, since that is what inspects on a CPU.
    maps = StripModel(card, runner(out, card, "cpu")).maps
    candidates = list(_candidates(card, maps, steadying, plan.seed))
    card = tune(card, candidates, maps, [*val, *steadying], old.heads if is_retraining else ())
    if plan.paints:
        card = quieten(card, LEAST_LENGTHS_MM, maps, [*val, *steadying])
    card = calibrate(card, maps, val, trusts_inherited=is_retraining)
    data = {**plan.data, **_describe(samples, counts, card), "familiar": _normal_prototypes(steadying, card, old)}
    data["woods"] = learn_woods(
        (np.array(one.pixels) for one in _spread(train, _MAX_WOOD_FACES)), known_woods(old) if plan.start else []
    )
    if is_retraining:
        data["started_from"] = old.data | {"familiar": None, "woods": None}
    card = replace(
        card,
        data=data,
        training=run_record(plan.minutes, plan.seed, device, position, old.name or None) | record,
        scores={split: score(card, maps, faces) for split, faces in (("val", val), ("test", test)) if faces},
    )
    write_card(card, out)
    return card


def _spread(samples: Sequence[Sample], most: int) -> Sequence[Sample]:
    return samples[:: math.ceil(len(samples) / most) or 1]


def _candidates(card: StripCard, network: Network, samples: Sequence[Sample], seed: int) -> Iterator[Head]:
    """Yield the heads. A periodic one may keep the refiner that it inherited, do without one, or take a new one."""
    for head in card.heads:
        yield head
        if head.refiner:
            yield replace(head, refiner=None)
        if head.periodic and (refiner := fit_refiner(network, head, samples, seed)):
            yield replace(head, refiner=refiner)


def _normal_prototypes(samples: Sequence[Sample], card: StripCard, old: StripCard) -> object:
    if len(samples) < _MIN_PROTOTYPE_FACES:
        return old.data.get("familiar")
    periodic = {name for head in card.heads if head.periodic for name in head.classes}
    faces = ((np.array(one.pixels), [s.box for s in one.shapes if s.defect not in periodic]) for one in samples)
    return [asdict(one) for one in learn_normal_prototypes(faces)]


def _describe(samples: Sequence[Sample], counts: Counter[str], card: StripCard) -> dict[str, object]:
    return {
        "faces": dict(Counter(sample.split for sample in samples if sample.checked or sample.shapes)),
        "training_labels": {name: counts[name] for name in card.classes},
        "too_few_labels": {name: count for name, count in counts.items() if name not in card.classes},
    }
