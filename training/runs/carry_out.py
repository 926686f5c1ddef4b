"""Carry a run out in this process. Importing this module imports torch."""

import shutil
from dataclasses import replace
from pathlib import Path

import torch
from django.conf import settings
from django.db import transaction
from filelock import FileLock, Timeout

from inspection.jobs.failures import in_plain_words
from inspection.jobs.outages import StoreUnavailable, is_disk_full, is_server_away
from inspection.models import DefectClass, TrainedModel
from inspection.storage.model_store import add_model, local_folder
from inspection.vision.nets.card import DamagePatchCard, SpeciesCard
from inspection.vision.nets.networks import STRIP
from training.comparison.comparisons import choose_test_boards, compare_on
from training.engine.checkpoint import load_checkpoint
from training.engine.errors import CannotTrain, NoWeights
from training.engine.loop import Progress, Report
from training.engine.patches.patch_run import PatchPlan, train_patches
from training.engine.pretrained import find_weights
from training.engine.segmentation.strip_run import Plan, train_strip
from training.engine.snapshot import MM_PER_PX, has_snapshot
from training.labelled_boards import patch_classes
from training.models import Run

from . import run_files
from .gpu_memory import with_batches_that_fit
from .snapshots import take_snapshot

_LOCK_SECONDS = 5  # for an interrupted process to end


def carry_out(run: Run, report: Report) -> TrainedModel:
    """Train a run's model, from its last checkpoint if it has one. The model is stored, and not made active."""
    folder = run_files.work_folder(run)
    try:
        lock = FileLock(folder.with_suffix(".lock"), timeout=_LOCK_SECONDS).acquire()
    except Timeout:
        raise CannotTrain(f"{run} is being trained by another process.") from None
    with lock:
        row = Run.objects.filter(pk=run.pk, model=None)
        row.update(error="", lacks_weights=False)
        try:
            model = _train(run, folder, report)
        except Exception as error:
            if not (run.job_id and is_server_away(error)):  # else its job tries again
                row.update(error=_why_it_stopped(error), lacks_weights=isinstance(error, NoWeights))
            raise
        entries = choose_test_boards(run.task)
        with transaction.atomic():  # a finished run always has its comparison on the way
            if row.update(model=model):
                compare_on(entries, run.task, model)
        run_files.forget(run)
        shutil.rmtree(folder, ignore_errors=True)
        return model


def _train(run: Run, folder: Path, report: Report) -> TrainedModel:
    if run.start and run.start.deleted_at:
        raise CannotTrain(f"{run} cannot go on, since the model that it started from has been removed.")
    weights, checkpoint = _imagenet_weights(run, folder), folder / "checkpoint.safetensors"
    shared = run_files.SharedCheckpoint(run, checkpoint)
    shared.fetch(load_checkpoint(checkpoint)[1].steps)
    if not has_snapshot(folder / "snapshot"):
        run.left_out = take_snapshot(run, folder / "snapshot")
        run.save(update_fields=["left_out"])

    def record(progress: Progress) -> None:
        seconds = progress.position.seconds
        run.curve = [*(point for point in run.curve if point[0] < seconds), [seconds, progress.loss, progress.val_loss]]
        shared.share(progress.position.steps)
        run.save(update_fields=["curve"])
        report(progress)

    paths = folder / "snapshot", checkpoint, folder / "model"
    start = local_folder(run.start) if run.start else None
    name, data = f"{run.task.capitalize()} model {run.pk}", {}
    if run.synthetic:
        name, data = f"{name} (synthetic)", {"synthetic": True}
    if run.network == STRIP:
        classes = [row.value for row in DefectClass.objects.all()]
        plan = Plan(name, classes, run.minutes, run.seed, start, data)
        with_batches_that_fit(run, lambda times: train_strip(replace(plan, halvings=times), *paths, record))
    else:
        card = replace(_patch_card(run, name), data=data)
        patch_plan = PatchPlan(card, run.minutes, run.seed, weights, start, run.trains_in_full)
        with_batches_that_fit(run, lambda times: train_patches(replace(patch_plan, halvings=times), *paths, record))
    return add_model(folder / "model")


def _imagenet_weights(run: Run, folder: Path) -> Path | None:
    """Return the file of ImageNet weights, or None if the run needs none or may do without."""
    if not run.imagenet:
        return None
    if shared := run_files.shared_weights(run, folder):
        return shared
    try:
        file = find_weights(run.network, settings.WEIGHTS_DIR, Path(run.weights_folder) if run.weights_folder else None)
        run_files.share_weights(run, file)
        return file
    except NoWeights:
        if not run.may_start_random or run.curve:
            raise
    run.imagenet = False
    run.save(update_fields=["imagenet"])
    return None


def _patch_card(run: Run, name: str) -> DamagePatchCard | SpeciesCard:
    if run.task == "species":
        return SpeciesCard(name, network=run.network, classes=(), side_px=0, clean_only=run.clean_only, rule=run.rule)
    # The network cannot tell classes apart, so its spans get the first class of their kind.
    periodic = patch_classes(combined=False)
    others = patch_classes(run.combined)[len(periodic) :]
    return DamagePatchCard(name, network=run.network, classes=(periodic[0], *others[:1]), mm_per_px=MM_PER_PX)


def _why_it_stopped(error: Exception) -> str:
    if isinstance(error, CannotTrain):
        return str(error)
    if isinstance(error, StoreUnavailable):
        return f"Training stopped: {in_plain_words(error)}. Resume when that is mended."
    if is_disk_full(error):
        return "The disk is full. Free some space, then resume."
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return "The computer ran out of memory. Close other programs, then resume."
    return "Training stopped on an unexpected error. The server's terminal has the details."
