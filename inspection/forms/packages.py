"""The forms that put boards in a package, and issue its report."""

from typing import Any

from django import forms

from inspection.formats.manifest import MAX_TEXT
from inspection.formats.values.names import tidy_name
from inspection.models import Line
from inspection.packages.assigning import boards_of_run, ends_of_run

from .fields import MAX_ID

_NO_NAME = "Give the package's number or name."


class _IdsField(forms.Field):
    """Reads the ids of the ticked boards."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        one_id = forms.IntegerField(min_value=1, max_value=MAX_ID)
        return [one_id.clean(text) for text in value or ()]


class ListPackageForm(forms.Form):
    """Reads the bar of a list of boards. It packs the ticked boards or the whole list, or unpacks the ticked ones."""

    package = forms.CharField(max_length=MAX_TEXT, required=False)
    step = forms.ChoiceField(choices=[(name, name) for name in ("ticked", "all", "take-out")])
    board = _IdsField(required=False)
    newest = forms.IntegerField(required=False)  # the id of the last board that had come when the list was opened
    found = forms.IntegerField(required=False)  # and how many boards the list had then

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get("step") == "take-out":
            values["package"] = ""
        elif "package" in values and not tidy_name(values["package"]):
            raise forms.ValidationError(_NO_NAME)


class RunPackageForm(forms.Form):
    """Puts the boards that passed a line from one board to another in a package."""

    package = forms.CharField(max_length=MAX_TEXT, error_messages={"required": _NO_NAME})
    line = forms.ModelChoiceField(Line.objects.all(), empty_label=None)
    first = forms.CharField(label="First board", max_length=MAX_TEXT)
    last = forms.CharField(label="Last board", max_length=MAX_TEXT)

    def clean_package(self) -> str:
        if not (name := tidy_name(self.cleaned_data["package"])):
            raise forms.ValidationError(_NO_NAME)
        return name

    def board_ids(self) -> list[int]:
        """Return the ids of the run's boards. Raises CannotAssign."""
        values: dict[str, Any] = self.cleaned_data
        return boards_of_run(*ends_of_run(values["line"], values["first"], values["last"]))


class PackageReportForm(forms.Form):
    """Issues a package's report."""

    note = forms.CharField(
        label="A note for the customer", max_length=2000, required=False, widget=forms.Textarea({"rows": 2})
    )
