"""The tag that gives a page the checklist of a new installation."""

from typing import Any

from django import template

from inspection.intake.first_day import first_day_steps

register = template.Library()


@register.simple_tag
def first_day() -> dict[str, Any] | None:
    """Return the steps, how many are done and which is next, or None if there is nothing to show."""
    if not (steps := first_day_steps()):
        return None
    open_steps = [step for step in steps if not step.is_done]
    return {"steps": steps, "done": len(steps) - len(open_steps), "next": open_steps[0]}
