"""Keep the record of decisions, which is also the queue that the sender works through.

A board gets its row in the transaction that stores it, and only if it has just passed a line's cameras. Nothing else
makes a row, so nothing that is later done to a board can move a machine.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from inspection.jobs import clock
from inspection.jobs.slices import in_slices
from inspection.models import Board, Decision, Image, Line, Output
from inspection.vision.image_files.naming import Place

MAX_LUG = 999_999_999
_LUG_IN_NAME = re.compile(r"(?<![0-9])([0-9]{1,9})[^0-9]*$")
_TEST_TIME = timedelta(seconds=8)  # for which a test message is tried
_PRUNED_AT_ONCE, _MOST_PRUNED = 500, 20_000


@dataclass(frozen=True)
class Passage:
    """How a board has just passed the cameras."""

    ended_at: datetime  # the moment of its last image, by this machine's clock
    lug: int | None = None


def lug_in(name: str) -> int | None:
    """Return the last number in a board's name, if it has one that fits a PLC's register."""
    found = _LUG_IN_NAME.search(name)
    return int(found[1]) if found else None


def open_decisions(line_id: int) -> QuerySet[Decision]:
    """Return the line's messages that have still to be sent, in their order."""
    return Decision.objects.filter(line=line_id, closed_at=None).order_by("id")


def expect_decision(
    line: Line, name: str, board: Board | None, passage: Passage, places: Collection[Place] = ()
) -> bool:
    """Give a new board its place among the line's messages, and return whether one will be sent.

    Call this in the transaction that stores the board. With no board, none of its images was sound. `places` are
    the face and number of each image.
    """
    if (output := Output.objects.select_for_update().filter(line=line, is_on=True).first()) is None:
        return False
    now = clock.now()
    imaged_at = now - max(timezone.now() - passage.ended_at, timedelta())
    if _has_had_its_message(output, name, places, now):
        return False
    decision = Decision(line=line, board=board, board_name=name, lug=passage.lug, imaged_at=imaged_at)
    decision.due_at = imaged_at + timedelta(milliseconds=output.deadline_ms)
    decision.expires_at = imaged_at + timedelta(seconds=output.expiry_seconds)
    if decision.expires_at <= now:
        decision.state, decision.closed_at = Decision.State.TOO_OLD, now
    else:
        decision.sequence = _next_sequence(line.pk)
    decision.save()
    return decision.closed_at is None


def _has_had_its_message(output: Output, name: str, places: Collection[Place], now: datetime) -> bool:
    """Tell whether these images are the rest of a board that is still on the line, although it is stored as another.

    That is so if a board of their name came with no sound image, or with none in any of their places.
    """
    own = Decision.objects.filter(line=output.line_id, board_name=name, expires_at__gt=now).values_list("board")
    recent = own.filter(closed_at__gt=now - timedelta(seconds=output.expiry_seconds))
    for (board_id,) in recent.union(own.filter(closed_at=None)):
        taken = Image.objects.filter(board=board_id).values_list("face", "number")
        if board_id is None or (places and set(places).isdisjoint(taken)):
            return True
    return False


def _next_sequence(line_id: int) -> int:
    return (Decision.objects.filter(line=line_id).aggregate(last=Max("sequence"))["last"] or 0) + 1


@transaction.atomic
def queue_test(line: Line) -> None:
    """Have the sender send a test message, unless one is on its way already. It need not be switched on."""
    Output.objects.select_for_update().get(line=line)
    now = clock.now()
    if not open_decisions(line.pk).filter(fallback=Decision.Fallback.TEST, expires_at__gt=now).exists():
        times = {"imaged_at": now, "due_at": now, "expires_at": now + _TEST_TIME}
        line.decisions.create(
            board_name="TEST", sequence=_next_sequence(line.pk), fallback=Decision.Fallback.TEST, **times
        )


def switch_off(outputs: QuerySet[Output]) -> None:
    """Switch the outputs off, and give up the messages that they have not sent. They may be in another database."""
    with transaction.atomic(outputs.db):
        unsent = Decision.objects.using(outputs.db).filter(line__in=list(outputs.values_list("line", flat=True)))
        outputs.filter(is_on=True).update(is_on=False)
        unsent.filter(closed_at=None).update(state=Decision.State.SWITCHED_OFF, closed_at=clock.now())


def prune_decisions() -> None:
    """Delete the old part of each line's record. The last message stays, since the next is numbered from it."""
    for output in Output.objects.all():
        until = clock.cautious_now() - timedelta(days=output.keep_days)
        old = Decision.objects.filter(line=output.line_id, closed_at__lt=until)
        ids = old.exclude(sequence=_next_sequence(output.line_id) - 1).values_list("pk", flat=True)[:_MOST_PRUNED]
        in_slices(list(ids), lambda some: Decision.objects.filter(pk__in=some).delete(), _PRUNED_AT_ONCE)
