"""Turn a selection into the same conditions on the boards and on the summary tables."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import chain, islice
from typing import Any

from django.db.models import Exists, IntegerField, Max, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from inspection.analytics.sums.adding import BoardWithMarks, read_boards
from inspection.analytics.sums.columns import SPLIT_COLUMNS, boards_with_kinds
from inspection.analytics.sums.marks import sums_from
from inspection.analytics.sums.scope import Cover, Scope
from inspection.analytics.sums.spans import id_list
from inspection.formats.values.names import name_key
from inspection.judging.amounts import loses_to
from inspection.models import Backfill, Batch, Board, BoardSum, CauseSum, CellSum, Mark, SourceSum, Species
from inspection.models.changes import EARLIEST, LATEST, QUARTER, quarter_of
from inspection.models.sums import Detail

from .name_search import parts_of_names, whole_names
from .selection import EVERY_BOARD, STATES, Selection
from .tally import Tally
from .totals import Totals

_USUAL_DAYS = 14
_MOST_KEPT = 30_000  # boards, in memory for one request


@dataclass(frozen=True)
class BoardQuery:
    """A query for the boards that a selection chooses.

    Make one for each request, since it and the queries made from it keep what they have read.
    """

    chosen: Selection
    batch_ids: frozenset[int] | None = None
    condition: Q = field(default_factory=Q)
    may_lag: bool = False  # only for a page that says when `scope.is_lagging`
    _scopes: dict[Hashable, Scope] = field(default_factory=dict)
    _variants: dict[Hashable, "BoardQuery"] = field(default_factory=dict)
    _read: dict[Hashable, list[BoardWithMarks]] = field(default_factory=dict, init=False)

    def but(self, **changes: Any) -> "BoardQuery":
        """Return the boards of the selection with these changes."""
        chosen = self.chosen.but(**changes)
        if chosen == self.chosen:
            return self
        return self._variants.setdefault((chosen, self.batch_ids, self.condition), replace(self, chosen=chosen))

    def in_batches(self, ids: Collection[int]) -> "BoardQuery":
        """Return those of its boards that are in these batches."""
        return replace(self, batch_ids=frozenset(ids) if self.batch_ids is None else self.batch_ids.intersection(ids))

    def only(self, condition: Q) -> "BoardQuery":
        """Return those of its boards that meet a condition on the names in `sums.columns.KINDS`."""
        return replace(self, condition=self.condition & condition)

    @property
    def totals(self) -> Totals:
        return self.tally.whole

    @property
    def boards(self) -> QuerySet[Board]:
        """Return its boards as a plain query set, in no order. `listing` finds a page of them faster."""
        return self.tally.unsummed(None)

    @cached_property
    def tally(self) -> Tally:
        """Return the tally that adds its boards up, from a summary table if one can tell them from the others."""
        chosen = self.chosen
        if not chosen.is_by_marks and chosen.reason:
            stored = self.but(reason="").in_layer(CauseSum.objects.filter(cause=chosen.reason))
        elif not chosen.is_by_marks:
            stored = None if chosen.name else self._of_timber(BoardSum.objects.filter(self._of_kinds))
        elif chosen.face or chosen.cell is not None:
            stored = None
        else:
            stored = self.stored_marks(SourceSum.objects.filter(marks=chosen.marks), chosen.source)
        return Tally(self.scope, self._matching, stored)

    @cached_property
    def counter(self) -> Tally:
        """Return a tally that counts its boards, and may add up nothing else. The sums have only counts for a cell."""
        chosen = self.chosen
        if chosen.cell is None or not chosen.face or chosen.marks != "faults":
            return self.tally
        stored = self.stored_marks(CellSum.objects.filter(face=chosen.face), chosen.source)
        return Tally(self.scope, self._matching, stored, {"boards": Cast(KT(f"counts__{chosen.cell}"), IntegerField())})

    @property
    def in_scope(self) -> "BoardQuery":
        """Return all boards of its batches, time and shift, whatever their own properties."""
        return self.but(species="", grade="", verdict="", name="", reason="", source="", marks="", face="", cell=None)

    @property
    def has_summed_sources(self) -> bool:
        """Say whether the summary tables tell which sources marked its boards."""
        chosen = self.chosen
        if chosen.marks or chosen.face or chosen.cell is not None:
            return False
        return self.stored_marks(SourceSum.objects.all(), chosen.source or None) is not None

    @property
    def awaits_backfill(self) -> bool:
        """Say whether a backfill, which begins with the newest board, has yet to reach some boards of its scope."""
        next_id = Backfill.objects.aggregate(next_id=Max("up_to"))["next_id"]
        if next_id is None:
            return False
        return self.scope.is_being_repriced or any(part.first_id <= next_id for part in self.in_scope.tally.parts)

    @property
    def awaits_costs(self) -> bool:
        """Say whether some boards of its scope may still have the costs of an earlier release or earlier prices."""
        task = Backfill.objects.filter(kind=Backfill.Kind.COSTS).first()
        return task is not None and any(part.first_id <= task.up_to for part in self.in_scope.tally.parts)

    def unsummed(self, cover: Cover | None) -> Iterable[BoardWithMarks]:
        """Return its boards that are in none of the cover's periods, each with its chosen marks.

        Several parts of a page add these up in their own ways, so they are read once unless they are very many.
        """
        if cover and not cover.spans:
            return []
        key = cover and tuple(cover.spans)
        if key in self._read:
            return self._read[key]
        read = chain.from_iterable(read_boards(self.tally.unsummed(cover), SPLIT_COLUMNS, self.chosen.of_marks))
        boards = (pair for pair in read if pair[0]["batch"] in self.scope.batch_rows)
        first = list(islice(boards, _MOST_KEPT + 1))
        return chain(first, boards) if len(first) > _MOST_KEPT else self._read.setdefault(key, first)

    def stored_marks(self, rows: QuerySet[Any], source: str | None) -> QuerySet[Any] | None:
        """Return the rows of `in_layer` that are of a source, or with None of all, if the table can tell them."""
        of_source = Q() if source is None else sums_from(source)
        return None if of_source is None else self.in_layer(rows.filter(of_source))

    def in_layer(self, rows: QuerySet[Any]) -> QuerySet[Any] | None:
        """Return those of a layered table's rows that hold its boards once, leaving aside any filter on marks.

        Such tables know a board's batch, time, species and grade only, so with any other filter it returns None.
        """
        chosen = self.chosen
        if chosen.name or chosen.reason or self._of_kinds:
            return None
        detail = Detail.SPECIES_AND_GRADE if chosen.grade else Detail.SPECIES if chosen.species else Detail.WHOLE
        return self._of_timber(rows.filter(detail=detail))

    @cached_property
    def scope(self) -> Scope:
        """Return its batches, time and shift. Queries that share those also share one `Scope`."""
        chosen = self.chosen
        of_batches = {
            "line": chosen.line,
            "pk": chosen.batch and chosen.batch.pk,
            "supplier": chosen.supplier,
            "product": chosen.product,
            "customer": chosen.customer,
        }
        key = *of_batches.values(), self.batch_ids, chosen.since, chosen.until, chosen.shift
        if key not in self._scopes:
            batches = Batch.objects.filter(**{name: value for name, value in of_batches.items() if value})
            batches = batches if self.batch_ids is None else batches.filter(pk__in=self.batch_ids)
            times = chosen.since or EARLIEST, chosen.until or LATEST
            self._scopes[key] = Scope(batches, *times, chosen.shift, self.may_lag)
        return self._scopes[key]

    @cached_property
    def whole_names(self) -> Q | None:
        """Return the condition for its name, if that is looked up whole and not searched for within longer names."""
        chosen = self.chosen
        return whole_names(chosen.name) if chosen.name and chosen.search != EVERY_BOARD else None

    def with_period(self) -> "BoardQuery":
        """Return the two weeks up to its newest board, unless it has a time or a batch of its own."""
        if self.chosen.since or self.chosen.until or self.chosen.batch:
            return self
        now = timezone.now()
        soon = quarter_of(now) + QUARTER
        tomorrow = (now + timedelta(1)).replace(minute=0, second=0, microsecond=0)
        times = self.tally.times
        is_mistyped = times and times[1] >= tomorrow  # such as in its year
        if times and times[1] >= soon:
            times = self.but(until=soon).tally.times
        if not times:
            return self
        first_day = timezone.localtime(times[1]) - timedelta(_USUAL_DAYS - 1)
        since = first_day.replace(hour=0, minute=0, second=0, microsecond=0)
        return self.but(since=since, until=tomorrow if is_mistyped else None)

    @cached_property
    def _of_kinds(self) -> Q:
        chosen = self.chosen
        of_verdict = STATES[chosen.verdict][1] if chosen.verdict else Q()
        return self.condition & of_verdict

    @cached_property
    def _matching(self) -> QuerySet[Board]:
        """Return the boards that pass all its filters but those of the scope."""
        chosen = self.chosen
        boards = self._of_timber(boards_with_kinds().filter(self._of_kinds), "batch")
        if chosen.reason:
            boards = boards.filter(loses_to(chosen.reason))
        if chosen.is_by_marks:
            boards = boards.filter(Exists(Mark.objects.filter(chosen.of_marks, board=OuterRef("pk"))), job=None)
        return boards.filter(self.whole_names or parts_of_names(chosen.name)) if chosen.name else boards

    def _of_timber(self, rows: QuerySet[Any], batch: str = "period__batch") -> QuerySet[Any]:
        """Keep the rows of the chosen grade and species. That is the one identified, or else the batch's."""
        if self.chosen.grade:
            rows = rows.filter(grade=self.chosen.grade)
        if not self.chosen.species:
            return rows
        species_ids, declaring = self._species
        return rows.filter(
            Q(found_species__in=species_ids) | Q(found_species=None, **{f"{batch}__in": id_list(declaring)})
        )

    @cached_property
    def _species(self) -> tuple[list[int], list[int]]:
        """Return the ids of the species with the chosen name or title, and of the batches that declare one of them."""
        wanted = name_key(self.chosen.species)
        known = {row.pk: {name_key(row.name), name_key(row.title)} for row in Species.objects.all()}
        own = {pk: spellings for pk, spellings in known.items() if wanted in spellings}
        spellings = {wanted}.union(*own.values())
        declaring = [pk for pk, row in self.scope.batch_rows.items() if name_key(row.declared_species) in spellings]
        return list(own), declaring
