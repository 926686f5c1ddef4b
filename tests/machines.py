"""Stand-ins for a mill's machine on the loopback address, written from docs/decisions.md alone.

Each notes every message that it is given, repeats too. To run one as a process that can be killed:

python -m tests.machines mqtt|opcua|modbus PORT LOG [--confirms]
"""

import asyncio
import json
import logging
import os
import shutil
import struct
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from .installation import free_port
from .servers import Server

MOSQUITTO = shutil.which("mosquitto", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))
TOPIC, NODE_PATTERN = "mill/trimmer", "ns=2;s=Timberweb.{name}"
REASONS = None, "late", "needs_a_look", "no_bin", "test"
_NUMBERS = "Fallback Bin GradeNumber Pieces Start1 End1 GradeNumber1 Bin1 Start2 End2 GradeNumber2 Bin2 LineNumber"


class Mosquitto(Server):
    def __init__(self, folder, *settings):
        super().__init__(folder)
        lines = "user root", f"listener {self.port} 127.0.0.1", "set_tcp_nodelay true"
        (folder / "broker.conf").write_text("\n".join([*lines, *(settings or ["allow_anonymous true"]), ""]))

    def command(self):
        return [MOSQUITTO, "-c", "broker.conf"]


class Machine:
    """`messages` has what it was given, in the shape of the MQTT message and with the time of arrival."""

    def __init__(self, port=None, confirms=False, log=None):
        self.port, self.confirms, self.log = port or free_port(), confirms, log
        self.messages, self.heartbeats = [], []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def note(self, message):
        self.messages.append(message | {"at": time.time()})
        if self.log:
            with self.log.open("a") as file:
                file.write(json.dumps(self.messages[-1]) + "\n")

    def note_variables(self, values):
        pieces = range(1, values["Pieces"] + 1)
        self.note(
            {
                "sequence": values["Sequence"],
                "board": values["Board"],
                "lug": None if values["Lug"] == -1 else values["Lug"],
                "grade": values["Grade"] or None,
                "cuts": [
                    {"start_mm": values[f"Start{n}"], "end_mm": values[f"End{n}"], "bin": values[f"Bin{n}"]}
                    for n in pieces
                ],
                "bin": values["Bin"],
                "fallback": bool(values["Fallback"]),
                "reason": REASONS[values["Fallback"]],
            }
        )


class Subscriber(Machine):
    """Its port is the broker's."""

    def start(self):
        from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5

        subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_connect = lambda client, *_: client.subscribe(
            [(f"{TOPIC}/decision", 1), (f"{TOPIC}/heartbeat", 0)]
        )
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = self._take
        self.client.connect_async("127.0.0.1", self.port)
        self.client.loop_start()
        assert subscribed.wait(60)

    def _take(self, client, data, message):
        content = json.loads(message.payload)
        if message.topic.endswith("heartbeat"):
            self.heartbeats.append(content["count"])
            return
        self.note(content)
        if self.confirms:
            client.publish(f"{TOPIC}/taken", content["sequence"], retain=True)

    def stop(self):
        self.client.disconnect()
        self.client.loop_stop()


class Plc(Machine):
    """Runs a library's own server in a thread."""

    def start(self):
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self.open(), self.loop).result(120)

    def stop(self):
        if self.loop.is_running():
            asyncio.run_coroutine_threadsafe(self.close(), self.loop).result(60)
            self.loop.call_soon_threadsafe(self.loop.stop)


class ModbusPlc(Plc):
    async def open(self):
        from pymodbus.server import ModbusTcpServer
        from pymodbus.simulator import DataType, SimData, SimDevice

        device = SimDevice(1, SimData(0, count=46, datatype=DataType.REGISTERS), action=self._act)
        self.server = ModbusTcpServer(device, address=("127.0.0.1", self.port))
        await self.server.serve_forever(background=True)

    async def _act(self, function, first, address, count, registers, written):
        if written and address == 43:
            self.heartbeats.append(written[0])
        elif written and address == 0:
            data = struct.pack(">43H", *written)
            assert written[:2] == written[41:]
            values = dict(zip(["Sequence", "Lug", *_NUMBERS.split()], struct.unpack(">ii13H", data[:34]), strict=True))
            texts = {"Grade": data[34:50], "Board": data[50:82]}
            self.note_variables(values | {name: text.rstrip(b"\0").decode() for name, text in texts.items()})
            if self.confirms:
                registers[44:46] = written[:2]

    async def close(self):
        await self.server.shutdown()


class OpcUaPlc(Plc):
    keys = None  # the files of its certificate and its key, if it takes only encrypted connections

    async def open(self):
        from asyncua import Server, ua
        from asyncua.common.callback import CallbackType

        logging.getLogger("asyncua").setLevel(logging.CRITICAL)
        self.server = server = Server()
        await server.init()
        server.set_endpoint(f"opc.tcp://127.0.0.1:{self.port}")
        if self.keys:
            await server.load_certificate(self.keys[0])
            await server.load_private_key(self.keys[1])
            server.set_security_policy([ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt])
        await server.register_namespace("urn:trimmer")
        types = dict.fromkeys([*_NUMBERS.split(), "Heartbeat"], ua.VariantType.Int16)
        types |= dict.fromkeys(["Sequence", "Lug", "Taken"], ua.VariantType.Int32)
        types |= dict.fromkeys(["Line", "Board", "Grade"], ua.VariantType.String)
        self.nodes = {}
        for name, kind in types.items():
            value = ua.Variant("" if kind == ua.VariantType.String else 0, kind)
            self.nodes[name] = await server.nodes.objects.add_variable(NODE_PATTERN.format(name=name), name, value)
            await self.nodes[name].set_writable()
        server.subscribe_server_callback(CallbackType.PostWrite, self._written)
        await server.start()

    async def _written(self, event, dispatcher):
        for written in event.request_params.NodesToWrite:
            if written.NodeId == self.nodes["Heartbeat"].nodeid:
                self.heartbeats.append(written.Value.Value.Value)
            elif written.NodeId == self.nodes["Sequence"].nodeid:
                self.note_variables({name: await node.read_value() for name, node in self.nodes.items()})
                if self.confirms:
                    await self.server.write_attribute_value(self.nodes["Taken"].nodeid, written.Value)

    async def close(self):
        await self.server.stop()


MACHINES = {"mqtt": Subscriber, "opcua": OpcUaPlc, "modbus": ModbusPlc}

if __name__ == "__main__":
    protocol, port, log, *options = sys.argv[1:]
    with MACHINES[protocol](int(port), "--confirms" in options, Path(log)), suppress(KeyboardInterrupt):
        print("ready", flush=True)
        sys.stdin.read()  # so that it ends with whoever started it
