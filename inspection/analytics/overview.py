"""Gather everything that the dashboard, the reports and the API say about a selection of boards."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from more_itertools import map_reduce

from inspection.analysis.charts import Chart
from inspection.analytics.rollers.sources import MarkSource, sources
from inspection.models import Line, Mill, Targets

from .board_query import BoardQuery
from .outturn import GradeShare, Outturn
from .pareto import Cause, causes
from .selection import Selection
from .shift_figures import ShiftFigures
from .time_charts import outturn_chart, recovery_chart, share_chart
from .totals import Totals, added
from .trends import trend

LEADING_SOURCES = 3  # as many as the dashboard shows
COMPARED = {"shift": "Shifts", "supplier": "Suppliers", "product": "Products", "customer": "Customers", "line": "Lines"}


@dataclass(frozen=True)
class Group:
    """The boards of one shift, supplier, product, customer or line, to be set beside the others."""

    name: str  # empty for the boards that have none
    chosen: Selection | None  # None if no filter chooses just those
    totals: Totals
    grades: list[GradeShare]


class Overview:
    """The figures of some boards. Each is worked out when it is first asked for."""

    def __init__(self, query: BoardQuery) -> None:
        self.query = query
        self.totals = query.totals
        self.outturn = Outturn(query)
        self.shifts = ShiftFigures(query)

    @cached_property
    def currency(self) -> str:
        return Mill.current().currency

    @cached_property
    def targets(self) -> Targets:
        return Targets.current(self.currency)

    @cached_property
    def causes(self) -> list[Cause]:
        return causes(self.query)

    @cached_property
    def sources(self) -> list[MarkSource]:
        """Return the sources of marks that lower the boards' grade, the costliest first."""
        return [source for source in sources(self.query, shown=LEADING_SOURCES) if source.damaged]

    @cached_property
    def charts(self) -> list[Chart]:
        """Return the charts of grades, value recovery and mechanical damage over time."""
        over_time = trend(self.query)
        if not over_time.periods:
            return []
        damaged = [period.totals.damaged for period in over_time.periods]
        return [
            outturn_chart(over_time, self.outturn, self.totals),
            recovery_chart(over_time, self.targets.recovery_percent),
            share_chart("Mechanical damage", over_time, damaged, {"verdict": "damaged"}),
        ]

    def groups(self, by: str) -> list[Group]:
        """Return its boards by one of `COMPARED`, with the best value recovery first."""
        chosen, batches = self.query.chosen, self.query.scope.batch_rows
        lines = Line.objects.in_bulk() if by == "line" else {}
        key: Callable[[int, datetime], str | int]
        if by == "shift":
            key, parts, edges = self.shifts.name_at, self.shifts.parts, self.shifts.edges
        else:
            key, parts, edges = (lambda batch, moment: getattr(batches[batch], by)), self.query.tally.parts, []
        totals = map_reduce(parts, lambda part: key(part.batch, part.first_at), lambda part: part.totals, added)
        grades = self.outturn.by(key, edges, totals)
        groups = [
            Group(
                str(lines.get(name, name)),
                chosen.but(**{by: lines.get(name, name)}) if name else None,
                own,
                grades[name],
            )
            for name, own in totals.items()
            if own.judged
        ]
        return sorted(groups, key=lambda group: (-(group.totals.recovery or 0), group.name))


def lines_on_trial(query: BoardQuery) -> list[Line]:
    """Return the lines of those boards whose inspection no audit has measured yet."""
    return list(Line.objects.filter(proven_at=None, pk__in={batch.line for batch in query.tally.batches}))
