"""Look up the names of the mill's grades."""

from inspection.formats.values.names import name_key, tidy_name
from inspection.grading.grades import Rules
from inspection.models import RuleSetVersion

SHADES = 8  # as many as the style sheet has colours for grades


def shade_of(rank: int) -> str:
    """Return the name of the colour that pages and charts give a grade of this rank."""
    return f"grade-{min(rank + 1, SHADES)}"


def grade_names() -> dict[str, int]:
    """Return the name of every grade that a rule set has had, with its rank there. The best has rank 0."""
    ranks: dict[str, int] = {}
    for version in RuleSetVersion.objects.order_by("-id").only("document"):
        for rank, name in enumerate(version.grade_names):
            ranks[name] = min(rank, ranks.get(name, rank))
    return dict(sorted(ranks.items(), key=lambda pair: pair[1]))


def grade_as_known(typed: str) -> str:
    """Return a grade's name, as someone typed it in a filter, in the spelling that a rule set has."""
    names = grade_names() if typed else {}
    alike = (name for name in names if name_key(name) == name_key(typed))
    return typed if typed in names else next(alike, tidy_name(typed))


def strength_limits(rules: Rules) -> dict[float, str]:
    """Return each limit on the strength of roller marks, with the lowest grade that has it."""
    return {
        strength: grade.name
        for grade in rules.grades
        for limit in grade.limits
        if (strength := limit.most if limit.measure == "strength" else limit.above_strength)
    }
