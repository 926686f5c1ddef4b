"""Offer the ways of writing amounts and times as template filters."""

from django import template

from inspection import units
from inspection.vision.units import counted, metres

register = template.Library()
register.filter("metres", metres)
register.filter("percent", units.percent)
register.filter("points", units.points)
register.filter("size", units.size)
register.filter("amount", units.amount)
register.filter("counted", counted)
register.filter("money", units.money)
register.filter("long_metres", units.long_metres)
register.filter("cubic", units.cubic)
register.filter("clock", units.clock)
register.filter("end_clock", units.end_clock)
