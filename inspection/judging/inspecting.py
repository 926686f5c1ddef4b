"""Queue boards, inspect them in a job, and record each result as it comes."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from cachetools import LRUCache, cached
from django.db.models import F, QuerySet

from inspection.jobs import clock
from inspection.jobs.lease import holding
from inspection.jobs.live import in_turn_with_live_boards, let_live_boards_pass
from inspection.jobs.queue import INSPECTION_QUEUE, MAX_ATTEMPTS, Handler, enqueue
from inspection.jobs.slices import giving_way
from inspection.mill.classes import defect_classes
from inspection.models import Board, Inspection, Job, RuleSetVersion, TrainedModel
from inspection.models.lines import Goods
from inspection.storage import originals
from inspection.storage.model_store import active_model, damage_model, local_folder
from inspection.vision.classes import Classes
from inspection.vision.consistency.declared_size import with_declared_size
from inspection.vision.consistency.repeated_pictures import with_repeats
from inspection.vision.inspector import Inspector
from inspection.vision.nets.runtime import load_models
from inspection.vision.pipeline import InspectionRequest
from inspection.vision.reasons import Code, ReviewReason, sentences
from inspection.vision.results import BoardResult, pack

from .declared import changes_verdicts
from .repeats import boards_with_same_pictures
from .rule_sets import have_same_rules, rules_by_goods
from .verdicts import record_verdict

logger = logging.getLogger(__name__)

BOARDS_PER_JOB = 50
_ANSWERING_SECONDS = 0.25  # for judging a board, storing its verdict and sending its message


def queue_boards(boards: Sequence[Board], urgent: bool = True, per_job: int = BOARDS_PER_JOB) -> None:
    """Queue the boards for inspection.

    Call this in a transaction. A board belongs to its newest job; an older one then leaves it alone.
    """
    _queue(HANDLER, [board.pk for board in boards], urgent, per_job)


def queue_corrected(boards: QuerySet[Board], before: Goods, after: Goods) -> None:
    """Queue boards whose goods change, if that changes their rules or their declared size. Neither needs images."""
    if replaces_own_lengths(before, after):
        boards.exclude(declared_length_mm=None).update(declared_length_mm=None)
    if needs_judging(before, after):
        queue_for_judging(boards)


def replaces_own_lengths(before: Goods, after: Goods) -> bool:
    """Tell whether the corrected goods have a new length, which then counts in place of any posted with a board."""
    return bool(after.length_mm) and before.length_mm != after.length_mm


def needs_judging(before: Goods, after: Goods) -> bool:
    """Tell whether the corrected goods have other rules, or are declared otherwise in a way that the rules heed."""
    is_resized = (before.length_mm, before.width_mm) != (after.length_mm, after.width_mm)
    return (
        is_resized
        or not have_same_rules(before, after)
        or changes_verdicts(before, after, rules_by_goods()(after).value)
    )


def queue_for_judging(boards: QuerySet[Board], urgent: bool = False) -> None:
    """Have the boards judged again by their stored findings. Those that have none yet are inspected."""
    rows = list(boards.select_for_update(of=["self"]).values_list("pk", "job__kind", "verdict__inspection__model"))
    inspected = {pk for pk, job, model in rows if model and job in (None, JUDGING.kind)}
    _queue(JUDGING, sorted(inspected), urgent)
    _queue(HANDLER, [pk for pk, _, _ in rows if pk not in inspected], urgent)


def _queue(handler: Handler, ids: Sequence[int], urgent: bool, per_job: int = BOARDS_PER_JOB) -> None:
    for first in range(0, len(ids), per_job):
        Board.with_deleted.filter(pk__in=ids[first : first + per_job]).update(job=enqueue(handler, urgent))


def job_of_its_own() -> Job:
    """Return a new job for one board that a machine is waiting for."""
    return enqueue(HANDLER, is_watched_for=True)


def open_job() -> Job:
    """Return a job for one more board.

    It is one that still waits, if there is one, since boards in a row are inspected faster.

    Its row is held until the commit, so no worker can claim it without that board.
    """
    job = _OPEN_JOBS.first()
    return job if job and Board.with_deleted.filter(job=job).count() < BOARDS_PER_JOB else enqueue(HANDLER)


def warm_up() -> None:
    """Load the active models, so that the first board need not wait for that."""
    _inspector(damage_model(), active_model("species"))


@cached(
    LRUCache(maxsize=1),
    key=lambda *models: tuple(model and model.digest for model in models),
    condition=threading.Condition(),
)
def _inspector(*models: TrainedModel | None) -> Inspector:
    return Inspector(*load_models(local_folder(model) for model in models if model), spreads=True)


def _release_boards_without_images(job: Job) -> None:
    """Inspecting one again would put "needs a look" in place of its result, so at most it is judged again."""
    inspected = job.boards.filter(verdict__inspection__signature=F("signature")).prefetch_related("images")
    if gone := [board for board in inspected if originals.are_gone(board)]:
        with holding(job):
            own = job.boards.filter(pk__in=[board.pk for board in gone])
            _queue(JUDGING, [board.pk for board in own if _has_outdated_verdict(board)], urgent=False)
            own.update(job=None)
        logger.info("%s does not inspect boards without images: %s", job, ", ".join(map(str, gone)))


def _has_outdated_verdict(board: Board) -> bool:
    """Tell whether the board's goods now have another rule set, or a size that changes its review reasons."""
    assert board.verdict
    result = board.verdict.inspection.result
    has_other_rules = rules_by_goods()(board.batch).rule_set_id != board.verdict.rules.rule_set_id
    return has_other_rules or _as_declared(result, board).review_reasons != result.review_reasons


