"""The watcher role. Each folder and each camera source has a thread, so that a share that hangs holds up no other."""

import threading
from functools import partial

from inspection.intake.lines.watching import Watcher
from inspection.intake.sources.line_reading import LineReader
from inspection.jobs.heartbeats import BEAT_SECONDS, beat
from inspection.mill.restore_pause import unless_paused
from inspection.models import CameraSource, Watch
from inspection.vision.threads import set_up_process

from .periodic import repeat

_SCAN_SECONDS = 0.5


def watch() -> None:
    """Watch every line's folder and camera sources, also those that are added later, until the process ends."""
    set_up_process()
    watched: set[int] = set()
    read_lines: set[int] = set()

    def take_up_new_folders() -> None:
        for watch_id in set(Watch.objects.values_list("pk", flat=True)) - watched:
            watched.add(watch_id)
            watcher = Watcher(watch_id)
            repeat(unless_paused(watcher.take_turn), watcher.pause_seconds)

    def take_up_new_sources() -> None:
        for line_id in set(CameraSource.objects.values_list("line", flat=True)) - read_lines:
            read_lines.add(line_id)
            repeat(LineReader(line_id).take_turn, _SCAN_SECONDS)

    repeat(partial(beat, "watcher"), BEAT_SECONDS)
    repeat(take_up_new_folders, _SCAN_SECONDS)
    repeat(unless_paused(take_up_new_sources), _SCAN_SECONDS)
    while not threading.Event().wait(1):  # on Windows, Ctrl-C does not interrupt an endless wait
        pass
