"""The form with which a person sets a board's verdict."""

from typing import Any

from django import forms

from inspection.grading.verdict import OUTCOME_TITLES
from inspection.models import Board
from inspection.vision.units import metres

from .editing import EditForm
from .fields import NumberField

_LONGEST_MM = 100_000  # taken as the length of a board that was not measured
_SHORTEST_PIECE_MM = 100  # so a piece that ends before this number is given in metres
_ROUNDING_MM = 5  # of a length that was read off the page in metres


class OverrideForm(EditForm, forms.Form):
    """Sets a board's verdict. It opens with the override that holds, if there is one."""

    outcome = forms.ChoiceField(
        label="Verdict",
        choices=[pair for pair in OUTCOME_TITLES.items() if pair[0] != "review"],
        widget=forms.RadioSelect,
        error_messages={"required": "Choose a verdict."},
    )
    grade = forms.ChoiceField(label="Grade", required=False)
    keep_start_mm = NumberField(label="For a trim, keep from", required=False, max_value=_LONGEST_MM)
    keep_end_mm = NumberField(label="to", required=False, max_value=_LONGEST_MM)
    reason = forms.CharField(max_length=500, error_messages={"required": "Give a reason."})

    def __init__(self, data: Any, board: Board) -> None:
        assert board.verdict
        verdict = board.verdict
        grades = verdict.rules.grade_names
        initial: dict[str, object] = {"grade": verdict.value.grade or grades[-1]}
        if verdict.override:
            initial |= {"outcome": verdict.outcome, "reason": verdict.override.reason}
            initial |= {"keep_start_mm": verdict.keep_start_mm, "keep_end_mm": verdict.keep_end_mm}
        super().__init__(data, initial=initial)
        self.fields["grade"].choices = [(name, name) for name in grades]  # type: ignore[attr-defined]
        if len(grades) == 1:
            del self.fields["grade"]
        self._signature, self._length_mm = board.signature, verdict.inspection.length_mm or _LONGEST_MM
        self.keep_mm: tuple[int, int] | None = None

    @property
    def chosen_grade(self) -> str:
        """The grade of a valid form. A rejected board has none, and with one grade there is nothing to choose."""
        return "" if self.cleaned_data["outcome"] == "reject" else self.cleaned_data.get("grade", "")

    def clean(self) -> None:
        values = self.cleaned_data
        if self.data.get("signature", self._signature) != self._signature:
            raise forms.ValidationError("The board's images have changed since you opened it. Look at it again first.")
        if values.get("outcome") == "trim" and {"keep_start_mm", "keep_end_mm"} <= values.keys():
            self.keep_mm = self._piece(values["keep_start_mm"] or 0, values["keep_end_mm"])

    def _piece(self, start: float, end: float | None) -> tuple[int, int]:
        """Return the piece to keep in millimetres.

        Pages give lengths in both metres and millimetres, so both are taken.
        """
        if end is None:
            raise forms.ValidationError("A trim needs the piece to keep. Give where it ends.")
        if end < _SHORTEST_PIECE_MM:
            start, end = 1000 * start, 1000 * end
        elif 0 < start < min(self._length_mm, end) / 1000:
            raise forms.ValidationError("Give both ends of the piece in metres, or both in millimetres.")
        if end > self._length_mm + _ROUNDING_MM:
            raise forms.ValidationError(f"The piece must end within the board's {metres(self._length_mm)} m.")
        if end - start < _SHORTEST_PIECE_MM:
            raise forms.ValidationError(
                f"The piece must end at least {_SHORTEST_PIECE_MM} mm after it starts. Give both ends in the same unit."
            )
        return round(start), round(min(end, self._length_mm))
