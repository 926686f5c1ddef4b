import math
from datetime import UTC, datetime
from typing import Any

import numpy as np
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django_filters import rest_framework as filters

from ..models import Batch, Board, Species
from ..models.boards import is_named
from ..queries.found import Found
from ..queries.listing import ids_between, listed_ids
from ..queries.selection import Selection
from ..rollups.blocks import WAITING
from ..vision.verdict import OUTCOME_TITLES
from .paging import Pages

_EXACT = {"board", "package", "board_id"}
_OF_BATCHES = {
    "batch": "pk",
    "line": "line__name__iexact",
    "supplier": "supplier__iexact",
    "product": "product__iexact",
}
_TIMES = [MinValueValidator(datetime(1900, 1, 1, tzinfo=UTC)), MaxValueValidator(datetime(3000, 1, 1, tzinfo=UTC))]


def _moment(field: str, comparison: str) -> filters.Filter:
    return filters.IsoDateTimeFilter(field, comparison, validators=_TIMES)


def _number(field: str, comparison: str = "exact", **options: Any) -> filters.Filter:
    return filters.NumberFilter(
        field, comparison, validators=[MinValueValidator(0), MaxValueValidator(2**62)], **options
    )


class BoardFilter(filters.FilterSet):
    """What an index finds is left to SQL. For the rest, the rollups name the boards around the page."""

    board = filters.CharFilter(method="named")
    batch = _number("batch_id")
    line, supplier, product, species = (filters.CharFilter() for _ in range(4))
    verdict = filters.ChoiceFilter(choices=list(OUTCOME_TITLES.items()))
    since, until = _moment("captured_at", "gte"), _moment("captured_at", "lt")
    after = _number("id", "gt", help_text="Only boards with a higher id.")

    is_for_done = False

    class Meta:
        model = Board
        fields = ["package"]

    def named(self, boards: QuerySet[Board], name: str, text: str) -> QuerySet[Board]:
        return boards.filter(is_named(text))

    def filter_queryset(self, boards: QuerySet[Board]) -> QuerySet[Board]:
        values = {name: value for name, value in self.form.cleaned_data.items() if value not in (None, "")}
        for name in values.keys() & {*_EXACT, "after"}:
            boards = self.filters[name].filter(boards, values[name])
        if not values.keys() - {*_EXACT, "after"}:
            return boards
        found, pages = self._found(values), Pages()
        low, high, from_top = float(values.get("after", 0)), math.inf, False
        count = 2 * pages.max_page_size  # some may have gone by the time that they are read
        if cursor := pages.decode_cursor(self.request):
            count, from_top = count + cursor.offset, cursor.reverse
            if cursor.position is not None:
                low, high = (low, int(cursor.position)) if from_top else (max(low, int(cursor.position)), high)
        if pk := self.request.parser_context["kwargs"].get("pk"):  # one board is asked for
            low, high = int(pk) - 1, int(pk) + 1
        if values.keys() & _EXACT:
            named = boards.filter(pk__gt=low).order_by().values_list("pk", flat=True)
            ids = np.intersect1d([pk for pk in named if pk < high], listed_ids(found)).tolist()
            return boards.filter(pk__in=ids[-count:] if from_top else ids[:count])
        return boards.filter(pk__in=ids_between(found, low, high, count, from_top))

    def _found(self, values: dict[str, Any]) -> Found:
        found = Found(Selection(values.get("since"), values.get("until"), verdict=values.get("verdict", "")))
        if of_batches := {lookup: values[name] for name, lookup in _OF_BATCHES.items() if name in values}:
            found = found.in_batches(list(Batch.objects.filter(**of_batches).values_list("pk", flat=True)))
        if "species" in values:
            known = set(Species.objects.filter(name__iexact=values["species"]).values_list("pk", flat=True))
            found = found.only(lambda kind: kind.species in known)
        return found.only(lambda kind: kind.outcome != WAITING) if self.is_for_done else found


class FindingFilter(BoardFilter):
    board_id = _number("id")

    is_for_done = True


class BatchFilter(filters.FilterSet):
    line = filters.CharFilter("line__name", "iexact")
    supplier, product, customer, declared_species = (filters.CharFilter(lookup_expr="iexact") for _ in range(4))
    since, until = _moment("time", "gte"), _moment("time", "lt")

    class Meta:
        model = Batch
        fields = ["name"]
