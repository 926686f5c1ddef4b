"""The API's endpoints for the dashboard's figures and for the tally.

The names and docstrings of the classes appear in the OpenAPI schema.
"""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.figure_tables import Record, cost_record, grade_record, tally_record, totals_record
from inspection.analytics.outturn import GradeShare, tally_rows
from inspection.analytics.overview import COMPARED, Overview, lines_on_trial
from inspection.analytics.totals import Totals
from inspection.models import Board, Mill

from .filters import FigureFilter
from .views import ERRORS


def _amount(help_text: str = "") -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


class GradeOutturn(serializers.Serializer):
    """What was produced in one grade."""

    grade = serializers.CharField(allow_null=True, help_text="Null for the rejected boards.")
    share = serializers.FloatField(help_text="Of the volume, or of the length unless every board's volume is known.")
    pieces, total_mm = serializers.IntegerField(), serializers.IntegerField()
    volume_m3, value_money = _amount(), _amount()


class Production(serializers.Serializer):
    """What some boards come to. Lengths, volume and money are of the judged ones."""

    boards, judged, accept, trim, reject, review, waiting = (serializers.IntegerField() for _ in range(7))
    unmeasured = serializers.IntegerField(help_text="Judged boards that are in no volume.")
    unpriced = serializers.IntegerField(help_text="Judged boards that are in no sum of money.")
    length_mm, lost_mm, produced_mm = (serializers.IntegerField() for _ in range(3))
    yield_share = _amount("The share of the length that no defect takes.")
    value_recovery = _amount("Their value, as a share of what they would fetch with no defect.")
    produced_m3, value_money, lost_money = _amount(), _amount(), _amount()
    grades = GradeOutturn(many=True)


class ProductionGroup(Production):
    """The same for one shift, supplier, product, customer or line."""

    name = serializers.CharField(allow_null=True)


class CauseCost(serializers.Serializer):
    """How much more the boards would be worth without one cause, and the loss that it shares with others."""

    cause, title = serializers.CharField(), serializers.CharField()
    boards = serializers.IntegerField()
    cost_mm = serializers.FloatField(help_text="As a length of flawless timber.")
    shared_mm = serializers.FloatField()
    cost_money, shared_money = _amount(), _amount()


class RollerCost(CauseCost):
    """The same for one source of roller marks."""

    line = serializers.CharField()


class FiguresAnswer(Production):
    """The dashboard's figures."""

    currency = serializers.CharField(allow_null=True)
    synthetic = serializers.IntegerField(help_text="How many of the boards are.")
    provisional = serializers.BooleanField(help_text="One of their lines is on trial.")
    recalculating = serializers.BooleanField(help_text="A worker is still bringing older boards up to date.")
    causes, rollers, groups = CauseCost(many=True), RollerCost(many=True), ProductionGroup(many=True)


class TallyEntry(serializers.Serializer):
    """The pieces of one dimension, grade and length."""

    thickness_mm, width_mm = _amount("As its batch declares it."), _amount("As its batch declares it.")
    grade = serializers.CharField()
    length_mm = serializers.IntegerField(allow_null=True)
    pieces, total_mm = serializers.IntegerField(), serializers.IntegerField()
    volume_m3, value_money = _amount(), _amount()


class TallyAnswer(serializers.Serializer):
    """The pieces to be sold."""

    currency = serializers.CharField(allow_null=True)
    rows = TallyEntry(many=True)


class _OneAnswer(AutoSchema):
    """Describes an endpoint that takes a list's filters, and answers with one object."""

    def _is_list_view(self, serializer: Any = None) -> bool:
        return serializer is None


class Summing(viewsets.GenericViewSet):
    """The base of the viewsets that add boards up."""

    queryset = Board.objects.none()
    filterset_class = FigureFilter
    pagination_class = None
    schema = _OneAnswer()

    def chosen_boards(self) -> BoardQuery:
        filters = FigureFilter(self.request.query_params)
        if not filters.is_valid():
            raise exceptions.ValidationError(filters.errors)
        return filters.query


class Figures(Summing):
    @extend_schema(
        parameters=[OpenApiParameter("by", enum=list(COMPARED), description="What to set side by side in `groups`.")],
        responses={200: FiguresAnswer, **ERRORS},
    )
    def list(self, request: Request) -> Response:
        """Get the grade outturn, volume, value and value recovery of some boards, and what each cause costs them."""
        by = request.query_params.get("by")
        if by and by not in COMPARED:
            raise exceptions.ValidationError({"by": [f"Give one of: {', '.join(COMPARED)}."]})
        query = self.chosen_boards()
        shown = Overview(query)
        whole, groups = shown.totals, shown.groups(by) if by else []
        rollers = [
            {"cause": one.chosen.source, "title": one.title, "line": str(one.chosen.line)}
            | cost_record(one.cost, whole)
            for one in shown.sources
        ]
        return Response(
            {
                **_production(whole, shown.outturn.grades),
                "currency": _currency(whole),
                "synthetic": whole.synthetic,
                "provisional": bool(lines_on_trial(query)),
                "recalculating": query.awaits_backfill,
                "causes": [
                    {"cause": one.name, "title": one.title} | cost_record(one.cost, whole) for one in shown.causes
                ],
                "rollers": rollers,
                "groups": [{"name": one.name or None} | _production(one.totals, one.grades) for one in groups],
            }
        )


class Tally(Summing):
    @extend_schema(responses={200: TallyAnswer, **ERRORS})
    def list(self, request: Request) -> Response:
        """Count the pieces of some boards by dimension, grade and length."""
        query = self.chosen_boards()
        return Response({"currency": _currency(query.totals), "rows": [tally_record(row) for row in tally_rows(query)]})


def _production(totals: Totals, grades: list[GradeShare]) -> Record:
    return totals_record(totals) | {"grades": [grade_record(one, totals) for one in grades]}


def _currency(totals: Totals) -> str | None:
    return Mill.current().currency if totals.priced else None
