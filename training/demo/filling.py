"""Fill an empty installation. Importing this module imports torch."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import product

from django.db import transaction
from django.utils import timezone

from inspection.formats.labels.label_set import ImageLabels, LabelSet
from inspection.intake.arrivals import Arrival, read_images
from inspection.intake.label_imports import save_labels
from inspection.intake.new_boards import add_images, line_named, new_batch
from inspection.intake.sorting import sort_into_boards
from inspection.jobs.tasks import run_in_turn
from inspection.judging.inspecting import queue_boards
from inspection.labels.batch_species import label_batch
from inspection.models import Batch, Board, Job
from inspection.review.corrections import read_annotations, save_annotations
from inspection.review.defect_book import pin_example
from inspection.storage.pictures import jpeg
from inspection.vision.image_files.naming import Slot
from inspection.vision.imaging.camera import Scale
from inspection.vision.nets.networks import SMALL, STRIP
from training.catalogue.promotion import promote
from training.labelled_boards import labelled_batches
from training.models import Run
from training.runs.carry_out import carry_out
from training.runs.origins import set_origin
from training.runs.queueing import create_run

from . import story
from .wood import MM_PER_PX, WOODS, generate_board

LINE = "Synthetic line"
_CLASSES = frozenset({"roller_marks", "other_damage", "crack", "dead_knot", "live_knot"})
_SPLITS = "train", "test", "train", "val", "train"  # of a batch's boards
_BATCH_NAMES = "first lot", "second lot", "third lot"
_LENGTHS_MM = 2420, 3030, 2720
_PITCHES_MM = story.USUAL_PITCH_MM, None, None, story.BAD_PITCH_MM, None, None, story.BAD_PITCH_MM


def fill(say: Callable[[str], None]) -> None:
    """Make the demo's boards, models and history. `say` is told of each step as it begins."""
    say("Generating boards")
    for number, (ordinal, species) in enumerate(product(_BATCH_NAMES, WOODS)):
        _make_batch(
            f"Synthetic {species}, {ordinal}", species, number * len(_SPLITS), is_labelled=ordinal != _BATCH_NAMES[-1]
        )
    say("Training a species model")
    # Random weights tell these three apart, and need no download.
    promote("species", carry_out(_run("species", SMALL, "random", 0.1), lambda _: None), None)
    say("Training a damage model")
    carry_out(_run("damage", STRIP, "usual", 0.2), lambda _: None)
    say("Inspecting the boards and comparing the models")
    with transaction.atomic():
        for batch in Batch.objects.filter(synthetic=True):
            queue_boards(list(batch.boards.all()))
    for job_id in Job.objects.filter(state=Job.State.WAITING).order_by("id").values_list("pk", flat=True):
        run_in_turn(job_id)
    _audit_and_pin()
    say("Running a line for two weeks")
    story.tell(list(Board.objects.filter(batch__synthetic=True)))


def _audit_and_pin() -> None:
    """Audit the test boards, and pin examples in the defect book. The generator's labels stand in for an auditor's."""
    for board in Board.objects.filter(batch__synthetic=True, split="test", revisions__isnull=False):
        annotations = read_annotations(board)
        labels = {key: item for key, item in annotations.items.items() if item.state == "label"}
        save_annotations(board, replace(annotations, items=labels, is_complete=True), None, blind=True)
        for item in {item.shape.defect: item for item in labels.values()}.values():
            pin_example(board, item)


def _run(task: str, network: str, origin: str, minutes: float) -> Run:
    run = Run(task=task, network=network, minutes=minutes, seed=0, in_full=False, synthetic=True)
    set_origin(run, origin)
    return create_run(run, labelled_batches(task))


@transaction.atomic
def _make_batch(name: str, species: str, first: int, is_labelled: bool) -> None:
    batch = new_batch(name, line_named(LINE))
    batch.scale, batch.declared_species, batch.synthetic = Scale(MM_PER_PX, MM_PER_PX), species, True
    batch.source = "generated"
    batch.save()
    labels = {}
    for number, split in enumerate(_SPLITS, first):
        board = f"SYN{number + 1:03}"
        details = {"split": split, "package": f"SYN-{first // len(_SPLITS) + 1}", "position": number - first + 1}
        taken_at = timezone.now() - timedelta(
            story.DAYS + 1, hours=2 * (len(_BATCH_NAMES) * len(WOODS) * len(_SPLITS) - number)
        )
        pitch_mm, length_mm = _PITCHES_MM[number % len(_PITCHES_MM)], _LENGTHS_MM[number % len(_LENGTHS_MM)]
        for face, (pixels, shapes) in generate_board(species, length_mm, number, pitch_mm).items():
            slot = Slot("", f"{board}_{face}_1.jpg", board, face, 1)
            (image,) = add_images(batch, read_images([Arrival(slot, partial(jpeg, pixels), taken_at, details)]))
            labels[image.pk] = ImageLabels(image.path, pixels.shape[1::-1], tuple(shapes))
    for row in sort_into_boards(batch, inspects=False):
        if is_labelled:
            own = {image.pk: labels[image.pk] for image in row.images.all()}
            save_labels(row, own, LabelSet("generated", _CLASSES, ()))
    label_batch(batch, species)
