"""The form for the targets that the dashboard holds its figures to."""

from typing import Any

from django import forms

from inspection.models import Targets

from .editing import EditForm
from .fields import NumberField

_MOST_AMOUNT = 1e9


def _target(label: str, most: float) -> NumberField:
    return NumberField(label=label, required=False, min_value=0, max_value=most)


class TargetsForm(EditForm, forms.ModelForm):
    """Edits the targets. Those in money are typed in the mill's currency, and lapse if that changes."""

    recovery_percent = _target("Value recovery, at least, %", 100)
    yield_percent = _target("Yield, at least, %", 100)
    produced_m3 = _target("Produced, at least, m³", _MOST_AMOUNT)
    value_money = _target("Value, at least", _MOST_AMOUNT)
    lost_money = _target("Lost value, at most", _MOST_AMOUNT)

    class Meta:
        model = Targets
        fields = ["recovery_percent", "yield_percent", "produced_m3", "value_money", "lost_money"]

    def __init__(self, data: Any, currency: str) -> None:
        super().__init__(data, instance=Targets.current(currency))
        for name in ("value_money", "lost_money"):
            self.fields[name].label = f"{self.fields[name].label}, {currency}"
