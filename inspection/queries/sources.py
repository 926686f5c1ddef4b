"""Where roller marks come from: a registered roller, one of several, or an unknown one of a certain pitch."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import pairwise

import numpy as np

from ..diagnosis import episode, is_same_pitch
from ..models import Board, Line, Maintenance, Mark, Roller
from ..rollups.blocks import Column
from .found import Found, moment_of
from .mark_sums import mark_sums
from .selection import UNMEASURED, Selection
from .totals import Tally, Totals

_RECENT_RUNS = 200
_COMPARED = timedelta(days=7)


@dataclass(frozen=True)
class Spell:
    """When a source did its damage."""

    start: datetime
    end: datetime | None  # none while it goes on
    is_onset: bool  # boards before it were clearly better; otherwise it is only the first in the chosen period


@dataclass(frozen=True)
class Source:
    chosen: Selection  # its boards
    rollers: list[Roller]
    pitch_mm: float | None
    repeat_mm: float | None
    marked: int
    damaged: int
    judged: int  # of its line
    cost: Totals
    spell: Spell | None

    @property
    def title(self) -> str:
        return source_title(self.chosen.source, self.rollers, self.pitch_mm)

    @property
    def diameter_mm(self) -> float | None:
        return self.repeat_mm and self.repeat_mm / math.pi

    @property
    def url(self) -> str:
        if len(self.rollers) == 1:
            return self.chosen.but(source="", line=None).url("roller", self.rollers[0].pk)
        return self.chosen.url("source")

    @property
    def damaged_url(self) -> str:
        return self.chosen.but(marks="faults").url()

    @property
    def cost_url(self) -> str:
        return self.chosen.but(marks="deciding").url()


def rollers_of(key: str) -> list[Roller]:
    ids = [part for part in key.split("-") if part.isdecimal() and len(part) < 18]
    return list(Roller.objects.filter(pk__in=ids)) if ids else []


def source_title(key: str, rollers: list[Roller], pitch_mm: float | None = None) -> str:
    if rollers:
        return rollers[0].name if len(rollers) == 1 else f"Ambiguous: {' or '.join(map(str, rollers))}"
    if "~" in key:
        return f"No match: pitch {pitch_mm:.1f} mm" if pitch_mm else f"No match: pitch {key.replace('~', ' to ')} mm"
    return "Too short or faint to measure" if key == UNMEASURED else "A roller that is no longer registered"


def sources(found: Found, fitting: Roller | None = None) -> list[Source]:
    """Costliest first. Given a roller, only those that may be that one."""
    output = cache(partial(_output, found.but(source="").tally))
    lines, rollers = Line.objects.in_bulk(), Roller.objects.in_bulk()
    listed = [
        Source(
            found.chosen.but(line=lines[one.line], source=one.key),
            [rollers[int(part)] for part in one.key.split("-") if part.isdecimal() and int(part) in rollers],
            one.pitch_mm,
            one.repeat_mm,
            one.boards,
            len(one.damage),
            int(output(one.line)[1].sum()),
            one.cost,
            _spell(one.damage, *output(one.line)),
        )
        for one in mark_sums(found, with_unmatched=not fitting)
        if not fitting or str(fitting.pk) in one.key.split("-")
    ]
    return sorted(listed, key=lambda one: (-one.cost.lost_mm, -one.marked, one.chosen.source))


def _output(tally: Tally, line: int) -> tuple[Column, Column]:
    """The quarters in which the line had judged boards, and how many."""
    own = np.flatnonzero(tally.judged & (tally.ledger.line_of_batch == line).take(tally.rows.batch))
    quarters, places = np.unique(tally.rows.quarter.take(own), return_inverse=True)
    return quarters, np.bincount(places, tally.rows.boards.take(own))


def _spell(damaged: Column, quarters: Column, counts: Column) -> Spell | None:
    """`damaged` has the quarter of each damaged board."""
    if not len(damaged):
        return None
    hits = np.minimum(np.bincount(np.searchsorted(quarters, damaged), minlength=len(counts))[: len(counts)], counts)
    if (found := episode(hits, counts)) is None:
        return Spell(moment_of(damaged.min()), None, False)
    rate = hits[found.start : found.stop].sum() / counts[found.start : found.stop].sum()
    # It takes as many boards as should have held five damaged ones to show that the damage was not there.
    has_begun, has_ended = (bool(rate * part.sum() >= 5) for part in (counts[: found.start], counts[found.stop :]))
    end = moment_of(quarters[found.stop - 1] + 1) if has_ended else None
    return Spell(moment_of(quarters[found.start]), end, has_begun)


def clearest_runs(found: Found, count: int) -> list[Mark]:
    """Recent ones, as older images may be gone."""
    parts = [np.zeros((3, 0), np.int64)]
    for block, own in found.marks():
        marks, measured = block.marks, own & (block.runs.pitch > 0).take(block.marks.run)
        last = np.concatenate(
            [np.flatnonzero(measured & one)[-_RECENT_RUNS:] for one in (marks.is_fault, ~marks.is_fault)]
        )
        parts.append(np.array([block.boards.id.take(marks.board.take(last)), marks.index[last], marks.is_fault[last]]))
    boards, indexes, is_fault = np.concatenate(parts, axis=1)
    recent = np.lexsort((boards, is_fault))[-_RECENT_RUNS:]
    wanted = set(zip(boards[recent].tolist(), indexes[recent].tolist(), strict=True))
    stored = Mark.objects.filter(board__in={board for board, _ in wanted})
    clarity = {
        pk: (min(length_mm, 400) * (strength or 0), board)
        for pk, board, index, length_mm, strength in stored.values_list("pk", "board", "index", "length_mm", "strength")
        if (board, index) in wanted
    }
    best = {clarity[pk][1]: pk for pk in sorted(clarity, key=clarity.__getitem__)}
    shown = sorted(best.values(), key=clarity.__getitem__, reverse=True)[:count]
    return sorted(stored.filter(pk__in=shown).select_related("board"), key=lambda mark: shown.index(mark.pk))


@dataclass(frozen=True)
class Stretch:
    """A roller's record over some days."""

    chosen: Selection
    line: Totals
    damaged: int
    cost: Totals

    @property
    def share(self) -> float | None:
        return self.damaged / self.line.judged if self.line.judged else None


