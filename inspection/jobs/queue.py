"""Create, publish and recover jobs."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from celery import current_app
from django.db import transaction
from django.db.models import Q

from inspection.models import Job

from . import clock
from .clock import in_seconds, now
from .lease import LEASE_SECONDS

logger = logging.getLogger(__name__)

INSPECTION_QUEUE = "inspection"
PATCHES_QUEUE = "patches"
TRAINING_QUEUE = "training"
QUEUES = INSPECTION_QUEUE, PATCHES_QUEUE, TRAINING_QUEUE
TASK_NAME = "run_job"
MAX_ATTEMPTS = 5
_FIRST_REMINDER_SECONDS, _LAST_REMINDER_SECONDS = 5, 50
_SWEEP_LIMIT = 200
_OUTAGE_SECONDS = 5
# No job is ever put off, or left unswept, for longer. A later time was written before the clock was set back.
_LONGEST_PAUSE_SECONDS, _LONGEST_UNSWEPT_SECONDS = 10, 60


@dataclass(frozen=True)
class Handler:
    """How jobs of one kind are run, described, given up and retried."""

    kind: str
    queue: str
    run: Callable[[Job], None]  # may be run again after any interruption; writes only inside `lease.holding`
    describe: Callable[[Job], tuple[str, str]]  # in words, and the address of its page
    give_up: Callable[[Job], None] = lambda job: None  # when it has failed for good, or is cancelled
    revive: Callable[[Job], None] = lambda job: None  # undoes that, for a retry


class Hopeless(Exception):
    """A job raises this when another attempt would not help."""


handlers: dict[str, Handler] = {}
_broker_away_until = float("-inf")


def register(handler: Handler) -> None:
    handlers[handler.kind] = handler


def enqueue(handler: Handler, urgent: bool = True, is_watched_for: bool = False) -> Job:
    """Create a job. Call this in the transaction that writes the job's input; the id is published when that commits.

    A job that workers watch the database for is published only if it still waits when the sweeper comes.
    """
    job = Job.objects.create(
        kind=handler.kind,
        queue=handler.queue,
        urgent=urgent,
        not_before=now(),
        due_at=in_seconds(_FIRST_REMINDER_SECONDS),
    )
    if not is_watched_for:
        transaction.on_commit(partial(_publish, job))
    return job


def postpone(job: Job, cause: str) -> None:
    """Put a job off because of an outage, which does not count as an attempt however long it lasts."""
    when = in_seconds(_OUTAGE_SECONDS)
    Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, token=job.token).update(
        state=Job.State.WAITING, token=None, error=cause, attempts=job.attempts - 1, not_before=when, due_at=when
    )


@transaction.atomic
def retry_or_give_up(job: Job, error: str, still: Mapping[str, object] | None = None, hopeless: bool = False) -> None:
    """Schedule another attempt at a failed job, or give it up after the last.

    Nothing happens if the job has changed hands since it was read, or no longer matches the filter `still`.
    """
    held = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, token=job.token, **still or {})
    job.error = error
    if job.attempts < MAX_ATTEMPTS and not hopeless:
        when = in_seconds(2 ** (job.attempts - 1) - 1)
        held.update(state=Job.State.WAITING, token=None, error=error, not_before=when, due_at=when, publications=0)
    elif held.update(state=Job.State.FAILED, token=None, error=error):
        handlers[job.kind].give_up(job)


@transaction.atomic
def cancel(job: Job) -> None:
    """Cancel an unfinished job. A worker that holds it finds its token gone, and stops."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=(Job.State.WAITING, Job.State.RUNNING))
    if unfinished.update(state=Job.State.CANCELLED, token=None):
        job.state = Job.State.CANCELLED
        handlers[job.kind].give_up(job)


@transaction.atomic
def retry(job: Job) -> None:
    """Queue a failed or cancelled job again, with all its attempts before it."""
    stopped = Job.objects.filter(pk=job.pk, state__in=(Job.State.FAILED, Job.State.CANCELLED))
    due_at = in_seconds(_FIRST_REMINDER_SECONDS)
    if stopped.update(state=Job.State.WAITING, attempts=0, error="", not_before=now(), due_at=due_at):
        handlers[job.kind].revive(job)
        transaction.on_commit(partial(_publish, job))


def sweep() -> None:
    """Take back jobs whose worker has gone silent, and publish again those that wait, less and less often."""
    _allow_for_clock_changes()
    expired = {"due_at__lte": now()}
    for job in Job.objects.filter(state=Job.State.RUNNING, **expired):
        logger.warning("The worker of %s has gone silent (%s)", job, handlers[job.kind].describe(job)[0])
        retry_or_give_up(job, "the worker stopped while working on it", expired)
    for job in Job.objects.filter(state=Job.State.WAITING, due_at__lte=now()).order_by("-urgent", "id")[:_SWEEP_LIMIT]:
        pause = min(_FIRST_REMINDER_SECONDS * 2 ** min(job.publications, 10), _LAST_REMINDER_SECONDS)
        unchanged = Job.objects.filter(pk=job.pk, state=Job.State.WAITING, due_at=job.due_at)
        if unchanged.update(due_at=in_seconds(pause), publications=job.publications + 1):
            _publish(job)


def _allow_for_clock_changes() -> None:
    """A clock that is set back must keep no job waiting, and one that is set ahead must take none from its worker."""
    running, waiting = Job.objects.filter(state=Job.State.RUNNING), Job.objects.filter(state=Job.State.WAITING)
    too_late = Q(due_at__gt=in_seconds(_LONGEST_UNSWEPT_SECONDS))
    has_just_jumped = clock.jumps.seconds_since_last() < LEASE_SECONDS / 2
    misdated = running.filter(too_late | Q(due_at__lte=now()) if has_just_jumped else too_late)
    if misdated.exists():  # here and below, so that the usual sweep takes no write lock
        misdated.update(due_at=in_seconds(LEASE_SECONDS))
    put_off = waiting.filter(too_late | Q(not_before__gt=in_seconds(_LONGEST_PAUSE_SECONDS)))
    if put_off.exists():
        put_off.update(not_before=now(), due_at=now())


def _publish(job: Job) -> None:
    """Send the job's id to the broker.

    Each try at a broker that is away takes time, so after one it is left alone for a while.
    """
    global _broker_away_until
    if time.monotonic() < _broker_away_until:
        return
    try:
        current_app.send_task(TASK_NAME, [job.pk], queue=job.queue, retry=False, ignore_result=True)
    except Exception as error:
        _broker_away_until = time.monotonic() + 2 * _OUTAGE_SECONDS
        logger.warning("Could not publish %s; workers will find it by themselves: %s", job, error)
