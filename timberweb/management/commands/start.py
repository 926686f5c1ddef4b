"""The command that runs one role in this process, or several as supervised children."""

import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inspection.jobs import clock
from inspection.jobs.queue import INSPECTION_QUEUE, PATCHES_QUEUE, TRAINING_QUEUE
from timberweb.processes import broker, machines, sender, supervisor, watcher, web, worker
from timberweb.processes.periodic import repeat

ROLES = "web", "worker", "trainer", "watcher", "sender"
_WORKER_QUEUES = INSPECTION_QUEUE, PATCHES_QUEUE
_CLOCK_SECONDS = 10
# A live board takes Python's lock hundreds of times, and by default a busy thread would keep it waiting 5 ms each time.
_SWITCH_SECONDS = 0.0005


class Command(BaseCommand):
    help = "Run the web application and its workers, or just some of them."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="0.0.0.0 opens it to the network (default: this computer only)"
        )
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--only",
            action="append",
            choices=ROLES,
            metavar="ROLE",
            help="web, worker, trainer, watcher or sender; repeatable",
        )
        parser.add_argument("--queue", choices=_WORKER_QUEUES, help="the only jobs that the worker takes")

    def handle(
        self, *args: Any, host: str, port: int, only: list[str] | None, queue: str | None, **options: Any
    ) -> None:
        roles = set(only or ROLES)
        if queue and "worker" not in roles:
            raise CommandError("--queue is for the role worker.", returncode=2)
        if "web" in roles:
            try:
                web.check_address(host, port)
            except (OSError, OverflowError) as error:
                raise CommandError(
                    f"Cannot listen on {host} port {port}: {error}. Choose another with --port."
                ) from None
        broker.create()
        if len(roles) == 1:
            return _run_role(roles.pop(), host, port, queue)
        own = {"web": ["--host", host, "--port", str(port)], "worker": ["--queue", queue] if queue else []}
        supervisor.supervise({role: ["start", "--only", role, *own.get(role, ())] for role in ROLES if role in roles})


def _run_role(role: str, host: str, port: int, queue: str | None) -> None:
    machines.release_locks_when_silent(is_worker=role in ("worker", "trainer"))
    sys.setswitchinterval(_SWITCH_SECONDS)
    repeat(clock.set_by_database, _CLOCK_SECONDS)
    if role == "web":
        web.serve(host, port)
    elif role == "watcher":
        watcher.watch()
    elif role == "sender":
        sender.send()
    elif role == "trainer":
        worker.work([TRAINING_QUEUE])
    else:
        worker.work([queue] if queue else _WORKER_QUEUES)
