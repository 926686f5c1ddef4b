"""List boards with the newest batch first, and each batch in its own order.

The sums say in which few ranges of ids a page's boards lie, so the query for them is short however deep the page is and
however rare they are.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Max, Min, Q, QuerySet, Sum
from more_itertools import batched

from inspection.analytics.sums.scope import Cover
from inspection.analytics.sums.spans import any_of
from inspection.models import Batch, Board, Verdict

from .board_query import BoardQuery
from .selection import Selection
from .tally import Tally, TallyPart
from .totals import Totals

_READ_AT_ONCE = 2000
FEW_IDS = 20_000  # boards that are spread over more ids are worth looking up by the quarter of an hour
_USUAL_BATCHES = 2  # on one page; with more, the chosen boards are rare in them


def for_listing(boards: QuerySet[Board]) -> QuerySet[Board]:
    """Load with the boards what a list shows of them, but not their findings."""
    return (
        boards.select_related("batch__line", "summary", "verdict__inspection", "verdict__species")
        .defer("verdict__inspection__packed", "verdict__packed")
        .prefetch_related("verdict__rules")
    )


def located(query: BoardQuery) -> QuerySet[Board]:
    """Return all its boards, in no order, in a query that reads only the ranges of ids in which they lie."""
    return _narrowed(query.counter, lambda parts: parts)


def listed_ids(query: BoardQuery) -> list[int]:
    """Return the ids of all its boards, in the order of the list."""
    return list(_in_order(_within(query.counter, query.counter.parts)))


def in_pieces(ids: Iterable[int]) -> Iterator[QuerySet[Board]]:
    """Return the boards with those ids as several query sets, each small enough to read at once."""
    return (Board.objects.filter(pk__in=some) for some in batched(ids, _READ_AT_ONCE))


def in_that_order(ids: Sequence[int]) -> list[Board]:
    """Return the boards with those ids, ready for a list. Any that have been deleted meanwhile are left out."""
    boards = for_listing(Board.objects.order_by()).in_bulk(ids)
    # Only its findings tell whether a labelled board was corrected or confirmed.
    labelled = [board.verdict.pk for board in boards.values() if board.verdict and board.verdict.revision_id]
    for verdict in Verdict.objects.filter(pk__in=labelled).select_related("inspection", "species", "rules"):
        boards[verdict.inspection.board_id].verdict = verdict
    return [boards[pk] for pk in ids if pk in boards]


@dataclass(frozen=True)
class Listing:
    """A query's boards as a sequence that a paginator can count and slice."""

    query: BoardQuery

    def __len__(self) -> int:
        return self.query.counter.whole.boards

    def __getitem__(self, page: Any) -> list[Board]:
        counts = Counter[int]()
        for part in self.query.counter.parts:
            counts[part.batch] += part.totals.boards
        batches = set()  # those with boards on the page
        skipped = reached = 0
        for batch in sorted(counts, reverse=True):
            if reached + counts[batch] <= page.start:
                skipped += counts[batch]
            elif reached < page.stop:
                batches.add(batch)
            reached += counts[batch]

        def on_page(parts: list[TallyPart]) -> list[TallyPart]:
            return [part for part in parts if part.batch in batches]

        tally = self.query.counter
        boards = _narrowed(tally, on_page) if len(batches) > _USUAL_BATCHES else _within(tally, on_page(tally.parts))
        return in_that_order(list(_in_order(boards)[page.start - skipped : page.stop - skipped]))


def neighbours(board: Board, query: BoardQuery) -> tuple[Board | None, Board | None]:
    """Return the boards before and after it in the list."""
    same = query.in_batches([board.batch_id]).boards.filter(batch=board.batch_id).order_by("id")
    before, after = same.filter(pk__lt=board.pk).last(), same.filter(pk__gt=board.pk).first()
    if before and after:
        return before, after
    tally = query.counter
    newer = min((part.batch for part in tally.parts if part.batch > board.batch_id), default=None)
    older = max((part.batch for part in tally.parts if part.batch < board.batch_id), default=None)
    return (
        before or _within(tally, [part for part in tally.parts if part.batch == newer]).order_by("id").last(),
        after or _within(tally, [part for part in tally.parts if part.batch == older]).order_by("id").first(),
    )


