"""The watcher role. Each folder and each camera source has a thread, so that a share that hangs holds up no other."""

from functools import partial

from inspection.intake.lines.watching import Watcher
from inspection.intake.sources.line_reading import LineReader
from inspection.jobs.heartbeats import BEAT_SECONDS, beat
from inspection.mill.restore_pause import unless_paused
from inspection.models import CameraSource, Watch
from inspection.vision.threads import set_up_process

from .periodic import once_for_each, repeat, wait_for_ever

_SCAN_SECONDS = 0.5


def watch() -> None:
    """Watch every line's folder and camera sources, also those that are added later, until the process ends."""
    set_up_process()
    folders = once_for_each(lambda: Watch.objects.values_list("pk", flat=True), _watch_folder)
    sources = once_for_each(lambda: CameraSource.objects.values_list("line", flat=True), _read_sources)
    repeat(partial(beat, "watcher"), BEAT_SECONDS)
    repeat(folders, _SCAN_SECONDS)
    repeat(unless_paused(sources), _SCAN_SECONDS)
    wait_for_ever()


def _watch_folder(watch_id: int) -> None:
    watcher = Watcher(watch_id)
    repeat(unless_paused(watcher.take_turn), watcher.pause_seconds)


def _read_sources(line_id: int) -> None:
    repeat(LineReader(line_id).take_turn, _SCAN_SECONDS)
