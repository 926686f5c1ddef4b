"""The command that verifies a backup and restores it."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils import timezone

from inspection.jobs.heartbeats import SILENT_SECONDS, living_roles
from inspection.mill import restore_pause
from inspection.models import Board, Output
from timberweb.backups import restoring
from timberweb.backups.archive import BackupError
from timberweb.backups.writing import back_up_database


class Command(BaseCommand):
    help = "Verify a backup, and fill this installation from it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--replace", action="store_true", help="what this installation holds, without asking")
        parser.add_argument("--check", action="store_true", help="only verify the file")
        parser.add_argument(
            "--resume", action="store_true", help="take over the line: do not pause watched folders, mail and retention"
        )

    def handle(self, *args: Any, file: Path, replace: bool, check: bool, resume: bool, **options: Any) -> None:
        try:
            with file.open("rb") as opened:
                header = restoring.check(opened, file)
                self.stdout.write(f"{file} is sound. Timberweb {header.release} made it at {header.created_at}.")
                if check:
                    return
                if not restoring.is_empty():
                    self._make_way(replace)
                restoring.restore(opened, file, header, resume)
        except OSError as error:
            raise CommandError(
                f"Cannot read {file}: {error.strerror}." if error.errno else error, returncode=2
            ) from None
        except BackupError as error:
            raise CommandError(error) from None
        self.stdout.write(f"Boards restored: {Board.objects.count()}.")
        if Output.objects.exists():
            self.stdout.write("No decision goes to a machine until an administrator switches it on, line by line.")
        if restore_pause.is_paused():
            self.stdout.write(
                "Watched folders, mail, webhooks and the removal of images are paused. If this installation is to "
                "take over the line, sign in as an administrator and choose Resume."
            )

    def _make_way(self, replace: bool) -> None:
        """Get the user's agreement to replace this installation, and keep a backup of its database."""
        warning = f"This installation is not empty (boards: {Board.objects.count()}), and restoring replaces all of it."
        if not (replace or (sys.stdin.isatty() and input(f"{warning} Type yes to go on: ").strip() == "yes")):
            raise CommandError(f"{warning} Nothing has been changed. Give --replace, or use an empty installation.")
        if living_roles():
            raise CommandError(f"Timberweb is running. Stop it on every machine, and wait {SILENT_SECONDS:.0f} s.")
        kept = back_up_database(f"before-restore-{timezone.localtime():%Y%m%d-%H%M%S}")
        self.stdout.write(f"The database that is replaced is kept as {kept}.")
