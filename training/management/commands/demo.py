"""The command that fills an installation with synthetic data, or removes that again."""

from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.urls import reverse

from inspection.models import Batch
from training.demo.live import live_line
from training.demo.removal import remove_demo


class Command(BaseCommand):
    help = "Fill an empty installation with synthetic boards, labels and models."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--remove", action="store_true", help="remove them again")
        action.add_argument("--live", action="store_true", help="start Timberweb, and run a synthetic line through it")
        parser.add_argument("--port", type=int, default=8000, help="of the pages, with --live")

    def handle(self, *args: Any, remove: bool, live: bool, port: int, **options: Any) -> None:
        if not remove and Batch.with_deleted.filter(synthetic=False).exists():
            raise CommandError("This installation has real boards. Set TIMBERWEB_DATA to a new folder for the demo.")
        if live:
            self._run_live(port)
            return
        remove_demo()
        if remove:
            self.stdout.write("The synthetic boards and models are removed.")
            return
        from training.demo.filling import fill

        fill(self.stdout.write)
        self.stdout.write("Done. Start Timberweb to look around. A button on every page removes the synthetic data.")

    def _run_live(self, port: int) -> None:
        """Run Timberweb with no sender, so that only the demo's own stand-in is ever sent anything."""
        self.stdout.write("Setting a synthetic line up")
        with live_line() as secret:
            address = f"http://127.0.0.1:{port}{reverse('linked-screen', args=[secret])}"
            self.stdout.write(f"Watch it on the operator's screen. A roller goes bad within a few minutes.\n{address}")
            roles = [f"--only={role}" for role in ("web", "worker", "trainer", "watcher")]
            call_command("start", *roles, port=port)
