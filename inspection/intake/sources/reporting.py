"""Tell the pages how each camera source is doing, with a live picture while someone is looking."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from inspection.mill.source_health import REPORT_SECONDS, sources_with_problems
from inspection.models import CameraSource, Line, SourceState
from inspection.storage import pictures
from inspection.vision.continuous.advice import Advice, advise
from inspection.vision.continuous.faces import turned

from .readers import Reader

logger = logging.getLogger(__name__)

_PICTURE_SECONDS = 1.0
_VIEWED = timedelta(seconds=15)  # for so long after a page has asked, pictures are made


class Reporter:
    """Writes the state of a line's readers. The pages may be served by another machine, so it goes by the database."""

    def __init__(self, readers: Sequence[Reader]) -> None:
        self._readers = readers
        self._problems: dict[int, str] = {}
        self._reported_at = self._looked_at = float("-inf")

    def report(self, obstacle: str) -> None:
        """Write whatever is due. `obstacle` says why no board can be stored just now, if that is so."""
        now, viewed = time.monotonic(), set()
        if now - self._looked_at > _PICTURE_SECONDS:
            own = SourceState.objects.filter(source__in=[reader.source for reader in self._readers])
            viewed = set(own.filter(viewed_at__gt=timezone.now() - _VIEWED).values_list("pk", flat=True))
            self._looked_at = now
        if is_due := now - self._reported_at > REPORT_SECONDS:
            self._reported_at = now
        for reader in self._readers:
            source, problem = reader.source, obstacle or reader.problem
            is_changed = self._problems.get(source.pk) != problem
            if is_due or is_changed or source.pk in viewed:
                live = _picture_and_advice(reader) if source.pk in viewed else {}
                SourceState.objects.filter(source=source).update(reported_at=timezone.now(), problem=problem, **live)
                self._problems[source.pk] = problem
            if is_changed and problem:
                logger.warning("The %s: %s", source, problem)


@dataclass(frozen=True)
class LiveView:
    """What a page shows of one source."""

    source: CameraSource
    problem: str
    has_picture: bool
    advice: list[Advice]


def live_views(line: Line) -> list[LiveView]:
    """Return the view of each of the line's sources, and have their pictures kept fresh for a while."""
    _note_viewed(line)
    states = SourceState.objects.filter(source__line=line).exclude(picture=b"")
    advice = {pk: [Advice(**one) for one in stored] for pk, stored in states.values_list("pk", "advice")}
    return [
        LiveView(source, problem, source.pk in advice, advice.get(source.pk, []))
        for source, problem in sources_with_problems(line.camera_sources.all())
    ]


def _note_viewed(line: Line) -> None:
    now = timezone.now()
    is_stale = Q(viewed_at=None) | ~Q(viewed_at__range=(now - _VIEWED / 2, now))
    if stale := list(SourceState.objects.filter(is_stale, source__line=line).values_list("pk", flat=True)):
        SourceState.objects.filter(pk__in=stale).update(viewed_at=now)


def _picture_and_advice(reader: Reader) -> dict[str, Any]:
    """Return the picture, and the advice on it. While no wood is in view, the advice on the last board stays."""
    if (pixels := reader.view()) is None:
        return {}
    values: dict[str, Any] = {"picture": pictures.shrunk(turned(pixels, reader.along))}
    if advice := advise(pixels, reader.setup, reader.source.face, reader.step_share):
        values["advice"] = [asdict(one) for one in advice]
    return values
