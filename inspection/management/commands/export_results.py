"""The command that writes the stored boards' results as JSON or CSV."""

from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inspection.formats.report import open_writers
from inspection.judging.amounts import board_figures, figures_of
from inspection.judging.result_records import stored_record
from inspection.management.failures import cannot_write
from inspection.models import Board, Image


class Command(BaseCommand):
    help = "Write the stored boards' current results, in the same shape as `inspect`."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", type=Path, metavar="FILE")
        parser.add_argument("--csv", type=Path, metavar="FILE")

    def handle(self, *args: Any, json: Path | None, csv: Path | None, **options: Any) -> None:
        if not (json or csv):
            raise CommandError("Give --json FILE, --csv FILE or both.", returncode=2)
        boards = (
            Board.objects.order_by("id").select_related("batch__line", "verdict__inspection").prefetch_related("images")
        )
        written = waiting = 0
        with ExitStack() as files:
            try:
                writers = open_writers(json, csv, files)
            except OSError as error:
                raise cannot_write(error) from None
            for board in boards.annotate(**board_figures()).iterator(chunk_size=200):
                if board.job_id or board.verdict is None:
                    waiting += 1
                    continue
                record = stored_record(board) | figures_of(board)
                for writer in writers:
                    writer.add(record)
                written += 1
            for writer in writers:
                writer.finish(
                    Image.objects.filter(batch__deleted_at=None).exclude(refusal="").values_list("path", "refusal")
                )
        self.stdout.write(f"Boards written: {written}.")
        if waiting:
            self.stderr.write(f"Boards left out because they wait for inspection: {waiting}.")
