import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inspection.arguments import number_between
from inspection.services.model_store import activate, local_folder
from inspection.vision.card import read_card
from training.console import print_progress, print_scores
from training.engine.strip_run import CannotTrain
from training.services import carry_out, create_run, unfinished_run


class Command(BaseCommand):
    help = "Train a model on the stored labels, in the foreground."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("task", choices=["damage"])
        parser.add_argument("--net", choices=["strip"], default="strip")
        parser.add_argument(
            "--minutes", type=number_between(0.01, 10_000), default=30.0, help="of training (default: 30)"
        )
        parser.add_argument("--seed", type=lambda text: abs(int(text)), default=0)
        parser.add_argument("--out", type=Path, metavar="DIR", help="also write the model folder here")
        parser.add_argument("--resume", action="store_true", help="go on with the last unfinished run")
        parser.add_argument(
            "--activate", action="store_true", help="inspect new boards with the model once it is ready"
        )

    def handle(self, *args: Any, **values: Any) -> None:
        options = Namespace(**values)
        try:
            if options.out:
                options.out.mkdir(parents=True, exist_ok=True)
            run = unfinished_run() if options.resume else create_run(options.minutes, options.seed)
            self.stdout.write(
                f"{run}: {run.minutes:g} minutes on {run.entries.count()} boards. If it stops, --resume goes on."
            )
            model = carry_out(run, print_progress, self.stderr.write)
        except CannotTrain as error:
            raise CommandError(error) from None
        except OSError as error:
            raise CommandError(f"Cannot write {error.filename}: {error.strerror}.") from None
        folder = local_folder(model)
        print_scores(read_card(folder))
        if options.out:
            shutil.copytree(folder, options.out, dirs_exist_ok=True)
        if options.activate:
            activate(model)
        self.stdout.write(f"{model} is stored{' and active' if options.activate else ', and not active'}.")
