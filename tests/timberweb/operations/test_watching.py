"""The system page, metrics and logs."""

import logging
import secrets
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from inspection.models import Heartbeat, Job
from tests.actions import upload, work
from tests.boards import encode, face
from timberweb.operations.logs import LineFormatter

from .test_access import client_of

IMAGE = encode(face(900))


def metrics():
    answer = client_of("viewer", by_token=True).get("/metrics", headers={"Accept": "text/plain;version=0.0.4"})
    samples = (sample for family in text_string_to_metric_families(answer.text) for sample in family.samples)
    return {" ".join([one.name.removeprefix("timberweb_"), *one.labels.values()]): one.value for one in samples}


def test_metrics_follow_the_boards(manager):
    upload(manager, {"a.jpg": IMAGE, "b.jpg": IMAGE})
    Job.objects.update(created_at=timezone.now() - timedelta(hours=2))
    before = metrics()
    assert (before["boards_waiting"], before["boards_per_minute"], before["jobs inspection waiting"]) == (2, 0, 1)
    assert before["queue_age_seconds urgent inspection"] == pytest.approx(7200, rel=0.1)
    work()
    Job.objects.update(state="failed")
    after = metrics()
    assert (after["boards_waiting"], after["boards_per_minute"], after["jobs inspection failed"]) == (0, 2, 1)
    assert after["queue_age_seconds all inspection"] == after["processes worker"] == 0


def test_the_system_page_tells_a_silent_process_and_a_server_that_is_away(manager, monkeypatch):
    for host, hours in (("saw", 0), ("kiln", 1)):
        Heartbeat.objects.create(
            role="worker", host=host, device="H100", seen_at=timezone.now() - timedelta(hours=hours)
        )
    monkeypatch.setattr("timberweb.stores.storage.WholeFileStorage.exists", lambda *_: 1 / 0)
    page = manager.get("/system")
    assert [(beat.host, is_alive) for beat, is_alive in page.context["processes"]] == [("kiln", False), ("saw", True)]
    assert [server.answers for server in page.context["servers"]] == [True, True, False]
    assert b"H100" in page.content and b"in more than 5 years" in page.content


def test_the_log_does_not_give_away_a_link_to_the_screen():
    path = reverse("linked-screen-picture", args=[secrets.token_urlsafe(24), 7])
    assert (
        LineFormatter().format(logging.makeLogRecord({"msg": f"GET {path} failed"}))
        == "GET /screen/SECRET/7.jpg failed"
    )


def test_a_name_cannot_forge_a_line_of_the_log():
    record = logging.makeLogRecord({"msg": "Board %s", "args": ("B1\nERROR \x1b[2J",)})
    assert LineFormatter().format(record) == "Board B1\n  ERROR \\x1b[2J"
