"""Setting decisions up, and the operator's screen with its link."""

import re

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from inspection.analytics.live_line import shift_outturn
from inspection.decisions.sending import Sender
from inspection.models import Alert, Line, Output, Roller, ScreenLink
from tests.actions import work
from tests.boards import encode, face
from tests.inspection import mill
from tests.inspection.intake.channels import api_client, make_line, post_board
from tests.inspection.views.pages import open_form
from tests.timberweb.operations.test_access import client_of
from timberweb.operations.models import Change

from .conftest import CLEAR, HOLED, told

AGREED = {"confirmed": "yes"}


@pytest.fixture(autouse=True)
def fresh_figures():
    shift_outturn.cache_clear()


def connect(client, line, **values):
    return open_form(client, f"/lines/{line.pk}/decisions/connection", "host").send({"host": "127.0.0.1"} | values)


def text_of(response):
    return " ".join(re.sub("<[^>]*>", " ", response.content.decode()).split())


def test_an_administrator_connects_tests_and_switches_on(db, manager, plc):
    line = make_line()
    page, sender = f"/lines/{line.pk}/decisions", Sender(line.pk)
    connect(manager, line, protocol="modbus", port=str(plc.port))
    assert "Save the bins first" in text_of(manager.post(f"{page}/switch", {"action": "on"} | AGREED, follow=True))
    best = f"bin_{b'G2-0'.hex()}"
    open_form(manager, page, "fallback_bin").send({"fallback_bin": "9", "reject_bin": "8", best: "1"})
    for _ in range(2):
        manager.post(f"{page}/switch", {"action": "test"})
    for _ in range(4):
        sender.take_turn()
    assert (told(plc), plc.messages[0]["bin"], plc.heartbeats) == ([(1, "TEST", "test")], 9, [])
    assert re.search("has been delivered.*no bin.*: G2-1, G2-2", text_of(manager.get(page)))
    manager.post(f"{page}/switch", {"action": "on"})
    assert not Output.objects.get().is_on
    manager.post(f"{page}/switch", {"action": "on"} | AGREED)
    Output.objects.update(seen_at=None)
    assert "gets no decisions. Timberweb's sender is not" in text_of(manager.get("/lines")).replace("&#x27;", "'")


def test_the_password_is_never_shown_and_does_not_follow_to_another_host(db, manager):
    line = make_line()
    connect(manager, line, user="mill", password="spruce-secret")
    connect(manager, line, topic="other")
    assert (Output.objects.get().password, Output.objects.get().port) == ("spruce-secret", 1883)
    refused = connect(manager, line, topic="#", password="spruce-secret")
    assert b"spruce-secret" not in refused.content + str(list(Change.objects.values())).encode()
    connect(manager, line, host="localhost")
    assert Output.objects.get().password == ""
    other = client_of("manager")
    assert other.get(f"/lines/{line.pk}/decisions/connection").status_code == 403
    shown = [text_of(client.get(reverse("changes"))) for client in (manager, other)]
    assert [("localhost" in text, "timberweb/line" in text) for text in shown] == [(True, True), (False, False)]


@pytest.mark.parametrize(
    ("values", "error"),
    [
        ({"host": "opc.tcp://127.0.0.1:4840"}, "valid IPv4 or IPv6|only the host"),
        ({"host": "saha..local"}, "only the host"),
        ({"topic": "mill/+"}, "A topic has no"),
        ({"topic": "mill/trimmer"}, "Line 1 sends its decisions to the same place"),
        ({"protocol": "opcua", "node_pattern": "ns=2;i=7"}, "node id with"),
        ({"protocol": "opcua", "is_encrypted": "on"}, "needs the PLC"),
        ({"server_certificate": "ä"}, "BEGIN CERTIFICATE"),
    ],
)
def test_a_bad_connection_is_refused(manager, live_line, values, error):
    live_line(1883, "mqtt")
    assert re.search(error, text_of(connect(manager, make_line("Line 2"), **values)))
    assert Output.objects.count() == 1


def test_the_demos_line_cannot_be_given_an_address(manager, live):
    Line.objects.update(synthetic=True)
    assert manager.get(f"/lines/{live.line.pk}/decisions/connection").status_code == 404


def test_the_record_finds_a_board_by_its_lug(manager, live):
    live.board("first", CLEAR, lug=77)
    live.board("second", CLEAR, lug=78)
    found = manager.get(f"/lines/{live.line.pk}/decisions/record?find=77").context["rows"]
    assert [row.board_name for row in found] == ["first"]


def test_the_screen_shows_what_the_machine_was_told_and_names_the_roller(manager, live):
    Roller.objects.create(line=live.line, name="Edger feed", diameter_mm=158, teeth=36)
    marked = live.board("marked", mill.result(mill.marks(0, 4800, strength=9)))
    live.board("trimmed", HOLED)
    live.send()
    live.board("slow", CLEAR, age_seconds=31)
    live.send()
    now = timezone.now()
    times = {"first_seen_at": now, "raised_at": now}
    Alert.objects.create(line=live.line, title="Damage is rising", pitch_mm=13.8, examples=[marked.pk], **times)
    text = text_of(manager.get(f"/lines/{live.line.pk}/screen"))
    assert re.search(
        r"3 boards a minute.*Check the roller: Edger feed.* Late slow Bin 9 G2-0 trimmed 4\.20? m from 0\.6", text
    )
    assert re.search(r"3 boards G2-0 [0-9.]+% G2-4", text)


def test_a_link_opens_its_lines_screen_and_nothing_else_until_it_is_revoked(db, manager):
    line, guest = make_line(), Client()
    own, other = (
        post_board(api_client(), {"B1.jpg": encode(face(900)) + name.encode()}, line=make_line(name).name).json()["id"]
        for name in ("Line 1", "Line 2")
    )
    work()
    links = f"/lines/{line.pk}/screen/links"
    address = manager.post(links, {"name": "Trimmer"}, follow=True).context["address"]
    assert address not in manager.get(links).content.decode()
    page = guest.get(address)
    assert (f"/{own}.jpg" in page.content.decode(), b"<a " in page.content, dict(page.cookies)) == (True, False, {})
    statuses = [
        guest.get(url).status_code for url in (f"{address}/{own}.jpg", f"{address}/{other}.jpg", f"/boards/{own}")
    ]
    assert (statuses, guest.post(address).status_code) == ([200, 404, 302], 405)
    manager.post(f"/lines/screen-links/{ScreenLink.objects.get().pk}/revoke", AGREED)
    assert [guest.get(url).status_code for url in (address, f"{address}/{own}.jpg")] == [404, 404]