def _as_declared(result: BoardResult, board: Board) -> BoardResult:
    return with_declared_size(result, board.declared_length_mm or board.batch.length_mm, board.batch.width_mm)


def _checked_for_repeats(result: BoardResult, board: Board) -> BoardResult:
    """Add a review reason if another board has the same pictures.

    That board gets one too, even if it has been accepted already.
    """
    others = boards_with_same_pictures(board)
    if not (others or result.has_reason(Code.REPEATED_PICTURE)):
        return result
    result = _as_declared(with_repeats(result, {key: other.name for key, other in others.items()}), board)
    if result.has_reason(Code.REPEATED_PICTURE):
        done = [other for other in set(others.values()) if other.current]
        unaware = [one.pk for one in done if one.verdict and not one.verdict.result.has_reason(Code.REPEATED_PICTURE)]
        queue_for_judging(Board.objects.filter(pk__in=unaware), urgent=True)
    return result


def _request(board: Board) -> InspectionRequest:
    """Return what to inspect. While a machine waits for the board, naming its species must leave time to answer."""
    decision = getattr(board, "decision", None)
    if decision is None or (seconds := (decision.due_at - clock.now()).total_seconds()) <= 0:
        return board.inspection_request
    return replace(board.inspection_request, species_deadline=time.time() + seconds - _ANSWERING_SECONDS)


def _run(job: Job) -> None:
    if job.attempts > 1 and len(boards := list(job.boards.all())) > 1:
        with holding(job):  # one of them may be what stopped the last attempt, and must not take the others with it
            queue_boards(boards, job.urgent, per_job=1)
        return
    _release_boards_without_images(job)
    boards = list(job.boards.select_related("batch", "decision").prefetch_related("images"))
    model, species_model = damage_model(), active_model("species")
    rules_for, classes = rules_by_goods(), defect_classes()
    if species_model and species_model.synthetic and not all(board.batch.synthetic for board in boards):
        species_model = None  # it knows no real wood
    read = originals.reader(image for board in boards for image in board.images.all())
    inspect = partial(_inspector(model, species_model).inspect, read=read)
    outcomes = in_turn_with_live_boards(inspect, map(_request, boards))
    for board in boards:
        try:
            result = next(outcomes).result
            with holding(job):
                result = _checked_for_repeats(result, board)
                _record(job, board, result, rules_for(board.batch), classes, model, species_model)
        except Exception as error:
            error.add_note(f"At board {board} (id {board.pk}) of {job}.")
            raise
        if result.review_reasons:
            logger.info(
                "Board %s (id %s) of %s needs a look: %s", board, board.pk, job, sentences(result.review_reasons)
            )


