"""The filter that chooses boards on the dashboard, in the lists and in reports."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils import timezone

from inspection.analysis import cells
from inspection.analytics.pareto import cause_title
from inspection.analytics.periods import PERIODS, named_periods
from inspection.analytics.rollers.sources import rollers_of, source_title
from inspection.analytics.selection import EVERY_BOARD, MARKS, SOURCE_PATTERN, STATES, Selection
from inspection.formats.values.names import tidy_name
from inspection.mill.classes import defect_classes
from inspection.mill.grades import grade_as_known, grade_names
from inspection.mill.spellings import as_known
from inspection.models import Batch, Line, Shift, Species

from .fields import EndField, MomentField

_LISTS = "shift", "supplier", "species", "product", "customer", "grade"
_SPELT = "shift", "supplier", "product", "customer"
_HIDDEN = "period", "search", "batch", "reason", "source", "marks", "face", "cell"


class SelectionForm(forms.Form):
    """Reads a `Selection` from a page's address. Every field may be left out."""

    since, until = MomentField(label="From"), EndField(label="To")
    period = forms.ChoiceField(
        choices=list(PERIODS.items())
    )  # stands for the times, so that a page can follow the clock
    line = forms.ModelChoiceField(Line.objects.all(), empty_label="Any line")
    shift, supplier, species, product, customer, grade = (
        forms.CharField(widget=forms.Select, strip=False) for _ in _LISTS
    )
    verdict = forms.ChoiceField(choices=[("", "Any verdict"), *((name, title) for name, (title, _) in STATES.items())])
    name = forms.CharField(label="Board or package", widget=forms.SearchInput({"placeholder": "Board or package"}))
    search = forms.ChoiceField(choices=[(EVERY_BOARD, EVERY_BOARD)])
    batch = forms.ModelChoiceField(Batch.objects.all())
    reason, face = forms.CharField(), forms.CharField()
    source = forms.RegexField(SOURCE_PATTERN, max_length=200)
    marks = forms.ChoiceField(choices=[(name, name) for name in MARKS])
    cell = forms.IntegerField(min_value=0, max_value=cells.ALONG * cells.ACROSS - 1)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name, field in self.fields.items():
            field.required = False
            if name in _HIDDEN:
                field.widget = forms.HiddenInput()
            field.widget.attrs["aria-label"] = field.label or name.capitalize()

    def clean(self) -> None:
        self.cleaned_data |= as_known({name: self.cleaned_data.get(name, "") for name in _SPELT})
        self.cleaned_data["species"] = tidy_name(self.cleaned_data.get("species", ""))
        self.cleaned_data["grade"] = grade_as_known(self.cleaned_data.get("grade", ""))
        period = self.cleaned_data.pop("period", "")
        if period and not (self.cleaned_data.get("since") or self.cleaned_data.get("until")):  # typed times win
            self.cleaned_data["since"], self.cleaned_data["until"] = named_periods(timezone.now())[period]
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since >= until:
            self.add_error("until", "The end must be after the start.")


def read_selection(query: QueryDict) -> tuple[Selection, list[str]]:
    """Return the selection that a query asks for, and a sentence for each value that is left out as making no sense."""
    form = SelectionForm(query)
    problems = [f"The filter “{form[name].label}” is left out: {errors[0]}" for name, errors in form.errors.items()]
    return Selection(**form.cleaned_data), problems


def filter_form(chosen: Selection, period: str = "") -> SelectionForm:
    """Return the form, with lists that offer what the batches and the schedule have.

    A named period is kept in place of its times, so that it still follows the clock after another filter is added.
    """
    initial = vars(chosen.but(search=""))  # the next search is a quick one again
    form = SelectionForm(initial=initial | {"since": None, "until": None, "period": period} if period else initial)
    rows = Batch.objects.values_list("shift", "supplier", "declared_species", "product", "customer").distinct()
    shifts, suppliers, declared, products, customers = ({row[column] for row in rows} for column in range(5))
    scheduled = set(Shift.objects.values_list("name", flat=True))
    titles = {text.casefold(): row.title for row in Species.objects.all() for text in (row.name, row.title)}
    species = ({text.casefold(): text for text in declared} | titles).values()
    for name, values in zip(
        _LISTS, (shifts | scheduled, suppliers, species, products, customers, grade_names()), strict=True
    ):
        offered = sorted({*values, getattr(chosen, name)} - {""}, key=str.casefold)
        form.fields[name].widget.choices = [("", f"Any {name}"), *((value, value) for value in offered)]
    return form


def narrowings(chosen: Selection) -> list[tuple[str, tuple[str, ...]]]:
    """Return each of a selection's filters apart from its time, in words and with its parameters in an address."""
    described: list[tuple[str, tuple[str, ...]]] = [
        (f"{name.capitalize()}: {value}", (name,))
        for name in ("line", *_LISTS, "batch")
        if (value := getattr(chosen, name))
    ]
    if chosen.verdict:
        described.append((f"Verdict: {STATES[chosen.verdict][0]}", ("verdict",)))
    if chosen.name:
        described.append((f"Board or package: {chosen.name}", ("name", "search")))
    if chosen.reason:
        described.append((f"Losing value: {cause_title(chosen.reason, defect_classes()).lower()}", ("reason",)))
    if chosen.is_by_marks:
        words = ["Boards", MARKS[chosen.marks]]
        if chosen.source:
            words.append(f"of “{source_title(chosen.source, rollers_of(chosen.source))}”")
        if chosen.face:
            words.append(f"on the {chosen.face} face")
        if chosen.cell is not None:
            words.append(cells.describe(chosen.cell))
        described.append((" ".join(words), ("source", "marks", "face", "cell")))
    return described
