"""The forms that say where a line's decisions go, and with which bins and times."""

import ssl
from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.validators import RegexValidator, validate_ipv46_address

from inspection.decisions.links.modbus import REGISTERS
from inspection.models import Output

from .editing import EditForm
from .fields import WholeNumberField

Protocol = Output.Protocol

MAX_BIN = 32_767  # it fits a PLC's smallest integer
_LAST_FIRST_REGISTER = 65_400
_USUAL_PORTS = {Protocol.MQTT: 1883, Protocol.OPC_UA: 4840, Protocol.MODBUS: 502}
_MQTT_TLS_PORT = 8883
_ACCOUNT_FIELDS = "protocol", "host", "port", "user", "is_encrypted", "server_certificate"
# The fields that tell apart the lines that share one server.
_PLACE_FIELDS = {Protocol.MQTT: ["topic"], Protocol.OPC_UA: ["node_pattern"], Protocol.MODBUS: ["unit"]}
_host_name = RegexValidator(
    r"^[\w-]{1,63}(\.[\w-]{1,63})*\Z", "Give only the host's name or IP address, such as 192.168.0.10."
)
_topic = RegexValidator(r"^[^$+#\s\x00-\x1f][^+#\x00-\x1f]*(?<!/)\Z", "A topic has no + or #, and does not end in /.")
_node_pattern = RegexValidator(
    r"^ns=[0-9]{1,4};s=[^;]*\{name\}[^;]*\Z", "Give a node id with {name} in it, such as ns=2;s=Timberweb.{name}"
)


class ConnectionForm(EditForm, forms.ModelForm):
    """Edits the address of a line's machine. The password is never sent to the page."""

    protocol = forms.ChoiceField(choices=Protocol, widget=forms.RadioSelect)
    host = forms.CharField(label="Host", help_text="The name or IP address of the broker or the PLC.", max_length=253)
    port = WholeNumberField(help_text="Leave it empty for the usual one.", required=False, min_value=1, max_value=65535)
    topic = forms.CharField(
        help_text="Messages go to /decision and /heartbeat below it.",
        required=False,
        max_length=200,
        validators=[_topic],
    )
    node_pattern = forms.CharField(
        help_text="{name} stands for each variable's name.", required=False, max_length=200, validators=[_node_pattern]
    )
    unit = WholeNumberField(label="Unit id", min_value=0, max_value=255)
    first_register = WholeNumberField(
        help_text="Counted from 0, which many manuals call 40001.", min_value=0, max_value=_LAST_FIRST_REGISTER
    )
    password = forms.CharField(
        help_text="Leave it empty to keep it. It is forgotten when the server, its encryption or the user changes.",
        required=False,
        max_length=300,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    server_certificate = forms.CharField(
        label="Certificate of the server",
        help_text="As PEM text. For a broker, that of its authority, unless this computer trusts it already.",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 3}),
    )

    class Meta:
        model = Output
        fields = [
            *("protocol", "host", "port", "topic", "node_pattern", "unit", "first_register"),
            *("user", "password", "is_encrypted", "server_certificate", "is_confirmed"),
        ]
        labels = {"is_encrypted": "Encrypt the connection", "is_confirmed": "The machine confirms each message"}

    def clean_host(self) -> str:
        host = self.cleaned_data["host"]
        (validate_ipv46_address if host.count(":") > 1 else _host_name)(host)
        return host.lower()

    def clean_server_certificate(self) -> str:
        if text := self.cleaned_data["server_certificate"].replace("\r\n", "\n"):
            if "PRIVATE KEY" in text:
                raise forms.ValidationError("This holds a private key. Give only the certificate.")
            try:
                ssl.create_default_context(cadata=text)
            except (ssl.SSLError, TypeError):
                raise forms.ValidationError("Give the text from BEGIN CERTIFICATE to END CERTIFICATE.") from None
        return text

    def clean(self) -> dict[str, Any]:
        super().clean()
        if self.errors:
            return self.cleaned_data
        values, protocol = self.cleaned_data, Protocol(self.cleaned_data["protocol"])
        if protocol == Protocol.MODBUS:  # it knows neither accounts nor encryption
            values |= {"user": "", "password": "", "is_encrypted": False}
        is_mqtt_tls = protocol == Protocol.MQTT and values["is_encrypted"]
        values["port"] = values["port"] or (_MQTT_TLS_PORT if is_mqtt_tls else _USUAL_PORTS[protocol])
        if not values["password"] and all(values[name] == getattr(self.instance, name) for name in _ACCOUNT_FIELDS):
            values["password"] = self.instance.password
        if protocol == Protocol.OPC_UA and values["is_encrypted"] and not values["server_certificate"]:
            self.add_error("server_certificate", "Encryption needs the PLC's certificate.")
        if missing := [name for name in _PLACE_FIELDS[protocol] if values[name] == ""]:
            self.add_error(missing[0], f"{protocol.label} needs this.")
        elif other := self._line_at_same_place(protocol):
            self.add_error("host", f"{other.line} sends its decisions to the same place.")
        return values

    def _line_at_same_place(self, protocol: Protocol) -> Output | None:
        values = self.cleaned_data
        same = {name: values[name] for name in ("protocol", "host", "port", *_PLACE_FIELDS[protocol])}
        if protocol == Protocol.MODBUS:
            first = values["first_register"]
            same["first_register__range"] = first - REGISTERS + 1, first + REGISTERS - 1
        return Output.objects.filter(**same).exclude(line=self.instance.line).first()

    def store(self) -> None:
        """Save only these fields, since the sender and the other form write to the same row."""
        output, fields = self.instance, list(self.fields)
        if output.protocol == Protocol.OPC_UA and output.is_encrypted and not output.own_key:
            from inspection.decisions.links.opc_ua import make_own_certificate  # slow to load

            output.own_certificate, output.own_key = make_own_certificate()
            fields += ["own_certificate", "own_key"]
        output.save(update_fields=fields if output.pk else None)


