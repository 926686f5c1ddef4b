"""Remove everything synthetic, and nothing else."""

from collections.abc import Sequence
from contextlib import suppress

from django.db import transaction
from django.db.models import ProtectedError, Q

from inspection.intake.changes.batch_cameras import INSPECT
from inspection.intake.changes.erasing import begin_erasing, check_not_pinned
from inspection.intake.changes.pending_changes import catch_up, complete, schedule
from inspection.models import (
    Alert,
    Batch,
    Board,
    CameraSource,
    Evidence,
    Example,
    Line,
    Report,
    RuleSet,
    Species,
    TrainedModel,
)
from inspection.storage.model_store import damage_model, delete_model
from training.models import Comparison, Promotion, Run


def remove_demo() -> None:
    """Remove everything synthetic before returning. A worker finishes the batches if this is interrupted."""
    models = [model for model in TrainedModel.with_deleted.all() if model.synthetic]
    batches = list(Batch.with_deleted.filter(synthetic=True))
    real = Batch.objects.filter(synthetic=False, boards__verdict__inspection__model__in=models)
    misjudged = list(real.distinct())
    with transaction.atomic():
        CameraSource.objects.filter(line__synthetic=True).delete()  # which stops a live demo
        _let_go(models, batches)
        for batch in misjudged:
            schedule(INSPECT, batch, models=[model.pk for model in models])
    for batch in misjudged:
        catch_up(batch)
    for batch in batches:
        for change in batch.pending_changes.all():
            complete(change)
    _remove_leftovers(models, batches)


def _let_go(models: Sequence[TrainedModel], batches: Sequence[Batch]) -> None:
    """Remove what pins the synthetic boards, take the models off work, and begin to erase the batches."""
    Comparison.objects.filter(Q(boards__board__batch__synthetic=True) | Q(contenders__in=models)).delete()
    for rows in (Report, Alert):
        rows.objects.filter(synthetic=True).delete()
    Evidence.objects.filter(board__batch__synthetic=True).delete()
    Example.objects.filter(synthetic=True).delete()
    Run.objects.filter(synthetic=True).delete()
    Promotion.objects.filter(Q(model__in=models) | Q(previous__in=models)).delete()
    TrainedModel.objects.filter(pk__in=[model.pk for model in models]).update(active=False)
    if any(model.active and model.task == "damage" for model in models):
        Promotion.objects.create(task="damage", model=damage_model())
    for batch in batches:
        check_not_pinned(batch)
        begin_erasing(batch)


def _remove_leftovers(models: Sequence[TrainedModel], batches: Sequence[Batch]) -> None:
    for rule_set in RuleSet.objects.filter(synthetic=True):
        with suppress(ProtectedError):  # it has judged real boards
            rule_set.delete()
    for model in models:
        with suppress(ProtectedError):  # the earlier results of real boards name it
            delete_model(model)
    Line.objects.filter(Q(pk__in=[batch.line_id for batch in batches]) | Q(synthetic=True), batches=None).delete()
    for species in Species.objects.filter(name__in=[batch.known_species for batch in batches]):
        if not Board.objects.filter(Q(species=species.name) | Q(batch__known_species=species.name)).exists():
            with suppress(ProtectedError):
                species.delete()
