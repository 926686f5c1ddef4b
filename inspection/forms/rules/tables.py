"""The three tables of a rule set's page, and the buttons that add, move and remove their rows."""

from functools import cached_property
from itertools import count
from typing import Any

from django import forms
from django.http import QueryDict

from inspection.formats.values.names import name_key, tidy_name
from inspection.grading.grades import Grade, Rules
from inspection.grading.rule_files import MOST_GRADES, MOST_LIMITS
from inspection.judging.unchecked import findable_classes
from inspection.models import DefectClass

from ..editing_rows import EditRows
from .layout import limit_of
from .rows import NOT_SOLD, GradeForm, LengthForm, LimitForm, column_key, grade_values, length_values, limit_values

_MOST_ROWS = MOST_LIMITS  # with those that have been removed on the page
_LENGTH_STEP_MM = 300


class _Grades(EditRows):
    key = ("column",)

    @cached_property
    def shown(self) -> list[Any]:
        """The forms of the grades that have not been removed, from the best down."""
        kept = {form.value_of("column"): form for form in self.forms if form.value_of("column")}
        return sorted(kept.values(), key=lambda form: form.value_of("place") or 0)

    def clean(self) -> None:
        names = [form.title for form in self.shown]
        keys = [name_key(name) for name in names]
        if not 0 < len(names) <= MOST_GRADES:
            raise forms.ValidationError(f"A rule set has from 1 to {MOST_GRADES} grades.")
        if twice := [name for name in names if name and keys.count(name_key(name)) > 1]:
            raise forms.ValidationError(f"Two grades are called {twice[0]}.")


class _Limits(EditRows):
    key = "classes", "measure", "side", "face", "zone"


class _Lengths(EditRows):
    key = ("length_mm",)

    def clean(self) -> None:
        if any(self.errors):
            return
        rows = [form.cleaned_data for form in self.forms if form.is_shown]
        lengths = [row["length_mm"] for row in rows]
        if not rows:
            raise forms.ValidationError("Give at least one length.")
        if twice := [length for length in lengths if lengths.count(length) > 1]:
            raise forms.ValidationError(f"The length {twice[0]} mm is there twice.")
        for key, grade in self.form_kwargs["columns"].items():
            if all(row[key] == NOT_SOLD for row in rows):
                raise forms.ValidationError(f"The grade {grade} is sold in no length.")


_OPTIONS: dict[str, Any] = {"extra": 0, "max_num": _MOST_ROWS, "absolute_max": _MOST_ROWS + 1, "validate_max": True}
_GradeTable = forms.formset_factory(GradeForm, _Grades, **_OPTIONS)
_LimitTable = forms.formset_factory(LimitForm, _Limits, **_OPTIONS)
_LengthTable = forms.formset_factory(LengthForm, _Lengths, **_OPTIONS)


