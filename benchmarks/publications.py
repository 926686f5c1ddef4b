"""Run the experiments of the two publications, record their results, and write the page that shows them.

python -m benchmarks.publications SOFTWOOD SPECIES WORK_FOLDER [--minutes 5] [--only PATTERN...]

The command can be stopped and started again. Each result is recorded as soon as it is there.
"""

import argparse
import json
from collections import Counter
from dataclasses import asdict, replace
from datetime import date
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

from inspection.formats.files import read_image_file
from inspection.vision.classes import OTHER_DAMAGE, ROLLER_MARKS
from inspection.vision.nets.card import DECISION_RULES, DamagePatchCard, SpeciesCard
from inspection.vision.nets.model_folder import count_parameters
from training.engine.errors import NoWeights
from training.engine.evaluation import figures, tally
from training.engine.evaluation.species_tally import PATCH_COUNTS
from training.engine.patches import patch_snapshot
from training.engine.patches.patch_labels import CLEAR, DAMAGED
from training.engine.patches.patch_run import PatchPlan, train_patches
from training.engine.pretrained import find_weights
from training.engine.snapshot import MM_PER_PX
from training.publications import experiments
from training.publications.experiments import EXPERIMENTS, RESULTS_FILE, Result, read_results
from training.runs.starter import softwood_faces

from .publication_data import SPLITS, long_boards, with_painted_damage
from .publication_page import PAGE, page_text
from .workbench import Workbench, species_boards, write_species_snapshot

_DAMAGE = {experiments.PERIODIC: (ROLLER_MARKS,), experiments.COMBINED: (ROLLER_MARKS, OTHER_DAMAGE)}
_TRIAL_BOARDS, _TRIAL_SPECIES = {"train": 3, "val": 1, "test": 1}, 3


class Runner:
    """Trains and scores the experiments. Those on one set share its snapshot."""

    def __init__(self, options):
        self.options, self.bench = options, Workbench(options.work / "trial" if options.trial else options.work)

    def lacks_weights(self, experiment):
        """Tell whether an experiment must do without the ImageNet weights that it calls for.

        A whole network can still learn from random weights. A frozen trunk cannot, so that raises NoWeights.
        """
        if experiment.from_species:
            return self.lacks_weights(_species_model_of(experiment))
        if experiment.network == experiments.NOTHING or experiment.is_from_scratch:
            return False
        try:
            self.weights(experiment)
        except NoWeights:
            if not experiment.in_full:
                raise
            return True
        return False

    def weights(self, experiment):
        return find_weights(experiment.network, self.options.work / "weights", self.options.weights)

    def result(self, experiment, lacks_weights):
        """Run an experiment, or what is left of it."""
        folder = None if experiment.network == experiments.NOTHING else self.model(experiment, lacks_weights)
        if experiment.is_for_damage:
            faces = self.faces(experiment.data_set, ["test"])
            scores = figures.Scores(self.bench.score_damage(folder, faces, _DAMAGE[experiment.data_set]))
            measures, values = _damage_figures(scores, experiment.data_set)
        else:
            boards = [board for board in self.boards(experiment.data_set) if board.split == "test"]
            scores = figures.Scores(self.bench.score_species(folder, boards))
            measures, values = _species_figures(scores, sorted({board.species for board in boards}))
        minutes = self.options.minutes if folder else 0
        if folder:
            values |= {"millions": count_parameters(folder) / 1e6, "training s": 60 * minutes}
        found = {key: figure for key, measure in measures.items() if (figure := scores.figure(measure))}
        values |= {key: figure.value for key, figure in found.items()}
        return Result(
            date.today().isoformat(),
            minutes,
            self.bench.device,
            len(scores.tallies),
            {key: round(value, 4) for key, value in values.items()},
            {key: [round(figure.low, 3), round(figure.high, 3)] for key, figure in found.items()},
            lacks_weights,
        )

    def model(self, experiment, lacks_weights):
        def train(*paths):
            plan = PatchPlan(_card(experiment), self.options.minutes, in_full=experiment.in_full)
            if experiment.from_species:
                plan = replace(plan, start=self.model(_species_model_of(experiment), lacks_weights))
            elif not (experiment.is_from_scratch or lacks_weights):
                plan = replace(plan, weights=self.weights(experiment))
            snapshot = self.bench.snapshot(experiment.data_set, partial(self.write_snapshot, experiment.data_set))
            train_patches(plan, snapshot, *paths)

        start = ", from random weights" if lacks_weights else ""
        return self.bench.model(f"{experiment.name}, {self.options.minutes:g} min{start}", train)

    def write_snapshot(self, data_set, folder):
        if data_set in _DAMAGE:
            examples = patch_snapshot.damage_examples(self.faces(data_set, ["train", "val"]), _DAMAGE[data_set], (), [])
            patch_snapshot.write_patch_snapshot(examples, folder)
        else:
            write_species_snapshot(self.boards(data_set), data_set != experiments.LONG_ALL, read_image_file, folder)

    def faces(self, data_set, splits):
        faces = (face for face in softwood_faces(self.options.softwood) if face.split in splits)
        if self.options.trial:
            faces = _first_few((face for face in faces if _has_roller_marks(face)), lambda face: None)
        return map(with_painted_damage, faces) if data_set == experiments.COMBINED else faces

    def boards(self, data_set):
        if data_set != experiments.END_GRAIN:
            splits = list(Counter(_TRIAL_BOARDS).elements()) if self.options.trial else SPLITS
            return species_boards(long_boards(self.bench.work / "long boards", splits))
        boards = species_boards(self.options.species / "boards.csv")
        if self.options.trial:
            names = sorted({board.species for board in boards})[:_TRIAL_SPECIES]
            return list(_first_few((one for one in boards if one.species in names), lambda board: board.species))
        return boards


