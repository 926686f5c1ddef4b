"""The interface behind which every protocol lies."""

from abc import ABC, abstractmethod

from django.utils.module_loading import import_string

from inspection.decisions.message import Message
from inspection.models import Output

TIMEOUT_SECONDS = 2.0
PLC_HOLD_SECONDS = 0.05  # several scans of a usual PLC
# The fields of `Output` from which a link is made.
ADDRESS_FIELDS = (
    *("protocol", "host", "port", "user", "password", "is_encrypted", "server_certificate"),
    *("topic", "node_pattern", "unit", "first_register", "is_confirmed"),
)
# They are imported on first use, since the OPC UA library alone takes a second to load.
_LINKS: dict[str, str] = {
    Output.Protocol.MQTT: "mqtt.MqttLink",
    Output.Protocol.OPC_UA: "opc_ua.OpcUaLink",
    Output.Protocol.MODBUS: "modbus.ModbusLink",
}


class LinkError(Exception):
    """The machine cannot be reached, or refuses. The message is for the line's page, and names no address."""


class Link(ABC):
    """One connection to a machine. After a LinkError it is closed and never used again.

    No link reconnects or repeats anything by itself, since a library's retry could deliver a decision late.
    """

    hold_seconds = 0.0  # for which a message must stay before the next may overwrite it

    def __init__(self, output: Output) -> None:
        self.output = output

    @abstractmethod
    def connect(self) -> None:
        """Open the connection."""

    @abstractmethod
    def send(self, message: Message) -> None:
        """Hand the message over, and return when the other side has acknowledged it."""

    @abstractmethod
    def beat(self, count: int) -> None:
        """Send a heartbeat."""

    @abstractmethod
    def last_taken(self) -> int | None:
        """Return the sequence number of the last message that the machine is known to have."""

    @abstractmethod
    def close(self) -> None:
        """Close the connection, in whatever state it is. This raises nothing."""


def link_for(output: Output) -> Link:
    """Return a link of the output's protocol, not yet connected."""
    return import_string(f"{__package__}.{_LINKS[output.protocol]}")(output)
