from dataclasses import replace

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from inspection.intake.sources.line_reading import LineReader
from inspection.jobs.heartbeats import beat
from inspection.models import (
    Alert,
    Batch,
    Board,
    Image,
    Line,
    Maintenance,
    Output,
    Report,
    Roller,
    Species,
    TrainedModel,
)
from tests import boards
from tests.actions import upload, work
from tests.installation import wait_for
from training.demo import filling, live, story
from training.models import Comparison, Run


def test_the_demo_fills_every_page_and_goes_in_one_step(
    manager, paced, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(filling, "_LENGTHS_MM", (900,))
    short = tuple(replace(grade, prices={850: max(grade.prices.values())}) for grade in story.TEMPLATE.grades)
    monkeypatch.setattr(story, "TEMPLATE", replace(story.TEMPLATE, grades=short))  # or no board would be worth anything
    monkeypatch.setattr(filling, "_SPLITS", ("train", "test", "val", "train"))
    monkeypatch.setattr(story, "BOARDS_PER_SHIFT", 24)  # an alert ends up to 120 boards after the repair
    call_command("demo")
    worst = manager.get("/").context["sources"][0]
    alert = Alert.objects.get(kind="rate")
    assert (worst.title, worst.spell.is_onset, worst.cost.cost_money > 0) == ("Edger feed, upper", True, True)
    assert worst.spell.start < alert.raised_at < worst.spell.end < Maintenance.objects.get().done_at
    assert alert.ended_at
    pages = [
        "/",
        "/alerts",
        "/reports",
        "/rules",
        worst.url,
        "/batches",
        "/boards",
        "/models",
        "/models/comparison",
        "/models/comparison?task=species",
    ]
    pages += [rows.objects.last().get_absolute_url() for rows in (Batch, Board, Run, TrainedModel)]
    for page in pages:
        assert "synthetic" in manager.get(page).content.decode().partition("<main ")[2], page
    assert not Board.objects.exclude(verdict__outcome__in=("accept", "trim", "reject")).exists()

    real = upload(manager, {"real.jpg": boards.encode(boards.face())}).boards.get()
    work()
    assert real.inspections.get().species_model is None
    digest = Image.objects.first().sha256
    with django_capture_on_commit_callbacks(execute=True):
        manager.post("/demo/remove", {"confirmed": "yes"}, follow=True)
    assert (Board.objects.get(), TrainedModel.objects.get().name) == (real, "Starter model")
    assert not any(rows.objects.exists() for rows in (Run, Comparison, Species, Alert, Report, Roller))
    assert not default_storage.exists(f"images/{digest[:2]}/{digest[2:4]}/{digest}")
    assert b"synthetic" not in manager.get("/batches").content
    with pytest.raises(CommandError, match="has real boards"):
        call_command("demo")


def test_the_live_demo_carries_frames_to_its_own_stand_in(transactional_db, client, monkeypatch):
    for name, value in {
        "_LENGTHS_MM": (1900,),
        "_FIRST_BOARDS": 1,
        "_EARLIER_BOARDS": 2,
        "_DEADLINE_MS": 50_000,
    }.items():
        monkeypatch.setattr(live, name, value)
    monkeypatch.setattr(live, "BOARDS_A_MINUTE", 600)
    turns = []  # the test takes them, since threads cannot share its database
    monkeypatch.setattr(live, "_repeat", lambda take_turn, stopping: turns.append(take_turn))
    with live.live_line() as secret:
        line = Line.objects.get()
        send, carry = sorted(wait_for(lambda: len(turns) == 2 and turns), key=lambda turn: "Belt" in repr(turn))
        for role in ("worker", "watcher"):
            beat(role)
        reader = LineReader(line.pk)
        reader.take_turn()
        assert carry() and carry()
        wait_for(lambda: reader.take_turn() and line.decisions.exists())
        reader.stop()
        work()
        wait_for(lambda: send() and line.decisions.filter(state="sent").exists())
        first = line.decisions.earliest("id")
        assert (first.fallback, first.cuts[0]["end_mm"] - first.cuts[0]["start_mm"]) == (0, 1800)
        assert f"Bin {first.bin}" in client.get(f"/screen/{secret}").content.decode()
    assert (Output.objects.get().is_on, Batch.objects.filter(synthetic=False).exists()) == (False, False)
    call_command("demo", "--remove")
    assert not Line.objects.exists()
