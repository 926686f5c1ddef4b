"""A job's results are written once, whatever becomes of its message or its worker."""

import pytest
from django.utils import timezone

from inspection.jobs import queue
from inspection.jobs.lease import LeaseLost, claim, holding
from inspection.jobs.tasks import run_in_turn
from inspection.judging import inspecting
from inspection.models import Board, Inspection, Job
from inspection.storage import originals
from tests.actions import upload, work
from tests.boards import encode, face

pytestmark = pytest.mark.usefixtures("one_grade")

THREE = {f"B{seed}.jpg": encode(face(seed=seed)) for seed in range(3)}


@pytest.fixture
def published(monkeypatch):
    ids = []
    monkeypatch.setattr(queue, "_broker_away_until", float("-inf"))
    monkeypatch.setattr(queue.current_app, "send_task", lambda name, arguments, **options: ids.extend(arguments))
    return ids


def let_time_run_out():
    Job.objects.update(due_at=timezone.now())
    queue.sweep()


def test_the_id_is_published_on_commit(manager, published, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        upload(manager, THREE)
        assert published == []
    assert published == [Job.objects.get().pk]


def test_a_job_delivered_twice_runs_once(manager):
    upload(manager, THREE)
    for _ in range(2):
        run_in_turn(Job.objects.get().pk)
    assert (Inspection.objects.count(), Job.objects.get().state) == (3, "done")


def test_a_lost_message_is_published_again_and_then_left_for_a_while(manager, published):
    upload(manager, THREE)
    let_time_run_out()
    queue.sweep()
    assert published == [Job.objects.get().pk]


def test_a_live_lease_is_left_alone(manager):
    upload(manager, THREE)
    job = claim(Job.objects.get().pk)
    queue.sweep()
    assert claim(job.pk) is None


def test_a_worker_that_froze_past_its_lease_cannot_write(manager, published):
    upload(manager, THREE)
    frozen = claim(Job.objects.get().pk)
    let_time_run_out()
    with pytest.raises(LeaseLost), holding(frozen):
        pass
    with pytest.raises(LeaseLost):
        inspecting.HANDLER.run(frozen)
    assert not Inspection.objects.exists()
    work()
    assert Inspection.objects.count() == 3


def test_only_the_board_that_fails_five_times_is_given_up(manager, monkeypatch):
    upload(manager, THREE)
    read = originals.read

    def fail_on_b1(sha256):
        if sha256 == originals.digest(THREE["B1.jpg"]):
            raise MemoryError("out of memory")
        return read(sha256)

    monkeypatch.setattr(originals, "read", fail_on_b1)
    work()
    assert [board.verdict.outcome for board in Board.objects.all()] == ["accept", "review", "accept"]
    assert "failed 5 times: the computer ran out of memory" in Board.objects.get(name="B1").verdict.reason
    assert Inspection.objects.count() == 3


def test_new_boards_go_before_a_second_inspection(manager):
    old = upload(manager, THREE)
    work()
    manager.post(
        f"/batches/{old.pk}/again", {"scale_from": "pixels", "mm_per_px_along": "0.7", "mm_per_px_across": "0.27"}
    )
    upload(manager, {"new.jpg": THREE["B0.jpg"]})
    work()
    assert [inspection.board.name for inspection in Inspection.objects.order_by("id")][3:] == ["new", "B0", "B1", "B2"]
