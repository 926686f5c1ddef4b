"""The forms that put boards in a package."""

from typing import Any

from django import forms

from inspection.analytics.board_query import BoardQuery
from inspection.formats.manifest import MAX_TEXT
from inspection.formats.values.names import tidy_name
from inspection.models import Board, Line
from inspection.packages.assigning import boards_of_list, boards_of_run, ends_of_run

_NO_NAME = "Give the package's number or name."


class ListPackageForm(forms.Form):
    """Reads the bar of a list of boards. It packs the ticked boards or the whole list, or unpacks the ticked ones."""

    package = forms.CharField(max_length=MAX_TEXT, required=False)
    step = forms.ChoiceField(choices=[(name, name) for name in ("ticked", "all", "take-out")])
    board = forms.ModelMultipleChoiceField(
        Board.objects.only("pk"),
        required=False,
        error_messages={"invalid_choice": "One of the ticked boards has been deleted. Tick them again."},
    )
    newest = forms.IntegerField(required=False)  # the id of the last board that had come when the list was opened

    def clean(self) -> None:
        values = self.cleaned_data
        if values.get("step") == "take-out":
            values["package"] = ""
        elif "package" in values and not tidy_name(values["package"]):
            raise forms.ValidationError(_NO_NAME)

    def board_ids(self, listed: BoardQuery) -> list[int]:
        """Return the ids of the boards that are meant. Raises CannotAssign."""
        if self.cleaned_data["step"] == "all":
            return boards_of_list(listed, self.cleaned_data["newest"])
        return [board.pk for board in self.cleaned_data["board"]]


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
