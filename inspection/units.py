"""Write amounts and times in one way for pages, reports and messages."""

from datetime import datetime

from django.utils import timezone

from inspection.formats.values.times import last_moment


def percent(share: float) -> str:
    return f"{share:z.1%}"


def points(change: float) -> str:
    """Write the change of a share in percentage points, with its sign."""
    return f"{100 * change:+z.1f}".replace("-", "−")


def size(count: float) -> str:
    """Write a number of bytes in the powers of 1000 that disks are sold by."""
    for unit in ("bytes", "kB", "MB", "GB", "TB", "PB"):
        if count < 999.5 or unit == "PB":
            break
        count /= 1000
    return f"{count:.3g}\N{NO-BREAK SPACE}{unit}"


def amount(value: float) -> str:
    return f"{value:,.0f}"


def money(value: float) -> str:
    """Write an amount to the cent. Sums that are added up in different ways must not fall either side of a half."""
    return f"{round(value, 4):z,.2f}"


def long_metres(length_mm: float) -> str:
    """Write the length of many boards in metres, to a tenth."""
    return f"{length_mm / 1000:z,.1f}"


def cubic(volume_m3: float) -> str:
    return f"{round(volume_m3, 9):,.3f}"  # or a sum that ends in a half would depend on the order of its terms


def clock(moment: datetime) -> str:
    """Write a moment by the mill's clock, to the minute."""
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"


def time_span(since: datetime | None, until: datetime | None) -> str:
    """Write a period that may be open at either end, such as "from 2026-06-01 06:00 to 2026-06-01 13:59"."""
    words = [f"from {clock(since)}"] if since else []
    return " ".join([*words, f"to {end_clock(until)}"] if until else words)


def end_clock(end: datetime) -> str:
    """Show the end of a period as the last minute that belongs to it, which is how forms take it."""
    return clock(last_moment(end))
