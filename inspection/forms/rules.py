import re
from collections.abc import Iterator
from typing import Any

from django import forms

from ..models import DefectClass
from ..vision.verdict import Rules
from .fields import NumberField

_SHORTEST_MM, _LONGEST_MM = 100, 60_000


class RulesForm(forms.Form):
    lengths_mm = forms.CharField(
        label="Allowed lengths, mm",
        help_text="A trim leaves the longest of these that fits.",
        max_length=5000,
        widget=forms.Textarea(attrs={"rows": 2}),
    )
    max_strength = NumberField(
        label="Tolerate roller marks up to strength",
        help_text="Faint marks have about 2, clear ones 3, and deep ones 4 or more. With 0, all are cut away.",
        max_value=100,
    )

    def __init__(self, data: Any, rules: Rules) -> None:
        initial = {"lengths_mm": ", ".join(map(str, rules.lengths_mm)), "max_strength": rules.max_strength}
        super().__init__(data, initial=initial, label_suffix="")
        self.classes = list(DefectClass.objects.exclude(kind="periodic"))
        for defect in self.classes:
            size_mm = rules.cut_from_mm.get(defect.name)
            self.fields[f"cut_{defect.pk}"] = forms.BooleanField(
                label=defect.title, required=False, initial=size_mm is not None
            )
            self.fields[f"size_{defect.pk}"] = NumberField(
                required=False, initial=size_mm or None, max_value=_LONGEST_MM
            )
            self.fields[f"size_{defect.pk}"].widget.attrs |= {
                "placeholder": "any size",
                "aria-label": f"{defect.title}, from size in mm",
            }

    def class_rows(self) -> Iterator[tuple[forms.BoundField, forms.BoundField]]:
        return ((self[f"cut_{defect.pk}"], self[f"size_{defect.pk}"]) for defect in self.classes)

    def clean_lengths_mm(self) -> tuple[int, ...]:
        words = re.findall(r"[^\s,;]+", self.cleaned_data["lengths_mm"])
        if not words or not all(word.isdecimal() and _SHORTEST_MM <= float(word) <= _LONGEST_MM for word in words):
            raise forms.ValidationError(
                f"Give whole millimetres from {_SHORTEST_MM} to {_LONGEST_MM}, such as 1800, 2100, 2400."
            )
        return tuple(sorted({int(word) for word in words}))

    def rules(self) -> Rules:
        values = self.cleaned_data
        cut = {defect.name: values[f"size_{defect.pk}"] or 0.0 for defect in self.classes if values[f"cut_{defect.pk}"]}
        return Rules(values["lengths_mm"], values["max_strength"], cut)
