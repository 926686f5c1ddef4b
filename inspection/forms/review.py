"""The forms of the editor, the review settings, the gallery and the defect book."""

import math
from typing import Any

import numpy as np
from django import forms
from rest_framework import serializers

from inspection.labels.annotation_state import Item
from inspection.models import Batch, DefectClass, Line, ReviewSettings
from inspection.vision.geometry import Shape

from .batch_fields import BatchField
from .editing import EditForm
from .editing_rows import EditModelRows
from .fields import MAX_ID, NumberField, WholeNumberField

MAX_ITEMS, MAX_POINTS = 5000, 20_000
_FURTHEST_MM = 100_000


class _Outline(serializers.Field):
    def to_internal_value(self, data: Any) -> Any:
        is_sound = isinstance(data, list) and len(data) % 2 == 0 and 6 <= len(data) <= 2 * MAX_POINTS
        if not (
            is_sound and all(isinstance(n, int | float) and abs(n) < _FURTHEST_MM and math.isfinite(n) for n in data)
        ):
            raise serializers.ValidationError("An outline is a list of at least three points.")
        return np.reshape(data, (-1, 2)).astype(float)


class _Item(serializers.Serializer):
    id = serializers.RegexField(r"^[a-zA-Z0-9-]{1,40}$")
    defect = serializers.CharField(max_length=200)
    face = serializers.CharField()
    kind = serializers.ChoiceField(["polygon", "box", "span"])
    state = serializers.ChoiceField(["label", "rejected"])
    outline = _Outline()


class SaveForm(serializers.Serializer):
    """The labels of a board, as the editor's script sends them."""

    inspection = serializers.IntegerField()
    base = serializers.IntegerField(allow_null=True)
    key = serializers.RegexField(r"^[a-zA-Z0-9]{1,30}$")
    turn = serializers.IntegerField(min_value=0, max_value=10**9)
    blind = serializers.BooleanField()
    complete = serializers.BooleanField()
    species = serializers.CharField(max_length=200, allow_blank=True)
    items = _Item(many=True, max_length=MAX_ITEMS)

    def annotation_items(self) -> dict[str, Item]:
        return {
            one["id"]: Item(
                one["face"],
                Shape(one["defect"], one["outline"], "absent" if one["state"] == "rejected" else one["kind"]),
            )
            for one in self.validated_data["items"]
        }


class ReviewSettingsForm(EditForm, forms.ModelForm):
    boards_a_day = WholeNumberField(label="Boards in a day's queue", min_value=1, max_value=1000)
    audit_percent = NumberField(label="Percent of all boards to audit", max_value=100)

    class Meta:
        model = ReviewSettings
        fields = ["boards_a_day", "audit_percent"]


class GalleryForm(forms.Form):
    """The filters of the gallery."""

    VIEWS = {
        "open": "Findings",
        "unsure": "Unsure findings",
        "label": "Labels",
        "rejected": "Dismissed findings",
        "disputed": "Labels that the model disagrees with",
    }

    view = forms.ChoiceField(choices=list(VIEWS.items()), required=False)
    defect = forms.ModelChoiceField(
        DefectClass.objects.all(), to_field_name="name", empty_label="Any class", required=False
    )
    line = forms.ModelChoiceField(Line.objects.all(), empty_label="Any line", required=False)
    batch = BatchField(Batch.objects.order_by("-id"), empty_label="Any batch", required=False)
    before = forms.IntegerField(required=False, min_value=0, max_value=MAX_ID)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for name, field in self.fields.items():
            field.widget.attrs["aria-label"] = name.capitalize().replace("Defect", "Class")


DefectBookFormSet = forms.modelformset_factory(
    DefectClass,
    formset=EditModelRows,
    fields=["description"],
    extra=0,
    widgets={"description": forms.Textarea(attrs={"rows": 3, "aria-label": "Description"})},
)
