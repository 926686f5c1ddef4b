"""Work out what a draft of the rules would have made of stored boards. Nothing is inspected or changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import orjson
from django.db.models import BinaryField, Case, Func, QuerySet, TextField, When
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import Range

from inspection.formats.values.names import name_key
from inspection.grading.boards import BoardTable
from inspection.grading.given_verdicts import given_pieces
from inspection.grading.grades import Declared, Piece, Rules
from inspection.grading.solving import solve
from inspection.grading.true_costs import Sold, value_of
from inspection.grading.verdict import DECIDED, Judgement, judge
from inspection.mill.classes import defect_classes
from inspection.models import Batch, Board, RuleSetVersion
from inspection.vision.results import PACK_VERSION, pack_header, unpack_extents

from .amounts import JUDGED, section_m2
from .declared import declared_of

MOST_OLDER_BOARDS = 2000  # an earlier release stored no grader's sizes, and measuring them takes 30 times as long
_LISTED = 50
_BOARDS_AT_ONCE = 2000
_EXTENT_BYTES = 3900  # of about three hundred findings; PostgreSQL stores a long value in pieces of half this size


@dataclass
class Side:
    """The totals of the boards on one side of the comparison: as they were judged, or by the draft."""

    sold_mm: int = 0
    outcomes: dict[str, int] = field(default_factory=lambda: dict.fromkeys(DECIDED, 0))
    grades: dict[str | None, int] = field(default_factory=dict)  # from the best down; None has nothing to sell


@dataclass
class Values:
    """The boards' value three ways. It is money if the draft has a currency, and otherwise only good for ratios."""

    boards: int = 0  # those that can be valued; a price per m³ needs a thickness
    today: float | None = 0.0  # at their own prices; None unless all have some in the draft's currency
    as_judged: float | None = 0.0  # at the draft's prices; None unless the draft has all their grades
    by_draft: float = 0.0

    @property
    def before(self) -> float | None:
        return self.as_judged if self.today is None else self.today

    @property
    def change(self) -> float | None:
        return None if self.before is None else self.by_draft - self.before

    @property
    def change_share(self) -> float | None:
        return self.by_draft / self.before - 1 if self.before else None


@dataclass(frozen=True)
class ChangedVerdict:
    """A board that the draft would judge differently."""

    board: Board
    before: Judgement
    after: Judgement


@dataclass
class WhatIf:
    """The comparison of stored verdicts with those of a draft."""

    boards: int = 0
    changed: int = 0  # in verdict, grade or length
    is_cut_short: bool = False  # at `MOST_OLDER_BOARDS`
    before: Side = field(default_factory=Side)
    after: Side = field(default_factory=Side)
    moves: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)  # from one grade to another
    values: Values = field(default_factory=Values)
    changes: list[ChangedVerdict] = field(default_factory=list)  # the largest

    @property
    def sides(self) -> list[tuple[str, Side]]:
        return [("As judged", self.before), ("By this draft", self.after)]

    @property
    def move_rows(self) -> list[tuple[str | None, int, list[tuple[int, bool]]]]:
        """For each grade as judged: its boards, and how many get each of the draft's and whether that is the same."""
        return [
            (old, count, [(self.moves[old, new], old == new) for new in self.after.grades])
            for old, count in self.before.grades.items()
        ]


class _Row(NamedTuple):
    pk: int
    batch: int
    rules: int
    outcome: str
    grade: str | None
    pieces: str | None  # as JSON
    keep_start_mm: int
    keep_end_mm: int
    section_m2: float | None
    packed: bytes


def what_if(boards: QuerySet[Board], draft: Rules, most: int) -> WhatIf:
    """Judge the newest judged boards by the draft, leaving out overridden ones."""
    comparison = _Comparison(draft)
    rows = comparison.until_too_many_older(_rows(boards, most))
    while some := list(islice(rows, _BOARDS_AT_ONCE)):
        comparison.add(some)
    return comparison.finish()


def _rows(boards: QuerySet[Board], most: int) -> Iterator[_Row]:
    packed = _extents_of(Coalesce("verdict__packed", "verdict__inspection__packed", output_field=BinaryField()))
    newest = boards.filter(JUDGED, verdict__override=None).order_by("-id")
    rows = newest.values_list(
        *("pk", "batch", "verdict__rules", "verdict__outcome", "verdict__grade"),
        Cast("verdict__pieces", TextField()),
        *("verdict__keep_start_mm", "verdict__keep_end_mm", section_m2(), packed),
    )
    return map(_Row._make, rows[:most].iterator(_BOARDS_AT_ONCE))


def _extents_of(packed: Coalesce) -> Case:
    """Select only the start of a packed result, where that holds the extents of all its findings."""

    def start(size: int) -> Func:
        return Func(packed, 1, size, function="SUBSTR", output_field=BinaryField())

    least, most = pack_header(0), pack_header(_EXTENT_BYTES)
    return Case(When(Range(start(len(most)), (least, most)), then=start(len(most) + _EXTENT_BYTES)), default=packed)


Sale = tuple[Sold, ...]  # all that one board sells


def _sold(pieces: tuple[Piece, ...]) -> Sale:
    return tuple(sorted((piece.grade, piece.length_mm) for piece in pieces))


