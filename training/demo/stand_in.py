"""A stand-in for a PLC, to which the live demo sends. It listens on the loopback address, on a port that is free."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from inspection.decisions.links.modbus import REGISTERS

HOST = "127.0.0.1"


@contextmanager
def stand_in() -> Iterator[int]:
    """Run a Modbus server that has the registers and nothing behind them, and give its port."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="stand-in", daemon=True).start()
    server: Any = asyncio.run_coroutine_threadsafe(_listen(), loop).result()
    try:
        yield server.transport.sockets[0].getsockname()[1]
    finally:
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result()
        loop.call_soon_threadsafe(loop.stop)


async def _listen() -> ModbusTcpServer:
    device = SimDevice(1, SimData(0, count=REGISTERS, datatype=DataType.REGISTERS))
    server = ModbusTcpServer(device, address=(HOST, 0))
    await server.serve_forever(background=True)
    return server
