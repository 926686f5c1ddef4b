"""Each protocol against a real broker, or its library's own server, on the loopback address."""

import ssl
import subprocess
from contextlib import ExitStack

import pytest
import trustme

from inspection.decisions.links.opc_ua import make_own_certificate
from inspection.models import Decision, Output
from tests.inspection import mill
from tests.installation import wait_for
from tests.machines import MACHINES, MOSQUITTO, Mosquitto, OpcUaPlc, Subscriber

from .conftest import CLEAR, FALLBACK_BIN, HOLED, told

needs_broker = pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")


@pytest.fixture
def start_broker(tmp_path):
    with ExitStack() as stack:

        def start(*settings):
            broker = Mosquitto(tmp_path, *settings)
            stack.callback(broker.kill)
            broker.start()
            return broker

        yield start


@pytest.mark.parametrize("protocol", [pytest.param("mqtt", marks=needs_broker), "opcua", "modbus"])
def test_the_machine_gets_each_board_once_and_a_heartbeat(live_line, start_broker, protocol):
    with MACHINES[protocol](start_broker().port if protocol == "mqtt" else None, confirms=True) as machine:
        live = live_line(machine.port, protocol)
        live.board("Pölkky 7", HOLED, lug=70_000)
        live.send()
        Output.objects.update(is_confirmed=True)
        live.board("B8", mill.result(review_reasons=mill.BLURRED))
        live.send()
        wait_for(lambda: len(machine.messages) == 2 and machine.heartbeats, 10)
    first, second = machine.messages
    assert told(machine) == [(1, "Pölkky 7", None), (2, "B8", "needs_a_look")]
    assert (first["lug"], first["grade"], first["bin"], first["fallback"]) == (70_000, "G2-0", 1, False)
    assert [(cut["start_mm"], cut["end_mm"], cut["bin"]) for cut in first["cuts"]] == [(650, 4850, 1)]
    assert [second[key] for key in ("lug", "grade", "cuts", "bin", "fallback")] == [None, None, [], FALLBACK_BIN, True]
    assert set(Decision.objects.values_list("state", flat=True)) == {"sent"}


@needs_broker
def test_nothing_is_lost_while_the_broker_is_away_or_has_no_subscriber(live_line, start_broker):
    broker = start_broker()
    live = live_line(broker.port, "mqtt")
    live.send()
    broker.kill()
    live.board("B1", CLEAR)
    live.send()
    assert "cannot be reached" in live.problem
    broker.start()
    live.send()
    assert "no machine subscribes" in live.problem
    live.run_out_of_time()
    live.board("B2", CLEAR)
    with Subscriber(broker.port) as machine:
        live.send()
        wait_for(lambda: len(machine.messages) == 2, 10)
    assert (told(machine), live.problem) == ([(1, "B1", "late"), (2, "B2", None)], "")


@needs_broker
def test_a_broker_needs_its_password_and_a_trusted_certificate(live_line, start_broker, tmp_path):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "broker.pem")
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "passwords", "mill", "spruce"], check=True)
    broker = start_broker("certfile broker.pem", "keyfile broker.pem", "password_file passwords")
    live = live_line(broker.port, "mqtt", is_encrypted=True, user="mill", password="pine")
    for change, problem in (
        ({}, "The broker's certificate is not trusted, or is for another host name."),
        ({"server_certificate": authority.cert_pem.bytes().decode()}, "refuses the connection: not authorized."),
    ):
        Output.objects.update(is_on=True, **change)
        live.send(2)
        assert live.problem.endswith(problem)
    Output.objects.update(password="spruce")
    live.send(2)
    assert live.problem == ""


def test_an_opc_ua_server_is_known_by_its_certificate_and_a_missing_variable_is_named(live_line, tmp_path):
    (certificate, key), own = make_own_certificate(), make_own_certificate()
    machine = OpcUaPlc()
    machine.keys = tmp_path / "plc.der", tmp_path / "plc.pem"
    machine.keys[0].write_bytes(ssl.PEM_cert_to_DER_cert(certificate))
    machine.keys[1].write_text(key)
    with machine:
        fields = {"is_encrypted": True, "own_certificate": own[0], "own_key": own[1], "server_certificate": own[0]}
        live = live_line(machine.port, "opcua", **fields)
        live.board("B1", CLEAR)
        live.send(1)
        assert live.problem
        Output.objects.update(server_certificate=certificate, node_pattern="ns=2;s=Other.{name}")
        live.send(2)
        assert (machine.messages, "no variable Heartbeat" in live.problem) == ([], True)
        Output.objects.update(node_pattern=live.output.node_pattern)
        live.send()
    assert told(machine) == [(1, "B1", None)]


def test_a_plc_without_the_registers_says_so(live):
    Output.objects.update(first_register=10)
    live.send(2)
    assert "46 holding registers" in live.problem
