"""Add up the roller marks of some boards by their line and source."""

from dataclasses import dataclass

import numpy as np

from ..diagnosis import group_pitches
from ..rollups.blocks import Block, Column, Rows, narrow
from .found import Found
from .selection import UNMEASURED
from .totals import Tally, Totals


@dataclass(frozen=True)
class MarkSums:
    line: int
    key: str
    boards: int
    pitch_mm: float | None
    repeat_mm: float | None  # if a good share of its runs have one
    damage: Column  # the quarter of each damaged board
    cost: Totals


class _Sorter:
    """Numbers the sources from 1. Marks of no source, or of a pitch that has arrived since the grouping, get 0."""

    def __init__(self, found: Found, with_unmatched: bool) -> None:
        self.found, self.numbers = found, dict[tuple[int, str], int]()
        self.pitches: dict[int, Column] = {}  # for each line, the number of every pitch
        for line, counts in (self._unmatched() if with_unmatched and not found.chosen.source else {}).items():
            self.pitches[line] = numbers = np.zeros(len(counts) + 1, np.intp)
            for group in group_pitches({pitch / 100: counts[pitch] for pitch in np.flatnonzero(counts).tolist()}):
                key = f"{group.from_mm:.2f}~{group.to_mm:.2f}"
                numbers[round(100 * group.from_mm) : round(100 * group.to_mm) + 1] = self._number(line, key)

    def _unmatched(self) -> dict[int, Column]:
        """For each line, how often each pitch fits no roller."""
        parts = [np.zeros((3, 0), np.int64)]
        for block, own in self.found.marks():
            runs = block.runs
            counts = np.bincount(_chosen(block.marks.run, own), minlength=len(runs.pitch))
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
        numbers = np.zeros(len(lines), np.int32)
        for line in np.flatnonzero(np.bincount(lines)).tolist():
            named = np.array([((fixed or key) and self._number(line, fixed or key)) or 0 for key in block.rollers])
            own = named.take(runs.rollers)
            if line in self.pitches:
                own = np.where(own, own, self.pitches[line].take(runs.pitch, mode="clip"))
            own[runs.pitch == 0] = self._number(line, fixed or UNMEASURED)
            np.copyto(numbers, own, where=(lines == line) & runs.is_periodic)
        return numbers


def mark_sums(found: Found, with_unmatched: bool) -> list[MarkSums]:
    sorter, parts, costs = _Sorter(found, with_unmatched), [], []
    faults, charged = [np.zeros((2, 0), np.int32)], [np.zeros(0, np.int32)]
    for block, own in found.marks():
        marks, of_runs = block.marks, sorter.of_runs(block)
        parts.append(_sums(block, own, of_runs, len(sorter.numbers) + 1))
        bad, deciding = (np.flatnonzero(own & flag) for flag in (marks.is_fault, marks.decides))
        boards, numbers = marks.board.take(bad), of_runs.take(marks.run.take(bad))
        firsts = np.flatnonzero(_firsts(boards, numbers) & (numbers > 0))
        faults.append(np.array([numbers[firsts], block.rows.quarter.take(block.boards.row.take(boards[firsts]))]))
        charged.append(of_runs.take(marks.run.take(deciding)))
        costs.append(block.row_for_each(marks.board.take(deciding)))
    sums = np.zeros((6, size := len(sorter.numbers) + 1))
    for part in parts:
        sums[:, : len(part[0])] += part
    cost = Tally(Rows.joined(costs), found.ledger).by_place(np.concatenate(charged), size)
    culprits, quarters = np.concatenate(faults, axis=1)
    order = np.argsort(narrow(culprits), kind="stable")
    damage = np.split(quarters.take(order), np.bincount(culprits, minlength=size).cumsum())
    return [
        MarkSums(
            line,
            key,
            round(marked),
            pitch_mm / pitches if pitches else None,
            repeat_mm / repeats if repeats > runs / 4 else None,
            damage[number],
            cost[number],
        )
        for (line, key), number in sorter.numbers.items()
        for marked, runs, pitches, pitch_mm, repeats, repeat_mm in [sums[:, number].tolist()]
        if marked
    ]


def _sums(block: Block, own: Column, of_runs: Column, size: int) -> list[Column]:
    """By source: boards, runs, how many pitches and their sum, and likewise repeats."""
    marks, pitch = block.marks, block.runs.pitch
    runs = _chosen(marks.run, own).astype(np.intp)
    numbers, counts = of_runs.take(runs), np.bincount(runs, minlength=len(of_runs))
    repeating = np.flatnonzero(own & (marks.repeat_mm > 0))
    repeaters = of_runs.take(marks.run.take(repeating))
    return [
        np.bincount(numbers * _firsts(_chosen(marks.board, own), numbers), minlength=size),
        *(np.bincount(of_runs, counts * weights, size) for weights in (1, pitch > 0, pitch / 100)),
        *(np.bincount(repeaters, weights, size) for weights in (None, marks.repeat_mm.take(repeating))),
    ]


def _chosen(column: Column, own: Column) -> Column:
    return column if own.all() else column.compress(own)


def _firsts(boards: Column, numbers: Column) -> Column:
    """Which marks are the first of their board and source."""
    is_first = np.ones(len(boards), bool)
    is_first[1:] = (boards[1:] != boards[:-1]) | (numbers[1:] != numbers[:-1])
    return is_first
