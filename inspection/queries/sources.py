"""Where roller marks come from: a registered roller, one of several, or an unknown one of a certain pitch."""

import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from ..diagnosis import episode, group_pitches, is_same_pitch
from ..models import Board, Line, Maintenance, Mark, Roller
from ..rollups.blocks import Block, Column, Rows
from ..rollups.ledger import Ledger
from .found import Found, moment_of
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


class _Sorter:
    """Numbers the sources from 1. Marks of no source, or of a pitch that has arrived since the grouping, get 0."""

    def __init__(self, found: Found) -> None:
        self.found, self.numbers = found, dict[tuple[int, str], int]()
        self.pitches: dict[int, Column] = {}  # for each line, the number of every pitch
        for line, counts in ({} if found.chosen.source else self._unmatched()).items():
            self.pitches[line] = numbers = np.zeros(len(counts) + 1, np.intp)
            for group in group_pitches({pitch / 100: counts[pitch] for pitch in np.flatnonzero(counts).tolist()}):
                key = f"{group.from_mm:.2f}~{group.to_mm:.2f}"
                numbers[round(100 * group.from_mm) : round(100 * group.to_mm) + 1] = self._number(line, key)

    def _unmatched(self) -> dict[int, Column]:
        """For each line, how often each pitch fits no roller."""
        parts = [np.zeros((3, 0), np.int64)]
        for block, own in self.found.marks():
            runs = block.runs
            counts = np.bincount(block.marks.run[own], minlength=len(runs.pitch))
            is_free = np.array([not rollers for rollers in block.rollers], bool).take(runs.rollers)
            wanted = is_free & runs.is_periodic & (runs.pitch > 0) & (counts > 0)
            parts.append(np.array([self._lines(block), runs.pitch, counts])[:, wanted])
        lines, pitches, counts = np.concatenate(parts, axis=1)
        return {line: np.bincount(pitches[lines == line], counts[lines == line]) for line in np.unique(lines).tolist()}

    def _lines(self, block: Block) -> Column:
        return self.found.ledger.line_of_batch.take(block.runs.batch, mode="clip")

    def _number(self, line: int, key: str) -> int:
        return self.numbers.setdefault((line, key), len(self.numbers) + 1)

    def of_runs(self, block: Block) -> Column:
        runs, lines, fixed = block.runs, self._lines(block), self.found.chosen.source
        numbers = np.zeros(len(lines), np.intp)
        for line in np.flatnonzero(np.bincount(lines)).tolist():
            named = np.array([((fixed or key) and self._number(line, fixed or key)) or 0 for key in block.rollers])
            own = named.take(runs.rollers)
            if line in self.pitches:
                own = np.where(own, own, self.pitches[line].take(runs.pitch, mode="clip"))
            own[runs.pitch == 0] = self._number(line, fixed or UNMEASURED)
            np.copyto(numbers, own, where=(lines == line) & runs.is_periodic)
        return numbers


