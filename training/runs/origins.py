"""Choose the weights that a run starts from."""

from pathlib import Path

from django.conf import settings

from inspection.models import TrainedModel
from inspection.storage.model_store import active_model, add_model
from inspection.vision.nets.model_folder import STARTER_FOLDER
from inspection.vision.nets.networks import PUBLISHED_NETWORKS, STRIP
from training.engine.errors import CannotTrain
from training.engine.pretrained import SOURCES, weights_at_hand, weights_in
from training.models import Promotion, Run

ORIGINS = {
    "usual": "The active model if it has this network, otherwise ImageNet",
    "imagenet": "ImageNet",
    "species": "The newest species model with this network",
    "random": "Random weights, forgetting all that the active model knows",
}


def set_origin(run: Run, origin: str) -> None:
    """Set the run's starting model or ImageNet weights by one of `ORIGINS`. Raises CannotTrain."""
    if run.network == STRIP:
        if origin not in ("usual", "random"):
            raise CannotTrain("The strip network starts from the active model or from random weights.")
        run.start = _last_strip_model(run.synthetic) if origin == "usual" else None
    elif origin == "species":
        newest_first = TrainedModel.objects.filter(task="species").order_by("-id")
        run.start = next((model for model in newest_first if _has_the_layers(model, run)), None)
        if run.start is None:
            raise CannotTrain(f"There is no species model with {run.network_title} yet. Train one first.")
    elif origin != "random":
        active = active_model(run.task) if origin == "usual" and not run.weights_folder else None
        fits = active and _has_the_layers(active, run) and _is_sound(active, run.synthetic)
        run.start, run.imagenet = (active, False) if fits else (None, True)


def _has_the_layers(model: TrainedModel, run: Run) -> bool:
    """Tell whether a model has all the layers that the run needs. A frozen trunk lacks a published network's last."""
    needs_whole = run.network in PUBLISHED_NETWORKS and run.trains_in_full
    return model.network == run.network and (model.in_full or not needs_whole)


def _is_sound(model: TrainedModel, for_synthetic: bool) -> bool:
    return not (model.deleted_at or model.lacks_pretraining) and (for_synthetic or not model.synthetic)


def _last_strip_model(for_synthetic: bool) -> TrainedModel:
    """Return the strip model that was at work last: the active one, unless a patch network has taken its place."""
    promotions = Promotion.objects.filter(task="damage").select_related("previous").order_by("-id")
    for model in (active_model("damage"), *(promotion.previous for promotion in promotions)):
        if model and model.network == STRIP and _is_sound(model, for_synthetic):
            return model
    return add_model(STARTER_FOLDER)


def needs_download(run: Run) -> bool:
    return run.imagenet and not run.weights_folder and not weights_at_hand(run.network, settings.WEIGHTS_DIR)


def weights_note(run: Run) -> str:
    """Return what to tell the user about the weights before the run starts, if anything."""
    if needs_download(run):
        start = "Unless the trainer has them, starting" if settings.SEVERAL_MACHINES else "Starting"
        return (
            f"{run.network_title} needs ImageNet weights. {start} downloads them once from "
            f"{SOURCES[run.network].host}. Without that connection, give a folder that holds them."
        )
    if run.imagenet and run.weights_folder and not weights_in(Path(run.weights_folder), run.network):
        note = f"{run.weights_folder} holds no weights for {run.network_title}"
        return (
            f"{note} on this machine. A trainer on another may have them." if settings.SEVERAL_MACHINES else f"{note}."
        )
    if run.network != STRIP and not (run.imagenet or run.start):
        return f"{run.network_title} starts from random weights, and will do much worse than from ImageNet's."
    return ""
