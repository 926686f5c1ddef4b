"""The forms of a line: its name, its goods, its watched folder, its guided set-up and the shifts."""

import calendar
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.utils import timezone

from inspection.analysis.schedule import ShiftPlan, first_overlap
from inspection.mill.spellings import correct_spelling
from inspection.models import CameraSource, Line, ProductionRun, Shift, Watch

from .batches import GoodsForm
from .editing import EditForm
from .editing_rows import EditModelRows
from .fields import EndField, MomentField, NumberField, dimension, overlap, pixel_size


class LineForm(EditForm, forms.ModelForm):
    class Meta:
        model = Line
        fields = ["name"]
        error_messages = {"name": {"unique": "Another line has that name."}}


class ProductionRunForm(GoodsForm):
    """Says what a line is sawing from now on."""

    class Meta(GoodsForm.Meta):
        model = ProductionRun  # type: ignore[assignment]


class CorrectionForm(ProductionRunForm):
    """Corrects what a line was sawing in a past period."""

    start = MomentField(label="From")
    end = EndField(label="Until")

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if values.get("start") and values.get("end") and values["end"] <= values["start"]:
            self.add_error("end", "Give a time after the start.")
        if not self.goods:
            self.add_error("supplier", "Fill in what was wrong.")
        return values

    @property
    def goods(self) -> dict[str, Any]:
        """Return the values that were filled in. The others are not corrected."""
        return {name: value for name in ProductionRun.FIELDS_OF_GOODS if (value := self.cleaned_data.get(name))}


def free_folder(typed: str, own: str | None) -> str:
    """Return the path of a folder that nothing else reads, or raise ValidationError. It replaces the folder `own`."""
    folder = Path(typed.strip('"'))
    if str(folder) == own:  # it may be away just now
        return str(folder)
    try:
        is_there = folder.is_absolute() and folder.is_dir()
    except OSError:
        is_there = False
    if not is_there:
        raise forms.ValidationError("There is no such folder. Give its whole path, and check that it is mounted.")
    others = {watch.folder: f"that of {watch.line}" for watch in Watch.objects.all()}
    others |= {one.address: f"that of the {one}" for one in CameraSource.objects.filter(kind=CameraSource.Kind.FRAMES)}
    for other, whose in (others | {str(settings.DATA_DIR): "Timberweb's data folder"}).items():
        one, two = folder.resolve(), Path(other).resolve()
        if other != own and (one.is_relative_to(two) or two.is_relative_to(one)):
            raise forms.ValidationError(f"This folder overlaps {whose}.")
    return str(folder)


class WatchForm(EditForm, forms.ModelForm):
    """Edits the folder that is watched for a line's images."""

    only_new = forms.BooleanField(label="Leave out the files that are there now", required=False)

    class Meta:
        model = Watch
        fields = ["folder", "delete_taken", "paused"]
        labels = {"delete_taken": "Delete each image from the folder once it is stored", "paused": "Pause"}
        help_texts = {"folder": "As the computer that runs Timberweb sees it. Its subfolders are watched too."}

    def clean_folder(self) -> str:
        return free_folder(self.cleaned_data["folder"], self.initial.get("folder"))

    def save(self, commit: bool = True) -> Watch:
        if "folder" in self.changed_data or self.cleaned_data["only_new"]:
            self.instance.ignore_before = timezone.now() if self.cleaned_data["only_new"] else None
        if "folder" in self.changed_data or not self.changed_data:  # saving it as it is says that it is as it should be
            self.instance.landmarks = None
        return super().save(commit)


class SizeForm(forms.Form):
    """The known size of the set-up board, from which the scale is measured."""

    width_mm = dimension("width_mm", "Its width, mm", required=True)
    length_mm = dimension("length_mm", "Its length, mm", required=True)


class DragForm(forms.Form):
    """Two dragged lines of known length, each with its steps as shares of the picture's sides."""

    x1, y1, x2, y2 = (
        forms.FloatField(
            min_value=-1, max_value=1, widget=forms.HiddenInput, error_messages={"required": "Drag both lines."}
        )
        for _ in range(4)
    )
    mm1 = NumberField(label="Line 1, mm", min_value=1, max_value=60_000)
    mm2 = NumberField(label="Line 2, mm", min_value=1, max_value=60_000)

    @property
    def lines(self) -> list[tuple[float, float, float]]:
        """Return each line's step in x, its step in y, and its length in millimetres."""
        values = self.cleaned_data
        return [(values[f"x{n}"], values[f"y{n}"], values[f"mm{n}"]) for n in (1, 2)]


class PixelForm(forms.Form):
    """A face's scale, typed in."""

    along = pixel_size("Along the board, mm per pixel", required=True)
    across = pixel_size("Across the board, mm per pixel", required=True)


class OverlapForm(forms.Form):
    overlap_mm = overlap()


class ShiftForm(forms.ModelForm):
    weekdays = forms.TypedMultipleChoiceField(
        choices=list(enumerate(calendar.day_abbr)),
        coerce=int,
        widget=forms.CheckboxSelectMultiple,
        initial=list(range(5)),
    )

    class Meta:
        model = Shift
        fields = ["name", "starts", "ends", "weekdays"]
        widgets = {
            "name": forms.TextInput(attrs={"size": 10, "aria-label": "Name"}),
            **{
                name: forms.TimeInput(attrs={"type": "time", "aria-label": name.capitalize()}, format="%H:%M")
                for name in ("starts", "ends")
            },
        }


class _Schedule(EditModelRows):
    def save_existing(self, form: Any, shift: Shift, commit: bool = True) -> Shift:
        correct_spelling("shift", form.initial["name"], shift.name)
        return super().save_existing(form, shift, commit)

    def clean(self) -> None:
        kept = [form.cleaned_data for form in self.forms if form.is_valid() and form.cleaned_data]
        plans = [
            ShiftPlan(row["name"], row["starts"], row["ends"], frozenset(row["weekdays"]))
            for row in kept
            if not row["DELETE"]
        ]
        if pair := first_overlap(plans):
            raise forms.ValidationError("The shifts %(pair)s overlap.", params={"pair": " and ".join(pair)})


ShiftFormSet = forms.modelformset_factory(Shift, ShiftForm, formset=_Schedule, extra=3, can_delete=True)
