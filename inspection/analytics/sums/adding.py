"""Turn boards and their marks into rows of the summary tables, and add such rows up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import itemgetter, or_
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet
from more_itertools import batched

from inspection.analysis.cells import ACROSS, ALONG, in_cells
from inspection.grading.verdict import DECIDED, UNMEASURED_STRENGTH
from inspection.models import Board, Mark
from inspection.models.changes import IDS_AT_ONCE
from inspection.models.sums import Detail, Layered, Sums

from .columns import AMOUNTS, is_true
from .marks import MARK_SETS, UNMATCHED, Run, SourceKey, by_source, overlaps
from .spans import id_list

Row = dict[str, Any]  # of a summary table, by the names of its columns
Grouping = Callable[[list[Run]], dict[SourceKey, list[Run]]]
BoardWithMarks = tuple[Row, list[Run]]

COST_AMOUNTS = "cost_mm", "cost_money", "shared_mm", "shared_money"
RUN_AMOUNTS = "runs", "pitch_sum_mm", "repeats", "repeat_sum_mm", "strengths", "strength_sum", *COST_AMOUNTS
_NO_RUNS = (0,) * len(RUN_AMOUNTS)
_NAMED_SETS = [name for name in MARK_SETS if name]
PIECE_AMOUNTS = "pieces", "length_mm", "volume_m3", "money"
_MARK_COLUMNS = "board", "face", "rollers", "pitch_mm", "repeat_mm", "strength", "cells", "cost_share", "shared_share"


def add_lists(lists: Iterable[list[int]]) -> list[int]:
    """Add up lists of equal length, place by place."""
    return [sum(numbers) for numbers in zip(*lists, strict=True)]


# These columns are combined by a function of their own, and every other column is summed.
_COMBINED: dict[str, Callable[[Any], Any]] = {
    "first_id": min,
    "first_at": min,
    "last_id": max,
    "last_at": max,
    "highest_anomaly": max,
    "counts": add_lists,
}


@cache
def amounts_of(table: type[Sums]) -> list[str]:
    """Return the table's columns that add boards up."""
    others = "id", "period", "detail", *table.KEYS
    return [field.name for field in table._meta.concrete_fields if field.name not in others]


def added_up(rows: Iterable[Row], keys: Sequence[str], amounts: Sequence[str]) -> list[Row]:
    """Return one row for each set of rows with the same keys."""
    key_of = itemgetter(*keys)
    groups = defaultdict(list)
    for row in rows:
        groups[key_of(row)].append(row)
    combiners = [_COMBINED.get(name, sum) for name in amounts]
    names = [*keys, *amounts]
    sums = []
    for own in groups.values():
        if len(own) == 1:
            sums.append({name: own[0][name] for name in names})
        else:
            combined = (combine([row[name] for row in own]) for name, combine in zip(amounts, combiners, strict=True))
            sums.append(dict(zip(names, [*(own[0][name] for name in keys), *combined], strict=True)))
    return sums


def in_layers(table: type[Sums], rows: list[Row]) -> list[Row]:
    """Return all that the table stores of its finest rows."""
    if not issubclass(table, Layered):
        return rows
    by_species = added_up((row | {"grade": ""} for row in rows), table.KEYS, amounts_of(table))
    whole = added_up((row | {"found_species": None} for row in by_species), table.KEYS, amounts_of(table))
    layers = {Detail.WHOLE: whole, Detail.SPECIES: by_species, Detail.SPECIES_AND_GRADE: rows}
    return [row | {"detail": detail} for detail, own in layers.items() for row in own]


def read_boards(
    boards: QuerySet[Board], columns: dict[str, Any], marks: Q | None = None
) -> Iterator[list[BoardWithMarks]]:
    """Yield the boards a few thousand at a time, each as a row of its own and with its marks that meet the condition.

    `columns` names expressions. The marks of a board that waits do not count.
    """
    columns = {"first_id": F("pk"), "first_at": F("captured_at"), "batch": F("batch_id")} | columns
    sets = {name: is_true(condition) for name, condition in MARK_SETS.items() if condition}
    runs = Mark.objects.filter(marks or Q(), board__job=None).values(*_MARK_COLUMNS, **sets)
    for values in batched(boards.values_list(*columns.values()).iterator(), IDS_AT_ONCE):
        rows = [dict(zip(columns, one, strict=True)) for one in values]
        of_board = defaultdict(list)
        for run in runs.filter(board__in=id_list([row["first_id"] for row in rows])):
            of_board[run["board"]].append(run)
        for row in rows:
            row["last_id"], row["last_at"] = row["first_id"], row["first_at"]
        yield [(row, of_board[row["first_id"]]) for row in rows]


def _lost_share(board: Row) -> float:
    return board["forgone_mm"] / board["sound_mm"] if board["sound_mm"] else 0.0


