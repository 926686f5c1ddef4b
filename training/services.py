"""Train on the stored labels."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Max
from filelock import FileLock, Timeout

from inspection.models import DefectClass, LabelRevision, TrainedModel
from inspection.services import originals
from inspection.services.model_store import add_model
from inspection.vision.geometry import Shape
from inspection.vision.pipeline import load_pictures

from .engine.loop import Progress
from .engine.snapshot import LabelledFace, has_snapshot, write_snapshot
from .engine.strip_run import CannotTrain, Plan, train_strip
from .models import Run, SnapshotEntry


@transaction.atomic
def create_run(minutes: float, seed: int) -> Run:
    newest = (
        LabelRevision.objects.order_by().values("board").annotate(newest=Max("id")).values_list("newest", flat=True)
    )
    if not newest:
        raise CannotTrain("No boards are labelled. Take some in with `import_boards MANIFEST --labels FILE`.")
    run = Run.objects.create(task="damage", network="strip", minutes=minutes, seed=seed)
    SnapshotEntry.objects.bulk_create(SnapshotEntry(run=run, revision_id=pk) for pk in newest)
    return run


def unfinished_run() -> Run:
    if (run := Run.objects.filter(model=None).order_by("id").last()) is None:
        raise CannotTrain("There is no unfinished run to resume.")
    return run


def carry_out(run: Run, report: Callable[[Progress], None], warn: Callable[[str], None]) -> TrainedModel:
    """Goes on from the run's last checkpoint, if it has one. The model is stored, and not made active."""
    folder: Path = settings.WORK_DIR / "runs" / str(run.pk)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.with_suffix(".lock"), blocking=False).acquire()
    except Timeout:
        raise CannotTrain(f"{run} is being trained by another process.") from None
    with lock:
        if not has_snapshot(folder / "snapshot"):
            for reason in write_snapshot(_labelled_faces(run), folder / "snapshot"):
                warn(f"Left out {reason}")
        plan = Plan(f"Damage model {run.pk}", [row.value for row in DefectClass.objects.all()], run.minutes, run.seed)
        try:
            train_strip(plan, folder / "snapshot", folder / "checkpoint.safetensors", folder / "model", report)
        except CannotTrain:
            run.delete()
            shutil.rmtree(folder, ignore_errors=True)
            raise
        run.model = add_model(folder / "model")
        run.save()
        shutil.rmtree(folder, ignore_errors=True)
        return run.model


def _labelled_faces(run: Run) -> Iterator[LabelledFace]:
    entries = run.entries.order_by("revision__board_id").select_related("revision__board__batch")
    for entry in entries.prefetch_related("revision__board__images").iterator(chunk_size=100):
        board, labels = entry.revision.board, entry.revision.images
        read = originals.reader(board.images.all())
        for face, slots in board.files.faces.items():
            present = [slot for slot in slots if slot.key]
            # An unlabelled image is not clean wood, so a partly labelled face trains image by image.
            whole = present and all(slot.key in labels for slot in present)
            for part in [slots] if whole else [[slot] for slot in present if slot.key in labels]:
                drawn = [labels.get(slot.key, {}).get("shapes", []) for slot in part]
                yield LabelledFace(
                    name=f"{board.name} {face}",
                    split=board.split,
                    setup=board.setup,
                    pictures=list(load_pictures(part, read, {}, {})),
                    shapes=[
                        [Shape(shape["class"], np.array(shape["outline"])) for shape in shapes] for shapes in drawn
                    ],
                    checked=frozenset.intersection(
                        *(frozenset(labels[slot.key]["checked"]) for slot in part if slot.key)
                    ),
                )
