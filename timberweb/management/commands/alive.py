"""The command that checks the health of a process that has no port."""

import socket
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inspection.jobs.heartbeats import living_roles


class Command(BaseCommand):
    help = "Exit with 0 if a process of this role is running on this machine: a health check for those with no port."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=("worker", "patch worker", "trainer", "watcher", "sender"))

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        if role not in living_roles(host=socket.gethostname()):
            raise CommandError(f"No {role} on {socket.gethostname()} has given a sign of life lately.")
