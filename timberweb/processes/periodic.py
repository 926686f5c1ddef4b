"""Run a periodic task in the background."""

import logging
import threading
import time
from collections.abc import Callable, Iterable

from django.db import close_old_connections, connection

from inspection.jobs.outages import is_outage

logger = logging.getLogger(__name__)

_SELDOM_SECONDS = 10
_QUIET_SECONDS = 60  # between reports of one task, so that an outage does not flood the log


def repeat(task: Callable[[], object], pause_seconds: float | Callable[[], float]) -> None:
    """Run a task again and again in a thread of its own, whatever goes wrong.

    A task that returns True has more to do, and is run again with no pause. The pause may be a function.
    """

    def forever() -> None:
        name, quiet_until = getattr(getattr(task, "func", task), "__qualname__", task), float("-inf")
        while True:
            try:
                close_old_connections()
                if task() is True:
                    continue
            except Exception as error:
                if time.monotonic() > quiet_until:
                    quiet_until = time.monotonic() + _QUIET_SECONDS
                    logger.error("%s failed and will be tried again: %s", name, error, exc_info=not is_outage(error))
            pause = pause_seconds() if callable(pause_seconds) else pause_seconds
            if pause >= _SELDOM_SECONDS:  # a server has only so many connections for all the workers
                connection.close()
            time.sleep(pause)

    threading.Thread(target=forever, daemon=True).start()


def once_for_each(find_ids: Callable[[], Iterable[int]], start: Callable[[int], None]) -> Callable[[], None]:
    """Return a task that calls `start` with each id that it has not found before."""
    started: set[int] = set()

    def start_new_ones() -> None:
        for pk in set(find_ids()) - started:
            started.add(pk)
            start(pk)

    return start_new_ones


def wait_for_ever() -> None:
    """Keep the process alive for its tasks."""
    while not threading.Event().wait(1):  # on Windows, Ctrl-C does not interrupt an endless wait
        pass
