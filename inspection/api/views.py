"""The API's endpoints for boards, findings, batches and lines.

The docstrings of the viewsets and their actions appear in the OpenAPI schema.
"""

import threading
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
from django.core.exceptions import SuspiciousOperation
from django.db import transaction
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, mixins, views, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from inspection.analytics.listing import with_totals
from inspection.api.paging import MAX_ID_DIGITS
from inspection.decisions.record import Passage, expect_decision, lug_in
from inspection.formats.manifest import BOARD_COLUMNS
from inspection.formats.report import finding_records
from inspection.formats.values.names import name_key
from inspection.intake.arrivals import Arrival, aware, read_images, read_upload
from inspection.intake.lines.streams import API, receive_board
from inspection.intake.lines.usual_cameras import cameras_for_streams
from inspection.intake.new_boards import line_named
from inspection.jobs.polling import wait_for_rows
from inspection.judging.amounts import board_figures
from inspection.models import Batch, Board, Line
from inspection.vision.image_files.naming import compile_pattern, group_boards, read_name

from . import filters, serializers

_waiters = threading.BoundedSemaphore(8)  # each holds one of the server's threads
_REAL_LINES = Line.objects.exclude(batches__synthetic=True)

ERRORS = {400: OpenApiTypes.OBJECT, **dict.fromkeys((401, 403, 404, 429), serializers.Problem)}


class Listed(viewsets.ReadOnlyModelViewSet):
    """The base of the viewsets that list rows and fetch one by its id."""

    lookup_value_regex = f"[0-9]{{1,{MAX_ID_DIGITS}}}"


