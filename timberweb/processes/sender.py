"""The sender role. Each line has a thread, so that a machine that hangs holds up no other."""

import threading
from functools import partial

from inspection.decisions.sending import Sender
from inspection.jobs.heartbeats import BEAT_SECONDS, beat
from inspection.models import Output

from .periodic import repeat

_PAUSE_SECONDS = 0.25


def send() -> None:
    """Send every line's decisions, also of lines that are set up later, until the process ends.

    The live demo's line is left out, since the demo sends to its stand-in by itself.
    """
    served: set[int] = set()

    def take_up_new_lines() -> None:
        for line_id in set(Output.objects.filter(line__synthetic=False).values_list("line", flat=True)) - served:
            served.add(line_id)
            repeat(Sender(line_id).take_turn, _PAUSE_SECONDS)

    repeat(partial(beat, "sender"), BEAT_SECONDS)
    repeat(take_up_new_lines, _PAUSE_SECONDS)
    while not threading.Event().wait(1):  # on Windows, Ctrl-C does not interrupt an endless wait
        pass
