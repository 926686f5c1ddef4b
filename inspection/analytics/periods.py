"""Name the periods that are one click away, and find the period that another is compared with."""

from datetime import UTC, datetime, time, timedelta

from django.utils import timezone

from inspection.analysis.schedule import Period
from inspection.mill.shifts import Schedule
from inspection.models.changes import EARLIEST, INSTANT

PERIODS = {"shift": "This shift", "last-shift": "Last shift", "yesterday": "Yesterday", "week": "This week"}
_WEEK_DAYS = 7

Times = tuple[datetime, datetime]


def midnight(moment: datetime, days_later: int = 0) -> datetime:
    """Return the start of the moment's day by the mill's clock, or of a day that much later."""
    local = timezone.localtime(moment)
    return datetime.combine(local.date() + timedelta(days_later), time(), local.tzinfo).astimezone(UTC)


def named_periods(now: datetime) -> dict[str, Times]:
    """Return the start and end of each of `PERIODS`. With no schedule, a shift is a day."""
    schedule, weekday = Schedule.current(), timezone.localtime(now).weekday()
    this = schedule.period_at(now)
    last = _shift_before(this, schedule)
    return {
        "shift": (this.start, this.end),
        "last-shift": (last.start, last.end),
        "yesterday": (midnight(now, -1), midnight(now)),
        "week": (midnight(now, -weekday), midnight(now, _WEEK_DAYS - weekday)),
    }


def _shift_before(period: Period, schedule: Schedule) -> Period:
    """Return the latest shift that ended before the period, over any night or weekend between them."""
    nearest = earlier = schedule.period_at(period.start - INSTANT)
    while schedule.names and not earlier.name and period.start - earlier.start <= timedelta(_WEEK_DAYS):
        earlier = schedule.period_at(earlier.start - INSTANT)
    return earlier if earlier.name else nearest


def period_before(since: datetime, until: datetime, now: datetime) -> Times | None:
    """Return the period to compare with: the shift before a shift, and otherwise the same days or hours before.

    A period that is still running is compared with as much of the earlier one, so that their amounts match.
    """
    if not (since < min(until, now) and until - since < (since - EARLIEST) / 2):
        return None
    schedule = Schedule.current()
    shift = schedule.period_at(since)
    if shift.name and (shift.start, shift.end) == (since, until):
        earlier = _shift_before(shift, schedule)
        start, end = earlier.start, earlier.end
    elif (midnight(since), midnight(until)) == (since, until):
        days = (timezone.localdate(until) - timezone.localdate(since)).days
        start, end = midnight(since, -days), since
    else:
        start, end = since - (until - since), since
    elapsed = (now - since) // timedelta(minutes=1) * timedelta(minutes=1)
    return start, min(end, start + max(elapsed, INSTANT)) if now < until else end