def around_maintenance(
    roller: Roller, log: list[Maintenance], newest: int, found: Found
) -> list[tuple[Maintenance, Stretch, Stretch]]:
    """Up to a week on either side, but not past the next entry."""
    if not (log := log[-newest - 1 :]):
        return []
    times = [entry.done_at for entry in log]
    whole = found.but(**vars(Selection(times[0] - _COMPARED, times[-1] + _COMPARED, roller.line)))
    damaged, cut = (whole.but(source=str(roller.pk), marks=marks) for marks in ("faults", "deciding"))

    def stretch(since: datetime, until: datetime) -> Stretch:
        chosen, line = damaged.chosen.but(since=since, until=until), whole.but(since=since, until=until).totals
        return Stretch(chosen, line, damaged.between(since, until).boards, cut.between(since, until))

    gaps = [_COMPARED, *(min(later - sooner, _COMPARED) for sooner, later in pairwise(times)), _COMPARED]
    return [
        (entry, stretch(time - before, time), stretch(time, time + after))
        for entry, time, (before, after) in list(zip(log, times, pairwise(gaps), strict=False))[::-1][:newest]
    ]


def diagnosis(board: Board) -> list[tuple[Mark, str]]:
    """Its clearest run from each source, and that source in words."""
    marks = sorted(board.marks.exclude(pitch_mm=None), key=lambda mark: (mark.decides, mark.is_fault, mark.length_mm))
    found: list[tuple[Mark, str]] = []
    for mark in reversed(marks):
        if not any(
            mark.rollers == one.rollers and is_same_pitch(mark.pitch_mm or 1, one.pitch_mm or 1) for one, _ in found
        ):
            found.append((mark, source_title(mark.rollers, rollers_of(mark.rollers)) if mark.rollers else "no match"))
    return found
