"""A restored installation may be a trial copy beside the live one, so it starts paused.

Until an administrator resumes it, it reads no watched folder or camera, sends no message and removes no image.
"""

from collections.abc import Callable
from functools import wraps

from django.db.models import Q

from inspection.models import Batch, CameraSource, Destination, Line, RestorePause, Watch


def is_paused() -> bool:
    return RestorePause.objects.exists()


def pause(database: str) -> None:
    """Pause the installation in the database of that alias, if it has anything that could disturb the live one."""
    disturbing = (
        Watch.objects.all(),
        CameraSource.objects.all(),
        Destination.objects.all(),
        Line.objects.filter(Q(keep_streamed_days__gt=0) | Q(keep_uploaded_days__gt=0)),
        Batch.with_deleted.exclude(deleted_at=None),  # their images are about to be erased
    )
    if any(rows.using(database).exists() for rows in disturbing):
        RestorePause.objects.using(database).get_or_create()


def resume(database: str | None = None) -> None:
    RestorePause.objects.using(database).delete()


def unless_paused(task: Callable[[], object]) -> Callable[[], object]:
    """Wrap a periodic task so that it does nothing in a paused copy."""

    @wraps(task)
    def guarded() -> object:
        return None if is_paused() else task()

    return guarded
