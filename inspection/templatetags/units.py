from django import template

from ..vision.verdict import metres

register = template.Library()
register.filter("metres", metres)


@register.filter
def percent(share: float) -> str:
    return f"{share:.1%}"


@register.filter
def points(change: float) -> str:
    return f"{100 * change:+.1f}".replace("-", "−")
