"""What a page has to say about the limits of a model, and where a species model disagrees with the mill."""

from dataclasses import dataclass

from django import template
from django.db.models import Count

from inspection.formats.values.names import name_key
from inspection.mill.classes import defect_classes
from inspection.mill.species import species_titles
from inspection.models import Batch, Board, RuleSetVersion, TrainedModel
from inspection.vision.nets.networks import STRIP

register = template.Library()


@dataclass(frozen=True)
class SpeciesConflict:
    """What the mill says that some wood is, against a species model's answer."""

    source: str  # who says so, as the start of a sentence
    species: str
    is_taught: bool  # the model has learned that species


@register.filter
def overlooked(model: TrainedModel, rules: RuleSetVersion) -> list[str]:
    """Return the titles of the defects that these rules limit, and that a strip network finds but not this one."""
    if model.task != "damage":
        return []
    strip_models = TrainedModel.with_deleted.filter(task="damage", card__network=STRIP)
    findable = {name for other in strip_models for name in other.classes}
    classes = defect_classes()
    return [
        classes(name).title for name in rules.value.limited_classes if name in findable and name not in model.classes
    ]


@register.simple_tag
def species_conflict(board: Board, model: TrainedModel, answer: str | None) -> SpeciesConflict | None:
    """Return what the mill says about a board's species, if the model disagrees or has not learned that species.

    A label counts before a declared species. With no answer, only a species that is not taught is of interest.
    """
    claims = (
        ("The board is labelled", board.species),
        ("Its batch is labelled", board.batch.known_species),
        ("Its batch is declared as", board.batch.declared_species),
    )
    if (claim := next((claim for claim in claims if claim[1]), None)) is None:
        return None
    titles = species_titles()
    species = titles(claim[1])
    is_taught = name_key(species) in {name_key(titles(name)) for name in model.classes}
    differs = answer is not None and name_key(titles(answer)) != name_key(species)
    return SpeciesConflict(claim[0], species, is_taught) if differs or not is_taught else None


@register.filter
def named_otherwise(batch: Batch) -> list[tuple[str, int]]:
    """Return how many of its boards have each species other than the batch's labelled or declared one."""
    if not (claimed := batch.known_species or batch.declared_species):
        return []
    named = batch.boards.filter(job=None, verdict__species__isnull=False).values_list("verdict__species__title")
    counts = named.annotate(count=Count("pk")).order_by("-count")
    own = name_key(species_titles()(claimed))
    return [(title, count) for title, count in counts if name_key(title) != own]


@register.simple_tag
def stored_species_models() -> int:
    """Return the number of stored species models."""
    return TrainedModel.objects.filter(task="species").count()
