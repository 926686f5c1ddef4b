import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from inspection.inspect_command import main as inspect
from inspection.models import Batch, Board, Species, TrainedModel
from inspection.storage.model_store import active_model
from tests import boards
from tests.actions import upload, work
from training.demo.wood import WOODS, generate_face
from training.engine import pretrained
from training.labelled_boards import species_labels
from training.models import Run

SCALE = {"mm_per_px_along": "0.6", "mm_per_px_across": "0.6"}


def picture(species, seed):
    return boards.encode(generate_face(species, 900, seed)[0])


def known_batch(client, species, seeds, typed=None):
    batch = upload(client, {f"{species}{seed}.jpg": picture(species, seed) for seed in seeds}, **SCALE)
    batch.boards.update(split="train")
    client.post(f"/batches/{batch.pk}/species", {"species": typed or species})
    batch.refresh_from_db()
    return batch


def with_three_batches(client, species):
    first = 100 * list(WOODS).index(species)
    return [
        known_batch(client, species, range(first + start, first + end)) for start, end in ((0, 8), (8, 10), (10, 14))
    ]


def test_batches_are_held_back_whole_and_keep_their_split(manager):
    batches = [known_batch(manager, "pine", [n], typed) for n, typed in enumerate(["Pine", " pine ", "PINE", "pine"])]
    assert [split for _, _, split in species_labels(batches)][::-1] == ["train", "test", "val", "train"]
    assert Species.objects.get().name == "Pine"
    manager.post(f"/batches/{batches[0].pk}/species", {"species": ""})
    assert len(species_labels(batches)) == 3
    manager.post(f"/batches/{batches[0].pk}/species", {"species": "<b>fir"})
    assert species_labels(batches[:1]).get()[1:] == ("<b>fir", "train")
    assert b"<b>fir" not in manager.get(batches[0].get_absolute_url()).content


def splits_of(batches):
    return [Batch.with_deleted.get(pk=batch.pk).species_split for batch in batches]


def test_a_batch_whose_species_is_corrected_can_train_and_so_can_those_it_leaves(manager):
    batches = [known_batch(manager, "pine", [n]) for n in range(4)]
    assert splits_of(batches) == ["train", "test", "val", "train"]
    manager.post(f"/batches/{batches[1].pk}/species", {"species": ""})
    manager.post(f"/batches/{batches[1].pk}/species", {"species": "birch"})
    assert splits_of(batches) == ["train", "train", "test", "train"]
    manager.post(f"/batches/{batches[0].pk}/species", {"species": "spruce"})
    manager.post(f"/batches/{batches[3].pk}/delete", {"confirmed": "yes"})
    assert {label[1:] for label in species_labels(batches)} == {(name, "train") for name in ("spruce", "birch", "pine")}


def test_a_batch_that_a_run_has_learned_from_never_becomes_a_test_batch(manager):
    learned, other = known_batch(manager, "pine", [0]), known_batch(manager, "birch", [1])
    Board.objects.update(split_is_fixed=True)  # as a run does
    manager.post(f"/batches/{learned.pk}/species", {"species": "birch"})
    assert splits_of([learned, other]) == ["train", "train"]


def test_a_test_board_never_trains_whatever_its_batch(manager):
    batch = known_batch(manager, "pine", [0])
    batch.boards.update(split="test")
    assert not species_labels([batch])


def test_with_no_species_model_the_pages_say_how_to_get_one(manager):
    upload(manager, {"a.jpg": picture("pine", 0)}, **SCALE)
    work()
    assert b"there is no species model yet" in manager.get(Board.objects.get().get_absolute_url()).content
    assert "Use as species labels" in manager.get("/models/train?task=species").content.decode()


