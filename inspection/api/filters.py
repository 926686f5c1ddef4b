"""The query parameters that narrow the API's lists of boards, findings and batches."""

import math
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.forms import Form
from django.utils import timezone
from django_filters import rest_framework as filters

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import ids_between
from inspection.analytics.periods import PERIODS, named_periods
from inspection.analytics.selection import Selection
from inspection.analytics.sums.columns import WAITING
from inspection.forms.fields import MAX_ID, EndField, MomentField
from inspection.grading.verdict import OUTCOME_TITLES
from inspection.mill.grades import grade_as_known
from inspection.models import Batch, Board, Species
from inspection.models.boards import is_named

from .paging import Pages

_INDEXED = {"board", "package", "board_id"}
_OF_BATCHES = {
    "batch": "pk",
    "line": "line__name__iexact",
    "supplier": "supplier__iexact",
    "product": "product__iexact",
    "customer": "customer__iexact",
}
_YEARS = range(1900, 3000)


class _SinceField(MomentField):
    years = _YEARS


class _UntilField(EndField):
    years = _YEARS


class _Since(filters.DateTimeFilter):
    field_class = _SinceField


class _Until(filters.DateTimeFilter):
    field_class = _UntilField


def _number(field: str, comparison: str = "exact", **options: Any) -> filters.Filter:
    return filters.NumberFilter(
        field, comparison, validators=[MinValueValidator(0), MaxValueValidator(MAX_ID)], **options
    )


def _of_goods(values: dict[str, Any]) -> BoardQuery:
    """Return the boards of the time, grade and batches that the parameters ask for."""
    query = BoardQuery(
        Selection(values.get("since"), values.get("until"), grade=grade_as_known(values.get("grade", "")))
    )
    if of_batches := {lookup: values[name] for name, lookup in _OF_BATCHES.items() if name in values}:
        return query.in_batches(list(Batch.objects.filter(**of_batches).values_list("pk", flat=True)))
    return query


def _given(form: Form) -> dict[str, Any]:
    return {name: value for name, value in form.cleaned_data.items() if value not in (None, "")}


class BoardFilter(filters.FilterSet):
    """Filters boards by name, time, goods and verdict.

    What an index finds is left to SQL. For the rest, the summary tables name the boards around the page.
    """

    board = filters.CharFilter(method="named")
    batch = _number("batch_id")
    line, supplier, product, customer, species = (filters.CharFilter() for _ in range(5))
    grade = filters.CharFilter(help_text="Of its most valuable piece.")
    verdict = filters.ChoiceFilter(choices=list(OUTCOME_TITLES.items()))
    since, until = _Since("captured_at", "gte"), _Until("captured_at", "lt")
    after = _number("id", "gt", help_text="Only boards with a higher id.")

    leaves_out_waiting = False

    class Meta:
        model = Board
        fields = ["package"]

    def named(self, boards: QuerySet[Board], name: str, text: str) -> QuerySet[Board]:
        return boards.filter(is_named(text))

    def filter_queryset(self, boards: QuerySet[Board]) -> QuerySet[Board]:
        """Return the matching boards, or only those of them that lie around the page that is asked for."""
        values = _given(self.form)
        boards = self._by_indexes(boards, values)
        if not values.keys() - {*_INDEXED, "after"}:
            return boards
        query, pages = self._query(values), Pages()
        if values.keys() & _INDEXED or "pk" in self.request.parser_context["kwargs"]:  # an index finds these few
            return boards.filter(Exists(query.boards.filter(pk=OuterRef("pk"))))
        low, high, from_top = int(values.get("after", 0)), math.inf, False
        count = 2 * (pages.get_page_size(self.request) or 0) + 1  # some may have gone by the time that they are read
        if cursor := pages.decode_cursor(self.request):
            count, from_top = count + cursor.offset, cursor.reverse
            if cursor.position is not None:
                low, high = (low, int(cursor.position)) if from_top else (max(low, int(cursor.position)), high)
        return boards.filter(pk__in=ids_between(query.counter, low, high, count, from_top))

    def matching_ids(self, most: int) -> list[int]:
        """Return the ids of the matching boards without any paging, but no more than that many."""
        values = _given(self.form)
        query = self._query(values)
        if not values.keys() & _INDEXED:
            return ids_between(query.counter, int(values.get("after", 0)), math.inf, most, from_top=False)
        boards = self._by_indexes(self.queryset, values).filter(Exists(query.boards.filter(pk=OuterRef("pk"))))
        return list(boards.values_list("pk", flat=True)[:most])

    def _by_indexes(self, boards: QuerySet[Board], values: dict[str, Any]) -> QuerySet[Board]:
        for name in values.keys() & {*_INDEXED, "after"}:
            boards = self.filters[name].filter(boards, values[name])
        return boards

    def _query(self, values: dict[str, Any]) -> BoardQuery:
        query = _of_goods(values).but(verdict=values.get("verdict", ""))
        if "species" in values:
            known = Species.objects.filter(name__iexact=values["species"]).values_list("pk", flat=True)
            query = query.only(Q(found_species__in=tuple(known)))
        return query.only(~Q(outcome=WAITING)) if self.leaves_out_waiting else query


class FindingFilter(BoardFilter):
    """Filters the boards whose findings are listed, which leaves out those that wait for a result."""

    board_id = _number("id")

    leaves_out_waiting = True


class FigureFilter(filters.FilterSet):
    """Chooses the boards that are added up, just as the dashboard's filters do."""

    since, until = _Since(), _Until()
    period = filters.ChoiceFilter(choices=list(PERIODS.items()), help_text="In place of since and until.")
    batch = _number("batch_id")
    line, shift, supplier, product, customer, species, grade = (filters.CharFilter() for _ in range(7))

    class Meta:
        model = Board
        fields: list[str] = []

    @property
    def query(self) -> BoardQuery:
        values = _given(self.form)
        if "period" in values:
            values = (
                dict(zip(("since", "until"), named_periods(timezone.now())[values["period"]], strict=True)) | values
            )
        return _of_goods(values).but(shift=values.get("shift", ""), species=values.get("species", ""))


class BatchFilter(filters.FilterSet):
    line = filters.CharFilter("line__name", "iexact")
    supplier, product, customer, declared_species = (filters.CharFilter(lookup_expr="iexact") for _ in range(4))
    since, until = _Since("time", "gte"), _Until("time", "lt")

    class Meta:
        model = Batch
        fields = ["name"]
