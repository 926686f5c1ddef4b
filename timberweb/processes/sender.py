"""The sender role. Each line has a thread, so that a machine that hangs holds up no other."""

from functools import partial

from inspection.decisions.sending import Sender
from inspection.jobs.heartbeats import BEAT_SECONDS, beat
from inspection.models import Output

from .periodic import once_for_each, repeat, wait_for_ever

_PAUSE_SECONDS = 0.25


def send() -> None:
    """Send every line's decisions, also of lines that are set up later, until the process ends.

    The live demo's line is left out, since the demo sends to its stand-in by itself.
    """
    lines = once_for_each(lambda: Output.objects.filter(line__synthetic=False).values_list("line", flat=True), _serve)
    repeat(partial(beat, "sender"), BEAT_SECONDS)
    repeat(lines, _PAUSE_SECONDS)
    wait_for_ever()


def _serve(line_id: int) -> None:
    repeat(Sender(line_id).take_turn, _PAUSE_SECONDS)
