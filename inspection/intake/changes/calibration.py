"""Learn a line's cameras from its own boards, store the corrections, and inspect the boards again.

A line does so by itself once it has enough boards, and again whenever a manager asks. The request is a pending change,
so a worker reads the pictures. Their outcome is stored in one transaction, which also schedules the new inspections.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import or_
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from inspection.intake.new_boards import lock
from inspection.models import Batch, Board, Line, PendingChange
from inspection.models.boards import intact
from inspection.storage import originals
from inspection.storage.model_store import damage_model
from inspection.vision.calibration.known_woods import UNFAMILIAR, KnownWood
from inspection.vision.camera_learning import (
    ENOUGH_BOARDS,
    MOST_BOARDS,
    Calibration,
    FaceSample,
    learn_cameras,
    sample_board,
    suits,
)
from inspection.vision.imaging.correction import NO_CORRECTION, read_corrections, stored_corrections
from inspection.vision.nets.card import SpeciesCard, card_from
from inspection.vision.nets.runtime import known_woods

from .batch_cameras import INSPECT
from .pending_changes import Lane, Step, schedule

FEWEST_BOARDS = 5  # from fewer, the boards' own grain would be taken for the camera
_CHANGED_SHARE = 0.15  # of a changed camera's boards, at least so many are unfamiliar
_LEAST_EVIDENCE = 2  # unfamiliar boards beyond that share, for a change to be placed in the middle of a batch
_IS_UNFAMILIAR = Q(verdict__cause__in=[code.name for code in UNFAMILIAR])


def calibrate_new_lines() -> None:
    """Ask for the calibration of each line that has never had one, and now has enough measured boards."""
    for line in Line.objects.filter(calibrated_at=None):
        if len(_newest(_batches(line), ENOUGH_BOARDS, Q(verdict__inspection__length_mm__gt=0))) == ENOUGH_BOARDS:
            _ask(line, None)


def calibrate_again(batch: Batch) -> None:
    """Ask for the cameras to be learned from this batch, and from the line's others that show the same change."""
    _ask(batch.line, batch.pk)


def is_calibrating(line: Line) -> bool:
    return line.pending_changes.filter(step=_CALIBRATE.name).exists()


def unfamiliar_boards(batch: Batch) -> QuerySet[Board]:
    """Return the batch's boards that need a look because of their camera or their wood."""
    return batch.boards.filter(_IS_UNFAMILIAR, job=None, verdict__outcome="review")


def newest_batch(line: Line) -> Batch | None:
    """Return the batch that shows the line's cameras as they are now."""
    return _batches(line).first()


@transaction.atomic
def _ask(line: Line, batch_id: int | None) -> None:
    lock(line)
    is_done = batch_id is None and not Line.objects.filter(pk=line.pk, calibrated_at=None).exists()
    if not (is_done or is_calibrating(line)):
        schedule(_CALIBRATE, line, batch=batch_id)


def _batches(line: Line) -> QuerySet[Batch]:
    return line.batches.filter(synthetic=False).order_by("-id")


def _newest(batches: Sequence[Batch] | QuerySet[Batch], count: int, condition: Q) -> list[Board]:
    """Go batch by batch, since a join would sort all the line's boards."""
    boards: list[Board] = []
    for batch in batches[:MOST_BOARDS]:
        boards += batch.boards.filter(intact(), condition).order_by("-id")[: count - len(boards)]
        if len(boards) == count:
            break
    return boards


def _measure(change: PendingChange, rows: QuerySet[Any]) -> None:
    """Read the pictures, and keep the outcome with the change until it is stored."""
    line, asked_id = change.line, change.arguments["batch"]
    card = card_from(damage_model().card)
    assert not isinstance(card, SpeciesCard)
    woods = known_woods(card)
    first_ids = _changed_batches(line, asked_id) if asked_id else {}
    batches = _batches(line).filter(pk__in=first_ids) if asked_id else _batches(line)
    since_change = reduce(or_, (Q(batch=pk, pk__gte=first_id) for pk, first_id in first_ids.items()), Q())
    samples, usable = _sample(_newest(batches, MOST_BOARDS, since_change), card.mm_per_px)
    if usable < FEWEST_BOARDS:
        calibration = Calibration()
        note = f"Calibrating takes {FEWEST_BOARDS} boards with a scale and good pictures, and there were {usable}."
    else:
        calibration = learn_cameras((sample for own in samples.values() for sample in own), woods)
        note = f"Learned from {usable} boards. {calibration.describe()}"
    if not asked_id and stored_corrections(calibration.corrections):
        first_ids = dict.fromkeys(_first_batch_ids(line, min(samples)), 0)
    outcome = {
        "note": note,
        "is_final": not asked_id or usable >= ENOUGH_BOARDS,  # else the line calibrates itself when it has more boards
        "newest_id": _batches(line).values_list("pk", flat=True).first(),
        "batches": [
            (batch.pk, first_ids[batch.pk], _for_batch(batch, calibration, samples.get(batch.pk, []), woods))
            for batch in batches.filter(pk__in=first_ids)
        ],
    }
    PendingChange.objects.filter(pk=change.pk).update(arguments=change.arguments | outcome)


