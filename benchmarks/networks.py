"""Train the default networks, and find what the species network needs of its boards and of a camera.

python -m benchmarks.networks SOFTWOOD SPECIES WORK_FOLDER [--only PART...]

Finished runs are kept in the work folder, so the command can be stopped and started again. The published networks are
in `benchmarks.publications`.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from inspection.formats.files import read_image_file
from inspection.vision.classes import CLASSES, ROLLER_MARKS
from inspection.vision.nets.card import SpeciesCard
from inspection.vision.nets.model_folder import STARTER_FOLDER
from inspection.vision.nets.networks import SMALL
from training.engine.evaluation import figures
from training.engine.patches.patch_run import PatchPlan, train_patches
from training.engine.pretrained import find_weights
from training.engine.segmentation.strip_run import Plan, train_strip
from training.engine.snapshot import write_snapshot
from training.runs.starter import softwood_faces

from . import learning
from .workbench import Workbench, species_boards, through, write_species_snapshot

STUDY_MINUTES = 0.5
LEFT_OUT_SETS = 3


def coarser(share):
    return lambda pixels: cv2.resize(pixels, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)


def dimmer(share):
    """Return a camera with that share of the light, and the noise of a sensor that reads to within two grey levels."""
    return lambda pixels: (
        (pixels * share + np.random.default_rng(0).normal(0, 2, pixels.shape)).clip(0, 255).astype("B")
    )


def blurred(sigma_px):
    return lambda pixels: cv2.GaussianBlur(pixels, (0, 0), sigma_px)


CAMERAS = {
    "half the resolution": coarser(0.5),
    "a quarter of the resolution": coarser(0.25),
    "80% of the light": dimmer(0.8),
    "half the light": dimmer(0.5),
    "blur of 0.7 px": blurred(0.7),
    "blur of 2 px": blurred(2),
}


class Parts:
    """The parts of the benchmark. Each prints one table."""

    def __init__(self, options):
        self.options, self.bench = options, Workbench(options.work)
        self.all_boards = species_boards(options.species / "boards.csv")
        self.test_boards = [board for board in self.all_boards if board.split == "test"]

    def damage(self):
        """Score the strip network on roller marks, trained from random weights and as it is included."""
        faces = list(softwood_faces(self.options.softwood))
        learned, reported = ([face for face in faces if (face.split == "test") == is_test] for is_test in (0, 1))
        snapshot = self.bench.snapshot("strips", partial(write_snapshot, learned))
        trained = self.bench.model(
            "strip", partial(train_strip, Plan("strip", CLASSES, self.options.minutes), snapshot)
        )
        heading("Damage", figures.ROLLER_MARKS)
        for name, folder in (("from random weights", trained), ("starter model", STARTER_FOLDER), ("nothing", None)):
            show(name, self.bench.score_damage(folder, reported, [ROLLER_MARKS]), figures.ROLLER_MARKS)

    def species_model(self, name, minutes=STUDY_MINUTES, boards=None, read=read_image_file):
        def train(*paths):
            write = partial(write_species_snapshot, boards or self.all_boards, True, read)
            card = SpeciesCard(name, network=SMALL, classes=(), side_px=0, clean_only=True, rule="mean")
            weights = find_weights(SMALL, self.options.work / "weights", self.options.weights)
            train_patches(PatchPlan(card, minutes, weights=weights), self.bench.snapshot(name, write), *paths)

        return self.bench.model(name, train)

    def score_species(self, name, folder, boards=None, read=read_image_file):
        return self.bench.remembered(name, lambda: self.bench.score_species(folder, boards or self.test_boards, read))

    def default_species_model(self):
        return self.species_model(SMALL, self.options.minutes)

    def species(self):
        """Score the default species network on the test images, and on those of another camera."""
        heading("Species", figures.SPECIES_HEADLINE, "mean confidence in a name", "patches read", "ms added")
        other_camera = species_boards(self.options.species / "other-camera.csv")
        for name, boards in (("test", self.test_boards), ("other camera", other_camera)):
            rows = self.score_species(name, self.default_species_model(), boards)
            total = figures.Scores(rows).total
            confidence = total("confidence") / max(1, total("right") + total("wrong"))
            means = (f"{fmean(row.get(key, 0) for row in rows):.1f}" for key in ("patches read", "ms"))
            show(name, rows, figures.SPECIES_HEADLINE, f"{confidence:.3f}", *means)

    def cameras(self):
        """Score species through worse cameras, with the usual model and with one trained through each."""
        heading("Cameras", figures.SPECIES_HEADLINE)
        for name, camera in CAMERAS.items():
            read = through(camera)
            models = {"changed": self.default_species_model(), "trained": self.species_model(name, read=read)}
            for how, folder in models.items():
                rows = self.score_species(f"{name}, {how}", folder, read=read)
                show(f"{name}, {how}", rows, figures.SPECIES_HEADLINE)

    def boards(self):
        """Score species after training on only the first few boards of each."""
        heading("Training boards per species", figures.SPECIES_HEADLINE)
        for count in (10, 5, 2):
            taken, boards = Counter(), []
            for board in self.all_boards:
                taken[board.species, board.split] += 1
                if taken[board.species, board.split] <= (count if board.split == "train" else max(1, count // 4)):
                    boards.append(board)
            folder = self.species_model(
                f"{count} boards", self.options.minutes if count == 10 else STUDY_MINUTES, boards
            )
            show(str(count), self.score_species(f"{count} boards", folder), figures.SPECIES_HEADLINE)

    def unknown(self):
        """Score species that the model was not trained on."""
        heading("Three species left out", figures.SPECIES_HEADLINE)
        names = sorted({board.species for board in self.all_boards})
        drawn = np.random.default_rng(0).permutation(names).reshape(-1, 3)
        of_others, of_known = [], []
        for number, left_out in enumerate(drawn[:LEFT_OUT_SETS].tolist()):
            known = [board for board in self.all_boards if board.species not in left_out]
            folder = self.species_model(f"without {number}", self.options.minutes, known)
            # No image of a left-out species was trained or tuned on, so all of them count.
            others = [board for board in self.all_boards if board.species in left_out]
            rows = self.score_species(f"without {number}, others", folder, others)
            show(", ".join(left_out), rows, figures.SPECIES_HEADLINE)
            of_others += rows
            of_known += self.score_species(f"without {number}", folder, [one for one in known if one.split == "test"])
        show("all left-out species", of_others, figures.SPECIES_HEADLINE)
        show("the known species", of_known, figures.SPECIES_HEADLINE)

    def learning(self):
        """Learn a new class of damage from a few boards."""
        learning.learning_curve(self.options.softwood, self.options.work / "learning", self.options.minutes, "test")


def heading(name, measures, *more):
    print(f"\n| {' | '.join([name, *(measure.title for measure in measures), *more])} |", flush=True)


def show(name, rows, measures, *more):
    """Print one row of a table, with the confidence interval of each measure."""
    scores = figures.Scores(rows)
    cells = [
        f"{one.value:.3f} ({one.low:.2f} to {one.high:.2f})" if one else "" for one in map(scores.figure, measures)
    ]
    print(f"| {' | '.join([f'{name} ({len(rows)})', *cells, *more])} |", flush=True)


def main():
    parts = "damage", "species", "cameras", "boards", "unknown", "learning"
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("softwood", "species", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--weights", type=Path, help="a folder of ImageNet weights, in place of downloads")
    options = parser.parse_args()
    benchmark = Parts(options)
    for part in options.only:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
