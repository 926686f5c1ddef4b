import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inspection.arguments import number_between
from inspection.services.model_store import active_model, local_folder
from inspection.vision.card import read_card
from training.console import print_progress, print_scores
from training.errors import CannotTrain
from training.forms import MAX_MINUTES, MAX_SEED
from training.models import Run
from training.services.carry_out import carry_out
from training.services.promotion import promote
from training.services.runs import create_run

_LAST = -1


class Command(BaseCommand):
    help = "Train a model on the stored labels, in the foreground."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("task", choices=["damage"])
        parser.add_argument("--net", choices=["strip"], default="strip")
        parser.add_argument(
            "--minutes", type=number_between(0.01, MAX_MINUTES), default=20.0, help="of training (default: 20)"
        )
        parser.add_argument("--from-scratch", action="store_true", help="and not from the active model")
        parser.add_argument("--seed", type=number_between(0, MAX_SEED), default=0)
        parser.add_argument("--out", type=Path, metavar="DIR", help="also write the model folder here")
        parser.add_argument(
            "--resume",
            type=int,
            nargs="?",
            const=_LAST,
            metavar="RUN",
            help="go on with an unfinished run (default: the last)",
        )
        parser.add_argument(
            "--activate", action="store_true", help="inspect new boards with the model once it is ready"
        )

    def handle(self, *args: Any, **values: Any) -> None:
        options = Namespace(**values)
        try:
            if options.out:
                options.out.mkdir(parents=True, exist_ok=True)
            run = self._run(options)
            self.stdout.write(
                f"{run}: {run.minutes:g} minutes on {run.labelled_boards} boards, from {run.start or 'scratch'}."
            )
            try:
                model = carry_out(run, print_progress)
            finally:
                for reason in run.left_out:
                    self.stderr.write(f"Left out {reason}")
        except CannotTrain as error:
            raise CommandError(error) from None
        except OSError as error:
            raise CommandError(f"Cannot write {error.filename}: {error.strerror}.") from None
        folder = local_folder(model)
        print_scores(read_card(folder))
        if options.out:
            shutil.copytree(folder, options.out, dirs_exist_ok=True)
        if options.activate:
            promote(model, None)
        self.stdout.write(f"{model} is stored{' and active' if options.activate else ', and not active'}.")

    def _run(self, options: Namespace) -> Run:
        if options.resume is None:
            return create_run(
                options.minutes, int(options.seed), None if options.from_scratch else active_model("damage")
            )
        unfinished = Run.objects.filter(model=None).order_by("id")
        if (run := (unfinished if options.resume == _LAST else unfinished.filter(pk=options.resume)).last()) is None:
            raise CannotTrain("There is no such unfinished run to resume.")
        return run
