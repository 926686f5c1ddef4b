"""Lay grades out as a grading table: a row for each thing that is measured, a column for each grade."""

from dataclasses import dataclass, replace
from typing import Literal

from inspection.grading.grades import Rules
from inspection.grading.limits import MEASURES, SIDES, Limit
from inspection.vision.classes import Classes

NONE: Literal["none"] = "none"
Cell = float | Literal["none"]  # the most that a grade allows; a grade with no cell allows any


@dataclass(frozen=True)
class LimitRow:
    """One thing that is measured, and how much of it each grade allows."""

    subject: Limit  # with 0 as its `most`
    cells: dict[str, Cell]  # by the grade's name


def limit_rows(rules: Rules) -> list[LimitRow]:
    """Gather the limits that differ only in how much they allow."""
    subjects = [replace(limit, most=0) for limit in rules.limits if not limit.allows_none]
    rows: list[LimitRow] = []
    for grade in rules.grades:
        for limit in grade.limits:
            subject = replace(limit, most=0)
            if limit.allows_none:  # it has no share of the width, although the rest of its row may have
                subject = next((one for one in subjects if replace(one, width_percent=0) == subject), subject)
            row = next((one for one in rows if one.subject == subject and grade.name not in one.cells), None)
            if row is None:
                rows.append(row := LimitRow(subject, {}))
            row.cells[grade.name] = NONE if limit.allows_none else limit.most
    return rows


def limit_of(subject: Limit, cell: Cell) -> Limit:
    """Return the limit that a cell of this row stands for."""
    return replace(subject, width_percent=0) if isinstance(cell, str) else replace(subject, most=cell)


def row_heading(subject: Limit, classes: Classes) -> tuple[str, str]:
    """Return a row's classes, and what its numbers mean."""
    words = [MEASURES[subject.measure]]
    if subject.width_percent:
        words[0] += f", on top of {subject.width_percent:g}% of the width"
    if subject.conditions:
        words.append(f"only those {', '.join(subject.conditions)}")
    words.append(f"on the {subject.face} side" if subject.face else f"on {SIDES[subject.side]}")
    return subject.title(classes), " · ".join(words)
