"""The boards of a selection, found in the rollups."""

from collections.abc import Callable, Collection, Hashable, Iterator, MutableMapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from django.utils import timezone

from ..models import Species
from ..rollups.blocks import QUARTER_MICROSECONDS, QUARTER_SECONDS, Block, Column, Kind, Rows, per_kind
from ..rollups.ledger import BatchRow, Ledger
from ..rollups.reading import microseconds
from .selection import MARKS, STATES, UNMEASURED, Selection
from .totals import Tally, Totals

_USUAL_DAYS = 14
_ANY_MARKS: dict[str, Any] = {"source": "", "marks": "", "face": "", "cell": None}
# A row is wanted if both its kind and its batch pass, and one of them is of the species.
_FAILS, _PASSES, _OF_SPECIES = 0, 1, 2


def moment_of(quarter: int) -> datetime:
    return datetime.fromtimestamp(int(quarter) * QUARTER_SECONDS, UTC)


@dataclass(frozen=True)
class Found:
    """Those made from it by `but` and `only` share its ledger."""

    chosen: Selection
    ledger: Ledger = field(default_factory=Ledger)
    batch_ids: frozenset[int] | None = None
    is_wanted: Callable[[Kind], bool] = lambda kind: True
    # What has been worked out already; the first four are shared too.
    _markings: MutableMapping[Block, dict[Hashable, Column]] = field(default_factory=WeakKeyDictionary)
    _graded: dict[Hashable, Column] = field(default_factory=dict)
    _rows_by_choice: dict[Hashable, dict[int, Column]] = field(default_factory=dict)
    _boards_by_choice: dict[Hashable, MutableMapping[Block, Column]] = field(default_factory=dict)
    _variants: dict[Selection, "Found"] = field(default_factory=dict, init=False)
    _own_marks: MutableMapping[Block, Column] = field(default_factory=WeakKeyDictionary, init=False)

    def but(self, **changes: Any) -> "Found":
        if (chosen := self.chosen.but(**changes)) == self.chosen:
            return self
        return self._variants.setdefault(chosen, replace(self, chosen=chosen))

    def in_batches(self, ids: Collection[int]) -> "Found":
        return replace(self, batch_ids=frozenset(ids) if self.batch_ids is None else self.batch_ids.intersection(ids))

    def only(self, is_wanted: Callable[[Kind], bool]) -> "Found":
        was_wanted = self.is_wanted
        return replace(self, is_wanted=lambda kind: was_wanted(kind) and is_wanted(kind))

    @cached_property
    def tally(self) -> Tally:
        """Stored sums serve, but for blocks in which the selection splits a row."""
        is_by_boards, parts, split = self.chosen.name or self.chosen.is_by_marks, [], []
        for number, wanted in self._wanted_rows.items():
            rows = self.ledger.sums[number].rows
            if is_by_boards or np.any(wanted & self._at_edges(rows)):
                split.append(number)
            else:
                parts.append(rows.where(wanted))
        return Tally(Rows.joined([*parts, *(block.rows_of(own) for block, own in self.blocks(split))]), self.ledger)

    @cached_property
    def totals(self) -> Totals:
        return self.tally.whole

    def between(self, since: datetime, until: datetime) -> Totals:
        """For many periods of few boards, which are gathered only once."""
        rows, times = self._one_by_one
        return Tally(rows.where((microseconds(since) <= times) & (times < microseconds(until))), self.ledger).whole

    @cached_property
    def _one_by_one(self) -> tuple[Rows, Column]:
        parts, offsets = [], [np.zeros(0, np.int64)]
        for block, own in self.blocks():
            parts.append(block.row_for_each(places := np.flatnonzero(own)))
            offsets.append(block.boards.microsecond.take(places))
        rows = Rows.joined(parts)
        return rows, rows.quarter.astype(np.int64) * QUARTER_MICROSECONDS + np.concatenate(offsets)

    @property
    def numbers(self) -> list[int]:
        """Of the blocks that may hold its boards."""
        return list(self._wanted_rows)

    def blocks(self, numbers: list[int] | None = None) -> Iterator[tuple[Block, Column]]:
        """Each with which of its boards are chosen."""
        known = self._boards_by_choice.setdefault(self._choice, WeakKeyDictionary())
        for block, counts in self.ledger.blocks(self.numbers if numbers is None else numbers):
            if block not in known:
                known[block] = self._chosen_boards(block, counts)
            yield block, known[block] & self._marked(block) if self.chosen.is_by_marks else known[block]

    def marks(self) -> Iterator[tuple[Block, Column]]:
        """Of its boards, those that it chose them for; or all."""
        for block, own in self.but(**_ANY_MARKS).blocks():
            if block not in self._own_marks:
                self._own_marks[block] = self._chosen_marks(block, own)
            yield block, self._own_marks[block]

    @cached_property
    def _choice(self) -> Hashable:
        """All that chooses its boards, marks aside."""
        return self.chosen.but(**_ANY_MARKS), self.batch_ids, self.is_wanted

    def _chosen_boards(self, block: Block, own: Column) -> Column:
        rows, boards = block.rows, block.boards
        if not (wanted := self._wanted(rows)).all():
            own = own & wanted.take(boards.row)
        if np.any(self._at_edges(rows)):
            times = rows.quarter.astype(np.int64).take(boards.row) * QUARTER_MICROSECONDS + boards.microsecond
            own = own & (self._span[0] <= times) & (times < self._span[1])
        return own & block.named(self.chosen.name) if self.chosen.name else own

    def _marked(self, block: Block) -> Column:
        known = self._markings.setdefault(block, {})
        if (key := (self.chosen.source, self.chosen.marks, self.chosen.face, self.chosen.cell)) not in known:
            known[key] = np.zeros(len(block.boards.id), bool)
            known[key][block.marks.board.take(self._wanted_marks(block)).astype(np.intp)] = True
        return known[key]

    def _chosen_marks(self, block: Block, own_boards: Column) -> Column:
        own = np.ones(len(block.marks.run), bool) if own_boards.all() else own_boards.take(block.marks.board)
        if self.chosen.is_by_marks or self.chosen.face:
            is_wanted = np.zeros_like(own)
            is_wanted[self._wanted_marks(block)] = True
            own &= is_wanted
        return own

    def _wanted_marks(self, block: Block) -> Column:
        """Their places, whichever boards they are on."""
        chosen, marks, flag = self.chosen, block.marks, MARKS[self.chosen.marks][1]
        runs = _from_source(block, chosen.source)
        if flag:  # few marks have one, so that goes first
            places = np.flatnonzero(getattr(marks, flag))
            places = places.compress(runs.take(marks.run.take(places)))
        else:
            places = np.flatnonzero(runs.take(marks.run))
        if chosen.face:
            is_named = np.array([face == chosen.face for face in block.faces], bool)
            places = places.compress(is_named.take(marks.face.take(places)))
        if chosen.cell is not None:
            places = places.compress(marks.cells.take(places) & 1 << chosen.cell)
        return places

    def with_period(self) -> "Found":
        """With none given, the two weeks up to its newest board."""
        if self.chosen.since or self.chosen.until or self.chosen.batch:
            return self
        now, quarters = timezone.now(), self.tally.rows.quarter
        if not len(past := quarters[quarters <= now.timestamp() // QUARTER_SECONDS]):
            return self
        since = timezone.localtime(moment_of(past.max()) - timedelta(_USUAL_DAYS - 1)).replace(hour=0, minute=0)
        tomorrow = (now + timedelta(1)).replace(minute=0, second=0, microsecond=0)
        is_mistyped = quarters.max() >= tomorrow.timestamp() // QUARTER_SECONDS  # such as a year
        return self.but(since=since, until=tomorrow if is_mistyped else None)

    @cached_property
    def _span(self) -> tuple[int, int]:
        since, until = self.chosen.since, self.chosen.until
        far = QUARTER_MICROSECONDS << 30
        return microseconds(since) if since else -far, microseconds(until) if until else far

    def _at_edges(self, rows: Rows) -> Any:
        """In a quarter that its period holds only a part of."""
        edges = [time // QUARTER_MICROSECONDS for time in self._span if time % QUARTER_MICROSECONDS]
        return bool(edges) and (rows.quarter == edges[0]) | (rows.quarter == edges[-1])

    @cached_property
    def _quarters(self) -> tuple[int, int]:
        """The first and the last that its period touches."""
        return self._span[0] // QUARTER_MICROSECONDS, (self._span[1] - 1) // QUARTER_MICROSECONDS

    @property
    def _wanted_rows(self) -> dict[int, Column]:
        """Of the sums of each block that has any."""
        if self._choice not in self._rows_by_choice:
            (first, last), sums = self._quarters, self.ledger.sums.items()
            near = {n: one.rows for n, one in sums if first <= one.last_quarter and one.first_quarter <= last}
            masks = {number: wanted for number, rows in near.items() if (wanted := self._wanted(rows)).any()}
            self._rows_by_choice[self._choice] = masks
        return self._rows_by_choice[self._choice]

    def _wanted(self, rows: Rows) -> Column:
        is_known = rows.kind.max(initial=-1) < len(self._kind_grades)  # a newer block may bring a new kind
        of_kinds = self._kind_grades if is_known else per_kind(self._kind_grade, np.int8)
        grades = of_kinds.take(rows.kind) + self._batch_grades.take(rows.batch, mode="clip")
        first, last = self._quarters
        return (grades >= _PASSES + _OF_SPECIES) & (first <= rows.quarter) & (rows.quarter <= last)

    @cached_property
    def _kind_grades(self) -> Column:
        return per_kind(self._kind_grade, np.int8)

    def _kind_grade(self, kind: Kind) -> int:
        chosen = self.chosen
        if not (self.is_wanted(kind) and chosen.reason in ("", kind.reason)):
            return _FAILS
        if chosen.verdict and not STATES[chosen.verdict][1](kind):
            return _FAILS
        if not chosen.species or kind.species in self._species[0]:
            return _OF_SPECIES
        return _PASSES if kind.species is None else _FAILS

    @cached_property
    def _batch_grades(self) -> Column:
        chosen = self.chosen
        line, batch = (row and row.pk for row in (chosen.line, chosen.batch))

        def grade(one: BatchRow) -> int:
            passes = (
                line in (None, one.line)
                and batch in (None, one.id)
                and (self.batch_ids is None or one.id in self.batch_ids)
                and chosen.supplier in ("", one.supplier)
                and chosen.product in ("", one.product)
                and chosen.shift in ("", one.shift or one.scheduled_shift)
            )
            return _FAILS if not passes else _OF_SPECIES if one.declared_species.casefold() in spellings else _PASSES

        key = line, batch, self.batch_ids, chosen.supplier, chosen.product, chosen.shift, chosen.species
        if key not in self._graded:
            spellings = self._species[1] if chosen.species else ()
            self._graded[key] = self.ledger.per_batch(grade).astype(np.int8)
        return self._graded[key]

    @cached_property
    def _species(self) -> tuple[set[int], set[str]]:
        """It goes by the species found, or by the declared one where none was named."""
        wanted = self.chosen.species.casefold()
        known = {row.pk: {row.name.casefold(), row.title.casefold()} for row in Species.objects.all()}
        own = {pk: spellings for pk, spellings in known.items() if wanted in spellings}
        return set(own), {wanted}.union(*own.values())


def _from_source(block: Block, key: str) -> Column:
    """Runs by the rollers that fit them (`3`, `3-5`) or, where none does, by their pitch (`13.5~14.1`)."""
    runs = block.runs
    if not key:
        return np.ones(len(runs.pitch), bool)
    if key == UNMEASURED:
        return runs.is_periodic & (runs.pitch == 0)
    fit = np.array([rollers == ("" if "~" in key else key) for rollers in block.rollers], bool).take(runs.rollers)
    if "~" not in key:
        return fit
    from_mm, to_mm = map(float, key.split("~"))
    return fit & (runs.pitch > 0) & (from_mm <= runs.pitch / 100) & (runs.pitch / 100 <= to_mm)
