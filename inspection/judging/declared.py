"""Tell the rules what the mill has declared its boards to be."""

from inspection.grading.grades import Declared, Rules
from inspection.mill.species import known_species
from inspection.models.lines import Goods
from inspection.storage.model_store import active_model


def declared_of(goods: Goods, rules: Rules) -> Declared:
    """Return the goods' size, and their species as the species model names it if the rules ask for that."""
    species = _as_taught(goods.declared_species) if rules.divert_wrong_species and goods.declared_species else None
    return Declared(goods.width_mm, goods.thickness_mm, species)


def _as_taught(declared: str) -> str | None:
    """A word that names no species, or one that the model has not learned, would divert every board."""
    if (species := known_species(declared)) is None:
        return None
    if (model := active_model("species")) is None:
        return species.name
    return next((name for name in model.classes if known_species(name) == species), None)


def changes_verdicts(before: Goods, after: Goods, rules: Rules) -> bool:
    """Tell whether these rules heed a corrected thickness or species. A corrected width always counts."""
    is_about_edges = any(
        limit.side in ("all", "edges") and (limit.width_percent or limit.measure == "area_percent")
        for limit in rules.limits
    )
    if is_about_edges and before.thickness_mm != after.thickness_mm:
        return True
    return declared_of(before, rules).species != declared_of(after, rules).species
