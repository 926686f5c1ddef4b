"""Which models exist and which is active. Their files travel through the storage API."""

import shutil
from dataclasses import asdict
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from filelock import FileLock

from ..models import TrainedModel
from ..vision.card import CARD_FILE, FILES, STARTER_FOLDER, UnusableModel, read_card
from .originals import digest


def add_model(folder: Path) -> TrainedModel:
    card, key = read_card(folder), digest((folder / CARD_FILE).read_bytes())
    for name in FILES:
        default_storage.save(f"models/{key}/{name}", ContentFile((folder / name).read_bytes()))
    return TrainedModel.objects.get_or_create(
        digest=key, defaults={"task": card.task, "name": card.name, "card": asdict(card)}
    )[0]


@transaction.atomic
def activate(model: TrainedModel) -> None:
    TrainedModel.objects.filter(task=model.task, active=True).update(active=False)
    TrainedModel.objects.filter(pk=model.pk).update(active=True)


def active_model(task: str) -> TrainedModel:
    """The starter model is stored on first use. It then stays, even if an upgrade brings another."""
    if not TrainedModel.objects.filter(task=task, active=True).exists():
        activate(add_model(STARTER_FOLDER))
    return TrainedModel.objects.get(task=task, active=True)


def local_folder(model: TrainedModel) -> Path:
    folder = settings.WORK_DIR / "models" / model.digest
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        try:
            read_card(folder)
        except UnusableModel:
            for name in FILES:
                with (
                    default_storage.open(f"models/{model.digest}/{name}") as stored,
                    (folder / name).open("wb") as copy,
                ):
                    shutil.copyfileobj(stored, copy)
    return folder
