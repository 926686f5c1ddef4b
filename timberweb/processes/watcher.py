"""The watcher role. Each folder has a thread, so that a share that hangs holds up no other."""

import threading
from functools import partial

from inspection.intake.lines.watching import Watcher
from inspection.jobs.heartbeats import BEAT_SECONDS, beat
from inspection.mill.restore_pause import unless_paused
from inspection.models import Watch

from .periodic import repeat

_SCAN_SECONDS = 0.5


def watch() -> None:
    """Watch every line's folder, also those that are added later, until the process ends."""
    watched: set[int] = set()

    def take_up_new_folders() -> None:
        for watch_id in set(Watch.objects.values_list("pk", flat=True)) - watched:
            watched.add(watch_id)
            watcher = Watcher(watch_id)
            repeat(unless_paused(watcher.take_turn), watcher.pause_seconds)

    repeat(partial(beat, "watcher"), BEAT_SECONDS)
    repeat(take_up_new_folders, _SCAN_SECONDS)
    while not threading.Event().wait(1):  # on Windows, Ctrl-C does not interrupt an endless wait
        pass
