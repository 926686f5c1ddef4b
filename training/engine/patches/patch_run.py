"""Train a patch network for damage or species, from a snapshot to a model folder."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from inspection.vision.arrays import Plane
from inspection.vision.nets.card import DamagePatchCard, SpeciesCard
from inspection.vision.nets.model_folder import WEIGHTS_FILE, read_card
from inspection.vision.nets.networks import SMALL
from inspection.vision.nets.patch_net import Discriminant, PatchNet
from inspection.vision.nets.tensors import as_input
from training.engine import loop
from training.engine.descent import Descent, has_mixed_precision
from training.engine.errors import CannotTrain
from training.engine.export import export
from training.engine.heads import MIN_BOARDS_PER_SPECIES, MIN_LABELS

from .discriminant import FeatureSums, HeldBack, describe
from .patch_batches import PatchBatches
from .patch_labels import CLEAR, DAMAGED
from .patch_snapshot import PatchSnapshot, read_patch_snapshot
from .patch_start import from_imagenet, from_model, from_random
from .patch_tuning import tune_damage, tune_species

BATCH_SIZES = {"cpu": 8, "cuda": 64}
_RATE, _RATE_FROM_RANDOM, _RATE_UNNORMALISED = 1e-4, 3e-4, 3e-5  # AlexNet and VGG-16 die at a higher one
_FULL_SHARE = 0.9  # of a full run's time; the rest goes to the discriminant
_VAL_SHARE, _MIN_VAL_SECONDS, _MAX_VAL_PATCHES = 0.25, 10.0, 2000
_WATCHED_BATCHES = 4

Batches = Callable[[int], PatchBatches]  # from the steps done so far


@dataclass(frozen=True)
class PatchPlan:
    """A plan says which patch network is trained, from which weights, and for how long."""

    card: DamagePatchCard | SpeciesCard  # with what is settled beforehand
    minutes: float
    seed: int = 0
    weights: Path | None = None  # a file of ImageNet weights
    start: Path | None = None  # or the folder of a model of the same network; with neither, random weights
    in_full: bool = False  # train every layer, or else keep the trunk frozen
    halvings: int = 0  # of the batch size, for a GPU with little memory


def train_patches(
    plan: PatchPlan, folder: Path, checkpoint: Path, out: Path, report: loop.Report
) -> DamagePatchCard | SpeciesCard:
    """Learn from `train`, tune on `val`, and write the model folder.

    A discriminant for species then learns from `val` too. The card's scores are from before that.
    """
    snapshot, card, device = read_patch_snapshot(folder), plan.card, loop.begin(plan.seed)
    for_species = isinstance(card, SpeciesCard)
    known = read_card(plan.start).classes if plan.start and for_species else ()
    answers, counts = _species(snapshot, known) if for_species else _damage(snapshot)
    # A species without labels is known only by where the starting model's trunk puts it, so that trunk must stay.
    kept = {known.index(name): answers.index(name) for name in known if counts[name] < MIN_BOARDS_PER_SPECIES}
    val_rows = _val_rows(snapshot, answers, for_species, plan.seed)
    in_full = plan.in_full and not kept

    def batches(steps_done: int) -> PatchBatches:
        return PatchBatches(snapshot, "train", answers, for_species, (plan.seed, steps_done))

    network, started_from = _first_weights(plan, len(answers) if in_full else 0, batches)
    network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    seconds, size = 60 * plan.minutes, loop.halved(BATCH_SIZES[device], plan.halvings)
    if in_full:
        learner = _descent(network, batches, size, snapshot, answers, val_rows, started_from is not None)
        position = loop.fit(learner, _FULL_SHARE * seconds, checkpoint, report)
        if card.network == SMALL:  # its top only serves to train the trunk
            network.top = None
    val = _hold_back(network, snapshot, answers, val_rows, max(_VAL_SHARE * seconds, _MIN_VAL_SECONDS))
    priors = torch.zeros(len(answers)) if for_species else torch.tensor([counts[name] for name in answers]).log()
    sums = FeatureSums(network, batches, size, priors, val)
    old = Discriminant.among(load_file(plan.start / WEIGHTS_FILE)).to(device) if plan.start and kept else None
    if old:
        sums.remember(old, kept)
    if in_full:
        loop.fit(sums, (1 - _FULL_SHARE) * seconds, checkpoint.with_stem("sums"), lambda _: None)
    else:
        position = loop.fit(sums, seconds, checkpoint, report)
    while not sums.has_met_every_answer:  # as a very short run may not have
        sums.step(0)
    network.discriminant = sums.result(all_directions=for_species)

    boards = Counter(_by_board(snapshot, snapshot.splits, np.isin(snapshot.labels, answers)))
    if isinstance(card, SpeciesCard):
        card = tune_species(replace(card, classes=answers, side_px=snapshot.side_px), network.discriminant, val)
        if network.top is None:
            val_batches = PatchBatches(snapshot, "val", answers, True, (plan.seed,))
            network.discriminant = sums.refitted(network.discriminant, val_batches, boards["val"] / boards["train"])
        if old:  # the validation boards say nothing about how much the kept species vary
            scales, earlier = network.discriminant.scales[1:], old.scales[1:]
            scales.copy_(torch.where(earlier > 0, scales.minimum(earlier), scales))
    else:
        card = tune_damage(card, network.discriminant, val)
    training = loop.run_record(plan.minutes, plan.seed, device, position, started_from) | {"in_full": in_full}
    data = {
        "boards" if for_species else "faces": dict(boards),
        "training_labels": {name: counts[name] for name in answers},
        "too_few_labels": {name: count for name, count in counts.items() if name not in answers},
    }
    return export(network, replace(card, data=card.data | data, training=training), out)


def _by_board(snapshot: PatchSnapshot, values: Plane, rows: Plane) -> list[str]:
    return values[rows][np.unique(snapshot.boards[rows], return_index=True)[1]].tolist()


def _species(snapshot: PatchSnapshot, known: Sequence[str]) -> tuple[tuple[str, ...], Counter[str]]:
    counts = Counter(_by_board(snapshot, snapshot.labels, snapshot.splits == "train"))
    learned = {name for name, count in counts.items() if count >= MIN_BOARDS_PER_SPECIES}
    answers = tuple(sorted(learned.union(known)))
    if len(answers) < 2 or not learned:
        raise CannotTrain(f"Fewer than two species have {MIN_BOARDS_PER_SPECIES} usable training boards. Label more.")
    return answers, counts


def _damage(snapshot: PatchSnapshot) -> tuple[tuple[str, ...], Counter[str]]:
    counts = Counter(snapshot.labels[snapshot.splits == "train"].tolist())
    if scarce := [name for name in (CLEAR, DAMAGED) if counts[name] < MIN_LABELS]:
        raise CannotTrain(f"The training boards give fewer than {MIN_LABELS} {scarce[0]} patches. Label more boards.")
    return (CLEAR, DAMAGED), counts


def _val_rows(snapshot: PatchSnapshot, answers: Sequence[str], by_board: bool, seed: int) -> list[Plane]:
    """Group the validation patches in random order, so that any first few are a fair sample. Species go by board."""
    rows = np.flatnonzero((snapshot.splits == "val") & np.isin(snapshot.labels, answers))
    if not len(rows):
        raise CannotTrain("No usable labelled board is in the val split, and thresholds are tuned there. Label more.")
    random = np.random.default_rng(seed)
    if by_board:
        boards = snapshot.boards[rows]
        return [rows[boards == board] for board in random.permutation(np.unique(boards))]
    return np.array_split(random.permutation(rows), max(1, len(rows) // BATCH_SIZES["cpu"]))


def _first_weights(plan: PatchPlan, top_answers: int, batches: Batches) -> tuple[PatchNet, str | None]:
    name = plan.card.network
    if plan.start:
        return from_model(name, top_answers, plan.start), read_card(plan.start).name
    if plan.weights:
        return from_imagenet(name, top_answers, plan.weights), "ImageNet"
    return from_random(name, top_answers, batches(0)), None


def _indexes(snapshot: PatchSnapshot, answers: Sequence[str], rows: Plane) -> Plane:
    return np.array([answers.index(label) for label in snapshot.labels[rows]])


def _descent(
    network: PatchNet,
    batches: Batches,
    size: int,
    snapshot: PatchSnapshot,
    answers: Sequence[str],
    val_rows: Sequence[Plane],
    is_trained: bool,
) -> Descent:
    def loss(pixels: Plane, labels: Plane) -> Tensor:
        logits = network.top_logits(as_input(network, pixels))
        return functional.cross_entropy(logits.float(), torch.from_numpy(labels).to(logits.device))

    def next_loss(source: PatchBatches) -> Tensor:
        return loss(*source.take(size))

    def val_loss() -> float:
        watched = val_rows[: _WATCHED_BATCHES * size // BATCH_SIZES["cpu"]]
        return fmean(loss(snapshot.pixels[rows], _indexes(snapshot, answers, rows)).item() for rows in watched)

    device = next(network.parameters()).device.type
    is_normalised = any(isinstance(module, torch.nn.BatchNorm2d) for module in network.modules())
    rate = _RATE_UNNORMALISED if not is_normalised else _RATE if is_trained else _RATE_FROM_RANDOM
    return Descent(
        network,
        [torch.optim.AdamW(network.parameters(), rate, weight_decay=0.01, fused=True)],
        lambda steps_done: partial(next_loss, batches(steps_done)),
        val_loss,
        keep_normalisation=is_trained and device == "cpu",  # its batches are too small to measure by
        mixed_precision=has_mixed_precision(device),
    )


def _hold_back(
    network: PatchNet, snapshot: PatchSnapshot, answers: Sequence[str], val_rows: Sequence[Plane], seconds: float
) -> HeldBack:
    """Describe as many validation patches as a slow network can read in the time."""
    described, rows, deadline = [], np.zeros(0, int), loop.monotonic() + seconds
    for group in val_rows:
        described.append(describe(network, snapshot.pixels[group]))
        rows = np.concatenate([rows, group])
        if loop.monotonic() > deadline or len(rows) >= _MAX_VAL_PATCHES:
            break
    features = torch.cat([part for part, _ in described])
    logits = [part for _, part in described if part is not None]
    labels = torch.from_numpy(_indexes(snapshot, answers, rows)).to(features.device)
    return HeldBack(features, torch.cat(logits) if logits else None, labels, snapshot.boards[rows])
