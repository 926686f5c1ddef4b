"""Tags that link a figure to the boards behind it, and that fill the banner of alerts."""

from typing import Any

from django import template

from inspection.analytics.headlines import Figure
from inspection.analytics.selection import Selection
from inspection.analytics.totals import Cost
from inspection.models import Alert

register = template.Library()

_SHOWN_ALERTS = 3  # as in `alerts/_banner.html`


register.filter("in_words", Cost.in_words)
register.filter("of", Figure.text)


@register.simple_tag
def link(chosen: Selection, page: str = "boards", **changes: Any) -> str:
    """Return the address of a page with the same filters, apart from the changes."""
    return chosen.but(**changes).url(page)


@register.simple_tag
def new_alerts() -> list[Alert]:
    """Return the unacknowledged alerts that the banner shows, and one more so that it can tell of further ones."""
    return list(Alert.objects.filter(acknowledged_at=None).select_related("line")[: _SHOWN_ALERTS + 1])
