"""Run jobs, whether the one Celery task delivers their ids or an idle worker finds them in the table."""

import logging
import threading
import time
from collections import deque
from collections.abc import Sequence

from celery import shared_task
from django.db import close_old_connections, connection

from inspection.models import Job

from .clock import in_seconds, now
from .failures import in_plain_words
from .lease import LeaseLost, claim, holding, renewing
from .live import next_live_job, precedence
from .outages import is_outage
from .queue import TASK_NAME, Hopeless, handlers, postpone, retry_or_give_up

logger = logging.getLogger(__name__)

_DELIVERY_SECONDS = 2.0
_OUTAGE_PAUSE_SECONDS = 1.0
_live_seconds: deque[float] = deque(maxlen=3)  # that the last live boards took
_busy = threading.Lock()  # one job at a time, since a job uses every core


@shared_task(name=TASK_NAME)
def run_job(job_id: int) -> None:
    with _busy:
        close_old_connections()
        try:
            run_in_turn(job_id)
        except Exception as error:
            if not is_outage(error):
                raise
            logger.warning("Could not take up job %s, which goes on waiting: %s", job_id, error)


def run_undelivered(queues: Sequence[str]) -> bool:
    """Run one job that the broker has not delivered, and return whether there was any.

    An idle worker calls this, so that work goes on while the broker is away.
    """
    waiting = Job.objects.filter(state=Job.State.WAITING, queue__in=queues)
    job = waiting.filter(not_before__lte=in_seconds(-_DELIVERY_SECONDS)).order_by("-urgent", "id").first()
    if job is None or not _busy.acquire(blocking=False):
        return False
    try:
        run_in_turn(job.pk)
    finally:
        _busy.release()
    return True


def run_live() -> bool:
    """Run the job of a board that a machine is waiting for, beside any other job. Returns whether there was one."""
    if (job_id := next_live_job(max(_live_seconds, default=0))) is None:
        return False
    started = time.monotonic()
    with precedence:
        _run(job_id)
    _live_seconds.append(time.monotonic() - started)
    return True


def run_in_turn(job_id: int) -> None:
    """Run a job when its turn has come.

    Brokers deliver in order of arrival, so a job that can wait first lets urgent ones pass.
    """
    if patient := Job.objects.filter(pk=job_id, state=Job.State.WAITING, urgent=False).first():
        urgent = Job.objects.filter(queue=patient.queue, state=Job.State.WAITING, urgent=True).order_by("id")
        while first := urgent.filter(not_before__lte=now()).first():
            _run(first.pk)
    _run(job_id)


def _run(job_id: int) -> None:
    if (job := claim(job_id)) is None:
        return
    started = time.monotonic()
    try:
        with renewing(job):
            handlers[job.kind].run(job)
        with holding(job):
            Job.objects.filter(pk=job.pk).update(state=Job.State.DONE, token=None, error="")
        logger.info("Finished %s in %.1f s", job, time.monotonic() - started)
    except LeaseLost:
        logger.warning("%s was cancelled, or another worker has taken it over", job)
    except Hopeless as error:
        logger.warning("Gave up %s: %s", job, error)
        retry_or_give_up(job, str(error), hopeless=True)
    except Exception as error:
        if is_outage(error):
            logger.warning("%s has to wait: %s", job, error)
            _put_back(job, in_plain_words(error))
        else:
            logger.exception("Attempt %s at %s failed (%s)", job.attempts, job, handlers[job.kind].describe(job)[0])
            retry_or_give_up(job, in_plain_words(error))


def _put_back(job: Job, cause: str) -> None:
    """Postpone the job as soon as the database can be written again. No other job could be done before that."""
    while True:
        try:
            return postpone(job, cause)
        except Exception as error:
            if not is_outage(error):
                raise
        connection.close()
        time.sleep(_OUTAGE_PAUSE_SECONDS)
