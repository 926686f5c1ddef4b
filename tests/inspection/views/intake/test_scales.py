"""The scale that boards are measured with, and its correction."""

import pytest
from django.core.management import call_command

from inspection.judging.verdicts import override_verdict
from inspection.models import Batch, Board, User
from inspection.storage import originals
from inspection.vision.imaging.camera import Scale
from tests.actions import upload, work
from tests.boards import SCALE, encode, face, write
from tests.inspection.intake.channels import api_client, post_board
from tests.inspection.views.pages import open_form

from .upload_page import UploadPage

pytestmark = pytest.mark.usefixtures("one_grade")

PICTURES = [encode(face(900, seed=seed)) for seed in range(210, 214)]
WRONG = "file,mm_per_px_along,mm_per_px_across\na.jpg,1.029,0.2745\nb.jpg,1.029,0.2745\n"  # 900 mm become 1,350


def lengths_mm(**wanted):
    work()
    return [round(board.current.inspection.length_mm, -1) for board in Board.objects.filter(**wanted).order_by("id")]


def shown_scales(client, batch):
    return client.get(batch.get_absolute_url()).context["scales"]


def correct(client, batch, **typed):
    return open_form(client, f"/batches/{batch.pk}/again", "scale_from").send(typed)


def test_a_manifests_scale_is_shown_and_can_be_corrected_for_later_files_too(manager):
    UploadPage(manager, {"in/a.jpg": PICTURES[0]}, WRONG).send()
    batch = Batch.objects.get()
    correct(manager, batch)
    assert (lengths_mm(), shown_scales(manager, batch)) == ([1350], [Scale(1.029, 0.2745)])
    correct(manager, batch, mm_per_px_along="0.686")
    UploadPage(manager, {"b.jpg": PICTURES[1]}, batch=batch).send()
    assert (lengths_mm(), shown_scales(manager, batch)) == ([900, 900], [SCALE])


@pytest.mark.django_db
def test_a_corrected_manifest_is_imported_again(tmp_path):
    write(tmp_path, {"a.jpg": PICTURES[0], "b.jpg": PICTURES[1], "m.csv": WRONG.encode()})
    call_command("import_boards", tmp_path / "m.csv")
    (tmp_path / "m.csv").write_text(WRONG.replace("1.029", "0.686", 1))
    call_command("import_boards", tmp_path / "m.csv")
    assert lengths_mm() == [900, 1350]


def test_a_board_without_images_keeps_the_scale_that_it_was_measured_with(manager):
    batch = upload(manager, {"a.jpg": PICTURES[0], "b.jpg": PICTURES[1]}, mm_per_px_along="1.029")
    work()
    originals.note_gone([originals.digest(PICTURES[0])])
    correct(manager, batch, mm_per_px_along="0.686")
    assert (lengths_mm(), shown_scales(manager, batch)) == ([1350, 900], [SCALE, Scale(1.029, 0.2745)])


@pytest.mark.parametrize("manifest", [None, WRONG])
def test_a_board_that_was_removed_meanwhile_gets_the_corrected_scale(manager, manifest):
    UploadPage(manager, {"in/a.jpg": PICTURES[0], "in/b.jpg": PICTURES[1]}, manifest).send(mm_per_px_along="1.029")
    assert lengths_mm() == [1350, 1350]
    manager.post(f"/boards/{Board.objects.get(name='b').pk}/files", {"confirmed": "yes"})
    correct(manager, Batch.objects.get(), mm_per_px_along="0.686")
    manager.post(f"/batches/{Batch.with_deleted.latest('id').pk}/restore")
    assert lengths_mm() == [900, 900]


def test_a_mistyped_board_changes_nothing(manager):
    batch = upload(manager, {"a.jpg": PICTURES[0]})
    work()
    page = correct(manager, batch, scale_from="board", known_width_mm="150", known_length_mm="1000", known_board="aa")
    assert b"this batch has no board aa" in page.content
    assert (Batch.objects.get().scale, Board.objects.get().inspections.count(), lengths_mm()) == (SCALE, 1, [900])
    correct(manager, batch, scale_from="board", known_width_mm="150", known_length_mm="1000", known_board="A")
    assert lengths_mm() == [1000]


def test_an_overridden_trim_stays_on_its_wood(manager):
    batch = upload(manager, {"a.jpg": PICTURES[0]}, mm_per_px_along="1.029")
    work()
    override_verdict(Board.objects.get(), User.objects.get(), "trim", "Split end", (300, 1200))
    for along, kept_mm in (("0.686", (200, 800)), ("1.029", (300, 1200))):
        correct(manager, batch, mm_per_px_along=along)
        work()
        assert Board.objects.get().current.value.keep_mm == pytest.approx(kept_mm, abs=2)


def test_an_upload_never_changes_the_scale_of_boards_from_the_api(manager):
    api = api_client()
    upload(manager, {"a.jpg": PICTURES[0]})
    post_board(api, {"b.jpg": PICTURES[1]})
    upload(manager, {"c.jpg": PICTURES[2]}, mm_per_px_along="1.029", name_pattern="{board}-{n}")
    post_board(api, {"d-1.jpg": PICTURES[3]}, supplier="Acme")
    assert lengths_mm() == [900, 900, 1350, 900]
    assert Board.objects.latest("id").name == "d-1"
    assert api.get("/api/v1/lines").json()["results"][0]["name_pattern"] == "{board}_{face}_{n}"


def test_correcting_the_apis_newest_batch_holds_for_its_next_boards(manager):
    api = api_client()
    upload(manager, {"a.jpg": PICTURES[0]}, mm_per_px_along="1.029")
    post_board(api, {"b.jpg": PICTURES[1]})
    correct(manager, Batch.objects.get(is_stream=True), mm_per_px_along="0.686")
    post_board(api, {"c.jpg": PICTURES[2]})
    assert lengths_mm() == [1350, 900, 900]


def test_a_deleted_batchs_scale_is_no_default(manager):
    batches = [upload(manager, {"a.jpg": PICTURES[0]}, mm_per_px_along=along) for along in ("0.686", "0.4")]
    for batch, left in zip(reversed(batches), ([SCALE], []), strict=True):
        manager.post(f"/batches/{batch.pk}/delete", {"confirmed": "yes"})
        assert manager.get("/upload").context["form"].scales == left
