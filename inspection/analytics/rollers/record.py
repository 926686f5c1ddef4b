"""Tell the story of one source of marks: how they grew, what a repair saves, and what earlier repairs did."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from inspection.analysis.charts import Chart, as_amount, dot_chart
from inspection.analysis.diagnosis import SHOWN_STRENGTH
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.selection import Selection
from inspection.analytics.shift_figures import USUAL_SHIFT, ShiftFigures
from inspection.analytics.sums.marks import stronger_than
from inspection.analytics.time_charts import Events, cost_chart, placed, reading, share_chart
from inspection.analytics.totals import Cost, Totals, added
from inspection.analytics.trends import Trend, trend
from inspection.mill.grades import strength_limits
from inspection.models import Maintenance, Roller, Summary
from inspection.models.changes import QUARTER, quarter_of

from .mark_sums import MarkRows, MarkSums
from .sources import COMPARED, MarkSource


@dataclass(frozen=True)
class Saving:
    """What a source cost while it was marking boards, brought to one usual shift of its line."""

    a_shift: Cost
    boards_a_shift: float
    cost: Cost  # in that time,
    line: Totals  # of these boards
    lately: Cost | None  # the same for its last hours alone, if it goes on and is older than those
    is_over: bool  # the marks have stopped, so it is what a repair has saved


def saving(query: BoardQuery, source: MarkSource) -> Saving | None:
    """Return what a repair saves in a shift, going by the source's latest spell. `query` has that source chosen."""
    output, spell = query.but(source=""), source.spell
    times = output.tally.times
    if spell is None or times is None or not output.totals.judged:
        return None
    start, end = spell.start if spell.is_onset else query.scope.since, spell.end or query.scope.until
    recent = quarter_of(times[1]) + QUARTER - USUAL_SHIFT
    edges = [start, recent, end] if max(start, times[0]) < recent and spell.end is None else [start, end]
    costs, lines = [one.cost for one in MarkRows(query).by_time(edges)], output.tally.by_time(edges)
    boards_a_shift = output.totals.judged / ShiftFigures(output).worked()

    def a_shift(cost: Cost, line: Totals) -> Cost:
        return cost.times(boards_a_shift / (line.judged or 1))

    cost, line = sum(costs, Cost()), added(lines)
    lately = a_shift(costs[-1], lines[-1]) if len(lines) > 1 and lines[-1].judged else None
    return Saving(a_shift(cost, line), boards_a_shift, cost, line, lately, spell.end is not None)


def source_charts(query: BoardQuery, source: MarkSource, currency: str, events: Events) -> list[Chart]:
    """Draw the strength of the source's marks, how many boards have strong ones and damage, and what they cost."""
    output = query.but(source="")
    over_time = trend(output)
    sums, own = MarkRows(query).by_time(over_time.edges), {"source": query.chosen.source}
    strong = [one.stronger[SHOWN_STRENGTH] for one in sums]
    costs, currency = [one.cost for one in sums], currency if source.output.is_mostly_priced else ""
    return [
        _strength_chart(over_time, sums, _usual_limits(output), own, events),
        cost_chart(over_time, costs, own | {"marks": "faults"}, currency, events),
        share_chart(
            f"Marks stronger than {SHOWN_STRENGTH:g}",
            over_time,
            strong,
            own | {"marks": stronger_than(SHOWN_STRENGTH)},
            events,
        ),
        share_chart("Boards damaged", over_time, [one.damaged for one in sums], own | {"marks": "faults"}, events),
    ]


def _usual_limits(query: BoardQuery) -> list[tuple[float, str]]:
    """Return the limits of strength in the rules that judged the newest of the boards, each with its grade."""
    parts = [part for part in query.tally.parts if part.totals.judged]
    if not parts:
        return []
    newest = max(parts, key=lambda part: part.last_at)
    summary = Summary.objects.filter(pk__gte=newest.first_id, pk__lte=newest.last_id, board__batch=newest.batch).last()
    return sorted(strength_limits(summary.rules.value).items()) if summary else []


def _strength_chart(
    over_time: Trend, sums: Sequence[MarkSums], limits: list[tuple[float, str]], behind: dict[str, str], events: Events
) -> Chart:
    """Draw the marks' strength beside the grades' limits, which it nears before it costs anything."""
    readings = [
        reading(period, one.strength or 0, one.boards if one.strength else 0, behind)
        for period, one in zip(over_time.periods, sums, strict=True)
    ]
    # The best grade's limit is where costs begin. The first that no period reaches shows how much room is left.
    beyond = bisect_left([limit for limit, _ in limits], max((one.value for one in readings), default=0))
    shown = [limits[place] for place in sorted({0, beyond}) if place < len(limits)]
    guides = [(limit, f"{grade} allows {limit:g}") for limit, grade in shown]
    title, unit = f"Strength of the marks by {over_time.unit.name}", "mean of each marked board's strongest"
    return dot_chart(title, unit, readings, as_amount, placed(over_time, events), guides)


@dataclass(frozen=True)
class RollerRecord:
    """What a roller did to its line's boards over some days."""

    chosen: Selection
    line: Totals
    damaged: int
    strongly_marked: int  # whatever the rules
    cost: Cost

    @property
    def share(self) -> float | None:
        return self.damaged / self.line.judged if self.line.judged else None

    @property
    def strong_share(self) -> float | None:
        return self.strongly_marked / self.line.judged if self.line.judged else None

    @property
    def strong_url(self) -> str:
        return self.chosen.but(marks=stronger_than(SHOWN_STRENGTH)).url()


def around_maintenance(
    roller: Roller, log: list[Maintenance], newest: int, query: BoardQuery
) -> list[tuple[Maintenance, RollerRecord, RollerRecord]]:
    """Compare the week before and after each of the newest entries, stopping at the entries next to it."""
    log = log[-newest - 1 :]
    if not log:
        return []
    times = [entry.done_at for entry in log]
    gaps = [COMPARED, *(min(later - sooner, COMPARED) for sooner, later in pairwise(times)), COMPARED]
    around = [(time - before, time, time + after) for time, (before, after) in zip(times, pairwise(gaps), strict=True)]
    shown = list(zip(log, around, strict=True))[::-1][:newest]
    edges = sorted({edge for _, own in shown for edge in own})
    whole = query.but(**vars(Selection(edges[0], edges[-1], roller.line)))
    marked = whole.but(source=str(roller.pk))
    output, sums = whole.tally.by_time(edges), MarkRows(marked).costs_by_time(edges)

    def record(since: datetime, until: datetime) -> RollerRecord:
        places = slice(edges.index(since), edges.index(until))
        return RollerRecord(
            marked.chosen.but(since=since, until=until, marks="faults"),
            added(output[places]),
            sum(one.damaged for one in sums[places]),
            sum(one.stronger[SHOWN_STRENGTH] for one in sums[places]),
            sum((one.cost for one in sums[places]), Cost()),
        )

    return [(entry, record(before, time), record(time, after)) for entry, (before, time, after) in shown]
