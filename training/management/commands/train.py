"""The command that trains a model in the foreground. A trainer also runs it, to carry out a queued run."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inspection.arguments import number_between
from inspection.management.failures import cannot_write
from inspection.storage.model_store import local_folder
from inspection.vision.nets.card import DECISION_RULES, TASKS
from inspection.vision.nets.model_folder import read_card
from inspection.vision.nets.networks import NETWORK_TITLES, NETWORKS_FOR
from training.catalogue.promotion import promote
from training.engine.errors import CannotTrain, NoWeights
from training.forms import IN_FULL, MAX_MINUTES, MAX_SEED, PATCH_SETS
from training.labelled_boards import labelled_batches
from training.models import Run
from training.runs.carry_out import carry_out
from training.runs.console import print_progress, print_scores
from training.runs.origins import ORIGINS, set_origin, weights_note
from training.runs.queueing import create_run, give_weights

_LAST = -1
_MINUTES = {"damage": 20.0, "species": 5.0}


class Command(BaseCommand):
    help = "Train a model on the stored labels, in the foreground."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("task", choices=TASKS)
        parser.add_argument("--net", choices=NETWORK_TITLES, help="default: strip for damage, small for species")
        parser.add_argument(
            "--minutes",
            type=number_between(0.01, MAX_MINUTES),
            help="of training (default: 20 for damage, 5 for species)",
        )
        parser.add_argument("--start", choices=ORIGINS, default="usual", help="the weights to start from")
        parser.add_argument(
            "--from-scratch", action="store_const", dest="start", const="random", help="the same as --start random"
        )
        parser.add_argument("--weights", type=Path, metavar="DIR", help="has ImageNet weights, in place of a download")
        parser.add_argument(
            "--layers",
            choices=IN_FULL,
            default="auto",
            help="of a patch network, that learn (default: all of a published one, the last of the small one)",
        )
        parser.add_argument("--combined", action="store_true", help="patches show any mechanical damage")
        parser.add_argument("--patches", choices=PATCH_SETS, default="clean", help="the patch set for species")
        parser.add_argument("--rule", choices=DECISION_RULES, default="mean", help="that decides a board's species")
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
                f"{run}: {run.minutes:g} minutes on {run.labelled_boards} boards, from {run.origin}. "
                f"Network: {run.network_title}."
            )
            if note := weights_note(run):
                self.stdout.write(note)
            try:
                model = carry_out(run, print_progress)
            finally:
                for reason in run.left_out:
                    self.stderr.write(f"Left out {reason}")
        except NoWeights as error:
            raise CommandError(f"{error} Use --weights DIR, or --start random to do without.") from None
        except CannotTrain as error:
            raise CommandError(error) from None
        except OSError as error:
            raise cannot_write(error, returncode=1) from None
        folder = local_folder(model)
        print_scores(read_card(folder))
        if options.out:
            shutil.copytree(folder, options.out, dirs_exist_ok=True)
        if options.activate:
            promote(model.task, model, None)
        self.stdout.write(f"{model} is stored{' and active' if options.activate else ', and not active'}.")

    def _run(self, options: Namespace) -> Run:
        """Return a new run, or the unfinished one that is to be resumed."""
        folder = str(options.weights.resolve()) if options.weights else ""
        if options.resume is None:
            return _new_run(options, folder)
        unfinished = Run.objects.filter(task=options.task, model=None).order_by("id")
        if (run := (unfinished if options.resume == _LAST else unfinished.filter(pk=options.resume)).last()) is None:
            raise CannotTrain("There is no such unfinished run to resume.")
        if folder or options.start == "random":
            give_weights(run, folder, options.start == "random")
            run.refresh_from_db()
        return run


def _new_run(options: Namespace, weights_folder: str) -> Run:
    networks, batches = NETWORKS_FOR[options.task], labelled_batches(options.task)
    if options.net not in (None, *networks):
        raise CommandError(f"For {options.task}, --net is one of {', '.join(networks)}.", returncode=2)
    run = Run(
        task=options.task,
        network=options.net or networks[0],
        minutes=options.minutes or _MINUTES[options.task],
        seed=int(options.seed),
        weights_folder=weights_folder,
        in_full=IN_FULL[options.layers],
        combined=options.combined,
        clean_only=options.patches == "clean",
        rule=options.rule,
        synthetic=batches.filter(synthetic=True).exists(),
    )
    set_origin(run, options.start)
    return create_run(run, batches)
