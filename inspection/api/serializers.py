"""The shapes of the API's requests and answers.

The names and docstrings of the classes appear in the OpenAPI schema, from which clients are generated.
"""

import math
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from inspection.analytics.figure_tables import totals_record
from inspection.decisions.record import MAX_LUG
from inspection.formats.manifest import DIMENSIONS, MAX_TEXT
from inspection.formats.values.times import read_capture_time
from inspection.grading.verdict import OUTCOME_TITLES
from inspection.intake.lines.usual_cameras import cameras_for_streams
from inspection.intake.new_boards import MAX_PATH_LENGTH
from inspection.judging.amounts import FIGURES, figures_of
from inspection.judging.result_records import stored_record
from inspection.models import Batch, Board, Line
from inspection.vision.imaging.camera import MAX_MM_PER_PX, MIN_MM_PER_PX

MAX_WAIT_SECONDS = 60
_BATCH_FIGURES = "produced_m3", "value_money", "value_recovery"
_RESULT_KEYS = (
    "width_mm",
    "pieces",
    "diverted",
    "trim",
    "rule",
    "decided_by",
    "species",
    "faces",
    "findings",
    "images",
    "corrected",
    "overridden",
    "model_verdict",
)


class Problem(serializers.Serializer):
    """The reason why a request failed."""

    detail = serializers.CharField()


class Refusal(serializers.Serializer):
    """A file that could not be used, and the reason."""

    file = serializers.CharField()
    reason = serializers.CharField()


class Trim(serializers.Serializer):
    """The piece to keep of a trimmed board, and where to cut."""

    start_mm, end_mm, length_mm = (serializers.IntegerField() for _ in range(3))
    cuts_mm = serializers.ListField(child=serializers.IntegerField())


class SoldPiece(serializers.Serializer):
    """A part of a board that is sold."""

    start_mm, end_mm = (serializers.IntegerField() for _ in range(2))
    grade = serializers.CharField()


class SpeciesAnswer(serializers.Serializer):
    """What the species model says about a board."""

    name = serializers.CharField(allow_null=True)
    confidence = serializers.FloatField(allow_null=True)
    state = serializers.CharField(help_text="named, unsure, unknown or no model")


class FindingSerializer(serializers.Serializer):
    """One defect on one face of a board."""

    face = serializers.CharField()
    start_mm, end_mm, across_start_mm, across_end_mm = (serializers.IntegerField(allow_null=True) for _ in range(4))
    size_mm = serializers.FloatField(allow_null=True, help_text="As a grader measures it.")
    score = serializers.FloatField()
    strength, pitch_mm, repeat_mm = (serializers.FloatField(allow_null=True) for _ in range(3))
    breaks_rules = serializers.BooleanField()
    outline_mm = serializers.ListField(child=serializers.ListField(child=serializers.FloatField()), allow_null=True)

    def get_fields(self) -> dict[str, Any]:
        return {"class": serializers.CharField(), **super().get_fields()}


class ListedFinding(FindingSerializer):
    """A finding with the id of its board."""

    board_id = serializers.IntegerField()


class BoardSummary(serializers.ModelSerializer):
    """A board with its verdict, as lists show it."""

    provisional = serializers.BooleanField(source="batch.line.is_on_trial", help_text="Its line is on trial.")
    board = serializers.CharField(source="name")
    batch_id = serializers.IntegerField()
    line = serializers.CharField(source="batch.line.name")
    synthetic = serializers.BooleanField(source="batch.synthetic")
    state = serializers.SerializerMethodField(help_text="While it is waiting, it has no result.")
    verdict = serializers.ChoiceField(list(OUTCOME_TITLES), source="current.outcome", allow_null=True)
    reason = serializers.CharField(source="current.reason", allow_null=True)
    length_mm = serializers.FloatField(source="current.inspection.length_mm", allow_null=True)
    species_name = serializers.CharField(source="current.species.name", allow_null=True)
    grade = serializers.CharField(allow_null=True, help_text="That of its most valuable piece.")
    produced_mm = serializers.IntegerField(allow_null=True, help_text="The length of the pieces that are sold.")
    produced_m3, value_money, value_recovery = (serializers.FloatField(allow_null=True) for _ in range(3))

    class Meta:
        model = Board
        fields = [
            "id",
            "board",
            "batch_id",
            "line",
            "captured_at",
            "package",
            "position",
            "synthetic",
            "provisional",
            "state",
            "verdict",
            "reason",
            "length_mm",
            "species_name",
            *FIGURES,
        ]

    @extend_schema_field(serializers.ChoiceField(["waiting", "done"]))
    def get_state(self, board: Board) -> str:
        return "done" if board.current else "waiting"

    def to_representation(self, board: Board) -> dict[str, Any]:
        values = super().to_representation(board)
        return values | figures_of(board) | {"length_mm": values["length_mm"] and round(values["length_mm"])}


