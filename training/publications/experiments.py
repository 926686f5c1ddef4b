"""The experiments of the two publications, and the results that have been recorded for them."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from inspection.vision.nets.networks import PUBLISHED_NETWORKS, SMALL, network_title

RESULTS_FILE = Path(__file__).parent / "results.json"
NOTHING = "nothing"  # in place of a network: the answer "clear" for every patch

# The sets that a network learns from and is scored on.
PERIODIC, COMBINED = "periodic", "combined"
END_GRAIN, LONG_CLEAN, LONG_ALL = "endgrain", "longclean", "longall"


@dataclass(frozen=True)
class Experiment:
    """One network, trained in one way on one set."""

    data_set: str
    network: str
    in_full: bool = False
    from_species: bool = False  # it starts from the same network's model of end grain

    @property
    def name(self) -> str:
        variant = [] if self.network not in PUBLISHED_NETWORKS else ["whole" if self.in_full else "frozen"]
        return "-".join([self.data_set, self.network, *variant, *(["fromspecies"] if self.from_species else [])])

    @property
    def title(self) -> str:
        return "Reporting nothing" if self.network == NOTHING else network_title(self.network, self.in_full)

    @property
    def is_for_damage(self) -> bool:
        return self.data_set in (PERIODIC, COMBINED)

    @property
    def is_from_scratch(self) -> bool:
        """Whether it starts from random weights, as AlexNet does in the thesis."""
        return self.network == "alexnet" and self.in_full and not self.is_for_damage


@dataclass(frozen=True)
class Result:
    """What one experiment gave on the test split, and how it was run."""

    date: str
    minutes: float  # of training
    device: str
    count: int  # of the faces or boards that were scored
    figures: dict[str, float]
    intervals: dict[str, list[float]]  # of 95%, for the figures that have one
    lacked_weights: bool = False  # it began from random weights, because ImageNet's could not be had


def experiments_on(data_set: str) -> list[Experiment]:
    """Return the four networks, whole and frozen, and then our default for species or the baseline for damage."""
    published = [Experiment(data_set, *variant) for variant in product(PUBLISHED_NETWORKS, (True, False))]
    return [*published, Experiment(data_set, NOTHING if published[0].is_for_damage else SMALL)]


FROM_SPECIES = [Experiment(PERIODIC, network, True, from_species=True) for network in PUBLISHED_NETWORKS]
EXPERIMENTS = [
    *(one for data_set in (END_GRAIN, PERIODIC, COMBINED, LONG_CLEAN, LONG_ALL) for one in experiments_on(data_set)),
    *FROM_SPECIES,
]


def read_results(file: Path = RESULTS_FILE) -> dict[str, Result]:
    """Return the recorded results by the names of their experiments. One that has not been run has none."""
    stored: dict[str, Any] = json.loads(file.read_bytes())
    return {name: Result(**values) for name, values in stored.items()}
