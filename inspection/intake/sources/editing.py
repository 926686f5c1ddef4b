"""Add, change and remove the camera sources of a line."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from django.db import transaction

from inspection.models import CameraSource, LineReading, SourceState

from .frame_folder import FrameFile, frame_times


def save_source(source: CameraSource, only_new: bool = False) -> CameraSource:
    """Save the source. A new address is read from its start, or with `only_new` from what comes next."""
    position, newest_ns = {}, 0
    if only_new:
        with suppress(OSError):
            newest_ns = max(frame_times(Path(source.address)).values(), default=0)
        position = {"file": asdict(FrameFile(since_ns=newest_ns + 1, newest_ns=newest_ns))}
    with transaction.atomic():
        if only_new or not CameraSource.objects.filter(pk=source.pk, address=source.address).exists():
            source.save()
            SourceState.objects.filter(source=source).delete()
            SourceState.objects.create(source=source, position=position)
            _forget_alignment(source)
        else:
            source.save()
    return source


@transaction.atomic
def remove_source(source: CameraSource) -> None:
    """Stop reading the source. Its boards stay."""
    _forget_alignment(source)
    source.delete()


def _forget_alignment(source: CameraSource) -> None:
    LineReading.objects.filter(line=source.line_id).update(offsets={}, has_true_times=False)