class BoardResultSerializer(BoardSummary):
    """A board with its whole result."""

    width_mm = serializers.IntegerField(allow_null=True)
    pieces = SoldPiece(many=True, allow_null=True)
    diverted = serializers.CharField(allow_null=True, help_text="under_width or wrong_species")
    trim = Trim(allow_null=True)
    rule = serializers.CharField(allow_null=True, help_text="The one that decided the cut or the grade.")
    decided_by = serializers.IntegerField(allow_null=True, help_text="The index of the finding that did.")
    species = SpeciesAnswer(allow_null=True)
    findings = FindingSerializer(many=True, allow_null=True)
    faces, images = (serializers.ListField(child=serializers.DictField(), allow_null=True) for _ in range(2))
    corrected, overridden = (serializers.BooleanField(allow_null=True) for _ in range(2))
    model_verdict = serializers.CharField(allow_null=True, help_text="Before any correction or override.")
    refused = Refusal(many=True)

    class Meta(BoardSummary.Meta):
        fields = [*BoardSummary.Meta.fields, *_RESULT_KEYS, "refused"]


def board_result(board: Board) -> dict[str, Any]:
    """Return a board's whole result, in the shape that `BoardResultSerializer` describes."""
    record = stored_record(board) if board.current else {}
    refused = [{"file": image.path, "reason": image.refusal} for image in board.images.all() if image.refusal]
    return {**BoardSummary(board).data, **{key: record.get(key) for key in _RESULT_KEYS}, "refused": refused}


class NewBoard(serializers.Serializer):
    """The images of one board, and what is known about it."""

    images = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), min_length=1, help_text="Named by the line's pattern."
    )
    paths = serializers.ListField(
        child=serializers.CharField(max_length=MAX_PATH_LENGTH),
        required=False,
        help_text="One for each image, in their order. Needed when the line's pattern reads a folder.",
    )
    line = serializers.CharField(
        required=False, max_length=MAX_TEXT, help_text="Its name. Needed when there are several."
    )
    board = serializers.CharField(
        required=False, max_length=MAX_TEXT, help_text="In place of the name that the files give."
    )
    time = serializers.CharField(
        required=False, max_length=MAX_TEXT, help_text="When it was photographed; by default now."
    )
    package, supplier, product, customer, declared_species = (
        serializers.CharField(required=False, max_length=MAX_TEXT) for _ in range(5)
    )
    position = serializers.IntegerField(required=False, min_value=0, max_value=999_999_999)
    lug = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_LUG,
        help_text="For the message to the line's machine; by default the last number in the board's name.",
    )
    length_mm, width_mm, thickness_mm = (
        serializers.FloatField(required=False, min_value=low, max_value=high) for low, high in DIMENSIONS.values()
    )
    mm_per_px_along, mm_per_px_across = (
        serializers.FloatField(required=False, min_value=MIN_MM_PER_PX, max_value=MAX_MM_PER_PX) for _ in range(2)
    )

    def validate_time(self, text: str) -> str:
        try:
            return read_capture_time(text).isoformat()
        except ValueError as error:
            raise serializers.ValidationError(f"{error}.") from None

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise serializers.ValidationError({name: ["There is no such field."] for name in unknown})
        if values.get("paths") and len(values["paths"]) != len(values["images"]):
            raise serializers.ValidationError({"paths": ["Give one for each image."]})
        if ("mm_per_px_along" in values) != ("mm_per_px_across" in values):
            raise serializers.ValidationError("Give both mm_per_px_along and mm_per_px_across, or neither.")
        if any(isinstance(value, float) and math.isnan(value) for value in values.values()):
            raise serializers.ValidationError("A number is not a number.")
        return values


class Wait(serializers.Serializer):
    """The query parameter with which a request waits for a verdict."""

    wait = serializers.FloatField(
        default=0, min_value=0, max_value=MAX_WAIT_SECONDS, help_text="Seconds to wait for the verdict."
    )


class BatchSummary(serializers.ModelSerializer):
    """A batch with its goods, and the number of its boards that have each verdict."""

    line = serializers.CharField(source="line.name")
    shift = serializers.CharField(source="shifts", help_text="The shifts that its boards are in, joined by commas.")
    provisional = serializers.BooleanField(source="line.is_on_trial")
    boards = serializers.IntegerField(source="totals.boards")
    waiting, accept, trim, reject, review = (
        serializers.IntegerField(source=f"totals.{name}") for name in ("waiting", *OUTCOME_TITLES)
    )
    produced_m3, value_money, value_recovery = (serializers.FloatField(allow_null=True) for _ in _BATCH_FIGURES)

    class Meta:
        model = Batch
        fields = [
            "id",
            "name",
            "line",
            "time",
            "shift",
            *Batch.FIELDS_OF_GOODS,
            "synthetic",
            "provisional",
            "boards",
            "waiting",
            *OUTCOME_TITLES,
            *_BATCH_FIGURES,
        ]

    def to_representation(self, batch: Any) -> dict[str, Any]:
        figures = totals_record(batch.totals)
        return super().to_representation(batch) | {name: figures[name] for name in _BATCH_FIGURES}


class LineSummary(serializers.ModelSerializer):
    """A production line."""

    name_pattern = serializers.SerializerMethodField(help_text="By which the names of posted images are read.")

    class Meta:
        model = Line
        fields = ["id", "name", "name_pattern", "confirmed_at"]

    def get_name_pattern(self, line: Line) -> str:
        return cameras_for_streams(line).name_pattern
