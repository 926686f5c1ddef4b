"""The forms of a rule set's page: its name and goods, how its boards are cut, and its tables."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from inspection.formats.values.names import name_key, tidy_name
from inspection.grading.grades import EITHER_FACE, Rules
from inspection.grading.rule_files import BadRules, check_rules
from inspection.judging.rule_sets import assignments
from inspection.models import Mill, RuleSet

from ..editing import EditForm
from ..fields import NumberField, WholeNumberField
from .rows import MOST_PRICE
from .tables import GradeTables

TRIED_BOARDS = 2000, 10_000, 60_000  # the choices; the first is the default
_RELATIVE, _PER_CUBIC_METRE, _PER_METRE = "relative", "m3", "metre"
_MOST_MM = 1000  # of an allowance
# These fields have the names of those of `Rules`. An empty one leaves the default.
_OPTIONS = (
    "chips_price",
    "ignored_mm",
    "end_trim_mm",
    "cuts_in_two",
    "kerf_mm",
    "pith_face",
    "divert_under_width_mm",
    "divert_wrong_species",
)


class NamesField(forms.CharField):
    """A list of names, one to a line, since a product's name may hold commas."""

    widget = forms.Textarea(attrs={"rows": 2})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        names = filter(None, map(tidy_name, super().clean(value).splitlines()))
        return list({name_key(name): name for name in names}.values())


def option_values(rules: Rules) -> dict[str, Any]:
    """Return what the fields outside the tables open with."""
    unit = _PER_CUBIC_METRE if rules.per_cubic_metre else _PER_METRE
    values = {name: getattr(rules, name) for name in _OPTIONS}
    return values | {
        "prices_are": unit if rules.currency else _RELATIVE,
        "currency": rules.currency or Mill.current().currency,
    }


class RuleSetForm(EditForm, forms.ModelForm):
    """Edits a rule set's name, the goods that it is for, and all of its rules that are in no table."""

    products = NamesField(
        label="For products", help_text="One to a line, as batches name them.", required=False, max_length=5000
    )
    customers = NamesField(
        label="For customers", help_text="Leave either empty for any.", required=False, max_length=5000
    )
    prices_are = forms.ChoiceField(
        label="The prices are",
        choices=[
            (_RELATIVE, "Relative, so no money is shown"),
            (_PER_CUBIC_METRE, "Our own, per m³"),
            (_PER_METRE, "Our own, per metre"),
        ],
        widget=forms.RadioSelect,
    )
    currency = forms.CharField(label="Currency", max_length=8, widget=forms.TextInput({"size": 5}))
    chips_price = NumberField(
        label="Price of chips",
        help_text="In the same unit, for all wood that is not sold.",
        required=False,
        max_value=MOST_PRICE,
    )
    reprices = forms.BooleanField(label="Value the boards already judged at these prices too", required=False)
    ignored_mm = NumberField(
        label="Ignore defects up to, mm", help_text="They count in no limit.", required=False, max_value=_MOST_MM
    )
    pith_face = forms.CharField(
        label="The face that may be one grade worse",
        help_text="Nordic grading allows this on the pith face.",
        required=False,
        max_length=200,
        widget=forms.Select,
    )
    end_trim_mm = WholeNumberField(
        label="End-trim allowance, mm",
        help_text="Sawn off each end of every board.",
        required=False,
        max_value=_MOST_MM,
    )
    cuts_in_two = forms.BooleanField(label="A board may be cut in two", required=False)
    kerf_mm = WholeNumberField(
        label="Saw kerf, mm", help_text="Lost between two pieces.", required=False, max_value=_MOST_MM
    )
    divert_under_width_mm = NumberField(
        label="Divert if under its declared width by more than, mm",
        help_text="Leave it empty to divert none.",
        required=False,
        max_value=_MOST_MM,
    )
    divert_wrong_species = forms.BooleanField(label="Divert if it is not of its declared species", required=False)
    tried_on = forms.TypedChoiceField(
        label="Try on the newest",
        choices=[(n, f"{n:,} boards") for n in TRIED_BOARDS],
        coerce=int,
        required=False,
    )

    class Meta:
        model = RuleSet
        fields = ["name", "products", "customers"]

    def __init__(self, data: Any, rule_set: RuleSet, shown: Rules, faces: list[str]) -> None:
        is_unpriced = not (rule_set.pk and rule_set.newest.has_prices)
        super().__init__(data, instance=rule_set, initial=option_values(shown) | {"reprices": is_unpriced})
        if rule_set.pk:
            self.stored = option_values(rule_set.newest.value)
        else:
            self.stored = dict.fromkeys(self.fields)
        if rule_set.is_default:
            del self.fields["products"], self.fields["customers"]
        named = {face: f"the {face} face" for face in (*faces, self["pith_face"].value() or "")}
        titles = named | {"": "no face", EITHER_FACE: "either face"}
        self.fields["pith_face"].widget.choices = sorted(titles.items(), key=lambda pair: bool(pair[0]))

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if RuleSet.with_removed.filter(name=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another rule set has that name.")
        return name

    def clean(self) -> None:
        super().clean()
        own = assignments(RuleSet(**{name: self.cleaned_data.get(name, []) for name in ("products", "customers")}))
        for other in RuleSet.objects.exclude(pk=self.instance.pk):
            if shared := sorted(own & assignments(other)):
                self.add_error(
                    "products", f"The rule set {other} is already for {' and '.join(filter(None, shared[0]))}."
                )


class RulesForms:
    """Holds the page's form and its tables, which are checked and saved together."""

    def __init__(self, data: QueryDict | None, rule_set: RuleSet, shown: Rules, faces: list[str]) -> None:
        faces = sorted({"top", "bottom", *faces}, reverse=True)
        self.rule_set = RuleSetForm(data, rule_set, shown, faces)
        # A new set has nothing stored, and so nothing that another tab could have changed.
        self.tables = GradeTables(data, shown, rule_set.newest.value if rule_set.pk else Rules(()), faces)
        if data and "step" in data:
            self.tables = self.tables.after_step(data.get("step", ""))

    def is_valid(self) -> bool:
        if not all([self.rule_set.is_valid(), self.tables.is_valid()]):
            return False
        try:
            check_rules(self.rules())
        except BadRules as error:
            self.rule_set.add_error(None, capfirst(str(error)))
            return False
        return True

    def rules(self) -> Rules:
        """Return the rules that the valid forms describe."""
        values = self.rule_set.cleaned_data
        rules = Rules(self.tables.as_grades(), **{name: values[name] for name in _OPTIONS if values[name] is not None})
        if values["prices_are"] == _RELATIVE:
            return rules
        currency = tidy_name(values["currency"])
        return replace(rules, currency=currency, per_cubic_metre=values["prices_are"] == _PER_CUBIC_METRE)
