"""Create, queue, cancel and resume runs. A worker carries one out in a process of its own."""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress

import psutil
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from inspection.grading.verdict import DECIDED
from inspection.jobs.lease import holding
from inspection.jobs.queue import MAX_ATTEMPTS, TRAINING_QUEUE, Handler, Hopeless, cancel, enqueue, retry
from inspection.models import Batch, Board, Job
from inspection.review.audits import kept_for_audit
from inspection.vision.nets.networks import STRIP
from training.engine.errors import CannotTrain
from training.labelled_boards import damage_labels, some_of_each, species_labels
from training.models import Run, SnapshotEntry

from . import run_files
from .dataset_summary import summarise_dataset

_POLL_SECONDS = 0.5
_LOWEST_PRIORITY = 19
_UNLABELLED_BOARDS = 30
_BOARDS_PER_SPECIES = {"train": 400, "val": 100}


def create_run(run: Run, batches: Collection[Batch] | QuerySet[Batch]) -> Run:
    """Save the run, with the labels that these batches have now. Raises CannotTrain."""
    return save_run(run, choose_boards(run, batches))


def choose_boards(run: Run, batches: Collection[Batch] | QuerySet[Batch]) -> list[SnapshotEntry]:
    """Return the run's entries, not yet saved. It reads whole batches, so hold no lock. Raises CannotTrain."""
    if obstacle := summarise_dataset(run, batches).obstacle:
        raise CannotTrain(obstacle)
    return list((_species_entries if run.task == "species" else _damage_entries)(run, batches))


@transaction.atomic
def save_run(run: Run, entries: Collection[SnapshotEntry]) -> Run:
    """Save the run with all its entries or not at all, since it must never train on a part of them."""
    run.save()
    run_files.share_weights(run)
    SnapshotEntry.objects.bulk_create(entries)
    Board.objects.filter(pk__in=run.entries.values("board"), split_is_fixed=False).update(split_is_fixed=True)
    return run


def _damage_entries(run: Run, batches: Collection[Batch] | QuerySet[Batch]) -> Iterator[SnapshotEntry]:
    for board_id, revision_id in damage_labels(batches).values_list("board", "pk"):
        yield SnapshotEntry(run=run, board_id=board_id, revision_id=revision_id)
    if run.start and run.network == STRIP:
        usable = Board.objects.filter(split="train", revisions=None, verdict__outcome__in=DECIDED)
        usable = usable.exclude(pk__in=kept_for_audit())
        for board in usable.filter(batch__synthetic=run.synthetic).order_by("-id")[:_UNLABELLED_BOARDS]:
            yield SnapshotEntry(run=run, board=board)


def _species_entries(run: Run, batches: Collection[Batch] | QuerySet[Batch]) -> Iterator[SnapshotEntry]:
    for board_id, species, split in some_of_each(species_labels(batches), _BOARDS_PER_SPECIES):
        yield SnapshotEntry(run=run, board_id=board_id, species=species, species_split=split)


@transaction.atomic
def queue_run(run: Run) -> None:
    """Queue a run to start, or to go on from its last checkpoint, unless the model that it starts from has been
    removed.
    """
    run = Run.objects.select_for_update().get(pk=run.pk)
    if run.start and run.start.deleted_at:
        return
    if run.job and run.job.has_stopped:
        retry(run.job)
    elif run.state not in ("finished", "training", "waiting"):
        Run.objects.filter(pk=run.pk).update(job=enqueue(HANDLER), cancelled=False, error="")


def give_weights(run: Run, folder: str, start_random: bool) -> None:
    """Give a run that stopped for lack of ImageNet weights a folder with them, or let it start from random ones."""
    if Run.objects.filter(pk=run.pk, lacks_weights=True).update(weights_folder=folder, imagenet=not start_random):
        run_files.forget(run, "weights")
        run_files.share_weights(Run.objects.get(pk=run.pk))


def cancel_run(run: Run) -> None:
    if run.job:
        cancel(run.job)


def _run(job: Job) -> None:
    """Carry the job's run out in a process of its own.

    CUDA cannot follow a fork, torch's memory is only freed by an exit, and a cancel has to stop it at once.
    """
    wanted = Run.objects.filter(job=job, cancelled=False)
    if (run := wanted.filter(model=None).first()) is None:
        return
    process = import_string(settings.START_COMMAND)(["train", run.task, "--resume", str(run.pk)], quiet=True)
    try:
        with suppress(psutil.Error):  # inspection comes first
            psutil.Process(process.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", _LOWEST_PRIORITY))
        while process.poll() is None:
            time.sleep(_POLL_SECONDS)
            with holding(job):
                if not wanted.exists():
                    return
    finally:
        process.kill()
        process.wait()
    if unfinished := wanted.filter(model=None).first():
        if unfinished.error:
            raise Hopeless(unfinished.error)
        raise RuntimeError("the training process was stopped from outside, perhaps for lack of memory")


def _give_up(job: Job) -> None:
    unfinished = Run.objects.filter(job=job, model=None)
    if job.state == Job.State.CANCELLED:
        unfinished.update(cancelled=True)
    else:
        unfinished.filter(error="").update(error=f"Training was interrupted {MAX_ATTEMPTS} times: {job.error}.")


def _revive(job: Job) -> None:
    Run.objects.filter(job=job).update(cancelled=False, error="")


def _describe(job: Job) -> tuple[str, str]:
    run = Run.objects.filter(job=job).first()
    return (f"Train a {run.task} model: {run}", run.get_absolute_url()) if run else ("Train a model", "")


HANDLER = Handler("train", TRAINING_QUEUE, _run, _describe, _give_up, _revive)
