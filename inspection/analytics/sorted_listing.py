"""List boards in the order of one of their columns.

No index or summary table knows the order of a board's grade or value, so sorting reads the boards one by one. It
therefore covers only the newest of a long list, and the page says from when.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Case, F, Value, When
from django.db.models.lookups import Exact

from inspection.judging import amounts
from inspection.mill.grades import grade_names
from inspection.models import Board
from inspection.vision.image_files.naming import natural_key

from .board_query import BoardQuery
from .listing import in_that_order, located
from .search_period import newest_boards

MOST_SORTED = 60_000  # a shift of a fast line
_FEW_BOARDS = 300  # so few are found quickly wherever they lie

# Each order by its name in an address, where a minus sign reverses it.
ORDERS = {
    "-time": "Newest first",
    "time": "Oldest first",
    "name": "Name, A to Z",
    "-name": "Name, Z to A",
    "grade": "Best grade first",
    "-grade": "Worst grade first",
    "-length": "Longest first",
    "length": "Shortest first",
    "-value": "Most valuable first",
    "value": "Least valuable first",
}


@dataclass(frozen=True)
class SortedListing:
    """A query's newest boards in one of the `ORDERS`, as a sequence that a paginator can count and slice."""

    query: BoardQuery
    order: str

    @cached_property
    def covered(self) -> BoardQuery:
        """Return the boards that are sorted, which may be fewer than the query's."""
        is_small = self.query.counter.whole.boards <= _FEW_BOARDS
        return self.query if is_small else newest_boards(self.query, MOST_SORTED)

    def __len__(self) -> int:
        return self.covered.counter.whole.boards

    def __getitem__(self, page: Any) -> list[Board]:
        return in_that_order(self._ids(page))

    def neighbours(self, board: Board) -> tuple[Board | None, Board | None]:
        """Return the boards before and after one in this order. One that is not listed has none."""
        ids = self._ids(slice(None))
        if board.pk not in ids:
            return None, None
        place = ids.index(board.pk)
        before, after = ids[:place][-1:], ids[place + 1 : place + 2]
        return Board.objects.filter(pk__in=before).first(), Board.objects.filter(pk__in=after).first()

    def _ids(self, part: slice) -> list[int]:
        boards, is_reversed = located(self.covered), self.order.startswith("-")
        column = self.order.removeprefix("-")
        if column == "name":  # SQL cannot put B2 before B10
            named = boards.order_by("id").values_list("name", "pk")
            return [pk for _, pk in sorted(named, key=lambda row: natural_key(row[0]), reverse=is_reversed)[part]]
        keys = [(key.desc if is_reversed else key.asc)(nulls_last=True) for key in _sort_keys(column)]
        return list(boards.order_by(*keys).values_list("pk", flat=True)[part])


def _sort_keys(column: str) -> list[Any]:
    """Return the expressions to sort by. They are null for a board that has not been judged, which thus comes last."""
    if column == "time":
        return [F("captured_at"), F("pk")]
    if column == "grade":
        ranks = grade_names()
        named = (When(Exact(amounts.grade(), name), then=rank) for name, rank in ranks.items())
        keys = [Case(*named, default=Value(len(ranks))), amounts.grade()]
    elif column == "length":
        keys = [amounts.sold_mm()]
    else:
        keys = [amounts.value_money(), 1.0 - amounts.lost_share()]
    return [*(Case(When(amounts.JUDGED, then=key)) for key in keys), F("pk")]
