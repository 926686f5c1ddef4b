from django import template

from ..vision.verdict import metres

register = template.Library()
register.filter("metres", metres)
