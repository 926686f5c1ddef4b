import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from inspection.models import Alert, Batch, Board, Image, Maintenance, Report, Roller, Species, TrainedModel
from tests import boards
from tests.actions import upload, work
from training.demo import filling, story
from training.models import Comparison, Run


def test_the_demo_fills_every_page_and_goes_in_one_step(
    manager, paced, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr(filling, "_LENGTHS_MM", (900,))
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
