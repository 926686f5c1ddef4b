"""Write decisions to a PLC's variables by OPC UA, with asyncua."""

import asyncio
import logging
import socket
import ssl
import struct
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from asyncua import Client, Node, ua
from asyncua.crypto import cert_gen
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256
from asyncua.crypto.uacrypto import CertProperties
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from inspection.decisions.message import Message
from inspection.jobs import clock
from inspection.models import Output

from .link import PLC_HOLD_SECONDS, TIMEOUT_SECONDS, Link, LinkError

logging.getLogger("asyncua").setLevel(logging.CRITICAL)  # it would report every try at a PLC that is away

Result = TypeVar("Result")

APPLICATION = "urn:timberweb:sender"
_CERTIFICATE_DAYS = 20 * 365  # a line must not stop because it has run out
_SESSION_MS = 10_000  # a PLC has few sessions, so a lost one must soon be free again


class OpcUaLink(Link):
    """Writes a message's variables and then its sequence number, which tells the PLC that all are there."""

    hold_seconds = PLC_HOLD_SECONDS

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        host = f"[{output.host}]" if ":" in output.host else output.host
        self._runner = asyncio.Runner()
        self._client = Client(f"opc.tcp://{host}:{output.port}", TIMEOUT_SECONDS)
        self._client.application_uri, self._client.session_timeout = APPLICATION, _SESSION_MS
        self._types: dict[str, ua.VariantType] = {}

    def connect(self) -> None:
        self._run(self._connect(), "The PLC cannot be reached. Check its host, port and encryption.")

    def send(self, message: Message) -> None:
        texts = {"Line": message.line, "Board": message.board, "Grade": message.grade}
        self._run(self._write({**texts, "Lug": message.lug_number, **message.as_numbers()}))
        if clock.now() > message.valid_until:
            raise LinkError("The PLC answers too slowly for the deadline.")
        self._run(self._write({"Sequence": message.sequence}))

    def beat(self, count: int) -> None:
        self._run(self._write({"Heartbeat": count}))

    def last_taken(self) -> int:
        return self._run(self._read("Taken" if self.output.is_confirmed else "Sequence")).Value

    def close(self) -> None:
        with suppress(LinkError):
            self._run(self._client.disconnect())
        self._runner.close()

    async def _connect(self) -> None:
        output = self.output
        if output.user:
            self._client.set_user(output.user)
            self._client.set_password(output.password)
        if output.is_encrypted:
            await self._client.set_security(
                SecurityPolicyBasic256Sha256,
                ssl.PEM_cert_to_DER_cert(output.own_certificate),
                CertProperties(output.own_key.encode(), "pem"),
                server_certificate=CertProperties(output.server_certificate.encode(), "pem"),
            )
        await self._client.connect()

    async def _write(self, values: Mapping[str, int | str]) -> None:
        """Write each value in its variable's own type, and with no time stamp. Many PLCs refuse anything else."""
        for name in values:
            if name not in self._types:
                self._types[name] = (await self._read(name)).VariantType
        written = [ua.DataValue(ua.Variant(value, self._types[name])) for name, value in values.items()]
        results = await self._client.write_values(map(self._node, values), written, raise_on_partial_error=False)
        for name, result in zip(values, results, strict=True):
            if not result.is_good():
                raise LinkError(f"The PLC does not let Timberweb write the variable {name} ({result.name}).")

    async def _read(self, name: str) -> ua.Variant:
        value = await self._node(name).read_data_value(raise_on_bad_status=False)
        if value.Value is None or value.Value.VariantType == ua.VariantType.Null:
            raise LinkError(f"The PLC has no variable {name} that Timberweb may read. Check the node pattern.")
        return value.Value

    def _node(self, name: str) -> Node:
        return self._client.get_node(self.output.node_pattern.replace("{name}", name))

    def _run(self, work: Coroutine[Any, Any, Result], silence: str = "The PLC does not answer.") -> Result:
        try:
            return self._runner.run(work)
        except ua.UaStatusCodeError as error:
            raise LinkError(f"The PLC refuses with the status {ua.StatusCode(error.code).name}.") from None
        except (struct.error, AttributeError):
            raise LinkError("A variable of the PLC has a type that does not hold its value.") from None
        except (OSError, ua.UaError, asyncio.CancelledError):
            raise LinkError(silence) from None


def make_own_certificate() -> tuple[str, str]:
    """Return a new certificate for Timberweb as an OPC UA client, and its key, both as PEM."""
    key = cert_gen.generate_private_key()
    names: list[x509.GeneralName] = [x509.UniformResourceIdentifier(APPLICATION), x509.DNSName(socket.gethostname())]
    certificate = cert_gen.generate_self_signed_app_certificate(
        key, "Timberweb", {}, names, [ExtendedKeyUsageOID.CLIENT_AUTH], _CERTIFICATE_DAYS
    )
    return certificate.public_bytes(Encoding.PEM).decode(), cert_gen.dump_private_key_as_pem(key).decode()
