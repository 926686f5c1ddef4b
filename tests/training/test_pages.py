import io
import json
import zipfile

import numpy as np
import pytest
from django.core.management import call_command
from safetensors.numpy import save

from inspection.models import Batch, Board, DefectClass, TrainedModel
from inspection.storage.model_store import active_model, add_model
from tests import boards
from tests.actions import upload, work
from training.catalogue.promotion import last_promotion
from training.models import Run

from .models import blind_to_marks, model_zip, send_model, with_weights

pytestmark = pytest.mark.usefixtures("one_grade")


@pytest.fixture
def marked(db, tmp_path):
    """Six test boards with strong marks near one end, and two boards to train and tune on."""
    splits = ["train", "val", *["test"] * 6]
    images = {
        f"B{n}.jpg": (boards.face(marks_mm=(2250, 2500), seed=n % 2), [("roller_marks", (2250, 59, 250, 32))])
        for n in range(8)
    }
    manifest = "file,split\n" + "".join(f"B{n}.jpg,{split}\n" for n, split in enumerate(splits))
    files = {name: boards.encode(pixels) for name, (pixels, _) in images.items()}
    boards.write(
        tmp_path, files | {"boards.csv": manifest.encode(), "labels.json": json.dumps(boards.coco(images)).encode()}
    )
    call_command("import_boards", tmp_path / "boards.csv", "--labels", tmp_path / "labels.json", *boards.SCALE_OPTION)


def test_a_worse_model_is_shown_to_be_worse(manager, marked):
    page = send_model(manager, model_zip(blind_to_marks))
    assert b"being scored" in page.content
    work()
    page = manager.get(page.request["PATH_INFO"])
    assert [(verb, count) for verb, count, _ in page.context["changes"]] == [("fixes", 0), ("breaks", 6)]
    rows = {measure.title: cells for measure, cells in page.context["rows"]}
    old, new = rows["Damage missed"]
    assert (old.figure.value, new.figure.value, new.standing) == (0, 1, "worse")
    assert [cell.figure.value for cell in rows["Value"]] == pytest.approx([1, 2400 / 2100])
    assert b"<b>Other" not in page.content

    comparison = manager.get("/models/comparison").context
    examples = f"/models/comparison/{comparison['comparison'].pk}/{page.context['model'].pk}"
    trials = manager.get(f"{examples}?cell=verdict+trim+accept").context["page"]
    assert (len(trials), len(manager.get(f"{examples}?cell=verdict+trim+trim").context["page"])) == (6, 0)
    for picture in (f"trials/{trials[0][0].pk}", f"labels/{trials[0][0].board_id}"):
        assert manager.get(f"/models/comparison/{picture}.jpg")["Content-Type"] == "image/jpeg"


def test_the_last_comparison_stays_in_view_until_the_next_is_done(manager, marked):
    Board.objects.filter(name__in=["B4", "B5", "B6", "B7"]).update(split="train")
    model = send_model(manager, model_zip(blind_to_marks)).context["model"]
    work()
    page = manager.post("/models/comparison/start", follow=True)
    assert b"too few to say" in page.content and b"100.0% to 100.0%" not in page.content
    assert b"the last comparison is shown below" in page.content
    assert manager.get(model.get_absolute_url()).context["rows"]
    progress = f"/models/comparison/{page.context['pending'].pk}/progress"
    assert b"being scored on 2 test boards" in manager.get(progress).content
    manager.post(f"/jobs/{page.context['pending'].job_id}/cancel")
    assert manager.get(progress)["HX-Refresh"] == "true"
    page = manager.get("/models/comparison")
    assert b"was cancelled" in page.content and page.context["headline"]


def test_a_stored_model_with_unreadable_weights_is_left_out_of_a_comparison(manager, marked, tmp_path):
    Board.objects.exclude(name="B2").update(split="train")
    zipfile.ZipFile(io.BytesIO(with_weights(b"not weights"))).extractall(tmp_path)
    broken = add_model(tmp_path / "model")
    manager.post("/models/comparison/start")
    work()
    page = manager.get("/models/comparison")
    assert [one.model for one in page.context["leaderboard"].contenders] == [active_model("damage")]
    for shown in (page, manager.get(broken.get_absolute_url())):
        assert b"Other could not be scored: model.safetensors cannot be read." in shown.content


