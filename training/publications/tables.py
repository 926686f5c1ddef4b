"""Lay out each published table with our rows among theirs, for the page in the product and the one in the docs."""

from collections.abc import Mapping
from dataclasses import dataclass

from inspection.vision.nets.networks import PUBLISHED_NETWORKS

from .experiments import COMBINED, END_GRAIN, LONG_ALL, LONG_CLEAN, PERIODIC, Experiment, Result
from .published import Column, Publication, PublishedTable

_SET_TITLES = {
    PERIODIC: "real roller marks",
    COMBINED: "painted damage (synthetic)",
    END_GRAIN: "real end grain",
    LONG_CLEAN: "generated boards (synthetic)",
    LONG_ALL: "generated boards (synthetic)",
}
_DEVICE_TITLES = {"cpu": "one core", "cuda": "a GPU"}


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""


@dataclass(frozen=True)
class Row:
    """One network's figures, either as published or from a run of ours."""

    network: str
    source: str
    is_ours: bool
    cells: list[Cell]


@dataclass(frozen=True)
class SideBySide:
    """A published table with our rows, and a line for each set that names the networks that have not been run on it."""

    table: PublishedTable
    rows: list[Row]
    not_run: list[str]


def side_by_side(publication: Publication, results: Mapping[str, Result]) -> list[SideBySide]:
    """Return the publication's tables. An experiment that has no result gets no row, and is named as not run."""
    return [SideBySide(table, _rows(table, results), _not_run(table, results)) for table in publication.tables]


def _rows(table: PublishedTable, results: Mapping[str, Result]) -> list[Row]:
    rows = []
    for network in dict.fromkeys(experiment.network for experiment in table.experiments):
        if theirs := table.theirs.get(network):
            rows.append(Row(PUBLISHED_NETWORKS[network], "Published", False, _cells(table.columns, theirs, {})))
        for experiment in table.experiments:
            if experiment.network == network and (result := results.get(experiment.name)):
                cells = _cells(table.columns, result.figures, result.intervals)
                rows.append(Row(experiment.title, _source(experiment, result), True, cells))
    return rows


def _cells(columns: list[Column], figures: Mapping[str, float], intervals: Mapping[str, list[float]]) -> list[Cell]:
    return [
        Cell(
            column.pattern.format(figures[column.key]) if column.key in figures else "–",
            "{:.2f} to {:.2f}".format(*intervals[column.key]) if column.key in intervals else "",
        )
        for column in columns
    ]


def _setting(experiment: Experiment) -> str:
    return _SET_TITLES[experiment.data_set] + (", from a species model" if experiment.from_species else "")


def _source(experiment: Experiment, result: Result) -> str:
    training = f", {result.minutes:g} min on {_DEVICE_TITLES[result.device]}" if result.minutes else ""
    weights = ", without ImageNet weights" if result.lacked_weights else ""
    return f"Ours: {_setting(experiment)}{weights}{training}"


def _not_run(table: PublishedTable, results: Mapping[str, Result]) -> list[str]:
    titles: dict[str, list[str]] = {}
    for experiment in table.experiments:
        if experiment.name not in results:
            titles.setdefault(_setting(experiment), []).append(experiment.title)
    return [f"Not run on {setting}: {', '.join(own)}." for setting, own in titles.items()]
