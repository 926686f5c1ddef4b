"""Show how a line's decisions are going on any page."""

from django import template

from inspection.decisions.status import trouble_of
from inspection.models import Output

register = template.Library()
register.filter("trouble", trouble_of)


@register.simple_tag
def failing_outputs() -> list[tuple[Output, str]]:
    """Return each real line's output that is switched on and does not get through, with the reason."""
    outputs = Output.objects.filter(is_on=True, line__synthetic=False).select_related("line")
    return [(output, trouble) for output in outputs if (trouble := trouble_of(output))]