def _species_model_of(experiment):
    return replace(experiment, data_set=experiments.END_GRAIN, from_species=False)


def is_as_good(earlier, minutes, lacks_weights):
    """Tell whether an earlier result is worth as much as a new run would be. ImageNet weights count before time."""
    if earlier.lacked_weights != lacks_weights:
        return lacks_weights
    return earlier.minutes >= minutes or not earlier.minutes


def _has_roller_marks(face):
    return any(shape.defect == ROLLER_MARKS for shape in face.shapes[0])


def _first_few(boards, kind_of):
    """Yield the boards of a trial: the first few of each kind in each split."""
    taken = Counter()
    for board in boards:
        taken[kind_of(board), board.split] += 1
        if taken[kind_of(board), board.split] <= _TRIAL_BOARDS[board.split]:
            yield board


def _card(experiment):
    name, network = experiment.name, experiment.network
    if experiment.is_for_damage:
        return DamagePatchCard(name, network=network, classes=_DAMAGE[experiment.data_set], mm_per_px=MM_PER_PX)
    clean_only = experiment.data_set != experiments.LONG_ALL
    return SpeciesCard(name, network=network, classes=(), side_px=0, clean_only=clean_only, rule="mean")


def _damage_figures(scores, data_set):
    """Return the measures that get an interval, and the values of those that do not, both by their keys."""
    is_combined = data_set == experiments.COMBINED
    accuracy, jaccard, iou, flagged, missed = figures.ALL_DAMAGE if is_combined else figures.ROLLER_MARKS

    def total(key):
        return scores.total(tally.COMBINED + key if is_combined else key)

    values = {f"jaccard from {step}": total(f"jaccard from {step}") / total("faces") for step in range(0, 101, 5)}
    for truth in (CLEAR, DAMAGED):
        said = {answer: total(tally.cell_key("patch", truth, answer)) for answer in (CLEAR, DAMAGED)}
        values[f"{truth} right"] = said[truth] / max(1, sum(said.values()))
    values |= {"falsely flagged": scores.figure(flagged).value, "missed": scores.figure(missed).value}
    values["patch ms"] = scores.total("ms") / total("patches")
    return {"accuracy": accuracy, "jaccard": jaccard, "iou": iou}, values


def _species_figures(scores, species):
    """Return the same for species."""
    measures = dict(zip(("accuracy", "f1", *DECISION_RULES), figures.published_species_measures(species), strict=True))
    keys = [f"{what} with {count}" for what in ("right", "ms") for count in PATCH_COUNTS]
    values = {key: scores.total(key) / scores.total("boards") for key in keys}
    values["patch ms"] = scores.total(f"ms with {max(PATCH_COUNTS)}") / scores.total("patches")
    return measures, values


def record(changes):
    """Store these results, or forget those given as None, and write the page. Runs side by side take turns."""
    with FileLock(Path(gettempdir()) / "timberweb-publications.lock"):
        results = {name: result for name, result in sorted((read_results() | changes).items()) if result}
        lines = [f" {json.dumps(name)}: {json.dumps(asdict(result))}" for name, result in results.items()]
        RESULTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        PAGE.write_text(page_text(results), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("softwood", "species", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--minutes", type=float, default=5, help="of training, for each run")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN", help="of names, such as '*-frozen'")
    parser.add_argument("--again", action="store_true", help="forget the chosen results first")
    parser.add_argument("--weights", type=Path, help="a folder of ImageNet weights, in place of downloads")
    parser.add_argument("--trial", action="store_true", help="use a few boards, and record nothing")
    options = parser.parse_args()
    chosen = [one for one in EXPERIMENTS if any(fnmatch(one.name, pattern) for pattern in options.only)]
    if not chosen:
        parser.error(f"--only fits no experiment. They are {', '.join(one.name for one in EXPERIMENTS)}.")
    if not options.trial:
        record({one.name: None for one in chosen if options.again})
    runner = Runner(options)
    for experiment in chosen:
        earlier = None if options.trial else read_results().get(experiment.name)
        if earlier and is_as_good(earlier, options.minutes, lacks_weights=False):
            continue
        try:
            lacks_weights = runner.lacks_weights(experiment)
            if earlier and is_as_good(earlier, options.minutes, lacks_weights):
                continue
            result = runner.result(experiment, lacks_weights)
        except NoWeights as error:
            print(f"{experiment.name}: not run. {error}", flush=True)
            continue
        print(f"{experiment.name}: patch accuracy {result.figures['accuracy']:.3f}", flush=True)
        if not options.trial:
            record({experiment.name: result})


if __name__ == "__main__":
    main()
