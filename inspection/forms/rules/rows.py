"""The rows of a rule set's tables: its grades, its limits and its lengths.

Each grade is a **column** of the other two tables. A column's key is made from the grade's stored name, so it means the
same in every tab, and stays the same while the grade is renamed or moved on the page.
"""

import zlib
from collections.abc import Mapping
from statistics import mode
from typing import Any

from django import forms
from django.utils.text import capfirst

from inspection.formats.values.names import tidy_name
from inspection.grading.grades import Grade, Rules
from inspection.grading.limits import MEASURES, SIDES, ZONES, Limit
from inspection.grading.rule_files import (
    LONGEST_GRADE_NAME,
    LONGEST_MM,
    MOST_STRENGTH,
    SHORTEST_MM,
    BadRules,
    check_limit,
)
from inspection.vision.classes import ClassDefinition, defect_class

from ..fields import NumberField, WholeNumberField
from .layout import NONE, limit_of, limit_rows, row_heading

Columns = Mapping[str, str]  # the name of each grade, by its column's key
Row = dict[str, Any]

MOST_PRICE = 1e9
NOT_SOLD = "no"
_DASHES = "-", "–", "—", "−"


def column_key(grade: str) -> str:
    """Return the key of the column of a grade that is stored under this name."""
    return f"g{zlib.crc32(grade.encode()):08x}"


class CellField(NumberField):
    """Takes a number, or a word that says no. An empty box means what its placeholder says."""

    def __init__(self, empty: str, refusal: str, **options: Any) -> None:
        super().__init__(required=False, widget=forms.TextInput({"placeholder": empty, "size": 6}), **options)
        self._empty, self._refusal = empty, refusal

    def clean(self, value: Any) -> Any:
        text = str(value or "").strip().casefold()
        if text in (NONE, NOT_SOLD, *_DASHES):
            return self._refusal
        if text.isalpha() and text != self._empty:
            raise forms.ValidationError(f"Give a number, “{self._refusal}” or “{self._empty}”.")
        return None if text == self._empty else super().clean(value)


class _Row(forms.Form):
    """A row of a table. Removing it on the page leaves it with no values."""

    has_focus = False
    FIRST_BOX = ""

    def __init__(self, **options: Any) -> None:
        options["empty_permitted"] = False
        super().__init__(**options)

    @property
    def is_shown(self) -> bool:
        return any(field.value() for field in self)

    def take_focus(self) -> None:
        """Have the page open at this row."""
        self.has_focus = True
        if self.FIRST_BOX:
            self.fields[self.FIRST_BOX].widget.attrs["autofocus"] = True

    def value_of(self, name: str) -> Any:
        """Return a field's value, or None if it is not valid."""
        if not self.is_bound:
            return self.initial.get(name)
        return None if name in self.errors else self.cleaned_data.get(name)


class GradeForm(_Row):
    """The head of one column."""

    FIRST_BOX = "name"

    column = forms.RegexField(r"^g[0-9a-f]{8}\Z", required=False, widget=forms.HiddenInput)
    place = forms.IntegerField(required=False, widget=forms.HiddenInput)
    name = forms.CharField(
        label="Grade", required=False, max_length=LONGEST_GRADE_NAME, widget=forms.TextInput({"size": 6})
    )
    price = NumberField(label="Price", required=False, max_value=MOST_PRICE)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["name"].widget.attrs["aria-label"] = f"Name of grade {self.title}"
        self.fields["price"].widget.attrs["aria-label"] = f"Price of {self.title}"

    @property
    def title(self) -> str:
        return tidy_name(self["name"].value() or "")

    def clean(self) -> None:
        if self.cleaned_data.get("column"):
            for name, advice in (("name", "Give the grade a name."), ("price", "Give a price.")):
                if name not in self.errors and self.cleaned_data.get(name) in (None, ""):
                    self.add_error(name, advice)


class _RowOfCells(_Row):
    """A row that has a cell in each column."""

    columns: Columns

    @property
    def cells(self) -> list[forms.BoundField]:
        return [self[key] for key in self.columns]

    def _add_cells(self, columns: Columns, title: str, **options: Any) -> None:
        self.columns = columns
        for key, grade in columns.items():
            self.fields[key] = CellField(label=grade, **options)
            self.fields[key].widget.attrs["aria-label"] = f"{title} in {grade}"


