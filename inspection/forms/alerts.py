"""The forms that acknowledge an alert, and that say where and how messages are sent."""

import secrets
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.core.validators import RegexValidator, validate_email

from inspection.models import Destination, Line, Mill

from .editing import EditForm
from .fields import WholeNumberField

# Django's own check refuses the one-word host names that a mill's network has.
_web_address = RegexValidator(
    r"^https?://[!-~]+\Z", "Give an address that starts with http:// or https://, with no spaces."
)
_signs_in = RegexValidator(r"^[ -~]*\Z", "Signing in to a mail server takes only unaccented letters, digits and signs.")
_MAIL_ACCOUNT_FIELDS = {"mail_host", "mail_port", "mail_security", "mail_user"}


class AcknowledgeForm(forms.Form):
    note = forms.CharField(label="What was found or done", max_length=2000)
    is_usual = forms.BooleanField(label="This is the new normal, so end the alert", required=False)


class DestinationForm(forms.ModelForm):
    """Adds an e-mail address or a webhook that gets alerts or reports."""

    address = forms.CharField(label="E-mail address or webhook URL", max_length=1000)
    line = forms.ModelChoiceField(Line.objects.all(), empty_label="Every line", required=False)

    class Meta:
        model = Destination
        fields = ["address", "line", "gets_alerts", "gets_reports"]
        labels = {"gets_alerts": "Alerts", "gets_reports": "A report after each shift"}

    def clean_address(self) -> str:
        address = self.cleaned_data["address"]
        if "://" not in address:
            validate_email(address)
            return address
        _web_address(address)
        try:
            parts = urlsplit(address)
            is_plain = parts.hostname and parts.port != 0 and parts.username is None
        except ValueError:
            is_plain = False
        if not is_plain:
            raise forms.ValidationError("Give a host, with no user name or password before it.")
        self.instance.secret = secrets.token_hex(32)
        return address

    def _is_there_already(self) -> bool:
        """Return whether the address would get some message twice. Mail servers take a mailbox's name in any case."""
        values, line = self.cleaned_data, self.cleaned_data.get("line")
        plain = (lambda text: text.rstrip("/")) if self.instance.secret else str.casefold
        return any(
            plain(other.address) == plain(values.get("address", ""))
            and (line is None or other.line_id in (None, line.pk))
            and any(getattr(other, kind) and values.get(kind) for kind in ("gets_alerts", "gets_reports"))
            for other in Destination.objects.all()
        )

    def clean(self) -> None:
        super().clean()
        if self._is_there_already():
            self.add_error("address", "This address is in the list already. To change what it gets, remove it first.")
        if self.instance.secret and self.cleaned_data.get("gets_reports"):
            self.add_error("address", "Reports go by e-mail only.")
        if not (self.cleaned_data.get("gets_alerts") or self.cleaned_data.get("gets_reports")):
            self.add_error("address", "Choose what it gets.")


class MillForm(EditForm, forms.ModelForm):
    """Edits the mill's name, the address in links, and the mail server."""

    address = forms.CharField(
        label="Address of Timberweb", help_text="For the links in messages.", max_length=300, validators=[_web_address]
    )
    silence_minutes = WholeNumberField(
        label="Minutes of silence before an alert",
        help_text="Longer than a line's breaks. With 0 there is no such alert.",
        min_value=0,
        max_value=10_000,
    )
    mail_port = forms.IntegerField(label="Port", min_value=1, max_value=65535)
    mail_user = forms.CharField(label="User", required=False, max_length=300, validators=[_signs_in])
    mail_password = forms.CharField(
        label="Password",
        help_text="Leave it empty to keep it. It is forgotten when the server or user changes.",
        required=False,
        max_length=300,
        strip=False,
        validators=[_signs_in],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    class Meta:
        model = Mill
        fields = [
            "name",
            "address",
            "silence_minutes",
            "mail_host",
            "mail_port",
            "mail_security",
            "mail_user",
            "mail_password",
            "mail_sender",
        ]
        labels = {
            "name": "Name of the mill, for reports",
            "mail_host": "Mail server",
            "mail_security": "Encryption",
            "mail_sender": "Sender's address",
        }

    def clean(self) -> dict[str, Any]:
        super().clean()
        values = self.cleaned_data
        if not values.get("mail_password") and _MAIL_ACCOUNT_FIELDS.isdisjoint(self.changed_data):
            values["mail_password"] = self.instance.mail_password
        self.instance.mail_password = values.get("mail_password", "")
        if values.get("mail_host") and not values.get("mail_sender") and "mail_sender" not in self.errors:
            self.add_error("mail_sender", "Mail needs a sender.")
        return values