def _cost_amounts(board: Row, cost_share: float, shared_share: float) -> tuple[float, ...]:
    """Return the values of `COST_AMOUNTS` for those shares of the board's sound value."""
    length_mm, money = board["sound_mm"], board["value_money"] + board["lost_money"]
    return cost_share * length_mm, cost_share * money, shared_share * length_mm, shared_share * money


def cause_rows(board: Row) -> Iterator[Row]:
    """Yield what one board gives to `CauseSum`. A summary from before grades blames its whole loss on one cause."""
    costs = board["costs"]
    if costs is None:
        costs = {board["main_cause"]: (_lost_share(board), 0.0)} if board["main_cause"] else {}
    if board["outcome"] in DECIDED:
        for cause, shares in costs.items():
            yield {**board, "cause": cause, **dict(zip(COST_AMOUNTS, _cost_amounts(board, *shares), strict=True))}


def piece_rows(board: Row) -> Iterator[Row]:
    """Yield what one board gives to `PieceSum`."""

    def row(grade: str, piece_mm: int, *amounts: float) -> Row:
        own = dict(zip(PIECE_AMOUNTS, (1, *amounts), strict=True))
        return {**board, "piece_grade": grade, "piece_mm": piece_mm, **own}

    if board["outcome"] == "reject":
        yield row("", 0, board["lost_mm"], board["lost_m3"], board["value_money"])
    elif board["sold_mm"] and board["sold"] is None:
        yield row(board["grade"], 0, board["sold_mm"], board["sold_m3"], board["value_money"])
    elif board["sold_mm"]:
        sound_money = board["value_money"] + board["lost_money"]
        for grade, length_mm, share in board["sold"]:
            yield row(grade, length_mm, length_mm, board["sold_m3"] * length_mm / board["sold_mm"], share * sound_money)


class Share(NamedTuple):
    """What one board gives to one row of `SourceSum`."""

    marks: str
    key: SourceKey
    sign: int  # -1 where the row takes the board away again
    run_amounts: tuple[float, ...]  # the values of `RUN_AMOUNTS`, which only the set of all marks has


def source_shares(board: Row, runs: list[Run], group: Grouping = by_source) -> Iterator[Share]:
    """Yield the shares of the board that has these marks, for the sources that `group` sorts them into."""
    sources = group(runs) if runs else {}
    for key, own in sources.items():
        yield Share("", key, 1, _run_amounts(board, own))
        yield from (Share(name, key, 1, _NO_RUNS) for name in _NAMED_SETS if any(run[name] for run in own))
    if sum(key.source == UNMATCHED for key in sources) > 1:
        for name in MARK_SETS:
            in_set = (key for key, own in sources.items() if not name or any(run[name] for run in own))
            yield from (Share(name, key, -1, _NO_RUNS) for key in overlaps(in_set))


def _run_amounts(board: Row, runs: list[Run]) -> tuple[float, ...]:
    pitches = [run["pitch_mm"] for run in runs if run["pitch_mm"]]
    repeats = [run["repeat_mm"] for run in runs if run["repeat_mm"]]
    strongest = max((run["strength"] for run in runs if 0 < (run["strength"] or 0) < UNMEASURED_STRENGTH), default=0)
    if runs[0]["cost_share"] is None:  # marks from before grades have the whole loss of a board that they decided
        shares = (_lost_share(board) if any(run["deciding"] for run in runs) else 0.0), 0.0
    else:
        shares = sum(run["cost_share"] for run in runs), sum(run["shared_share"] for run in runs)
    measures = len(runs), sum(pitches), len(repeats), sum(repeats), 1 if strongest else 0, strongest
    return *measures, *_cost_amounts(board, *shares)


def source_rows(board: Row, runs: list[Run]) -> Iterator[Row]:
    """Yield what one board gives to `SourceSum`."""
    for marks, key, sign, run_amounts in source_shares(board, runs):
        row = {**board, "marks": marks, **key._asdict(), **dict(zip(RUN_AMOUNTS, run_amounts, strict=True))}
        if sign < 0:
            row |= {amount: -board[amount] for amount in AMOUNTS}
        yield row


def cell_rows(board: Row, runs: list[Run]) -> Iterator[Row]:
    """Yield what one board gives to `CellSum`."""
    faults = [run for run in runs if run["faults"]]
    for face in {run["face"] for run in faults}:
        sources = by_source([run for run in faults if run["face"] == face])
        touched = {key: reduce(or_, (run["cells"] for run in own)) for key, own in sources.items()}
        counts = {key: in_cells(cells) for key, cells in touched.items()}
        if sum(key.source == UNMATCHED for key in sources) > 1:
            for cell in range(ALONG * ACROSS):
                for key in overlaps(key for key, cells in touched.items() if cells >> cell & 1):
                    counts.setdefault(key, in_cells(0))[cell] = -1
        for key, own_counts in counts.items():
            yield {**board, "face": face, **key._asdict(), "counts": own_counts}