def _gain(rules: Rules, sold: Sale) -> float | None:
    """Return how much more the pieces fetch than as chips, or None if the rules lack one of their grades."""
    if not {grade for grade, _ in sold} <= {grade.name for grade in rules.grades}:
        return None
    return value_of(sold, 0, rules)


class _Comparison:
    """Adds boards to a `WhatIf`, a table of them at a time."""

    def __init__(self, draft: Rules) -> None:
        self._draft, self._report = draft, WhatIf()
        self._sizes: list[tuple[float, int]] = []  # of each change, with its board's id
        self._ranks: dict[str | None, int] = {}  # of the grades as judged
        self._version = cache(lambda pk: RuleSetVersion.objects.get(pk=pk))
        self._declared = cache(lambda pk: declared_of(Batch.with_deleted.get(pk=pk), draft))
        self._draft_gain = cache(lambda sold: _gain(draft, sold))
        self._own_prices = cache(self._find_own_prices)
        self._own_gain = cache(lambda pk, sold: _gain(self._version(pk).price_list().value, sold))

    def until_too_many_older(self, rows: Iterator[_Row]) -> Iterator[_Row]:
        older = 0
        for row in rows:
            older += bytes(row.packed[:1]) != bytes([PACK_VERSION])
            if older > MOST_OLDER_BOARDS:
                self._report.is_cut_short = True
                return
            yield row

    def add(self, rows: list[_Row]) -> None:
        report, names = self._report, [*(grade.name for grade in self._draft.grades), None]
        declared: list[Declared] = [self._declared(row.batch) for row in rows]
        table = BoardTable([unpack_extents(bytes(row.packed)) for row in rows], declared)
        best = solve(table, self._draft)
        columns = table.length_mm, best.grade, best.grades, best.lengths_mm, best.value
        for row, outcome, length_mm, rank, ranks, lengths_mm, value in zip(
            rows, best.outcomes, *(column.tolist() for column in columns), strict=True
        ):
            grade, was = self._as_judged(row, length_mm)
            sold = tuple(sorted((names[own] or "", mm) for own, mm in zip(ranks, lengths_mm, strict=True) if mm))
            for side, own_outcome, own in ((report.before, row.outcome, was), (report.after, outcome, sold)):
                side.outcomes[own_outcome] += 1
                side.sold_mm += sum(mm for _, mm in own)
            report.moves[grade, names[rank]] += 1
            if (outcome, sold) != (row.outcome, was):
                self._sizes.append((abs((self._draft_gain(sold) or 0) - (self._draft_gain(was) or 0)), row.pk))
            self._add_value(row, was, length_mm, value)

    def _as_judged(self, row: _Row, length_mm: float) -> tuple[str | None, Sale]:
        rules = self._version(row.rules).value
        if row.pieces is None:
            keep_mm = row.keep_start_mm, row.keep_end_mm
            pieces = given_pieces(rules, row.outcome, rules.grades[0].name, keep_mm, length_mm)
            grade = pieces[0].grade if pieces else None
        else:
            grade, pieces = row.grade, tuple(map(Piece._make, orjson.loads(row.pieces)))
        if grade not in self._ranks:
            self._ranks[grade] = rules.rank(grade) if grade else -1
        return grade, _sold(pieces)

    def _find_own_prices(self, pk: int) -> Rules | None:
        prices = self._version(pk).price_list().value
        return prices if prices.currency and name_key(prices.currency) == name_key(self._draft.currency) else None

    def _add_value(self, row: _Row, was: Sale, length_mm: float, by_draft: float) -> None:
        values, draft = self._report.values, self._draft
        if not (factor := row.section_m2 if draft.currency and draft.per_cubic_metre else 1):
            return
        values.boards += 1
        values.by_draft += factor * by_draft
        values.as_judged = _plus(values.as_judged, factor, draft, self._draft_gain(was), length_mm)
        if own := self._own_prices(row.rules):
            own_factor = row.section_m2 if own.per_cubic_metre else 1
            values.today = _plus(values.today, own_factor, own, self._own_gain(row.rules, was), length_mm)
        else:
            values.today = None

    def finish(self) -> WhatIf:
        report, before, after = self._report, Counter[str | None](), Counter[str | None]()
        for (old, new), count in report.moves.items():
            before[old] += count
            after[new] += count
        report.boards, report.changed = before.total(), len(self._sizes)
        report.before.grades = {
            name: before[name] for name in sorted(before, key=lambda one: (not one, self._ranks[one]))
        }
        report.after.grades = {name: after[name] for name in (*(grade.name for grade in self._draft.grades), None)}
        largest, classes = [pk for _, pk in nlargest(_LISTED, self._sizes)], defect_classes()
        listed = Board.with_deleted.select_related("verdict__inspection", "verdict__rules").in_bulk(largest)
        for board in map(listed.get, largest):
            if board and (verdict := board.verdict):
                new_verdict = judge(verdict.result, self._draft, classes, self._declared(board.batch_id))
                report.changes.append(ChangedVerdict(board, verdict.value, new_verdict))
        return report


def _plus(
    total: float | None, factor: float | None, prices: Rules, gain: float | None, length_mm: float
) -> float | None:
    """Add a board's value to a total. One board that cannot be valued leaves the total unknown."""
    if total is None or factor is None or gain is None:
        return None
    return total + factor * (gain + prices.chips_price * length_mm / 1000)
