from typing import Any

from django import forms

from inspection.forms.fields import NumberField
from inspection.models import Batch, TrainedModel
from inspection.services.model_store import active_model

MAX_MINUTES = 10_000
MAX_SEED = 2**31 - 1
_MINUTES = {"quick": 5, "normal": 20, "thorough": 60}


class TrainingForm(forms.Form):
    batches = forms.ModelMultipleChoiceField(
        Batch.objects.filter(boards__revisions__isnull=False).distinct().order_by("-id"),
        label="Which boards",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one batch."},
    )
    length = forms.ChoiceField(
        label="How long",
        choices=[(name, f"{name.capitalize()}: {minutes} minutes") for name, minutes in _MINUTES.items()],
        widget=forms.RadioSelect,
    )
    minutes = NumberField(
        label="Minutes",
        help_text="In place of the choice above.",
        required=False,
        min_value=0.01,
        max_value=MAX_MINUTES,
    )
    from_scratch = forms.BooleanField(
        label="Start from scratch, forgetting all that the active model knows", required=False
    )
    seed = forms.IntegerField(label="Random seed", min_value=0, max_value=MAX_SEED)

    def __init__(self, data: Any) -> None:
        batches = self.base_fields["batches"]
        assert isinstance(batches, forms.ModelMultipleChoiceField) and batches.queryset is not None
        usual = {"batches": list(batches.queryset.values_list("pk", flat=True)), "length": "normal", "seed": 0}
        super().__init__(data or usual, label_suffix="")

    @property
    def start(self) -> TrainedModel | None:
        return None if self.cleaned_data["from_scratch"] else active_model("damage")

    @property
    def chosen_minutes(self) -> float:
        return self.cleaned_data["minutes"] or _MINUTES[self.cleaned_data["length"]]
