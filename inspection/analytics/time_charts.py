"""Draw the figures of some boards over time. Every column and dot leads to the boards behind it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from datetime import datetime

from inspection.analysis.charts import Chart, Reading, Series, Write, as_percent, column_chart, dot_chart
from inspection.units import cubic, money
from inspection.vision.units import counted

from .outturn import Outturn
from .totals import Cost, Totals
from .trends import Trend, TrendPeriod

FLAWLESS_METRES = "m of flawless timber"  # the unit of a cost without prices

Events = Iterable[tuple[datetime, str]]


def recovery_chart(over_time: Trend, target_percent: float | None) -> Chart:
    """Draw the value recovery of each period."""
    readings = [
        reading(period, period.totals.recovery or 0, period.totals.judged if period.totals.sound_mm else 0)
        for period in over_time.periods
    ]
    guides = [(target_percent / 100, "Target")] if target_percent else []
    title = f"Value recovery by {over_time.unit.name}"
    return dot_chart(title, "% of the value with no defect", readings, as_percent, guides=guides, from_zero=False)


def outturn_chart(over_time: Trend, outturn: Outturn, whole: Totals) -> Chart:
    """Draw how much of each grade was made in each period, in m³ if every board's volume is known."""
    edges, periods = over_time.edges, dict(enumerate(over_time.periods, 1))
    totals = {place: period.totals for place, period in periods.items()}
    grades = outturn.by(lambda batch, moment: bisect_right(edges, moment), edges, totals)
    readings = []
    for place, period in periods.items():
        parts = tuple(one.length_mm / 1000 if whole.unmeasured else one.volume_m3 for one in grades[place])
        readings.append(reading(period, sum(parts), period.totals.judged, parts=parts))
    series = [Series(one.title, one.shade) for one in outturn.grades]
    title, unit = f"Grades by {over_time.unit.name}", "m" if whole.unmeasured else "m³"
    return column_chart(title, unit, readings, _writer(unit), series=series)


def share_chart(
    title: str, over_time: Trend, counts: Sequence[int], behind: dict[str, str], events: Events = ()
) -> Chart:
    """Draw the share of each period's judged boards that the counts are. `behind` is the filter for those."""
    readings = []
    for period, count in zip(over_time.periods, counts, strict=True):
        judged = period.totals.judged
        note = f"{count:,} of {counted(judged, 'board')}"
        readings.append(reading(period, count / (judged or 1), judged, behind, note=note))
    title = f"{title} by {over_time.unit.name}"
    return dot_chart(title, "% of the boards", readings, as_percent, placed(over_time, events))


def cost_chart(
    over_time: Trend, costs: Sequence[Cost], behind: dict[str, str], currency: str, events: Events = ()
) -> Chart:
    """Draw a cause's cost in each period, with the loss that it shares. With no currency, they are lengths."""
    readings = []
    for period, cost in zip(over_time.periods, costs, strict=True):
        parts = (cost.cost_money, cost.shared_money) if currency else (cost.cost_mm / 1000, cost.shared_mm / 1000)
        note = f"{counted(period.totals.judged, 'board')} judged"
        readings.append(reading(period, sum(parts), period.totals.judged, behind, note=note, parts=parts))
    series = Series("Saved by a repair", "cost"), Series("Shared with other defects", "waste")
    title, unit = f"Cost by {over_time.unit.name}", currency or FLAWLESS_METRES
    return column_chart(title, unit, readings, _writer(currency or "m"), placed(over_time, events), series)


def _writer(unit: str) -> Write:
    """Return a function that writes an amount as the tables do, with its unit."""
    write = {"m³": cubic, "m": "{:,.1f}".format}.get(unit, money)
    return lambda value: f"{write(value)} {unit}"


def reading(
    period: TrendPeriod,
    value: float,
    boards: int,
    behind: dict[str, str] | None = None,
    note: str = "",
    parts: tuple[float, ...] = (),
) -> Reading:
    """Return a period's value, which rests on that many boards. By default it leads to the judged ones."""
    url = period.chosen.but(**behind or {"verdict": period.chosen.verdict or "judged"}).url()
    return Reading(period.label, value, boards, url, note or counted(boards, "board"), parts=parts)


def placed(over_time: Trend, events: Events) -> list[tuple[float, str]]:
    """Return each event with its place along the chart, counted in columns."""
    return [
        (index + (moment - period.start) / (period.end - period.start), text)
        for moment, text in events
        for index, period in enumerate(over_time.periods)
        if period.start <= moment < period.end
    ]