def _bin_field(label: str, help_text: str = "", required: bool = True) -> WholeNumberField:
    return WholeNumberField(label=label, help_text=help_text, required=required, min_value=0, max_value=MAX_BIN)


class SortingForm(EditForm, forms.ModelForm):
    """Edits the bin of each grade, the fallback and the times."""

    reject_bin = _bin_field("No grade")
    diverted_bin = _bin_field("Diverted", required=False)
    fallback_bin = _bin_field("Fallback bin", "For a board that is late, needs a look or has no bin.")
    deadline_ms = WholeNumberField(
        label="Deadline, ms", help_text="From a board's last image.", min_value=200, max_value=60_000
    )
    expiry_seconds = WholeNumberField(
        label="A board has left after, s", help_text="Nothing is sent for an older one.", min_value=2, max_value=600
    )
    keep_days = WholeNumberField(label="Keep the record for, days", min_value=1, max_value=3650)

    class Meta:
        model = Output
        fields = ["reject_bin", "diverted_bin", "fallback_bin", "deadline_ms", "expiry_seconds", "keep_days"]

    def __init__(self, data: Any, output: Output, grades: Sequence[str]) -> None:
        super().__init__(data, instance=output)
        # A field is named by its grade, so an older tab cannot give a bin to another grade.
        self._grades = {f"bin_{grade.encode().hex()}": grade for grade in grades}
        for name, grade in self._grades.items():
            self.fields[name] = _bin_field(grade, required=False)
            self.initial[name] = output.bins.get(grade)

    @property
    def bin_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in (*self._grades, "reject_bin", "diverted_bin")]

    def clean(self) -> None:
        super().clean()
        deadline_ms, seconds = self.cleaned_data.get("deadline_ms"), self.cleaned_data.get("expiry_seconds")
        if deadline_ms and seconds and seconds < deadline_ms / 1000 + 1:
            self.add_error("expiry_seconds", "This must be at least a second more than the deadline.")

    def store(self) -> None:
        """Save only these fields, since the sender and the other form write to the same row."""
        bins = {grade: self.cleaned_data[name] for name, grade in self._grades.items()}
        self.instance.bins = {grade: number for grade, number in bins.items() if number is not None}
        self.instance.save(update_fields=["bins", *self.Meta.fields])
