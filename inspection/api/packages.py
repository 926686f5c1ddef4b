"""The API's endpoints that put boards in packages, and undo that."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from inspection.formats.manifest import MAX_TEXT
from inspection.forms.fields import MAX_ID
from inspection.models import Board, PackageAssignment, User
from inspection.packages.assigning import MOST_BOARDS, CannotAssign, assign_package, boards_of_run, undo_assignment

from .filters import BoardFilter
from .views import ERRORS, Listed

_CHOICES = {"board_ids"}, {"filter"}, {"first_board_id", "last_board_id"}


class Assignment(serializers.ModelSerializer):
    """One step in which boards were put in a package, or taken out of theirs."""

    class Meta:
        model = PackageAssignment
        fields = ["id", "package", "board_count", "created_at", "undone_at"]


class NewAssignment(serializers.Serializer):
    """A package and its boards. Give `board_ids`, or `filter`, or both ends of a run."""

    package = serializers.CharField(
        max_length=MAX_TEXT, allow_blank=True, help_text="An empty name takes the boards out of their packages."
    )
    board_ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_ID), required=False, max_length=MOST_BOARDS
    )
    filter = serializers.DictField(
        child=serializers.CharField(), required=False, allow_empty=False, help_text="The filters of the list of boards."
    )
    first_board_id, last_board_id = (
        serializers.IntegerField(min_value=1, max_value=MAX_ID, required=False) for _ in range(2)
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise serializers.ValidationError({name: ["There is no such field."] for name in unknown})
        if values.keys() - {"package"} not in _CHOICES:
            raise serializers.ValidationError("Give board_ids, or filter, or first_board_id and last_board_id.")
        return values


class PackageAssignments(Listed):
    """The steps in which boards were put in packages after their inspection."""

    queryset = PackageAssignment.objects.all()
    serializer_class = Assignment
    parser_classes = [JSONParser]

    @extend_schema(request=NewAssignment, responses={201: Assignment, **ERRORS})
    def create(self, request: Request) -> Response:
        """Put boards in a package. They take the positions after its last, in the order in which they came."""
        form = NewAssignment(data=request.data)
        form.is_valid(raise_exception=True)
        assert isinstance(request.user, User)
        try:
            assignment = assign_package(form.validated_data["package"], _board_ids(form.validated_data), request.user)
        except CannotAssign as error:
            raise exceptions.ValidationError({"non_field_errors": [str(error)]}) from None
        return Response(Assignment(assignment).data, 201)

    @extend_schema(responses={200: Assignment, **ERRORS})
    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Undo an assignment. A board that has been moved again since stays where it is."""
        undo_assignment(self.get_object())
        return Response(Assignment(self.get_object()).data)


def _board_ids(values: dict[str, Any]) -> list[int]:
    if "board_ids" in values:
        return values["board_ids"]
    if "filter" in values:
        chosen = BoardFilter(values["filter"], Board.objects.all())
        unknown = {name: ["There is no such filter."] for name in values["filter"] if name not in chosen.filters}
        if unknown or not chosen.is_valid():
            raise exceptions.ValidationError({"filter": unknown or chosen.errors})
        return chosen.matching_ids(MOST_BOARDS + 1)
    ends = {name: Board.objects.filter(pk=values[name]).first() for name in ("first_board_id", "last_board_id")}
    if missing := {name: ["There is no such board."] for name, board in ends.items() if board is None}:
        raise exceptions.ValidationError(missing)
    return boards_of_run(*filter(None, ends.values()))