class GradeTables:
    """Holds the grades, and the limits and lengths that have a cell for each of them."""

    def __init__(self, data: QueryDict | None, shown: Rules, stored: Rules, faces: list[str]) -> None:
        self._data, self._shown, self._stored, self._faces = data, shown, stored, faces
        self.grades: Any = _GradeTable(data, prefix="grade", initial=grade_values(shown), stored=grade_values(stored))
        columns = {form.value_of("column"): form.title for form in self.grades.shown[: MOST_GRADES + 1]}
        classes = {row.name: row.value for row in DefectClass.objects.all()}
        self.limits: Any = _LimitTable(
            data,
            prefix="limit",
            initial=limit_values(shown),
            stored=limit_values(stored),
            form_kwargs={"classes": classes, "faces": faces, "findable": findable_classes(), "columns": columns},
        )
        self.lengths: Any = _LengthTable(
            data,
            prefix="length",
            initial=length_values(shown),
            stored=length_values(stored),
            form_kwargs={"columns": columns},
        )

    def is_valid(self) -> bool:
        return all([self.grades.is_valid(), self.limits.is_valid(), self.lengths.is_valid()])

    def as_grades(self) -> tuple[Grade, ...]:
        """Return the grades that the valid tables describe."""
        limits = [(form.subject, form.cleaned_data) for form in self.limits if form.is_shown]
        lengths = {form.cleaned_data["length_mm"]: form.cleaned_data for form in self.lengths if form.is_shown}
        grades = []
        for form in self.grades.shown:
            key, usual = form.cleaned_data["column"], form.cleaned_data["price"]
            own = (limit_of(subject, row[key]) for subject, row in limits if row[key] is not None)
            cells = ((length_mm, lengths[length_mm][key]) for length_mm in sorted(lengths))
            prices = {length_mm: usual if cell is None else cell for length_mm, cell in cells if cell != NOT_SOLD}
            grades.append(Grade(tidy_name(form.cleaned_data["name"]), tuple(dict.fromkeys(own)), prices))
        return tuple(grades)

    def after_step(self, step: str) -> "GradeTables":
        """Return the tables as a button leaves them, with the focus on what it changed. Nothing is saved.

        A step is a verb and what it is about, such as "add grade" or "remove limit-3".
        """
        assert self._data is not None
        if any(table.is_outdated for table in (self.grades, self.limits, self.lengths)):
            return self  # the person must first see what was saved meanwhile
        data, (verb, _, what) = self._data.copy(), step.partition(" ")
        if verb == "add":
            what = self._add(data, what)
        elif verb == "remove":
            for name in [name for name in data if name.startswith(f"{what}-")]:
                del data[name]
        elif verb in ("raise", "lower"):
            self._move(data, what, -1 if verb == "raise" else 1)
        tables = GradeTables(data, self._shown, self._stored, self._faces)
        tables._focus(what)
        return tables

    def _add(self, data: QueryDict, kind: str) -> str:
        """Add a row to one of the tables, and return its prefix. A new grade starts as a copy of the lowest."""
        if kind == "grade" and self.grades.shown:
            table, last = self.grades, self.grades.shown[-1]
            taken = {column_key(grade.name) for grade in self._stored.grades}
            taken |= {form.value_of("column") for form in table.shown}
            name = next(
                name for name in (f"Grade {n}" for n in count(len(table.shown) + 1)) if column_key(name) not in taken
            )
            key, place = column_key(name), (last.value_of("place") or 0) + 1
            values = {"column": key, "place": place, "name": name, "price": last["price"].value() or ""}
            for row in (*self.limits, *self.lengths):
                data[row.add_prefix(key)] = data.get(row.add_prefix(last.value_of("column")), "")
        elif kind == "limit":
            table, values = self.limits, {"measure": "count_per_metre", "side": "all"}
        else:
            longest_mm = max((form.value_of("length_mm") or 0 for form in self.lengths), default=0)
            table, values = self.lengths, {"length_mm": longest_mm + _LENGTH_STEP_MM}
        prefix = table.add_prefix(len(table.forms))
        data[table.add_prefix("TOTAL_FORMS")] = str(len(table.forms) + 1)
        for name, value in values.items():
            data[f"{prefix}-{name}"] = str(value)
        return prefix

    def _move(self, data: QueryDict, prefix: str, by: int) -> None:
        order = [form.prefix for form in self.grades.shown]
        if prefix in order:
            place = order.index(prefix)
            order.insert(max(0, place + by), order.pop(place))
        for place, own in enumerate(order):
            data[f"{own}-place"] = str(place)

    def _focus(self, prefix: str) -> None:
        """Have the page open at this row, or at the nearest one of its table if it was removed."""
        for table in (self.grades, self.limits, self.lengths):
            if prefix.startswith(table.prefix) and (rows := [form for form in table if form.is_shown]):
                number = prefix.rpartition("-")[2]
                wanted = int(number) if number.isdecimal() else 0
                min(rows, key=lambda form: abs(table.forms.index(form) - wanted)).take_focus()