def test_a_batch_that_training_rests_on_is_not_said_to_be_erased(manager, marked):
    batch = Batch.objects.get()
    assert b"are erased" in manager.get(f"/batches/{batch.pk}/details").content
    manager.post("/models/train", {"batches": batch.pk, "length": "quick", "seed": 0})
    assert b"is not erased" in manager.get(f"/batches/{batch.pk}/details").content
    page = manager.post(f"/batches/{batch.pk}/delete", {"confirmed": "yes"}, follow=True)
    assert b"It is kept out of sight" in page.content and b"erased for good" not in page.content


def test_a_model_works_only_once_promoted_and_can_be_rolled_back(manager):
    def verdict():
        batch = upload(manager, {"B.jpg": boards.encode(boards.face(marks_mm=(2250, 2500)))})
        work()
        return Board.objects.get(batch=batch).verdict.outcome

    model = send_model(manager, model_zip(blind_to_marks)).context["model"]
    assert verdict() == "trim"
    manager.post(f"/models/{model.pk}/promote")
    assert verdict() == "accept"
    manager.post(f"/models/{last_promotion('damage').previous_id}/promote")
    assert verdict() == "trim"


def test_a_downloaded_model_is_known_again(manager):
    model = active_model("damage")
    assert send_model(manager, manager.get(f"/models/{model.pk}/download").getvalue()).context["model"] == model


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"hello", "not a ZIP file"),
        (model_zip()[:5000], "not a ZIP file"),
        (model_zip()[:5000] + model_zip()[9000:], "it is damaged"),
        (model_zip()[100:], "it is damaged"),
        (with_weights(b"not weights"), "model.safetensors cannot be read"),
        (with_weights(save({"weight": np.zeros(3)})), "another network's weights"),
        (model_zip(lambda card: card["scores"].update(val=float("nan"))), "not a Timberweb model card"),
        (model_zip(lambda card: card.update(name="a\0b")), "not a Timberweb model card"),
        (model_zip(**{"again/card.json": b"{}"}), "one each of"),
        (model_zip(**{"model.onnx": b"other"}), "do not match its card"),
        (model_zip(lambda card: card.update(task="faces")), "not a Timberweb model card"),
        (model_zip(lambda card: card["layers"][0]["thresholds"].update(grow=7)), "not a Timberweb model card"),
        (model_zip(lambda card: card["layers"].pop()), "does not give the output"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_foreign_model_is_refused(manager, data, cause):
    (message,) = send_model(manager, data).context["messages"]
    assert str(message).startswith("sent.zip")
    assert cause in str(message)
    assert TrainedModel.objects.count() == 1


def test_the_form_says_what_there_is_and_what_is_too_scarce(manager, marked):
    page = manager.get("/models/train").content.decode()
    assert "<b>1</b> to train on" in page
    assert "the model keeps what it knows" in page
    assert "about 21 minutes" in page
    choice = {"batches": Batch.objects.get().pk, "length": "quick", "seed": 0, "origin": "random"}
    assert b"Too scarce: needs 10" in manager.post("/models/train", choice).content
    assert not Run.objects.exists()


def test_without_labels_the_pages_say_what_is_needed(manager):
    assert b"No boards are labelled" in manager.get("/models/train").content
    assert b"nothing to compare models on" in manager.post("/models/comparison/start", follow=True).content


def test_a_run_cancelled_while_it_waits_never_starts(manager, marked):
    page = manager.post("/models/train", {"batches": Batch.objects.get().pk, "length": "quick", "seed": 0}).url
    manager.post(f"{page}/cancel")
    work()
    assert (Run.objects.get().state, Run.objects.get().curve) == ("cancelled", [])
    manager.post(f"{page}/resume")
    assert Run.objects.get().state == "waiting"


def test_a_mill_adds_a_class_of_its_own(manager):
    formset = manager.get("/rules/classes").context["formset"]
    data = {field.html_name: field.value() or "" for form in (formset.management_form, *formset) for field in form}
    new = formset.forms[-1]["title"].html_name
    assert b"no other class has" in manager.post("/rules/classes", data | {new: "Live Knot"}).content
    assert manager.post("/rules/classes", data | {new: "Bark pocket"}).status_code == 302
    assert DefectClass.objects.last().name == "bark_pocket"
