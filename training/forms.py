"""The forms that start a training run, give it weights, and rename a model."""

from typing import Any

from django import forms

from inspection.forms.batch_fields import BatchesField
from inspection.forms.editing import EditForm
from inspection.forms.fields import NumberField
from inspection.models import TrainedModel
from inspection.storage.model_store import is_name_taken
from inspection.vision.nets.card import DECISION_RULES
from inspection.vision.nets.networks import NETWORK_TITLES, NETWORKS_FOR
from training.engine.errors import CannotTrain
from training.runs.origins import ORIGINS, set_origin

from .labelled_boards import labelled_batches
from .models import Run

MAX_MINUTES = 10_000
MAX_SEED = 2**31 - 1
PATCH_SETS = {"clean": "High quality: wholly on the board", "all": "All patches"}
TARGETS = {"periodic": "Periodic marks", "combined": "All mechanical damage combined"}
LAYERS = {
    "auto": "All of a published network, the last of the small one",
    "last": "Only the last, on a frozen trunk",
    "all": "All",
}
IN_FULL = {"auto": None, "last": False, "all": True}
_MINUTES = {"quick": 5, "normal": 20, "thorough": 60}


def _choice(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(choices.items()), required=False)


def _folder_field() -> forms.CharField:
    return forms.CharField(
        label="Folder with ImageNet weights",
        help_text="On the computer that trains, in place of a download.",
        max_length=1000,
        required=False,
    )


class TrainingForm(forms.Form):
    """Describes a new run. Once it is checked, `run` holds that run, not yet saved."""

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
    seed = forms.IntegerField(label="Random seed", min_value=0, max_value=MAX_SEED)
    origin = _choice("Start from", ORIGINS)
    weights_folder = _folder_field()
    layers = _choice("Layers that learn", LAYERS)
    target = _choice("Task", TARGETS)
    patch_set = _choice("Patch set", PATCH_SETS)
    rule = _choice("Decision rule", DECISION_RULES)

    def __init__(self, task: str, data: Any) -> None:
        self.task, self.labelled = task, labelled_batches(task)
        length = "normal" if task == "damage" else "quick"
        usual = {"batches": [batch.pk for batch in self.labelled], "length": length, "seed": 0, "rule": "mean"}
        super().__init__(data or usual)
        self.fields["batches"] = BatchesField(
            self.labelled,
            label="Which boards",
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": "Choose at least one batch."},
        )
        self.fields["network"] = _choice("Network", {name: NETWORK_TITLES[name] for name in NETWORKS_FOR[task]})

    def clean(self) -> None:
        self.run = self._plain_run(self.cleaned_data.get("network") or NETWORKS_FOR[self.task][0])
        try:
            set_origin(self.run, self.cleaned_data.get("origin") or "usual")
        except CannotTrain as error:
            raise forms.ValidationError(str(error)) from None

    def all_networks(self) -> list[Run]:
        """Return a run for each network of the task, with the form's other values. None is saved."""
        runs = [self._plain_run(network) for network in NETWORKS_FOR[self.task]]
        for run in runs:
            set_origin(run, "usual")
            run.may_start_random = True
        return runs

    def _plain_run(self, network: str) -> Run:
        """Return an unsaved run with no origin yet. A value that has an error is left at its default."""
        values = self.cleaned_data
        return Run(
            task=self.task,
            network=network,
            minutes=values.get("minutes") or _MINUTES[values.get("length", "quick")],
            seed=values.get("seed", 0),
            weights_folder=values.get("weights_folder", "").strip('"'),
            in_full=IN_FULL[values.get("layers") or "auto"],
            combined=values.get("target") == "combined",
            clean_only=values.get("patch_set") != "all",
            rule=values.get("rule") or "mean",
            synthetic=any(batch.synthetic for batch in self.labelled),
        )


class WeightsForm(forms.Form):
    """Says how to go on with a run that found no ImageNet weights."""

    weights_folder = _folder_field()
    start_random = forms.BooleanField(required=False)


class ModelNameForm(EditForm, forms.ModelForm):
    class Meta:
        model = TrainedModel
        fields = ["name"]
        widgets = {"name": forms.TextInput(attrs={"size": 40})}

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if is_name_taken(name, self.instance):
            raise forms.ValidationError("Another model has this name.")
        return name
