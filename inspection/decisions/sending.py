"""Send one line's decisions to its machine, in order and each under one sequence number.

The sender has a process of its own, so boards get their fallbacks while the worker is away. A message's content is
stored before it is sent. If the connection or the sender then dies, the machine is asked whether it has that number,
and only otherwise is the message sent again, as a fallback if it has become late.
"""

import logging
import time
import uuid
from datetime import timedelta

from django.db.models import Q

from inspection.jobs import clock
from inspection.jobs.polling import wait_for_rows
from inspection.models import Board, Decision, Output

from .content import MARGIN, content_of, is_late
from .links.link import ADDRESS_FIELDS, Link, LinkError, link_for
from .message import Message
from .record import open_decisions

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 1.0
HOLD_TIME = timedelta(seconds=6)  # after which a silent sender's line may be taken over
_RENEWAL_TIME = timedelta(seconds=2)
_MOST_COUNT = 32_767  # a heartbeat fits a PLC's smallest integer
_WAIT_SECONDS = 0.25  # the longest that a turn waits for something to do
_RETRY_SECONDS = 0.5
_CONFIRMATION_TIME, _CONFIRMATION_POLL_SECONDS = timedelta(seconds=1), 0.005
_NOT_CONFIRMED = "The machine does not confirm the messages."


class Sender:
    """Sends the decisions of one line. All that must outlive a restart is in the database."""

    def __init__(self, line_id: int) -> None:
        self._line_id, self._token = line_id, uuid.uuid4()
        self._link: Link | None = None
        self._count, self._next_beat = 0, 0.0

    def __repr__(self) -> str:
        return f"sender of line {self._line_id}"

    def take_turn(self) -> bool:
        """Send the next message or wait a moment for it. Returns False if the line has nothing to send for now."""
        output = Output.objects.select_related("line").filter(line=self._line_id).first()
        decision = open_decisions(self._line_id).first()
        if output is None or not (output.is_on or decision) or not self._hold(output):
            self.close()
            return False
        try:
            if decision and decision.expires_at <= clock.now():
                self._give_up_expired()
            else:
                self._work(output, decision)
        except LinkError as error:
            self.close()
            self._report(output, str(error))
            time.sleep(_RETRY_SECONDS)
        except BaseException:
            self.close()  # so that the heartbeat stops too
            raise
        return True

    def close(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()

    def _hold(self, output: Output) -> bool:
        """Take or renew the right to send for this line, which only one sender has at a time."""
        now = clock.now()
        is_fresh = output.seen_at is not None and abs(now - output.seen_at) < _RENEWAL_TIME
        if is_fresh:
            return output.sender == self._token
        is_free = Q(sender=self._token) | Q(seen_at=None) | ~Q(seen_at__range=(now - HOLD_TIME, now + HOLD_TIME))
        return bool(Output.objects.filter(is_free, pk=output.pk).update(sender=self._token, seen_at=now))

    def _give_up_expired(self) -> None:
        now = clock.now()
        expired = open_decisions(self._line_id).filter(expires_at__lte=now)
        expired.update(state=Decision.State.UNDELIVERED, closed_at=now)

    def _work(self, output: Output, decision: Decision | None) -> None:
        if self._link and any(getattr(self._link.output, name) != getattr(output, name) for name in ADDRESS_FIELDS):
            self.close()
        if self._link is None:
            self._link, self._next_beat = link_for(output), 0.0  # by its answer, a broker has also said what was taken
            self._link.connect()
            return  # that took time, so all is read again
        link = self._link
        if output.is_on and time.monotonic() >= self._next_beat:
            self._count, self._next_beat = self._count % _MOST_COUNT + 1, time.monotonic() + HEARTBEAT_SECONDS
            link.beat(self._count)
        if decision is None:
            self._report(output, "")
            wait_for_rows(open_decisions(self._line_id), _WAIT_SECONDS)
            return
        decision.line = output.line
        if decision.state == Decision.State.SENDING and link.last_taken() == decision.sequence:
            self._note_sent(output, decision)
        elif self._settle(output, decision):
            self._deliver(link, output, decision)

    def _settle(self, output: Output, decision: Decision) -> bool:
        """Store what the message says, and return whether it may be sent now. It waits a moment for the verdict."""
        if decision.board_id and not is_late(decision):
            seconds = min(_WAIT_SECONDS, (decision.due_at - MARGIN - clock.now()).total_seconds())
            wait_for_rows(Board.objects.filter(pk=decision.board_id, job__isnull=False), seconds, exist=False)
        if (content := content_of(decision, output)) is None:
            return False
        for name, value in vars(content).items():
            setattr(decision, name, value)
        own = Decision.objects.filter(pk=decision.pk, closed_at=None, line__output__sender=self._token)
        if not own.update(state=Decision.State.SENDING, **vars(content)):
            return False
        # Storing it may have had to wait for the database.
        return clock.now() < decision.expires_at if decision.fallback else not is_late(decision)

    def _deliver(self, link: Link, output: Output, decision: Decision) -> None:
        message = Message.of(decision)
        link.send(message)
        if output.is_confirmed and not _is_confirmed(link, message):
            if message.fallback:
                raise LinkError(_NOT_CONFIRMED)
            # Connecting again takes time, for which the decision would lie in the PLC past its deadline.
            self._report(output, _NOT_CONFIRMED)
            return
        free_at = time.monotonic() + (0 if output.is_confirmed else link.hold_seconds)
        self._note_sent(output, decision)
        time.sleep(max(0, free_at - time.monotonic()))

    def _note_sent(self, output: Output, decision: Decision) -> None:
        Decision.objects.filter(pk=decision.pk).update(state=Decision.State.SENT, closed_at=clock.now())
        self._report(output, "")

    def _report(self, output: Output, problem: str) -> None:
        if problem != output.problem:
            logger.warning("Decisions of %s: %s", output.line, problem or "The machine is back.")
            Output.objects.filter(pk=output.pk).update(problem=problem)


def _is_confirmed(link: Link, message: Message) -> bool:
    """Wait a moment, and never past a decision's deadline, for the machine to take the message."""
    until = min(message.valid_until, clock.now() + _CONFIRMATION_TIME)
    while link.last_taken() != message.sequence:
        if clock.now() > until:
            return False
        time.sleep(_CONFIRMATION_POLL_SECONDS)
    return True