def _judge_again(job: Job) -> None:
    """Judge the job's boards by their stored findings.

    Each gets a copy of its inspection, since an inspection's first verdict is the model's own.
    """
    rules_for, classes = rules_by_goods(), defect_classes()
    for board in job.boards.select_related("batch", "verdict__inspection__model", "verdict__inspection__species_model"):
        assert board.verdict
        last = board.verdict.inspection
        result = _as_declared(last.result, board)
        let_live_boards_pass()
        with giving_way(), holding(job):
            result = _checked_for_repeats(result, board)
            _record(job, board, result, rules_for(board.batch), classes, last.model, last.species_model)


def _give_up(job: Job) -> None:
    """Record that the job's boards could not be inspected, so that they need a look.

    A board whose second inspection is cancelled keeps its first, unless its images have changed since.
    """
    is_cancelled = job.state == Job.State.CANCELLED
    code = Code.INSPECTION_CANCELLED if is_cancelled else Code.INSPECTION_FAILED
    cause = "was cancelled" if is_cancelled else f"failed {MAX_ATTEMPTS} times: {job.error}"
    boards = list(job.boards.select_related("batch", "verdict__inspection"))
    Job.objects.filter(pk=job.pk).update(board_ids=[board.pk for board in boards])
    for board in boards:
        if is_cancelled and board.verdict and board.verdict.inspection.signature == board.signature:
            Board.objects.filter(pk=board.pk, job=job).update(job=None)
        else:
            logger.warning("Board %s (id %s) needs a look: %s %s", board, board.pk, job, cause)
            result = BoardResult(review_reasons=(ReviewReason(code, f"The inspection {cause}."),))
            _record(job, board, result, rules_by_goods()(board.batch), defect_classes())


def _revive(job: Job) -> None:
    """Boards that were given up have no inspection to judge, so a retry always inspects."""
    Job.objects.filter(pk=job.pk).update(kind=HANDLER.kind)
    Board.objects.filter(pk__in=job.board_ids, job=None).update(job=job)


def _describe(job: Job, verb: str = "Inspect") -> tuple[str, str]:
    boards = Board.objects.filter(pk__in=job.board_ids) if job.has_stopped else job.boards.all()
    if (first := boards.select_related("batch").first()) is None:
        return f"{verb} boards that are done or deleted", ""
    if (count := boards.count()) == 1:
        return f"{verb} board {first}", first.get_absolute_url()
    return f"{verb} {count} boards of {first.batch}", first.batch.get_absolute_url()


def _record(
    job: Job,
    board: Board,
    result: BoardResult,
    rules: RuleSetVersion,
    classes: Classes,
    model: TrainedModel | None = None,
    species_model: TrainedModel | None = None,
) -> None:
    if not Board.objects.filter(pk=board.pk, job=job).update(job=None):
        return
    inspection = Inspection.objects.create(
        board=board,
        model=model,
        species_model=species_model,
        anomaly=_anomaly(result),
        signature=board.signature,
        setup=asdict(board.setup),
        length_mm=result.length_mm,
        width_mm=result.width_mm,
        face_count=len(result.faces),
        packed=pack(result),
    )
    record_verdict(inspection, result, rules, classes)


def _anomaly(result: BoardResult) -> float:
    is_unknown = result.species and result.species.votes and result.species.state == "unknown"
    return max(result.anomaly.degree if result.anomaly else 0, 1 if is_unknown else 0)


HANDLER = Handler("inspect", INSPECTION_QUEUE, _run, _describe, _give_up, _revive)
JUDGING = Handler("judge", INSPECTION_QUEUE, _judge_again, partial(_describe, verb="Judge"), _give_up, _revive)
_OPEN_JOBS = (
    Job.objects.filter(kind=HANDLER.kind, state=Job.State.WAITING, urgent=True, attempts=0)
    .select_for_update(no_key=True)
    .order_by("-id")
)