def sources(found: Found) -> list[Source]:
    """Costliest first."""
    sorter, ledger = _Sorter(found), found.ledger
    parts, faults, costs = [], [np.zeros((2, 0), np.int64)], []
    for block, own in found.marks():
        marks, of_runs, places = block.marks, sorter.of_runs(block), np.flatnonzero(own)
        size, runs = len(sorter.numbers) + 1, marks.run.take(places).astype(np.intp)
        numbers, boards, counts = (
            of_runs.take(runs),
            marks.board.take(places),
            np.bincount(runs, minlength=len(of_runs)),
        )
        repeating = np.flatnonzero((marks.repeat_mm > 0).take(places))
        parts.append(
            [
                np.bincount(numbers[_firsts(boards, numbers)], minlength=size),
                *(
                    np.bincount(of_runs, counts * one, size)
                    for one in (1, block.runs.pitch > 0, block.runs.pitch / 100)
                ),
                *(np.bincount(numbers[repeating], one, size) for one in (None, marks.repeat_mm[places[repeating]])),
            ]
        )
        bad = np.flatnonzero(marks.is_fault.take(places))
        bad = bad[_firsts(boards[bad], numbers[bad])]
        faults.append(np.array([numbers[bad], block.rows.quarter.take(block.boards.row.take(boards[bad]))]))
        deciding = np.flatnonzero(marks.decides.take(places))
        costs.append((numbers[deciding], ledger.shared(block, block.row_for_each(boards[deciding]))))
    sums = np.zeros((6, size := len(sorter.numbers) + 1))
    for part in parts:
        sums[:, : len(part[0])] += part
    charged = np.concatenate([np.zeros(0, np.intp), *(numbers for numbers, _ in costs)])
    cost = Tally(Rows.joined(rows for _, rows in costs), ledger).by_place(charged, size)
    culprits, quarters = np.concatenate(faults, axis=1)
    output, lines, rollers = _output(found.but(source="")), Line.objects.in_bulk(), Roller.objects.in_bulk()
    listed = []
    for (line, key), number in sorter.numbers.items():
        marked, runs, pitches, pitch_mm, repeats, repeat_mm = sums[:, number].tolist()
        if marked:
            damage, (times, judged) = quarters[culprits == number], output[line]
            listed.append(
                Source(
                    found.chosen.but(line=lines[line], source=key),
                    [rollers[int(part)] for part in key.split("-") if part.isdecimal() and int(part) in rollers],
                    pitch_mm / pitches if pitches else None,
                    repeat_mm / repeats if repeats > runs / 4 else None,
                    round(marked),
                    len(damage),
                    int(judged.sum()),
                    cost[number],
                    _spell(damage, times, judged),
                )
            )
    return sorted(listed, key=lambda one: (-one.cost.lost_mm, -one.marked, one.chosen.source))


def _firsts(boards: Column, numbers: Column) -> Column:
    """Which marks are the first of their board and source."""
    is_first = np.ones(len(boards), bool)
    is_first[1:] = (boards[1:] != boards[:-1]) | (numbers[1:] != numbers[:-1])
    return is_first


def _output(found: Found) -> dict[int, tuple[Column, Column]]:
    """For each line, the quarters in which it had judged boards, and how many."""
    rows, nothing = found.tally.judged.rows, np.zeros(0, np.int64)
    lines = found.ledger.line_of_batch.take(rows.batch)
    output: dict[int, tuple[Column, Column]] = defaultdict(lambda: (nothing, nothing))
    for line in np.flatnonzero(np.bincount(lines)).tolist():
        quarters, places = np.unique(rows.quarter[lines == line], return_inverse=True)
        output[line] = quarters, np.bincount(places, rows.boards[lines == line])
    return output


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
    newest: list[tuple[bool, int, int]] = []
    for block, own in found.marks():
        marks, measured = block.marks, own & (block.runs.pitch > 0).take(block.marks.run)
        for is_fault in (True, False):
            last = np.flatnonzero(measured & (marks.is_fault == is_fault))[-_RECENT_RUNS:]
            ids = block.boards.id.take(marks.board.take(last))
            newest += zip([is_fault] * len(last), ids.tolist(), marks.index.take(last).tolist(), strict=True)
    wanted = {(board, index) for _, board, index in sorted(newest)[-_RECENT_RUNS:]}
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
    roller: Roller, log: list[Maintenance], newest: int, ledger: Ledger
) -> list[tuple[Maintenance, Stretch, Stretch]]:
    """Up to a week on either side, but not past the next entry."""
    log, of_line = log[-newest - 1 :], Found(Selection(line=roller.line), ledger)

    def stretch(since: datetime, until: datetime) -> Stretch:
        whole = of_line.but(since=since, until=until)
        damaged, cut = (whole.but(source=str(roller.pk), marks=marks) for marks in ("faults", "deciding"))
        return Stretch(damaged.chosen, whole.totals, damaged.totals.boards, cut.totals)

    times = [entry.done_at for entry in log]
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
