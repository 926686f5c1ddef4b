"""Divide some boards by the shifts that they were made in, and count those shifts."""

import math
from collections import defaultdict
from datetime import datetime, timedelta
from functools import cached_property

from django.utils import timezone

from inspection.analysis.schedule import Period
from inspection.mill.shifts import Schedule
from inspection.models.changes import INSTANT

from .board_query import BoardQuery
from .tally import TallyPart

USUAL_SHIFT = timedelta(hours=8)  # where the schedule has none


class ShiftFigures:
    """A query's boards, in parts that each lie within one shift."""

    def __init__(self, query: BoardQuery) -> None:
        self._query = query
        self._schedule = Schedule.current()
        self._periods: dict[datetime, Period] = {}

    @cached_property
    def edges(self) -> list[datetime]:
        """Return the changes of shift that fall within one of the query's usual parts."""
        edges: set[datetime] = set()
        for part in sorted(self._query.tally.parts, key=lambda part: part.first_at):
            if self._period_at(part.first_at).end <= part.last_at:
                edges.update(self._schedule.edges_between(part.first_at, part.last_at + INSTANT))
        return sorted(edges)

    @cached_property
    def parts(self) -> list[TallyPart]:
        tally = self._query.tally
        return tally.parts_of(tally.cover(self.edges), self.edges) if self.edges else tally.parts

    def name_at(self, batch: int, moment: datetime) -> str:
        """Return the shift of a batch's boards at that time, or an empty text if they have none."""
        return self._period_at(moment).name or self._query.scope.batch_rows[batch].shift

    def worked(self) -> float:
        """Return in how many shifts its boards were made, with each line's counted apart.

        A shift that the chosen time cuts, or that is still running, counts in part. Outside the schedule, each eight
        hours that have been begun count as one.
        """
        scope, now = self._query.scope, timezone.now()
        times: dict[tuple[int, Period], list[datetime]] = defaultdict(list)
        for part in self.parts:
            times[scope.batch_rows[part.batch].line, self._period_at(part.first_at)] += part.first_at, part.last_at
        shifts = 0.0
        for (_, period), own in times.items():
            if period.name:
                end = min(period.end, scope.until, max(now, max(own) + INSTANT))
                shifts += (end - max(period.start, scope.since)) / (period.end - period.start)
            else:
                shifts += math.ceil((max(own) + INSTANT - min(own)) / USUAL_SHIFT)
        return shifts

    def _period_at(self, moment: datetime) -> Period:
        if moment not in self._periods:
            self._periods[moment] = self._schedule.period_at(moment)
        return self._periods[moment]
