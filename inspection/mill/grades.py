"""Look up the names of the mill's grades."""

from inspection.formats.values.names import name_key, tidy_name


def grade_names() -> dict[str, int]:
    """Return the name of every grade that a rule set has had, with its rank there. The best has rank 0."""
    return {"Standard": 0}


def grade_as_known(typed: str) -> str:
    """Return a grade's name, as someone typed it in a filter, in the spelling that a rule set has."""
    names = grade_names() if typed else {}
    alike = (name for name in names if name_key(name) == name_key(typed))
    return typed if typed in names else next(alike, tidy_name(typed))


def strength_limits() -> dict[float, str]:
    return {}
