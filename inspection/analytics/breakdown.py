"""Split some boards' amounts by their pieces or by the causes of their loss, from a summary table where it can."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from django.db.models import Min, Sum

from inspection.analytics.sums.adding import Row, board_rows
from inspection.analytics.sums.columns import named
from inspection.analytics.sums.scope import Cover
from inspection.models.sums import Sums

from .board_query import BoardQuery
from .tally import Tally


class Breakdown:
    """The rows that a query's boards give to a layered table, whether or not they have been summed yet.

    `rows_of` makes a board's rows from the `columns` that it needs. Each stored period is read once.
    """

    def __init__(
        self,
        query: BoardQuery,
        table: type[Sums],
        keys: Sequence[str],
        amounts: Sequence[str],
        rows_of: Callable[[Row], Iterable[Row]],
        columns: Sequence[str],
    ) -> None:
        stored = None if query.chosen.is_by_marks else query.in_layer(table._default_manager.all())
        self._tally = Tally(query.scope, query.tally.boards, stored)
        self._keys, self._amounts, self._rows_of, self._columns = keys, amounts, rows_of, columns
        self._of_periods: dict[int, list[Row]] = defaultdict(list)
        self._of_spans: dict[object, list[Row]] = {}

    def rows(self, edges: Sequence[datetime] = ()) -> list[Row]:
        """Return rows that reach over none of the edges. Besides keys and amounts, each has `batch` and `first_at`."""
        cover = self._tally.cover(edges)
        return [*(self._stored(cover) if cover else ()), *self._unsummed(cover)]

    def _stored(self, cover: Cover) -> list[Row]:
        if unread := {pk: period for pk, period in cover.periods.items() if pk not in self._of_periods}:
            sums = {f"sum_{name}": Sum(name) for name in self._amounts} | {"earliest": Min("first_at")}
            rows = self._tally.in_periods(Cover(unread, [])).values_list("period", *self._keys).annotate(**sums)
            names = "batch", *self._keys, *self._amounts, "first_at"
            for pk, *values in rows:
                self._of_periods[pk].append(dict(zip(names, (unread[pk].span.batch, *values), strict=True)))
        return [row for pk in cover.periods for row in self._of_periods[pk]]

    def _unsummed(self, cover: Cover | None) -> list[Row]:
        if cover and not cover.spans:
            return []
        key, batches = cover and tuple(cover.spans), self._tally.scope.batch_rows
        if key not in self._of_spans:
            boards = board_rows(self._tally.unsummed(cover), named(*self._columns))
            self._of_spans[key] = [row for board in boards if board["batch"] in batches for row in self._rows_of(board)]
        return self._of_spans[key]
