"""Form fields that take numbers and times as people type them."""

import math
from datetime import datetime
from typing import Any, cast

from django import forms
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from inspection.formats.manifest import DIMENSIONS
from inspection.formats.values.numbers import read_number, write_number
from inspection.formats.values.times import USUAL_YEARS, last_moment, read_end, read_time
from inspection.vision.image_files.naming import BadPattern, compile_pattern
from inspection.vision.imaging.camera import MAX_MM_PER_PX, MAX_OVERLAP_MM, MIN_MM_PER_PX

MAX_ID = 2**62  # a database refuses to compare with a much larger number


class NumberField(forms.FloatField):
    """Takes a decimal point or comma, and marks between thousands, whatever the browser's language."""

    widget = forms.TextInput(attrs={"inputmode": "decimal", "size": 8})

    def to_python(self, value: Any) -> Any:
        if value is None or not str(value).strip():
            return None
        low, high = cast(float, self.min_value or 0), cast(float, self.max_value or math.inf)
        try:
            return read_number(str(value), low, high)
        except ValueError as error:
            raise forms.ValidationError("%(error)s.", params={"error": error}) from None

    def prepare_value(self, value: Any) -> Any:
        return write_number(value) if isinstance(value, float) else value


class WholeNumberField(NumberField):
    """A `NumberField` for a count."""

    widget = forms.TextInput(attrs={"inputmode": "numeric", "size": 8})
    default_error_messages = {"invalid": "Give a whole number."}

    def to_python(self, value: Any) -> Any:
        number = super().to_python(value)
        if number is not None and not number.is_integer():
            raise forms.ValidationError(self.error_messages["invalid"], code="invalid")
        return number if number is None else int(number)


class DateAndTimeInput(forms.Widget):
    """A box for the date and one for the time, since a browser's box for both refuses a date alone."""

    def format_value(self, value: Any) -> Any:
        """Both boxes have the field's name, so the value is a list."""
        if isinstance(value, datetime):
            return [f"{value:%Y-%m-%d}", f"{value:%H:%M}"]
        day, _, time = str(value or "").replace("T", " ").partition(" ")
        return ["", day] if ":" in day else [day, time]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        day, time = self.format_value(value)
        return format_html(
            '<span class="moment">{}{}</span>',
            forms.DateInput({"type": "date"}).render(name, day, self.build_attrs(self.attrs, attrs)),
            forms.TimeInput({"type": "time", "aria-label": "Hour and minute"}).render(name, time),
        )

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str:
        texts = data.getlist(name) if hasattr(data, "getlist") else [data.get(name)]
        return " ".join(str(text) for text in texts if text).strip()


class MomentField(forms.DateTimeField):
    """A moment in the mill's time zone. A date alone is its midnight; of a repeated hour, the first is meant."""

    widget = DateAndTimeInput
    years = USUAL_YEARS

    def read(self, text: str) -> datetime:
        return read_time(text, years=self.years)

    def to_python(self, value: Any) -> Any:
        if not str(value or "").strip():
            return None
        try:
            moment = self.read(str(value).strip())
        except ValueError as error:
            raise forms.ValidationError("%(error)s.", params={"error": error}) from None
        return moment if moment.tzinfo else timezone.make_aware(moment)

    def has_changed(self, initial: Any, data: Any) -> bool:
        """Return whether the date or the minute differs. The boxes show no seconds, so losing those is no change."""
        shown = " ".join(DateAndTimeInput().format_value(self.prepare_value(initial))).strip()
        return shown != str(data or "").replace("T", " ")


class EndField(MomentField):
    """The end of a period. It takes and shows the period's last day or minute, and gives the moment after."""

    def read(self, text: str) -> datetime:
        return read_end(text, self.years)

    def prepare_value(self, value: Any) -> Any:
        return super().prepare_value(last_moment(value) if isinstance(value, datetime) else value)


class PatternField(forms.CharField):
    """A pattern by which file names are read."""

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            compile_pattern(value)
        except BadPattern as error:
            raise forms.ValidationError(str(error)) from None


def dimension(name: str, label: str, required: bool = False) -> NumberField:
    """Return a field for one of a board's dimensions, with the limits that a manifest has for it."""
    return NumberField(label=label, required=required, min_value=DIMENSIONS[name][0], max_value=DIMENSIONS[name][1])


def pixel_size(label: str, required: bool = False) -> NumberField:
    """Return a field for the millimetres that one pixel covers."""
    return NumberField(label=label, required=required, min_value=MIN_MM_PER_PX, max_value=MAX_MM_PER_PX)


def overlap() -> NumberField:
    """Return the field for how far the images of a face overlap."""
    return NumberField(
        label="Overlap of images, mm",
        help_text="Used only where the pictures do not show it. 0 if images follow each other without overlap.",
        required=False,
        max_value=MAX_OVERLAP_MM,
    )
