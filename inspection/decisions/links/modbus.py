"""Write decisions to a PLC's holding registers by Modbus TCP, with pymodbus."""

import logging
import struct
from collections.abc import Callable
from typing import Any

from pymodbus import ModbusException
from pymodbus.client import ModbusTcpClient
from pymodbus.pdu import ModbusPdu, PDUexception

from inspection.decisions.message import Message
from inspection.models import Output

from .link import PLC_HOLD_SECONDS, TIMEOUT_SECONDS, Link, LinkError

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it would report every try at a PLC that is away

# The sequence number, the lug, `Message.as_numbers`, the grade, the board, and the sequence number again.
LAYOUT = struct.Struct(">ii13H16s32si")
HEARTBEAT = LAYOUT.size // 2  # these three count from the first register
TAKEN = HEARTBEAT + 1
REGISTERS = TAKEN + 2
_GRADE_BYTES, _BOARD_BYTES = 16, 32


class ModbusLink(Link):
    """Writes each message with one request, so that the PLC never has half of it."""

    hold_seconds = PLC_HOLD_SECONDS

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._client = ModbusTcpClient(output.host, port=output.port, timeout=TIMEOUT_SECONDS, retries=0)

    def connect(self) -> None:
        if not self._client.connect():
            raise LinkError("The PLC cannot be reached. Check its host and port.")

    def send(self, message: Message) -> None:
        texts = _fitted(message.grade, _GRADE_BYTES), _fitted(message.board, _BOARD_BYTES)
        numbers = message.sequence, message.lug_number, *message.as_numbers().values()
        packed = LAYOUT.pack(*numbers, *texts, message.sequence)
        self._ask(self._client.write_registers, 0, values=[value for (value,) in struct.iter_unpack(">H", packed)])

    def beat(self, count: int) -> None:
        self._ask(self._client.write_registers, HEARTBEAT, values=[count])

    def last_taken(self) -> int:
        offset = TAKEN if self.output.is_confirmed else 0
        high, low = self._ask(self._client.read_holding_registers, offset, count=2).registers
        return high << 16 | low

    def close(self) -> None:
        self._client.close()

    def _ask(self, request: Callable[..., ModbusPdu], offset: int, **arguments: Any) -> ModbusPdu:
        if not self._client.connected:  # the library would connect again first, which may take past a deadline
            raise LinkError("The PLC has closed the connection.")
        try:
            answer = request(self.output.first_register + offset, device_id=self.output.unit, **arguments)
        except (ModbusException, OSError):
            raise LinkError("The PLC does not answer.") from None
        if isinstance(answer, PDUexception):
            raise LinkError(
                f"The PLC refuses with Modbus exception {answer.exception_code}. Check the unit, and that it has "
                f"{REGISTERS} holding registers from the first one."
            )
        return answer


def _fitted(text: str, size: int) -> bytes:
    """Return as much of the text as fits, in whole characters of UTF-8."""
    return text.encode()[:size].decode(errors="ignore").encode()
