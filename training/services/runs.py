"""Create, queue, cancel and resume runs. A worker carries one out in a process of its own."""

import time
from collections.abc import Collection
from contextlib import suppress

import psutil
from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

from inspection.jobs.lease import holding
from inspection.jobs.queue import MAX_ATTEMPTS, Handler, enqueue
from inspection.models import Batch, Board, Job, TrainedModel, User

from .. import TRAINING_QUEUE
from ..errors import CannotTrain
from ..models import Run, SnapshotEntry
from ..queries import current_labels, take_stock

_POLL_SECONDS = 0.5
_UNLABELLED_BOARDS = 30


@transaction.atomic
def create_run(
    minutes: float,
    seed: int,
    start: TrainedModel | None,
    batches: Collection[Batch] | None = None,
    author: User | None = None,
) -> Run:
    revisions = current_labels(batches)
    if obstacle := take_stock(revisions, start).obstacle:
        raise CannotTrain(obstacle)
    run = Run.objects.create(task="damage", network="strip", minutes=minutes, seed=seed, start=start, created_by=author)
    entries = [
        SnapshotEntry(run=run, board_id=board, revision_id=pk) for board, pk in revisions.values_list("board", "pk")
    ]
    if start:
        usable = Board.objects.filter(split="train", revisions=None, verdict__outcome__in=("accept", "trim", "reject"))
        entries += [SnapshotEntry(run=run, board=board) for board in usable.order_by("-id")[:_UNLABELLED_BOARDS]]
    SnapshotEntry.objects.bulk_create(entries)
    return run


@transaction.atomic
def queue_run(run: Run) -> None:
    """Starts it, or goes on from its last checkpoint. A job that it had before ends when it sees that."""
    if Run.objects.select_for_update().get(pk=run.pk).state not in ("finished", "training", "waiting"):
        Run.objects.filter(pk=run.pk).update(job=enqueue(HANDLER), cancelled=False, error="")


def cancel_run(run: Run) -> None:
    Run.objects.filter(pk=run.pk, model=None).update(cancelled=True)


def _run(job: Job) -> None:
    """CUDA cannot follow a fork, torch's memory is only freed by an exit, and a cancel has to stop it at once."""
    wanted = Run.objects.filter(job=job, cancelled=False)
    if (run := wanted.filter(model=None).first()) is None:
        return
    process = import_string(settings.START_COMMAND)(["train", "damage", "--resume", str(run.pk)], quiet=True)
    try:
        with suppress(psutil.Error):  # inspection comes first
            psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
        while process.poll() is None:
            time.sleep(_POLL_SECONDS)
            with holding(job):
                if not wanted.exists():
                    return
    finally:
        process.kill()
        process.wait()
    if wanted.filter(model=None, error="").exists():
        raise RuntimeError("the training process was stopped from outside, perhaps for lack of memory")


def _give_up(job: Job) -> None:
    Run.objects.filter(job=job).update(error=f"Training was interrupted {MAX_ATTEMPTS} times: {job.error}.")


HANDLER = Handler("train", TRAINING_QUEUE, _run, _give_up)
