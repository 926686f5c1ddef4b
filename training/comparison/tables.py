"""The tables and curves of the comparison page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from inspection.mill.species import species_titles
from inspection.models import DefectClass
from training.engine.evaluation import figures
from training.engine.evaluation.figures import Measure
from training.engine.evaluation.species_tally import NOT_NAMED, PATCH_COUNTS
from training.engine.evaluation.tally import COMBINED, NO_GRADE, cell_key

from .charts import line_chart
from .leaderboard import Cell, Contender, Leaderboard

HEADLINES = {"damage": figures.HEADLINE, "species": figures.SPECIES_HEADLINE}
_VERDICTS, _PATCHES = ["accept", "trim", "reject"], ["clear", "damaged"]


@dataclass(frozen=True)
class Table:
    """The figures of several models, with a column for each measure."""

    measures: Sequence[Measure]
    rows: list[tuple[Contender, list[Cell]]]


@dataclass(frozen=True)
class MatrixCell:
    key: str
    count: float
    agrees: bool


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix, with a row for each label and a column for each answer."""

    title: str
    columns: list[str]
    rows: list[tuple[str, list[MatrixCell]]]


def comparison_tables(leaderboard: Leaderboard) -> dict[str, Any]:
    """Return the tables, charts and confusion matrices that the page of this comparison shows."""
    return (_species if leaderboard.comparison.task == "species" else _damage)(leaderboard)


def _table(leaderboard: Leaderboard, contenders: Sequence[Contender], measures: Sequence[Measure]) -> Table:
    return Table(measures, [(one, leaderboard.cells(one, measures)) for one in contenders])


def _matrix(
    one: Contender,
    title: str,
    kind: str,
    truths: Sequence[str],
    answers: Sequence[str],
    name: Callable[[str], str] = str,
) -> Matrix:
    def cell(truth: str, said: str) -> MatrixCell:
        key = cell_key(kind, truth, said)
        return MatrixCell(key, one.scores.total(key), truth == said)

    rows = [(name(truth), [cell(truth, said) for said in answers]) for truth in truths]
    return Matrix(title, [name(answer) for answer in answers], rows)


def _class_rows(leaderboard: Leaderboard, titles: dict[str, str]) -> list[tuple[str, float, Contender, list[Cell]]]:
    return [
        (title, labels, one, leaderboard.cells(one, figures.class_measures(name)))
        for name, title in titles.items()
        for one in leaderboard.contenders
        if (labels := one.scores.total(f"labels {name}"))
    ]


def _damage(leaderboard: Leaderboard) -> dict[str, Any]:
    nothing = leaderboard.nothing
    everyone = [*leaderboard.contenders, nothing]
    sections, kinds = [], [("Boards", "verdict", _VERDICTS)]
    grades = [grade.name for grade in leaderboard.comparison.rules.value.grades]
    if len(grades) > 1 and nothing.scores.total("graded"):
        kinds.insert(0, ("Grades", "grade", [*grades, NO_GRADE]))
    for title, prefix, measures in (
        ("Roller marks", "", figures.ROLLER_MARKS),
        ("All mechanical damage", COMBINED, figures.ALL_DAMAGE),
    ):
        if not (faces := nothing.scores.total(f"{prefix}faces")):
            continue
        curves = {
            str(one): [(n / 100, one.scores.total(f"{prefix}jaccard from {n}") / faces) for n in range(0, 101, 5)]
            for one in everyone
        }
        chart = line_chart(
            "Share of faces with at least this Jaccard index", "Jaccard index of the undamaged length", curves, 1, 1
        )
        sections.append((title, _table(leaderboard, everyone, measures), chart))
        kinds.append((f"Patches for {title.lower()}", f"{prefix}patch", _PATCHES))
    return {
        "best_yield": nothing.scores.total("best_kept_mm") / nothing.scores.total("length_mm"),
        "headline": _table(leaderboard, everyone, figures.HEADLINE),
        "sections": sections,
        "class_rows": _class_rows(leaderboard, dict(DefectClass.objects.values_list("name", "title"))),
        "matrices": [
            (one, [_matrix(one, title, kind, answers, answers) for title, kind, answers in kinds])
            for one in leaderboard.contenders
        ],
    }


def _species(leaderboard: Leaderboard) -> dict[str, Any]:
    contenders, titles = leaderboard.contenders, species_titles()
    truths = sorted({board.species for board in leaderboard.boards}, key=str.casefold)
    curves = {
        str(one): [(n, one.scores.total(f"right with {n}") / len(one.trials)) for n in PATCH_COUNTS]
        for one in contenders
    }
    lowest = min(share for points in curves.values() for _, share in points)
    chart = line_chart(
        "Share of boards right, by the patches used",
        "patches, drawn at random 100 times",
        curves,
        max(PATCH_COUNTS),
        1,
        y_min=max(floor for floor in (0, 0.5, 0.75, 0.9) if floor <= lowest),
    )

    def matrices(one: Contender) -> list[Matrix]:
        others = {key.removeprefix("f1 whole ") for key in one.scores.totals if key.startswith("f1 whole ")}
        answers = [*truths, *sorted(others.difference(truths))]
        return [
            _matrix(one, "Boards", "board", truths, [*answers, *NOT_NAMED], titles),
            _matrix(one, "Patches", "patch", truths, answers, titles),
        ]

    published = _table(leaderboard, contenders, figures.published_species_measures(truths))
    return {
        "headline": _table(leaderboard, contenders, figures.SPECIES_HEADLINE),
        "sections": [("Patches and the three rules", published, chart)],
        "class_rows": _class_rows(leaderboard, {name: titles(name) for name in truths}),
        "matrices": [(one, matrices(one)) for one in contenders],
        "wide": len(truths) > 4,
    }
