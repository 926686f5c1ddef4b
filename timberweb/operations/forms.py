"""The forms for accounts and for the filter of the audit log."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.http import QueryDict

from inspection.formats.values.names import name_key
from inspection.forms.editing import EditForm
from inspection.models import Role, User

from .models import Change

_MAY = {
    Role.VIEWER: "reads results, reports and models",
    Role.REVIEWER: "also labels boards, overrides verdicts and acknowledges alerts",
    Role.MANAGER: "also takes boards in, and changes lines, rules and models",
    Role.ADMINISTRATOR: "also looks after accounts and where alerts are sent",
}


def _role_field() -> forms.ChoiceField:
    choices = [(role, f"{role.label}: {words}") for role, words in _MAY.items()]
    return forms.ChoiceField(choices=choices, widget=forms.RadioSelect, initial=Role.VIEWER)


class NewUserForm(UserCreationForm):
    role = _role_field()

    class Meta:
        model = User
        fields = ["username", "role"]
        widgets = {"username": forms.TextInput(attrs={"autocomplete": "off"})}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        del self.fields["username"].widget.attrs["autofocus"]  # on a phone it would scroll past the list of users

    def clean_username(self) -> str:
        """Refuse a name that differs from another only in case.

        Django's own check knows only the case of English letters on SQLite.
        """
        username = self.cleaned_data["username"]
        if name_key(username) in map(name_key, User.objects.values_list("username", flat=True)):
            raise self.instance.unique_error_message(User, ["username"])
        return username


class RoleForm(EditForm, forms.Form):
    role = _role_field()
    is_active = forms.BooleanField(label="May sign in and use tokens", required=False)


class ChangeFilterForm(forms.Form):
    text = forms.CharField(
        required=False, widget=forms.TextInput(attrs={"placeholder": "Board, user or word", "aria-label": "Search"})
    )
    before = forms.IntegerField(required=False, min_value=0, max_value=2**62)

    def __init__(self, data: QueryDict, subjects: Sequence[Change.Subject]) -> None:
        super().__init__(data)
        choices: list[tuple[Any, str]] = [("", "Everything"), *((one, one.label) for one in subjects)]
        self.fields["subject"] = forms.ChoiceField(
            choices=choices, required=False, widget=forms.Select(attrs={"aria-label": "Subject"})
        )