def ids_between(tally: Tally, low: float, high: float, count: int, from_top: bool) -> list[int]:
    """Return that many ids of its boards between two ids, from either end."""

    def nearest(parts: list[TallyPart]) -> list[TallyPart]:
        """Return the parts that may hold them. One that lies partly outside the limits may have none."""
        sign = -1 if from_top else 1
        sure = 0  # boards that are certain to lie between the limits
        inside = [part for part in parts if low < part.last_id and part.first_id < high]
        ends = {part: sorted([sign * part.first_id, sign * part.last_id]) for part in inside}
        for part in sorted(inside, key=lambda part: ends[part][1]):
            if low < part.first_id and part.last_id < high:
                sure += part.totals.boards
            if sure >= count:
                return [other for other in inside if ends[other][0] <= ends[part][1]]
        return inside

    boards = _narrowed(tally, nearest).filter(pk__gt=low)
    boards = boards if high == math.inf else boards.filter(pk__lt=high)
    return list(boards.order_by("-id" if from_top else "id").values_list("pk", flat=True)[:count])


def newest_ids(tally: Tally, start: int, stop: int) -> list[int]:
    """Return a slice of the ids of its boards, from the highest down.

    The sums count the boards above a certain id, so that a deep page reads only those from there down to its own.
    """
    high, above = _limit_below(tally, start)
    return ids_between(tally, 0, high, stop - above, from_top=True)[start - above :]


def _limit_below(tally: Tally, most: int) -> tuple[float, int]:
    """Return an id that at most that many of its boards reach, and how many do."""
    cover = tally.quarters_of({batch.id for batch in tally.batches}) if most else None
    if cover is None:
        return math.inf, 0
    rows = tally.in_periods(cover).values_list("period").annotate(Min("first_id"), Max("last_id"), Sum("boards"))
    room = most - tally.unsummed(cover).count()
    passed, limit = [], 0
    for period, first_id, last_id, boards in sorted(rows, key=lambda row: row[2], reverse=True):
        if boards > room:
            limit = last_id + 1
            break
        passed.append((period, first_id, boards))
        room -= boards
    if not (passed and limit):
        return math.inf, 0
    summed = sum(boards for _, first_id, boards in passed if first_id >= limit)
    across = [cover.periods[period].span for period, first_id, _ in passed if first_id < limit]
    return limit, summed + tally.unsummed(Cover({}, [*cover.spans, *across])).filter(pk__gte=limit).count()


def with_totals(batches: Iterable[Batch]) -> list[Batch]:
    """Give each batch its `totals`, and as `shifts` the names of the shifts that its boards are in."""
    batches = list(batches)
    query = BoardQuery(Selection()).in_batches([batch.pk for batch in batches])
    totals = query.tally.by_batch(lambda batch: batch.id)
    shifts = query.scope.shifts_by_batch()
    for batch in batches:
        batch.totals = totals.get(batch.pk, Totals())  # type: ignore[attr-defined]
        batch.shifts = ", ".join(shifts[batch.pk]) if batch.pk in totals else batch.shift  # type: ignore[attr-defined]
    return batches


def _narrowed(tally: Tally, pick: Callable[[list[TallyPart]], list[TallyPart]]) -> QuerySet[Board]:
    """Return the boards in the parts that `pick` takes, and perhaps more of its boards between those."""
    parts = pick(tally.parts)
    are_spread = sum(part.last_id - part.first_id for part in parts) > FEW_IDS
    if are_spread and (quarters := tally.quarters_of({part.batch for part in parts})):
        parts = pick(tally.parts_of(quarters))
    return _within(tally, parts)


def _within(tally: Tally, parts: list[TallyPart]) -> QuerySet[Board]:
    in_parts = any_of([Q(batch=part.batch, pk__range=(part.first_id, part.last_id)) for part in parts])
    return tally.boards.filter(in_parts, tally.scope.of_times({part.batch for part in parts}))


def _in_order(boards: QuerySet[Board]) -> QuerySet[Board, int]:
    return boards.order_by("-batch_id", "id").values_list("pk", flat=True)
