"""The worker roles: a Celery worker, and beside it the sweeper that finds what the broker has lost."""

from collections.abc import Sequence
from functools import partial

from inspection.jobs.heartbeats import BEAT_SECONDS, beat, forget_the_long_silent
from inspection.jobs.live import yielding_to_live_boards
from inspection.jobs.periodic import periodic_tasks
from inspection.jobs.pruning import prune_jobs
from inspection.jobs.queue import INSPECTION_QUEUE, TRAINING_QUEUE, sweep
from inspection.jobs.tasks import run_live, run_undelivered
from inspection.judging.inspecting import warm_up
from inspection.vision.nets.gpu import describe_devices
from timberweb.celery_app import app

from . import broker
from .periodic import repeat

_SWEEP_SECONDS = 2.0
_PRUNE_SECONDS = 30.0
_LIVE_PAUSE_SECONDS = 0.02


def work(queues: Sequence[str]) -> None:
    """Take jobs from these queues until the process ends. A worker that inspects also runs the periodic tasks."""
    inspects, trains = INSPECTION_QUEUE in queues, TRAINING_QUEUE in queues
    role = "worker" if inspects else "trainer" if trains else "patch worker"
    device = describe_devices(inspects, trains)
    repeat(partial(beat, role, device, queues), BEAT_SECONDS)
    if inspects:
        warm_up()
        repeat(run_live, _LIVE_PAUSE_SECONDS)
        for task, seconds in (*periodic_tasks.items(), (forget_the_long_silent, 3600), (prune_jobs, _PRUNE_SECONDS)):
            repeat(yielding_to_live_boards(task), seconds)
    for upkeep in (sweep, broker.prune, partial(run_undelivered, queues)):
        repeat(upkeep, _SWEEP_SECONDS)
    # The solo pool can run a task twice; threads do not.
    app.Worker(
        pool_cls="threads",
        concurrency=1,
        queues=list(queues),
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