class LimitForm(_RowOfCells):
    """One row of the table of limits. Its own fields have the names of those of `Limit`."""

    classes = forms.MultipleChoiceField(label="Defects", required=False, widget=forms.CheckboxSelectMultiple)
    measure = forms.ChoiceField(label="Measure", choices=list(MEASURES.items()), required=False)
    width_percent = NumberField(label="Add to each size, % of the width", required=False, max_value=1000)
    side = forms.ChoiceField(label="On", choices=list(SIDES.items()), required=False)
    face = forms.CharField(label="Only by the camera", required=False, max_length=200, widget=forms.Select)
    zone = forms.ChoiceField(label="Where", choices=list(ZONES.items()), required=False)
    zone_mm = NumberField(label="How near, mm", required=False, max_value=LONGEST_MM)
    from_mm = NumberField(label="Count only from, mm", required=False, max_value=LONGEST_MM)
    by_longest_side = forms.BooleanField(label="For that, take a knot's longer side", required=False)
    above_strength = NumberField(label="Count only marks stronger than", required=False, max_value=MOST_STRENGTH)

    def __init__(
        self,
        classes: Mapping[str, ClassDefinition],
        faces: list[str],
        findable: set[str],
        columns: Columns,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._findable = findable
        self._classes = lambda name: classes.get(name) or defect_class(name)
        # The row's own classes come first, so that they keep their order. An uploaded one may be new to the mill.
        names = dict.fromkeys(filter(None, [*(self["classes"].value() or ()), *classes]))
        self.fields["classes"].choices = [(name, self._classes(name).title) for name in names]  # type: ignore[attr-defined]
        faces = list(dict.fromkeys(filter(None, [*faces, self["face"].value()])))
        self.fields["face"].widget.choices = [("", "any camera"), *((face, face) for face in faces)]
        own = ", ".join(self._classes(name).title for name in self["classes"].value() or ())
        title = f"{own}: {MEASURES.get(self['measure'].value(), '')}"
        self._add_cells(columns, title, empty="any", refusal=NONE, max_value=LONGEST_MM)

    @property
    def class_boxes(self) -> list[tuple[str, str, bool]]:
        """Each class's name and title, and whether it is ticked."""
        ticked = self["classes"].value() or ()
        return [(name, title, name in ticked) for name, title in self.fields["classes"].choices]  # type: ignore[attr-defined]

    @property
    def settings(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in (*self.columns, "classes")]

    @property
    def unfound(self) -> list[str]:
        """The titles of the row's classes that nothing looks for."""
        return [self._classes(name).title for name in self.value_of("classes") or () if name not in self._findable]

    @property
    def has_bad_settings(self) -> bool:
        return bool(self.errors.keys() - self.columns.keys())

    @property
    def heading(self) -> tuple[str, str]:
        subject = self.subject
        return row_heading(subject, self._classes) if subject else ("New limit", "")

    @property
    def subject(self) -> Limit | None:
        """What the row measures, or None if it has no classes."""
        given = {name: value for name in self.base_fields if (value := self.value_of(name)) not in (None, "", [])}
        classes = tuple(dict.fromkeys(given.pop("classes", ())))
        return Limit(classes, **given) if classes else None

    def clean(self) -> None:
        if (subject := self.subject) is None:
            if self.is_shown:
                self.add_error("classes", "Tick the defects that this row is about.")
            return
        are_marks = all(self._classes(name).is_periodic for name in subject.classes)
        if not are_marks and subject.measure == "strength":
            self.add_error("measure", "Only roller marks have a strength.")
        if not are_marks and subject.above_strength is not None:
            self.add_error("above_strength", "Only roller marks have a strength.")
        if self.has_bad_settings or not self._check(None, subject):
            return
        for key in self.columns:
            if (cell := self.cleaned_data.get(key)) is not None:
                self._check(key, limit_of(subject, cell))

    def _check(self, field: str | None, limit: Limit) -> bool:
        try:
            check_limit(limit)
        except BadRules as error:
            self.add_error(field, capfirst(str(error)))
            return False
        return True


class LengthForm(_RowOfCells):
    """One row of the table of lengths. A cell is empty where the length fetches its grade's usual price."""

    FIRST_BOX = "length_mm"

    length_mm = WholeNumberField(
        label="Length, mm",
        required=False,
        min_value=SHORTEST_MM,
        max_value=LONGEST_MM,
        error_messages=dict.fromkeys(
            ("invalid", "min_value", "max_value"),
            f"Give whole millimetres from {SHORTEST_MM} to {LONGEST_MM}, such as 2400.",
        ),
    )

    def __init__(self, columns: Columns, **options: Any) -> None:
        super().__init__(**options)
        self.fields["length_mm"].widget.attrs["aria-label"] = "Length, mm"
        title = f"Price of {self['length_mm'].value()} mm"
        self._add_cells(columns, title, empty="usual", refusal=NOT_SOLD, max_value=MOST_PRICE)

    def clean(self) -> None:
        if self.is_shown and "length_mm" not in self.errors and not self.cleaned_data.get("length_mm"):
            self.add_error("length_mm", "Give a length, or remove the row.")


def _usual_price(grade: Grade) -> float:
    return float(mode(grade.prices.values()))


def grade_values(rules: Rules) -> list[Row]:
    """Return what the heads of the columns open with."""
    return [
        {"column": column_key(grade.name), "place": place, "name": grade.name, "price": _usual_price(grade)}
        for place, grade in enumerate(rules.grades)
    ]


def limit_values(rules: Rules) -> list[Row]:
    """Return what the table of limits opens with."""
    return [
        {name: value for name, value in vars(row.subject).items() if value or name == "above_strength"}
        | {"classes": list(row.subject.classes)}
        | {column_key(grade): cell if cell == NONE else float(cell) for grade, cell in row.cells.items()}
        for row in limit_rows(rules)
    ]


def length_values(rules: Rules) -> list[Row]:
    """Return what the table of lengths opens with."""
    rows: dict[int, Row] = {mm: {"length_mm": mm} for grade in rules.grades for mm in grade.prices}
    for grade in rules.grades:
        usual = _usual_price(grade)
        for length_mm, row in rows.items():
            if (price := grade.prices.get(length_mm)) != usual:
                row[column_key(grade.name)] = NOT_SOLD if price is None else float(price)
    return [rows[length_mm] for length_mm in sorted(rows)]
