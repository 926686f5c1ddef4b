import json

import pytest
import torch
from django.core.management import call_command
from safetensors.torch import load_file, save_file

from inspection.models import Board, TrainedModel
from inspection.storage.model_store import local_folder
from inspection.vision.nets.devices import runner, torch_runner
from inspection.vision.nets.model_folder import count_parameters, read_card
from inspection.vision.nets.networks import PATCH_NETWORKS
from inspection.vision.nets.patch_net import ARCHITECTURES, PatchNet
from tests import boards
from tests.actions import upload, work
from tests.inspection.views.pages import agree
from training.engine.patches import patch_run
from training.models import Run
from training.runs.origins import set_origin

pytestmark = pytest.mark.usefixtures("one_grade")

MARKS_MM = 1500, 2500


def marked_face(seed):
    return boards.face(marks_mm=MARKS_MM, seed=seed, depth=0.6)


@pytest.fixture
def marked(db, tmp_path):
    labels = [("roller_marks", (MARKS_MM[0], 59, 1000, 32)), ("other_damage", (300, 20, 4, 4))]
    images = {
        f"{split}{seed}.jpg": (marked_face(seed), labels)
        for seed, split in enumerate(["train", "train", "val", "test"])
    }
    manifest = "file,split\n" + "".join(f"{name},{name[:-5]}\n" for name in images)
    files = {name: boards.encode(pixels) for name, (pixels, _) in images.items()}
    boards.write(
        tmp_path, files | {"boards.csv": manifest.encode(), "labels.json": json.dumps(boards.coco(images)).encode()}
    )
    call_command("import_boards", tmp_path / "boards.csv", "--labels", tmp_path / "labels.json", *boards.SCALE_OPTION)


@pytest.mark.slow
def test_a_patch_network_can_be_the_active_model(manager, marked, paced):
    quick = "--net", "alexnet", "--layers", "last", "--start", "random", "--minutes", "0.4"
    call_command("train", "damage", *quick, "--combined")
    work()
    model = Run.objects.get().model
    assert manager.get("/models").text.count("AlexNet (frozen trunk)") == 2  # as a model and as a run
    assert "Crack" in manager.get(model.get_absolute_url()).context["lost"]
    assert [title for title, _, _ in manager.get("/models/comparison").context["sections"]] == [
        "Roller marks",
        "All mechanical damage",
    ]
    agree(manager.post(f"/models/{model.pk}/promote"))
    batch = upload(manager, {"new.jpg": boards.encode(marked_face(9))})
    work()
    verdict = batch.boards.get().verdict
    (span,) = verdict.inspection.result.findings
    assert (verdict.inspection.model, span.defect) == (model, "roller_marks")
    assert (span.start_mm, span.end_mm, span.pitch_mm) == pytest.approx((*MARKS_MM, 13.8), abs=100, rel=0)


@pytest.mark.slow
def test_full_training_in_mixed_precision_starts_from_the_weights_in_a_folder(marked, paced, tmp_path, monkeypatch):
    monkeypatch.setattr(patch_run, "has_mixed_precision", lambda device: True)
    monkeypatch.setitem(patch_run.BATCH_SIZES, "cpu", 2)
    given = ARCHITECTURES["googlenet"]().original.state_dict()
    save_file(given, tmp_path / "googlenet.safetensors")
    call_command("train", "damage", "--net", "googlenet", "--weights", tmp_path, "--minutes", "0.04")
    folder = local_folder(Run.objects.get().model)
    card = read_card(folder)
    assert (card.training["started_from"], card.training["in_full"]) == ("ImageNet", True)
    assert Run.objects.get().network_title == "GoogLeNet"
    assert count_parameters(folder) / 1e6 == pytest.approx(5.6, abs=0.05)
    change = load_file(folder / "model.safetensors")["stages.0.0.conv.weight"] - given["conv1.conv.weight"]
    assert 0 < change.abs().max() < 1e-3
    patches = marked_face(0)[None, 200:424, 3000:3224].copy()
    assert runner(folder, card, "cpu")(patches)[0] == pytest.approx(
        torch_runner(folder, card, "cpu")(patches)[0], abs=0.02
    )


@pytest.mark.parametrize(
    ("network", "millions"), list(zip(PATCH_NETWORKS, (0.85, 57.0, 5.6, 23.5, 134.3), strict=True))
)
def test_the_networks_have_their_published_size(network, millions):
    with torch.device("meta"):
        net = PatchNet(ARCHITECTURES[network](), 3)
        assert net.top_logits(torch.zeros(2, 3, 224, 224)).shape == (2, 3)
    assert sum(weight.numel() for weight in net.parameters()) / 1e6 == pytest.approx(millions, abs=0.05)


@pytest.mark.parametrize(("in_full", "origin"), [(None, "ImageNet"), (False, "Frozen")])
def test_a_whole_network_never_starts_from_a_model_that_lacks_its_last_layers(db, in_full, origin):
    card = {"network": "resnet50", "data": {}, "training": {"started_from": "ImageNet"}}
    TrainedModel.objects.create(task="species", name="Frozen", card=card, active=True)
    run = Run(task="species", network="resnet50", in_full=in_full)
    set_origin(run, "usual")
    assert run.origin == origin


def test_a_worker_cuts_the_patches_that_the_page_shows(manager, marked):
    page = f"/boards/{Board.objects.first().pk}/patches"
    assert b"being cut" in manager.post(page, follow=True).content
    work()
    (_, _, damage), (_, _, species) = manager.get(page).context["groups"]
    assert [patch.place for patch in damage if patch.label == "damaged"][::10] == ["1.43 to 1.61 m", "2.33 to 2.51 m"]
    assert sum(patch.label == "high quality" for patch in species) > len(species) / 2 > 5
    assert manager.get(f"/patches/{damage[0].pk}.jpg")["Content-Type"] == "image/jpeg"
