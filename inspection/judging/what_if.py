"""Work out what a draft of the rules would have made of stored boards. Nothing is inspected or changed."""

from dataclasses import dataclass, field
from functools import cache
from heapq import heappush, heappushpop

from django.db.models import BinaryField, Case, Func, QuerySet, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import Range

from inspection.grading.boards import BoardTable
from inspection.grading.rule_files import from_old_rules
from inspection.grading.solving import solve
from inspection.grading.verdict import DECIDED, Judgement, judge
from inspection.mill.classes import defect_classes
from inspection.models import Board, RuleSetVersion
from inspection.vision.results import pack_header, unpack_extents

from .amounts import JUDGED, section_m2

_LISTED = 100
_EXTENT_BYTES = 1950  # of about two hundred findings; PostgreSQL stores a long value in pieces of this size


@dataclass
class Side:
    """The totals of the boards on one side of the comparison: as they were judged, or by the draft."""

    kept_mm: int = 0
    money: float = 0.0
    outcomes: dict[str, int] = field(default_factory=lambda: dict.fromkeys(DECIDED, 0))


@dataclass(frozen=True)
class ChangedVerdict:
    """A board that the draft would judge differently."""

    board: Board
    before: Judgement
    after: Judgement
    gain_mm: int


@dataclass
class WhatIf:
    """The comparison of stored verdicts with those of a draft."""

    boards: int = 0
    length_mm: int = 0
    priced: int = 0
    changed: int = 0
    before: Side = field(default_factory=Side)
    after: Side = field(default_factory=Side)
    changes: list[ChangedVerdict] = field(default_factory=list)  # the largest

    @property
    def sides(self) -> list[tuple[str, Side]]:
        return [("As judged", self.before), ("By this draft", self.after)]

    @property
    def yields(self) -> tuple[float, float, float]:
        """The share of the length that is kept as judged, the share by the draft, and the change."""
        before, after = (side.kept_mm / (self.length_mm or 1) for side in (self.before, self.after))
        return before, after, after - before


def _extents_of(packed: Coalesce) -> Case:
    """Select only the start of a packed result, where that holds the extents of all its findings."""

    def start(size: int) -> Func:
        return Func(packed, 1, size, function="SUBSTR", output_field=BinaryField())

    least, most = pack_header(0), pack_header(_EXTENT_BYTES)
    return Case(When(Range(start(len(most)), (least, most)), then=start(len(most) + _EXTENT_BYTES)), default=packed)


def what_if(boards: QuerySet[Board], draft: RuleSetVersion, most: int) -> WhatIf:
    """Judge the newest judged boards by the draft, leaving out overridden ones.

    Both sides are valued at the draft's prices.
    """
    rules = draft.value
    report = WhatIf()
    largest: list[tuple[int, int]] = []  # a heap of the size of each change, with its board's id
    graded, worth = from_old_rules(draft.limits, draft.lengths_mm, draft.prices), cache(rules.worth)
    boards = boards.filter(JUDGED, verdict__override=None).order_by("-id")
    packed = _extents_of(Coalesce("verdict__packed", "verdict__inspection__packed", output_field=BinaryField()))
    rows = boards.values_list("pk", "summary__outcome", "summary__length_mm", "summary__lost_mm", section_m2(), packed)
    found = list(rows[:most])
    solutions = solve(BoardTable([unpack_extents(bytes(row[-1])) for row in found]), graded)
    for row, new_outcome, sold_mm in zip(found, solutions.outcomes, solutions.sold_mm.tolist(), strict=True):
        pk, outcome, length_mm, lost_mm, section, _ = row
        after = new_outcome, length_mm if new_outcome == "accept" else sold_mm
        factor = (section or 0) if draft.per_cubic_metre else 1
        is_priced = bool(rules.prices and factor)
        before = outcome, length_mm - lost_mm
        for side, (own, kept_mm) in ((report.before, before), (report.after, after)):
            side.outcomes[own] += 1
            side.kept_mm += kept_mm
            if is_priced:
                side.money += factor * worth(kept_mm)
        report.boards += 1
        report.length_mm += length_mm
        if is_priced:
            report.priced += 1
        if after != before:
            report.changed += 1
            push = heappush if len(largest) < _LISTED else heappushpop
            push(largest, (abs(after[1] - before[1]), pk))
    listed = Board.with_deleted.select_related("verdict__inspection", "summary").in_bulk([pk for _, pk in largest])
    classes = defect_classes()
    for _, pk in sorted(largest, reverse=True):
        board = listed[pk]
        if (verdict := board.verdict) is not None:
            new, length_mm = judge(verdict.result, rules, classes), board.summary.length_mm
            report.changes.append(
                ChangedVerdict(board, verdict.value, new, new.kept_mm(length_mm) - verdict.value.kept_mm(length_mm))
            )
    return report
