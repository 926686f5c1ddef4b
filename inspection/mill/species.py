"""Look up the mill's species by any spelling."""

from collections.abc import Callable

from inspection.formats.values.names import name_key, tidy_name
from inspection.models import Species


def species_named(text: str) -> Species:
    """Return the species of that name or title, in any spelling. A new one is added as it is spelt."""
    name = tidy_name(text)
    return known_species(name) or Species.objects.get_or_create(name=name, defaults={"title": name})[0]


def known_species(text: str) -> Species | None:
    """Return the species of that name or title, in any spelling, if the mill has one."""
    return next((row for row in Species.objects.all() if name_key(text) in _spellings(row)), None)


def species_titles() -> Callable[[str], str]:
    """Return a lookup from a species' name to its title. An unknown name is its own title."""
    titles = {name_key(row.name): row.title for row in Species.objects.all()}
    return lambda name: titles.get(name_key(name), name)


def _spellings(species: Species) -> tuple[str, str]:
    return name_key(species.name), name_key(species.title)