def _sample(boards: Sequence[Board], mm_per_px: float) -> tuple[dict[int, list[FaceSample]], int]:
    """Return the samples of each batch by its id, and how many of the boards gave any."""
    samples: dict[int, list[FaceSample]] = {board.batch_id: [] for board in boards}
    usable = 0
    for board in boards:
        if own := list(sample_board(board.inspection_request, originals.reader(board.images.all()), mm_per_px)):
            samples[board.batch_id] += own
            usable += 1
    return samples, usable


def _first_batch_ids(line: Line, oldest_sampled_id: int) -> list[int]:
    """Return the batches that a line's first calibration corrects. An upgraded line's history is not among them."""
    unfamiliar = Board.objects.filter(_IS_UNFAMILIAR, batch__line=line).values("batch")
    return list(_batches(line).filter(Q(pk__gte=oldest_sampled_id) | Q(pk__in=unfamiliar)).values_list("pk", flat=True))


def _changed_batches(line: Line, asked_id: int) -> dict[int, int]:
    """Return the batches that show the same camera as the one that was asked for, each with its first such board's id.

    These are its neighbours on both sides, up to one that is familiar. A later one that is too small to tell counts.
    """
    if (asked := _batches(line).filter(pk=asked_id).first()) is None:
        return {}
    first_ids = {asked.pk: _first_changed_id(asked)}
    earlier, later = _batches(line).filter(pk__lt=asked.pk), _batches(line).filter(pk__gt=asked.pk).reverse()
    for batches in later, earlier[: 0 if first_ids[asked.pk] else None]:
        for batch in batches:
            first_id = _first_changed_id(batch)
            boards = batch.boards.filter(pk__gte=first_id, verdict__isnull=False)
            count = boards.count()
            is_too_small = batch.pk > asked.pk and count < FEWEST_BOARDS
            if not (is_too_small or boards.filter(_IS_UNFAMILIAR).count() > _CHANGED_SHARE * count):
                break
            first_ids[batch.pk] = first_id
    return first_ids


def _first_changed_id(batch: Batch) -> int:
    """Find the board with which a stream's camera changed: from it on, most are unfamiliar. An upload has one camera.

    Returns 0 for the whole batch.
    """
    last_change = batch.earlier_corrections[-1][0] if batch.earlier_corrections else 0
    if not batch.is_stream:
        return last_change
    boards = batch.boards.filter(pk__gte=last_change, verdict__isnull=False).order_by("-id")
    ids = list(boards.values_list("pk", flat=True))
    unfamiliar = set(boards.filter(_IS_UNFAMILIAR).values_list("pk", flat=True))
    evidence = accumulate((1 if pk in unfamiliar else 0) - _CHANGED_SHARE for pk in ids)
    most, first_id = max(zip(evidence, ids, strict=True), default=(0, 0))
    return first_id if most >= _LEAST_EVIDENCE and first_id != ids[-1] else last_change


def _for_batch(
    batch: Batch, calibration: Calibration, samples: Sequence[FaceSample], woods: Sequence[KnownWood]
) -> dict[str, Any]:
    """Return the batch's new corrections. It keeps any that suits its own pictures better, or was not learned anew."""
    corrections = dict(batch.setup.corrections)
    for face, new in calibration.corrections.items():
        own = [sample for sample in samples if sample.face == face]
        if suits(new, corrections.get(face, NO_CORRECTION), own, woods):
            corrections[face] = new
    return stored_corrections(corrections)


def _store(change: PendingChange) -> None:
    """Store the outcome. If the line's newest batch has changed, so have the line and the batches begun since."""
    line, outcome = change.line, change.arguments
    for pk, first_id, corrections in outcome["batches"]:
        batches: QuerySet[Batch] = Batch.objects.filter(pk=pk)
        if pk == outcome["newest_id"]:
            line.corrections = corrections
            batches = _batches(line).filter(pk__gte=pk)
        for batch in batches.select_for_update(no_key=True):
            _correct(batch, first_id if batch.pk == pk else 0, corrections)
    line.calibration_note = outcome["note"]
    if outcome["is_final"]:
        line.calibrated_at = timezone.now()
    line.save(update_fields=["corrections", "calibration_note", "calibrated_at"])


def _correct(batch: Batch, first_id: int, corrections: dict[str, Any]) -> None:
    """Boards before the first keep the corrections that they were inspected with."""
    if read_corrections(corrections) == read_corrections(batch.corrections):
        return
    if first_id and all(first_id > before for before, _ in batch.earlier_corrections):
        batch.earlier_corrections = [*batch.earlier_corrections, [first_id, batch.corrections]]
    batch.corrections = corrections
    batch.save(update_fields=["corrections", "earlier_corrections"])
    schedule(INSPECT, batch, after_id=max(first_id - 1, 0))


# It is never small, since reading the pictures may take longer than a request should.
_CALIBRATE = Step(
    "calibrate",
    rows=lambda change: Line.objects.filter(pk=change.line_id),
    size=None,
    small=0,
    prepare=_measure,
    finish=_store,
    lane=Lane.SORTING,
)
STEPS = (_CALIBRATE,)