def test_from_known_batches_to_a_named_board_and_back(manager, paced, tmp_path):
    for species in ("pine", "spruce"):
        with_three_batches(manager, species)
    call_command("train", "species", "--minutes", "0.5", "--start", "random")
    work()
    first = Run.objects.get().model
    assert active_model("species") is None
    assert manager.get(first.get_absolute_url()).context["rows"][0][1][0].figure.value == 1
    page = manager.get("/models/comparison?task=species")
    assert b"no pretrained weights" in page.content
    examples = f"/models/comparison/{page.context['comparison'].pk}/{first.pk}"
    (trial,), _ = manager.get(examples, {"cell": "board pine pine"}).context["page"]
    assert manager.get(f"/models/comparison/trials/{trial.pk}.jpg")["Content-Type"] == "image/jpeg"

    def read(species, tint=1):
        pixels = (generate_face(species, 900, 999)[0] * np.array(tint)).astype(np.uint8)
        batch = upload(manager, {"new.jpg": boards.encode(pixels)}, **SCALE)
        work()
        return manager.get(batch.boards.get().get_absolute_url()).context

    assert b"but 1 is ready" in manager.get("/models").content
    run_page = Run.objects.get().get_absolute_url()
    assert b"inspects nothing" in manager.get(run_page).content
    manager.post(f"/models/{first.pk}/promote")
    assert b"is at work" in manager.get(run_page).content
    seen = read("spruce")
    assert 0.5 < seen["result"].species.confidence <= 0.9  # it was checked on eight boards
    for label, conflict in (("spruce", None), ("pine", "but the model says spruce"), ("birch", "has not learned")):
        Batch.objects.filter(pk=seen["board"].batch_id).update(declared_species=label)
        on_board, on_batch = (manager.get(row.get_absolute_url()).text for row in (seen["board"], seen["board"].batch))
        assert "% sure" not in on_board
        assert (conflict in on_board and "1 as spruce" in on_batch) if conflict else "species-conflict" not in on_board
    assert (seen["result"].species.name, len(seen["viewer"]["votes"])) == ("spruce", len(seen["result"].species.votes))
    assert read("birch", (0.3, 0.4, 0.7))["result"].species.state == "unknown"
    manager.post("/models/species/stop")
    assert read("spruce")["result"].species is None

    # A mill that has labelled birch alone adds it to this model, and loses neither of the others.
    Batch.objects.update(known_species="")
    with_three_batches(manager, "birch")
    call_command("train", "species", "--minutes", "0.3", "--start", "species", "--out", tmp_path / "model")
    folder = boards.write(tmp_path / "in", {f"{species}.jpg": picture(species, 999) for species in WOODS})
    inspect([str(folder), "--model", str(tmp_path / "model"), "--json", str(tmp_path / "out.json")])
    found = json.loads((tmp_path / "out.json").read_text())["boards"]
    assert [board["species"]["name"] for board in found] == ["birch", "pine", "spruce"]
    assert all(board["images"][0]["findings"] for board in found)  # the starter model still finds the knots


@pytest.fixture
def offline(monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError("no network")

    monkeypatch.setattr(pretrained, "urlopen", refuse)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments: None)


def test_a_run_never_starts_from_random_weights_unasked(manager, offline, tmp_path):
    for species in ("pine", "spruce"):
        known_batch(manager, species, range(3)).boards.filter(name__endswith="0").update(split="val")
    assert b"downloads them once from huggingface.co" in manager.get("/models/train?task=species").content
    with pytest.raises(CommandError, match="could not be downloaded from huggingface"):
        call_command("train", "species")
    page = Run.objects.get().get_absolute_url()
    assert b"Folder with ImageNet weights" in manager.get(page).content
    with pytest.raises(CommandError, match="holds none"):
        call_command("train", "species", "--resume", "--weights", tmp_path)
    (tmp_path / "efficientnet_b0.safetensors").write_bytes(b"not weights")
    with pytest.raises(CommandError, match="is damaged"):
        call_command("train", "species", "--resume")
    assert not TrainedModel.objects.filter(task="species").exists()
    manager.post(f"{page}/resume", {"start_random": "on"})
    assert (Run.objects.get().state, Run.objects.get().origin) == ("waiting", "random weights")


def test_one_button_queues_every_network(manager):
    batches = [known_batch(manager, species, range(3)) for species in ("pine", "spruce")]
    Board.objects.filter(name__endswith="0").update(split="val")
    choice = {"batches": [batch.pk for batch in batches], "length": "quick", "seed": 0, "all": ""}
    preview = manager.post("/models/train?task=species", choice, headers={"HX-Request": "true"})
    patches = {one.title: one.patches for one in preview.context["durations"]}
    assert patches["VGG-16"] < patches["VGG-16 (frozen trunk)"] < patches["Small network"]
    assert "How long each network takes" in preview.text
    assert manager.post("/models/train?task=species", choice).url == "/models"
    assert [(run.network, run.minutes, run.state) for run in Run.objects.order_by("id")] == [
        (network, 5, "waiting") for network in ("small", "alexnet", "googlenet", "resnet50", "vgg16")
    ]
