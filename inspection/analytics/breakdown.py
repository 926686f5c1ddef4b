"""Split some boards' amounts by their pieces or by the causes of their loss, from a summary table where it can."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from django.db.models import Min, Sum

from inspection.analytics.sums.adding import Row, added_up
from inspection.analytics.sums.scope import Cover
from inspection.models.sums import Sums

from .board_query import BoardQuery
from .tally import Tally


class Breakdown:
    """The rows that a query's boards give to a layered table, whether or not they have been summed yet.

    `rows_of` makes a board's rows. Each stored period is read once.
    """

    def __init__(
        self,
        query: BoardQuery,
        table: type[Sums],
        keys: Sequence[str],
        amounts: Sequence[str],
        rows_of: Callable[[Row], Iterable[Row]],
    ) -> None:
        stored = None if query.chosen.is_by_marks else query.in_layer(table._default_manager.all())
        self._tally = Tally(query.scope, query.tally.boards, stored)
        self._query, self._keys, self._amounts, self._rows_of = query, keys, amounts, rows_of
        self._sums = {f"sum_{name}": Sum(name) for name in amounts}
        self._is_partial = bool(query.chosen.species or query.chosen.grade)
        self._of_periods: dict[int, list[Row]] = defaultdict(list)
        self._of_spans: dict[object, list[Row]] = {}

    def whole(self) -> list[Row]:
        """Return one row for each set of keys."""
        cover, names = self._tally.cover(), (*self._keys, *self._amounts)
        stored = self._tally.in_periods(cover).values_list(*self._keys).annotate(**self._sums) if cover else []
        rows = [*(dict(zip(names, values, strict=True)) for values in stored), *self._unsummed(cover)]
        return added_up(rows, self._keys, self._amounts)

    def rows(self, edges: Sequence[datetime] = ()) -> list[Row]:
        """Return rows that reach over none of the edges. Each also has its `batch`, and a time as `first_at`."""
        cover = self._tally.cover(edges)
        return [*(self._stored(cover) if cover else ()), *self._unsummed(cover)]

    def _stored(self, cover: Cover) -> list[Row]:
        if unread := {pk: period for pk, period in cover.periods.items() if pk not in self._of_periods}:
            # The edges may only part the chosen boards, so the start of a period serves only if all of it is chosen.
            times = {"earliest": Min("first_at")} if self._is_partial else {}
            rows = self._tally.in_periods(Cover(unread, [])).values_list("period", *self._keys)
            names = "batch", *self._keys, *self._amounts, "first_at"
            for pk, *values in rows.annotate(**self._sums, **times):
                batch, start, _ = unread[pk].span
                row = (batch, *values) if times else (batch, *values, start)
                self._of_periods[pk].append(dict(zip(names, row, strict=True)))
        return [row for pk in cover.periods for row in self._of_periods[pk]]

    def _unsummed(self, cover: Cover | None) -> list[Row]:
        key, names = cover and tuple(cover.spans), ("batch", "first_at", *self._keys, *self._amounts)
        if key not in self._of_spans:
            rows = (row for board, _ in self._query.unsummed(cover) for row in self._rows_of(board))
            self._of_spans[key] = [{name: row[name] for name in names} for row in rows]
        return self._of_spans[key]
