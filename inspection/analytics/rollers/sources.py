"""Say where roller marks come from: a registered roller, one of several, or an unknown one of a certain pitch."""

import math
from dataclasses import dataclass, field
from datetime import timedelta

from inspection.analysis.diagnosis import is_same_pitch
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import ids_between
from inspection.analytics.selection import Selection
from inspection.analytics.sums.marks import UNMEASURED
from inspection.analytics.totals import Cost, Totals
from inspection.models import Board, Line, Mark, Roller

from .mark_sums import MarkOrigin, MarkRows, mark_sums
from .onsets import Spell
from .spells import Spells

SOURCES_PER_PAGE = 10
_RECENT_RUNS = 200
_MOST_ID_DIGITS = 17  # a longer number may not fit the database's integers
_CLEAR_LENGTH_MM = 400  # a longer run shows its pitch no better
COMPARED = timedelta(days=7)  # the time before an event that it is held against


@dataclass(frozen=True)
class MarkSource:
    """One source of marks on one line, with the boards that it has marked and what they have cost."""

    chosen: Selection  # its boards
    rollers: list[Roller]
    pitch_mm: float | None
    repeat_mm: float | None
    marked: int
    damaged: int
    output: Totals  # of its line
    cost: Cost
    _spells: Spells = field(compare=False, repr=False)

    @property
    def spell(self) -> Spell | None:
        """Return the latest time in which it marked clearly more boards than otherwise."""
        assert self.chosen.line
        return self._spells.of(MarkOrigin(self.chosen.line.pk, self.chosen.source))

    @property
    def title(self) -> str:
        return source_title(self.chosen.source, self.rollers, self.pitch_mm)

    @property
    def diameter_mm(self) -> float | None:
        """Return the diameter of a roller that turns once in the marks' longer repeat."""
        return self.repeat_mm and self.repeat_mm / math.pi

    @property
    def url(self) -> str:
        return self._page(self.chosen)

    @property
    def url_with_lead(self) -> str:
        """Return the address of its page with the week before as well, which that needs to tell when it began."""
        return self._page(self.chosen.but(since=self.chosen.since and self.chosen.since - COMPARED, until=None))

    def _page(self, chosen: Selection) -> str:
        if len(self.rollers) == 1:
            return chosen.but(source="", line=None).url("roller", self.rollers[0].pk)
        return chosen.url("source")

    @property
    def damaged_url(self) -> str:
        return self.chosen.but(marks="faults").url()

    @property
    def cost_url(self) -> str:
        return self.chosen.but(marks="deciding").url()


def rollers_of(key: str) -> list[Roller]:
    """Return the registered rollers that a source such as `3-5` names."""
    ids = [part for part in key.split("-") if part.isdecimal() and len(part) <= _MOST_ID_DIGITS]
    return list(Roller.objects.filter(pk__in=ids)) if ids else []


def source_title(key: str, rollers: list[Roller], pitch_mm: float | None = None) -> str:
    """Return the name that pages give to a source."""
    if rollers:
        return rollers[0].name if len(rollers) == 1 else " or ".join(map(str, rollers))
    if "~" in key:
        apart = f"{pitch_mm:.1f}" if pitch_mm else key.replace("~", " to ")
        return f"Unregistered roller, teeth {apart} mm apart"
    return "Marks too short or faint to trace" if key == UNMEASURED else "A roller that is no longer registered"


def sources(query: BoardQuery, fitting: Roller | None = None, shown: int = SOURCES_PER_PAGE) -> list[MarkSource]:
    """Return the sources of the boards' marks, costliest first. Given a roller, only those that may be that one.

    `shown` is how many of them the page shows. It changes only how many spells are worked out together.
    """
    marks = MarkRows(query)
    sums = mark_sums(marks)
    origins = [origin for origin in sums if not fitting or str(fitting.pk) in origin.source.split("-")]
    if not origins:
        return []
    lines, rollers = Line.objects.in_bulk(), Roller.objects.in_bulk()
    every = query.but(source="")
    output = every.tally.by_batch(lambda batch: batch.line)

    def rank(origin: MarkOrigin) -> tuple[float, int, int, str]:
        one = sums[origin]
        return -every.totals.weight_of(one.cost), -one.damaged, -one.boards, origin.source

    origins.sort(key=rank)
    spells = Spells(marks, origins, shown)
    return [
        MarkSource(
            query.chosen.but(line=lines[origin.line], source=origin.source),
            [rollers[int(part)] for part in origin.source.split("-") if part.isdecimal() and int(part) in rollers],
            sums[origin].pitch_mm,
            sums[origin].repeat_mm,
            sums[origin].boards,
            sums[origin].damaged,
            output.get(origin.line, Totals()),
            sums[origin].cost,
            spells,
        )
        for origin in origins
    ]


def clearest_runs(query: BoardQuery, count: int) -> list[Mark]:
    """Return the clearest runs, one to a board. They are recent, as older images may be gone, and faults go first."""
    recent: dict[int, Mark] = {}
    for own in (query.but(marks=query.chosen.marks or "faults"), query):
        if room := _RECENT_RUNS - len(recent):
            boards = ids_between(own.counter, 0, math.inf, room, from_top=True)
            runs = Mark.objects.filter(own.chosen.of_marks, board__in=boards).exclude(pitch_mm=None)
            recent |= {run.pk: run for run in runs.order_by("-board_id", "index")[:room]}

    def clarity(run: Mark) -> float:
        return min(run.length_mm, _CLEAR_LENGTH_MM) * (run.strength or 0)

    best = {run.board_id: run for run in sorted(recent.values(), key=clarity)}
    return sorted(best.values(), key=clarity, reverse=True)[:count]


def diagnosis(board: Board) -> list[tuple[Mark, str]]:
    """Return the board's clearest run from each source, with that source in words."""
    marks = sorted(board.marks.exclude(pitch_mm=None), key=lambda mark: (mark.decides, mark.is_fault, mark.length_mm))
    clearest: list[Mark] = []
    for mark in reversed(marks):
        if not any(_is_same_source(mark, other) for other in clearest):
            clearest.append(mark)
    return [
        (mark, source_title(mark.rollers, rollers_of(mark.rollers)) if mark.rollers else "an unregistered roller")
        for mark in clearest
    ]


def _is_same_source(one: Mark, other: Mark) -> bool:
    return one.rollers == other.rollers and is_same_pitch(one.pitch_mm or 1, other.pitch_mm or 1)
