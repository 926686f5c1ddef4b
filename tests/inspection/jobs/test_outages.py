"""Jobs wait through an outage, and go on when it is over."""

import errno
import subprocess
import sys
import threading
from datetime import timedelta

import psutil
import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from inspection.jobs import clock, heartbeats, queue
from inspection.jobs.failures import in_plain_words
from inspection.jobs.lease import claim
from inspection.jobs.outages import StoreUnavailable
from inspection.jobs.tasks import run_in_turn, run_undelivered
from inspection.models import Board, Heartbeat, Job
from inspection.storage import originals
from inspection.storage.disk import DiskFull
from tests.actions import upload, work
from tests.boards import encode, face
from timberweb.processes import supervisor

ONE = {"B1.jpg": encode(face(900))}


@pytest.mark.parametrize(
    "error",
    [
        StoreUnavailable("no answer"),
        OperationalError("the server has closed"),
        OSError(errno.ENOSPC, "No space"),
        DiskFull(),
    ],
    ids=type,
)
def test_no_outage_is_long_enough_to_give_a_board_up(manager, monkeypatch, error):
    def fail(sha256):
        raise error

    upload(manager, ONE)
    with monkeypatch.context() as outage:
        outage.setattr(originals, "read", fail)
        for _ in range(2 * queue.MAX_ATTEMPTS):
            Job.objects.update(not_before=timezone.now())
            run_in_turn(Job.objects.get().pk)
    assert list(Job.objects.values_list("state", "attempts", "error")) == [("waiting", 0, in_plain_words(error))]
    work()
    assert Board.objects.get().inspections.get().result.review_reasons == ()


def test_an_idle_worker_finds_the_undelivered_jobs_of_its_own_queues(manager):
    upload(manager, ONE)
    Job.objects.update(not_before=clock.in_seconds(-60))
    assert not run_undelivered([queue.PATCHES_QUEUE, queue.TRAINING_QUEUE])
    assert run_undelivered([queue.INSPECTION_QUEUE])
    assert Board.objects.get().current


def test_the_log_names_the_job_and_the_board_of_a_silent_worker(manager, caplog):
    upload(manager, ONE)
    job = claim(Job.objects.get().pk)
    Job.objects.update(due_at=timezone.now())
    queue.sweep()
    assert f"The worker of inspect job {job.pk} has gone silent (Inspect board B1)" in caplog.messages


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite is on one machine, with one clock")
def test_a_machine_whose_clock_is_fast_takes_no_job_from_another(manager, monkeypatch):
    upload(manager, ONE)
    claim(Job.objects.get().pk)
    Job.objects.update(due_at=clock.in_seconds(50))
    right = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: right() + timedelta(hours=1))
    monkeypatch.setattr(clock, "_offset", timedelta())
    monkeypatch.setattr(clock, "_TOLERANCE", timedelta(minutes=1))
    clock.set_by_database()
    monkeypatch.setattr(clock, "jumps", clock.Jumps())
    queue.sweep()
    assert Job.objects.get().state == "running"


def test_a_heartbeat_takes_the_place_of_one_with_another_device(db):
    heartbeats.beat("worker", "CPU, 2 cores", ["inspection"])
    Heartbeat.objects.update(seen_at=clock.in_seconds(-3600))
    for _ in range(2):
        heartbeats.beat("worker", "GPU", ["inspection", "patches"])
    assert list(Heartbeat.objects.values_list("device", "queues")) == [("GPU", "inspection,patches")]
    assert heartbeats.living_roles(host="another") == set()


def test_the_supervisor_notices_a_frozen_child(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "_FROZEN_SECONDS", 0.3)
    (pulse := tmp_path / "pulse").touch()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        psutil.Process(child.pid).suspend()
        is_frozen = supervisor._freezes(child, pulse, threading.Event())
        child.kill()
    assert is_frozen
    assert not supervisor._freezes(child, pulse, threading.Event())
