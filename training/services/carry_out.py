"""Carry a run out in this process. Importing this module imports torch."""

import errno
import shutil
from collections.abc import Callable
from pathlib import Path

import torch
from django.conf import settings
from django.db import transaction
from filelock import FileLock, Timeout

from inspection.models import DefectClass, TrainedModel
from inspection.services.model_store import add_model, local_folder

from ..engine.loop import Progress
from ..engine.snapshot import has_snapshot, write_snapshot
from ..engine.strip_run import Plan, train_strip
from ..errors import CannotTrain
from ..models import Run
from ..queries import labelled_faces
from .comparisons import compare

_LOCK_SECONDS = 5  # for an interrupted process to end


def carry_out(run: Run, report: Callable[[Progress], None]) -> TrainedModel:
    """Goes on from the run's last checkpoint, if it has one. The model is stored, and not made active."""
    folder: Path = settings.WORK_DIR / "runs" / str(run.pk)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.with_suffix(".lock"), timeout=_LOCK_SECONDS).acquire()
    except Timeout:
        raise CannotTrain(f"{run} is being trained by another process.") from None
    with lock:
        row = Run.objects.filter(pk=run.pk)
        row.update(error="")
        try:
            model = _train(run, folder, report)
        except Exception as error:
            row.update(error=_in_plain_words(error))
            raise
        with transaction.atomic():  # a finished run always has its comparison on the way
            row.update(model=model)
            compare()
        shutil.rmtree(folder, ignore_errors=True)
        return model


def _train(run: Run, folder: Path, report: Callable[[Progress], None]) -> TrainedModel:
    if not has_snapshot(folder / "snapshot"):
        entries = (
            run.entries.order_by("board_id")
            .select_related("board__batch", "revision")
            .prefetch_related("board__images")
        )
        faces = (
            face for entry in entries.iterator(chunk_size=100) for face in labelled_faces(entry.board, entry.revision)
        )
        run.left_out = write_snapshot(faces, folder / "snapshot")
        run.save(update_fields=["left_out"])

    def record(progress: Progress) -> None:
        seconds = progress.position.seconds
        run.curve = [*(point for point in run.curve if point[0] < seconds), [seconds, progress.loss, progress.val_loss]]
        run.save(update_fields=["curve"])
        report(progress)

    classes = [row.value for row in DefectClass.objects.all()]
    plan = Plan(
        f"Damage model {run.pk}", classes, run.minutes, run.seed, local_folder(run.start) if run.start else None
    )
    train_strip(plan, folder / "snapshot", folder / "checkpoint.safetensors", folder / "model", record)
    return add_model(folder / "model")


def _in_plain_words(error: Exception) -> str:
    if isinstance(error, CannotTrain):
        return str(error)
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk is full. Free some space, then resume."
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return "The computer ran out of memory. Close other programs, then resume."
    return f"Training stopped on an unexpected error ({error!r}). The server's terminal has the details."
