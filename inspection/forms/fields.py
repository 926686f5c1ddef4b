from typing import Any

from django import forms

from ..formats.table import read_number


class NumberField(forms.FloatField):
    """Takes a decimal point or a decimal comma, whatever the browser's language."""

    widget = forms.TextInput(attrs={"inputmode": "decimal", "size": 8})

    def to_python(self, value: Any) -> Any:
        if not str(value or "").strip():
            return None
        try:
            return read_number("".join(str(value).split()))
        except ValueError as error:
            raise forms.ValidationError("%(error)s.", params={"error": error}) from None

    def prepare_value(self, value: Any) -> Any:
        return f"{value:g}" if isinstance(value, float) else value
