"""The forms that upload a rule set's file, and that choose the batches to apply a set to."""

from django import forms
from django.core.files.uploadedfile import UploadedFile

from inspection.grading.rule_files import MOST_BYTES, BadRules, NamedRules, read_rules
from inspection.models import Batch


class RuleFileForm(forms.Form):
    """Reads a file that was downloaded from this installation or another."""

    file = forms.FileField(
        label="Rule set file",
        help_text="A file that was downloaded from a rule set's page, here or at another mill.",
        widget=forms.FileInput({"accept": ".json,application/json"}),
        allow_empty_file=True,
        error_messages={"required": "Choose a file."},
    )

    def clean_file(self) -> NamedRules:
        file: UploadedFile = self.cleaned_data["file"]
        try:
            name, rules = read_rules(file.read(MOST_BYTES + 1), file.name or "")
        except BadRules as error:
            raise forms.ValidationError("%(error)s", params={"error": error}) from None
        return NamedRules(name or (file.name or "").removesuffix(".json"), rules)


class ChosenBatchesForm(forms.Form):
    """Names the batches that a rule set is applied to, and the version that the page showed."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    batches = forms.ModelMultipleChoiceField(
        Batch.objects.all(),
        error_messages={
            "required": "Tick at least one batch.",
            "invalid_choice": "One of these batches has been deleted since you opened the page. Choose again.",
        },
    )
