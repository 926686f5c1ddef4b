"""Publish decisions to an MQTT 5 broker, with paho-mqtt.

Version 5 lets a broker say that nobody subscribes, and drop a message that has expired. So no board is lost while the
machine reconnects to a restarted broker, and no old decision waits there for it.
"""

import json
import math
import ssl
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from inspection.decisions.message import Message
from inspection.jobs import clock
from inspection.models import Output

from .link import TIMEOUT_SECONDS, Link, LinkError

_NO_SUBSCRIBERS = 0x10
_HEARTBEAT_EXPIRY_SECONDS = 2
_KEEPALIVE_SECONDS = 10
_LOST = "The broker has closed the connection. It must speak MQTT 5, and encryption must be set as its port needs."


class MqttLink(Link):
    """Runs the client's network loop only while it waits for an answer, so nothing is ever sent behind its back."""

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        name = f"timberweb-{uuid.uuid4().hex[:12]}"
        self._client = Client(CallbackAPIVersion.VERSION2, name, protocol=MQTTv5, reconnect_on_failure=False)
        self._client.connect_timeout = TIMEOUT_SECONDS
        self._answers: list[ReasonCode] = []
        self._taken: int | None = None
        self._client.on_connect = self._client.on_publish = self._note_answer
        self._client.on_message = self._note_taken

    def connect(self) -> None:
        output = self.output
        if output.user:
            self._client.username_pw_set(output.user, output.password)
        try:
            if output.is_encrypted:
                self._client.tls_set_context(ssl.create_default_context(cadata=output.server_certificate or None))
            answer = self._ask(lambda: self._client.connect(output.host, output.port, _KEEPALIVE_SECONDS))
        except ssl.SSLCertVerificationError:
            raise LinkError("The broker's certificate is not trusted, or is for another host name.") from None
        except OSError:
            raise LinkError("The broker cannot be reached. Check its host, port and encryption.") from None
        if answer.is_failure:
            raise LinkError(f"The broker refuses the connection: {answer.getName().lower()}.")
        if output.is_confirmed:
            self._client.subscribe(f"{output.topic}/taken")

    def send(self, message: Message) -> None:
        seconds = max(1, math.ceil((message.valid_until - clock.now()).total_seconds()))
        if self._publish("decision", message.as_json(), seconds).value == _NO_SUBSCRIBERS:
            raise LinkError("The broker works, but no machine subscribes to the decisions.")

    def beat(self, count: int) -> None:
        self._publish("heartbeat", {"line": self.output.line.name, "count": count}, _HEARTBEAT_EXPIRY_SECONDS)

    def last_taken(self) -> int | None:
        if self._client.loop(0):
            raise LinkError(_LOST)
        return self._taken

    def close(self) -> None:
        with suppress(OSError):
            self._client.disconnect()

    def _publish(self, subtopic: str, content: object, expiry_seconds: int) -> ReasonCode:
        properties = Properties(PacketTypes.PUBLISH)
        properties.MessageExpiryInterval = expiry_seconds
        topic = f"{self.output.topic}/{subtopic}"
        answer = self._ask(lambda: self._client.publish(topic, json.dumps(content), qos=1, properties=properties))
        if answer.is_failure:
            raise LinkError(f"The broker refuses the message: {answer.getName().lower()}.")
        return answer

    def _ask(self, request: Callable[[], object]) -> ReasonCode:
        """Make a request, and wait for the broker's answer."""
        self._answers.clear()
        request()
        until = time.monotonic() + TIMEOUT_SECONDS
        while not self._answers:
            if (left := until - time.monotonic()) <= 0:
                raise LinkError("The broker does not answer.")
            if self._client.loop(left) and not self._answers:
                raise LinkError(_LOST)
        return self._answers[0]

    def _note_answer(self, client: Client, data: Any, subject: Any, answer: ReasonCode, properties: Any) -> None:
        self._answers.append(answer)

    def _note_taken(self, client: Client, data: Any, message: MQTTMessage) -> None:
        with suppress(ValueError):
            self._taken = int(message.payload)
