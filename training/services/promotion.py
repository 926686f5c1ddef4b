from django.db import transaction

from inspection.models import TrainedModel, User
from inspection.services.model_store import activate, active_model

from ..models import Promotion


@transaction.atomic
def promote(model: TrainedModel, author: User | None) -> None:
    """Workers take the model up with their next job. Rolling back is promoting the previous model."""
    if (previous := active_model(model.task)) != model:
        activate(model)
        Promotion.objects.create(model=model, previous=previous, author=author)
