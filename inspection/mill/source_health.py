"""Say what keeps a line's camera sources from bringing boards."""

from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from inspection.models import CameraSource, Line

REPORT_SECONDS = 4.0  # the watcher reports on each source at least so often
_OVERDUE = timedelta(seconds=3 * REPORT_SECONDS)


def sources_with_problems(sources: QuerySet[CameraSource]) -> list[tuple[CameraSource, str]]:
    """Return each source with a sentence on what is wrong with it, which is empty if it works."""
    rows = sources.annotate(reported_at=F("state__reported_at"), problem=F("state__problem"))
    found: list[tuple[CameraSource, str]] = []
    for source in rows:
        if source.paused:
            found.append((source, "It is paused."))
        elif source.reported_at is None or abs(timezone.now() - source.reported_at) > _OVERDUE:
            found.append((source, "It is not being read. If this lasts, check that the watcher is running."))
        else:
            found.append((source, source.problem))
    return found


def source_problems(line: Line) -> list[str]:
    """Return a text for each of the line's camera sources that does not work, which names its face."""
    sources = sources_with_problems(line.camera_sources.all())
    return [f"{source.face.capitalize()} camera: {problem}" for source, problem in sources if problem]
