"""Estimate how long runs take, and how many patches each network learns from in its time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from inspection.vision.nets.networks import NETWORKS_FOR, PUBLISHED_NETWORKS, SMALL, STRIP
from training.models import Run

from .dataset_summary import DatasetSummary

ENOUGH_PATCHES = 20_000  # nearly two rounds of the training set in the paper on damage

# On a CPU: to prepare a board and tune on it, and to score a network on a test board.
_SECONDS_PER_BOARD = {"damage": 1.0, "species": 0.2}
_SECONDS_PER_TEST = {STRIP: 0, SMALL: 0.3, "alexnet": 1, "googlenet": 2, "resnet50": 4, "vgg16": 12}
_SECONDS_TO_START = 30
# To learn from one patch on one core with bfloat16: with a frozen trunk, and with every layer.
_MS_PER_PATCH = {SMALL: (17, 70), "alexnet": (7, 47), "googlenet": (22, 43), "resnet50": (61, 106), "vgg16": (176, 385)}


@dataclass(frozen=True)
class Duration:
    """What a run of one patch network would take, and how far it would get."""

    title: str
    minutes: int
    patches: int
    minutes_for_enough: int


def minutes_in_all(runs: Sequence[Run], summary: DatasetSummary) -> int:
    """Estimate the time for the runs, with preparing the boards and scoring the models."""
    seconds = sum(
        60 * run.minutes
        + _SECONDS_TO_START
        + _SECONDS_PER_BOARD[run.task] * sum(summary.boards.values())
        + _SECONDS_PER_TEST[run.network] * (summary.boards["test"] + summary.boards["val"] / 2)
        for run in runs
    )
    return math.ceil(seconds / 60)


def durations(chosen: Run, summary: DatasetSummary) -> list[Duration]:
    """Estimate each patch network of the task, whole and frozen, if it were to train as long as the chosen run."""
    runs = [
        Run(task=chosen.task, network=network, minutes=chosen.minutes, in_full=in_full)
        for network in NETWORKS_FOR[chosen.task]
        if network != STRIP
        for in_full in ((True, False) if network in PUBLISHED_NETWORKS else (False,))
    ]
    return [_duration(run, summary) for run in runs]


def _duration(run: Run, summary: DatasetSummary) -> Duration:
    per_minute = 60_000 / _MS_PER_PATCH[run.network][run.trains_in_full]
    patches = int(float(f"{run.minutes * per_minute:.2g}"))
    return Duration(run.network_title, minutes_in_all([run], summary), patches, math.ceil(ENOUGH_PATCHES / per_minute))
