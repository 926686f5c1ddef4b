"""Let the boards that a machine is waiting for go before all other work.

A thread of each inspecting worker watches the database for them, so they wait neither for the broker nor for a long
job. A board that has missed its deadline is left to the ordinary queue, and so holds up none that can still make it.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import TypeVar

from django.db import connection

from inspection.models import Decision, Job, Output

from .clock import in_seconds, now
from .polling import wait_for_rows

Request = TypeVar("Request")
Result = TypeVar("Result")

_WAIT_SECONDS = 0.5
_LONGEST_YIELD_SECONDS = 1.0  # other work must go on, even on a line that is too fast for the computer

precedence = threading.RLock()  # held while a live board is inspected


def is_any_line_live() -> bool:
    """Tell whether any line sends decisions to a machine."""
    return Output.objects.filter(is_on=True).exists()


def next_live_job(needed_seconds: float) -> int | None:
    """Wait a moment for a board that can still meet its deadline, and return the id of its job.

    It is the most urgent one that has as much time left as is needed, or else the one with the most. A worker that is
    behind would otherwise always take a board that it is just too late for.
    """
    lines = list(Output.objects.filter(is_on=True).values_list("line", flat=True))
    if not lines:
        time.sleep(_WAIT_SECONDS)
        return None
    waiting = Decision.objects.filter(line__in=lines, closed_at=None, board__job__state=Job.State.WAITING)
    if not wait_for_rows(waiting.filter(due_at__gt=now()), _WAIT_SECONDS):
        return None
    timely = waiting.filter(due_at__gt=now(), board__job__not_before__lte=now())
    jobs = list(timely.order_by("due_at").values_list("board__job", "due_at"))
    feasible = (job for job, due_at in jobs if due_at > in_seconds(needed_seconds))
    return next(feasible, jobs[-1][0] if jobs else None)


def let_live_boards_pass() -> None:
    """Wait until no other thread of this process is inspecting a live board, but not for long."""
    if precedence.acquire(timeout=_LONGEST_YIELD_SECONDS):
        precedence.release()


def yielding_to_live_boards(task: Callable[[], object]) -> Callable[[], object]:
    """Wrap a periodic task so that it lets live boards pass before each query, unless it holds a transaction."""

    def after_live_boards(execute: Callable[..., object], *query: object) -> object:
        if not connection.in_atomic_block:
            let_live_boards_pass()
        return execute(*query)

    @wraps(task)
    def yielding() -> object:
        with connection.execute_wrapper(after_live_boards):
            return task()

    return yielding


def in_turn_with_live_boards(
    inspect: Callable[[Iterable[Request]], Iterator[Result]], requests: Iterable[Request]
) -> Iterator[Result]:
    """Inspect a job's boards. While a line is live they go singly, so that a live board waits for one at most."""
    if not is_any_line_live():
        yield from inspect(requests)
        return
    for request in requests:
        let_live_boards_pass()
        yield from inspect([request])