class Boards(Listed):
    """Boards with their verdicts."""

    queryset = Board.objects.select_related("batch__line", "verdict__inspection", "verdict__species").annotate(
        **board_figures()
    )
    serializer_class = serializers.BoardSummary
    filterset_class = filters.BoardFilter
    parser_classes = [MultiPartParser]

    def get_queryset(self) -> Any:
        return super().get_queryset().defer("verdict__inspection__packed", "verdict__packed")

    @extend_schema(parameters=[serializers.Wait], responses={200: serializers.BoardResultSerializer, **ERRORS})
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Get one board with its whole result, in the shape that the command `inspect` writes."""
        seconds = _seconds_to_wait(request)
        return Response(serializers.board_result(self._awaited(self.get_object().pk, seconds)))

    @extend_schema(
        request=serializers.NewBoard,
        parameters=[serializers.Wait],
        responses=dict.fromkeys((200, 201, 202), serializers.BoardResultSerializer)
        | ERRORS
        | dict.fromkeys((503, 507), serializers.Problem),
    )
    def create(self, request: Request) -> Response:
        """Post the images of one board.

        The answer is 202 while the board waits for its verdict. With the verdict it is 201, or 200 if these images
        had been posted before: a repeated request makes no second board. It is 507 when the disk is full, and 503
        when a server is away: post the board again later.
        """
        posted_at = timezone.now()
        seconds, form = _seconds_to_wait(request), serializers.NewBoard(data=request.data)
        form.is_valid(raise_exception=True)
        board, is_new = _take(form.validated_data, posted_at)
        if seconds or not is_new:
            board = self._awaited(board.pk, seconds)
        status = 202
        if board.current:
            status = 201 if is_new else 200
        return Response(
            serializers.board_result(board),
            status,
            headers={"Location": reverse("board-detail", [board.pk], request=request)},
        )

    def _awaited(self, board_id: int, seconds: float) -> Board:
        if seconds and _waiters.acquire(blocking=False):
            try:
                wait_for_rows(Board.objects.filter(pk=board_id, job__isnull=False), seconds, exist=False)
            finally:
                _waiters.release()
        if (board := super().get_queryset().prefetch_related("images").filter(pk=board_id).first()) is None:
            raise exceptions.NotFound("The board's batch has been deleted.")
        return board


def _seconds_to_wait(request: Request) -> float:
    form = serializers.Wait(data=request.query_params)
    form.is_valid(raise_exception=True)
    return form.validated_data["wait"]


def _take(values: dict[str, Any], posted_at: datetime) -> tuple[Board, bool]:
    """Store the posted images, and return their board and whether the request has changed it."""
    line, files = _line(values.get("line")), values["images"]
    line.copy_cameras(cameras_for_streams(line))  # for this request only
    paths = [path.replace("\\", "/") for path in values.get("paths") or (file.name for file in files)]
    slots = [read_name(str(n), path, compile_pattern(line.name_pattern)) for n, path in enumerate(paths)]
    slots = [replace(slot, board=values.get("board", slot.board)) for slot in slots]
    if len(boards := group_boards(slots)) > 1:
        problem = f"The names make {len(boards)} boards by the line's pattern, {line.name_pattern}. Post one at a time."
        raise exceptions.ValidationError({"images": [problem]})
    details = {name: values[name] for name in BOARD_COLUMNS if name in values}
    arrivals = (
        Arrival(slot, partial(read_upload, file), None, details) for slot, file in zip(slots, files, strict=True)
    )
    images = read_images(arrivals)
    name = slots[0].board
    passage = Passage(_last_image_time(values, posted_at), values.get("lug", lug_in(name)))
    if all(image.refusal for image in images):
        with transaction.atomic():  # nothing of the board is stored, but it is on its way to the machine
            expect_decision(line, name, None, passage)
        raise exceptions.ValidationError({"images": [f"{image.path}: {image.refusal}" for image in images]})
    goods = {field: values[field] for field in Batch.FIELDS_OF_GOODS if field in values}
    board, changed = receive_board(line, API, images, goods, passage)
    assert board
    return board, changed


def _last_image_time(values: dict[str, Any], posted_at: datetime) -> datetime:
    """Return the time given for the board, or else that of its request. A whole second may have been rounded down."""
    if "time" not in values:
        return posted_at
    said = aware(datetime.fromisoformat(values["time"]))
    return min(posted_at, said if said.microsecond else said + timedelta(seconds=1))


def _line(name: str | None) -> Line:
    """Return the line of that name. The name may be left out while there is at most one real line."""
    real = list(_REAL_LINES.all())
    if name is None and len(real) <= 1:
        return real[0] if real else line_named()
    named = [line for line in real if name_key(line.name) == name_key(name or "")]
    if named:
        return named[0]
    raise exceptions.ValidationError({"line": [f"Give one of the lines: {', '.join(map(str, real))}."]})


class Findings(mixins.ListModelMixin, viewsets.GenericViewSet):
    queryset = Board.objects.filter(job=None, verdict__isnull=False).select_related("verdict__inspection")
    serializer_class = serializers.ListedFinding
    filterset_class = filters.FindingFilter

    @extend_schema(
        parameters=[
            OpenApiParameter("class"),
            OpenApiParameter("face"),
            OpenApiParameter("breaks_rules", enum=["true", "false"]),
        ]
    )
    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """List the findings of boards.

        A page holds the findings of up to `limit` boards, so it may be empty although more follow.
        """
        wanted = {key: text for key in ("class", "face", "breaks_rules") if (text := request.query_params.get(key))}
        records = [
            record | {"board_id": board.pk}
            for board in self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
            for record in finding_records(board.verdict.result, board.verdict.value, np.asarray)  # quicker than lists
            if all(name_key(str(record[key])) == name_key(text) for key, text in wanted.items())
        ]
        return self.get_paginated_response(records)


class Batches(Listed):
    """Batches with their counts of verdicts."""

    queryset = Batch.objects.select_related("line")
    serializer_class = serializers.BatchSummary
    filterset_class = filters.BatchFilter

    def get_object(self) -> Batch:
        return with_totals([super().get_object()])[0]

    def paginate_queryset(self, queryset: Any) -> list[Batch]:
        return with_totals(super().paginate_queryset(queryset) or [])


class Lines(Listed):
    """Production lines."""

    queryset = Line.objects.all()
    serializer_class = serializers.LineSummary


def in_json(error: Exception, context: Any) -> Response | None:
    """Answer an error in JSON. Django answers a request past its own limits with a page."""
    if isinstance(error, SuspiciousOperation):
        error = exceptions.ParseError("The request has too many files or fields, or a field that is too long.")
    return views.exception_handler(error, context)
