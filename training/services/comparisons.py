"""Score models on the labelled test boards, through the same pipeline that inspects boards."""

import time
from dataclasses import replace

from django.db import transaction

from inspection.jobs.lease import holding
from inspection.jobs.queue import Handler, enqueue
from inspection.models import Job, LabelRevision, TrainedModel
from inspection.queries.classes import defect_classes
from inspection.services import originals
from inspection.services.model_store import active_model, local_folder
from inspection.services.rules import current_rules
from inspection.vision.classes import Classes
from inspection.vision.pipeline import Inspector, Order
from inspection.vision.results import BoardResult, Finding, pack
from inspection.vision.runtime import DamageModel
from inspection.vision.verdict import Rules

from .. import TRAINING_QUEUE
from ..engine.snapshot import UnusableFace, labelled_strip
from ..engine.tally import labels_as_findings, only_checked, tally
from ..models import ComparedBoard, Comparison, Promotion, Trial
from ..queries import current_labels, labelled_faces

MAX_BOARDS, MAX_NEW_MODELS = 500, 5


@transaction.atomic
def compare(*also: TrainedModel) -> Comparison | None:
    """The active model, the one before it, the newest ones and any others named, on the newest test boards."""
    revisions = list(
        current_labels().filter(board__split="test").order_by("-board_id").values_list("pk", flat=True)[:MAX_BOARDS]
    )
    if not revisions:
        return None
    contenders = {
        active_model("damage"),
        *TrainedModel.objects.filter(task="damage").order_by("-id")[:MAX_NEW_MODELS],
        *also,
    }
    contenders |= {promotion.previous for promotion in Promotion.objects.order_by("-id")[:1]}
    comparison = Comparison.objects.create(rules=current_rules(), job=enqueue(HANDLER))
    comparison.contenders.set(contenders)
    ComparedBoard.objects.bulk_create(
        ComparedBoard(comparison=comparison, revision_id=pk) for pk in reversed(revisions)
    )
    return comparison


def _run(job: Job) -> None:
    comparison = Comparison.objects.get(job=job)
    inspectors = {model: Inspector(DamageModel(local_folder(model))) for model in comparison.contenders.all()}
    rules, classes = comparison.rules.value, defect_classes()
    waiting = comparison.boards.filter(problem="", packed_labels=None).select_related("revision__board__batch")
    for entry in waiting.prefetch_related("revision__board__images").iterator(chunk_size=50):
        try:
            trials = _try_out(entry, inspectors, rules, classes)
        except UnusableFace as error:
            entry.problem, trials = str(error), []
        with holding(job):
            entry.save()
            Trial.objects.bulk_create(trials)


def _try_out(
    entry: ComparedBoard, inspectors: dict[TrainedModel, Inspector], rules: Rules, classes: Classes
) -> list[Trial]:
    board = entry.revision.board
    order, read = Order(board.files, board.setup), originals.reader(board.images.all())
    results = {}
    for model, inspector in inspectors.items():
        started = time.perf_counter()
        (outcome,) = inspector.inspect([order], read)
        if outcome.result.doubts:
            raise UnusableFace(" ".join(outcome.result.doubts))
        results[model] = outcome.result, 1000 * (time.perf_counter() - started)
    truth, checked = _labels_as_result(entry.revision, outcome.result, classes)
    entry.packed_labels = pack(truth)
    entry.tally_of_nothing = tally(replace(truth, findings=()), truth, checked, rules, classes)
    trials = []
    for model, (result, milliseconds) in results.items():
        found = only_checked(result, checked)
        counts = tally(found, truth, checked, rules, classes)
        trials.append(Trial(board=entry, model=model, packed=pack(found), tally=counts, milliseconds=milliseconds))
    return trials


def _labels_as_result(
    revision: LabelRevision, inspected: BoardResult, classes: Classes
) -> tuple[BoardResult, frozenset[str]]:
    if any(image.slot.key not in revision.images for image in revision.board.images.all()):
        raise UnusableFace("Only some of its images are labelled.")
    faces = list(labelled_faces(revision.board, revision))
    findings: list[Finding] = []
    for face in faces:
        strip, shapes = labelled_strip(face)
        findings += labels_as_findings(strip, face.face, shapes, classes)
    checked = frozenset.intersection(*(face.checked for face in faces))
    return only_checked(replace(inspected, findings=tuple(findings)), checked), checked


HANDLER = Handler("compare", TRAINING_QUEUE, _run, give_up=lambda job: None)  # the page shows the job's error
