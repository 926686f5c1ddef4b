"""A person's corrections are saved as revisions, and the verdict follows them."""

import json

import numpy as np
import pytest
from django.core.management import call_command

from inspection.models import Board, LabelRevision
from inspection.vision.imaging.camera import FaceView
from tests.actions import PIXEL_SIZE, upload, work
from tests.boards import encode, face, six_files, write
from training.engine.snapshot import labelled_strip
from training.labelled_boards import StoredFaces, labelled_faces

from .editing import Tab, with_findings

pytestmark = pytest.mark.usefixtures("one_grade")


def exported(tmp_path):
    call_command("export_results", "--json", tmp_path / "out.json")
    return json.loads((tmp_path / "out.json").read_text())["boards"][0]


def test_a_rejected_finding_changes_the_verdict_and_the_model_s_answer_stays_beside_it(manager, board, tmp_path):
    tab = Tab(manager, board)
    tab.found("roller")[0]["state"] = "rejected"
    assert "The model said: <b>Trim" in tab.save().json()["verdict"]
    record = exported(tmp_path)
    assert (record["verdict"], record["model_verdict"], record["corrected"]) == ("accept", "trim", True)
    assert [finding["class"][-4:] for finding in record["findings"]] == ["knot"] * 6
    manager.post(f"/batches/{board.batch_id}/again", PIXEL_SIZE)
    work()
    assert (exported(tmp_path)["verdict"], board.inspections.count()) == ("accept", 2)


def test_training_sees_a_dim_deep_picture_as_dim_as_inspection_does(manager):
    pixels = face(300, knots=())
    batch = upload(manager, {"B1.png": encode(pixels.astype(np.uint16) * 8, ".png")})  # 12 bits, in half the light
    batch.set_view("top", FaceView(white=4095))
    batch.save()
    board = Board.objects.get()
    ((_, for_species),) = StoredFaces(board)
    (for_damage,) = labelled_faces(board, None)
    brightness = [picture.pixels.mean() for picture in (*for_species, *for_damage.pictures)]
    assert brightness == pytest.approx([pixels.mean() / 2] * 2, rel=0.02)


def test_fixing_one_knot_does_not_declare_the_rest_clean(manager, board):
    tab = Tab(manager, board)
    tab.found("knot")[0].update(state="label", defect="knot_missing")
    tab.save()
    top, _ = labelled_faces(board, board.revisions.get())
    assert (top.checked, [shape.defect for shape in labelled_strip(top)[1]]) == (frozenset(), ["knot_missing"])
    assert "Knot hole at 0.39 m" in board.verdict.reason
    assert "oller marks" in board.verdict.reason


def test_a_label_across_two_images_is_one_label(manager, board):
    tab = Tab(manager, board)
    tab.draw("crack", (700, 60, 600, 3), face="bottom")
    tab.save()
    revision = board.revisions.get()
    assert (sum(len(image["shapes"]) for image in revision.images.values()), revision.counts) == (2, {"crack": 1})
    (crack,) = Tab(manager, board).found("crack")
    assert crack["outline"] == pytest.approx(tab.found("crack")[0]["outline"], abs=0.02)
    strip, (shape,) = labelled_strip(list(labelled_faces(board, revision))[1])
    assert strip.to_mm.apply(shape.outline).ravel() == pytest.approx(crack["outline"], abs=0.1)


def test_marks_in_a_span_are_measured_and_judged_like_found_ones(manager, board):
    tab = Tab(manager, board)
    tab.found("roller")[0]["state"] = "rejected"
    tab.draw("roller_marks", (2190, 0, 320, 150), "span")
    (measured,) = tab.save(complete=True).json()["judged"]["findings"].values()
    assert (measured["tone"], measured["pitchMm"]) == ("bad", pytest.approx(13.8, abs=0.2))
    assert len(board.verdict.result.findings) == 1  # the knots were not accepted, and the board is checked


def test_the_second_person_is_told_and_a_repeated_or_overtaken_save_does_no_harm(manager, board):
    first, second = Tab(manager, board), Tab(manager, board)
    first.save(species="pine")
    overtaken = first.send
    first.save(species="spruce")
    assert (overtaken().status_code, first.send().status_code, LabelRevision.objects.count()) == (200, 200, 2)
    answer = second.save(species="fir")
    assert (answer.status_code, answer.json()["who"], answer.json()["state"]["species"]) == (409, "maija", "spruce")
    assert (board.species, board.verdict.species.name) == ("spruce", "spruce")


def test_a_revision_is_restored_as_a_new_one(manager, board):
    tab = Tab(manager, board)
    tab.found("roller")[0]["state"] = "label"
    tab.save()
    tab.items.clear()
    tab.save(complete=True)
    assert board.verdict.outcome == "accept"
    assert manager.get(f"/boards/{board.pk}/history").content.count(b"<td>maija</td>") == 2
    manager.post(f"/revisions/{board.revisions.earliest('id').pk}/restore")
    assert (Board.objects.get().verdict.outcome, board.revisions.count()) == ("trim", 3)


def test_an_override_needs_a_reason_and_lapses_with_new_images(manager, tmp_path):
    files = six_files()
    late = {"B1_bottom_3.jpg": files.pop("B1_bottom_3.jpg")}
    batch = upload(manager, files)
    work()
    address = f"/boards/{Board.objects.get().pk}/override"
    assert b"Give a reason" in manager.post(address, {"outcome": "reject"}, follow=True).content
    page = manager.post(address, {"outcome": "trim", "keep_end_mm": "1800", "reason": "<b>Split"}, follow=True)
    record = exported(tmp_path)
    assert (record["trim"]["cuts_mm"], record["model_verdict"], b"<b>Split" in page.content) == (
        [1800],
        "review",
        False,
    )
    upload(manager, late, batch)
    work()
    assert (exported(tmp_path)["verdict"], exported(tmp_path)["overridden"]) == ("accept", False)


def test_no_label_makes_an_unjudged_board_acceptable(manager):
    upload(manager, {"a.jpg": encode(face(900))}, length_mm=3000)
    work()
    Tab(manager, board := Board.objects.get()).save(complete=True)
    assert board.verdict.outcome == "review"


@pytest.mark.parametrize(
    "change", [{"outline": [1, 2]}, {"outline": [float("nan")] * 6}, {"face": "side"}, {"id": 'a"]'}]
)
def test_malformed_labels_are_refused(manager, board, change):
    tab = Tab(manager, board)
    tab.found("knot")[0].update(change, state="label")
    assert (tab.save().status_code, LabelRevision.objects.count()) == (400, 0)


def test_the_gallery_changes_many_at_once_and_fills_the_rule_set(manager, board):
    def shown(query):
        return manager.get(f"/review/gallery?{query}").context["rows"]

    knots = [f"{board.pk} {tile.key}" for tile, defect, _ in shown("") if defect.family]
    manager.post("/review/gallery", {"action": "reclassify", "defect": "resin", "item": knots[:4]})
    manager.post("/review/gallery", {"action": "confirm", "item": knots[4]})
    manager.post("/review/gallery", {"action": "pin", "item": knots[0]})
    assert [len(shown(query)) for query in ("view=label&defect=resin", "view=label", "")] == [4, 5, 2]
    assert [(ours.name, theirs.family) for _, ours, theirs in shown("view=disputed")] == [("resin", "knot")] * 4
    formset = manager.get("/review/book").context["formset"]
    data = {field.html_name: field.value() or "" for form in (formset.management_form, *formset) for field in form}
    manager.post("/review/book", data | {"form-7-description": "Sticky"})
    (resin,) = (one for one in Tab(manager, board).page.context["viewer"]["classes"] if one["name"] == "resin")
    assert (resin["description"], manager.get(resin["examples"][0])["Content-Type"]) == ("Sticky", "image/jpeg")


@pytest.mark.parametrize("action", ["confirm", "reject"])
def test_deciding_on_a_finding_leaves_another_in_the_same_place(manager, board, action):
    knot = with_findings(board, dead_knot=(1200, 50, 30, 30), other_damage=(1202, 52, 28, 26))
    manager.post("/review/gallery", {"action": action, "item": knot})
    assert [item["state"] for item in Tab(manager, board).found("other_damage")] == ["open"]


def test_a_reclassified_finding_does_not_come_back_with_a_new_inspection(manager, board):
    tab = Tab(manager, board)
    tab.found("knot")[0].update(state="label", defect="resin")
    tab.save()
    manager.post(f"/batches/{board.batch_id}/again", PIXEL_SIZE)
    work()
    assert (len(Tab(manager, board).found("knot")), board.inspections.count()) == (5, 2)


def test_a_finding_as_wide_as_the_board_is_a_span_even_after_a_rejection(manager, board):
    marks = with_findings(board, roller_marks=(2200, 0, 300, board.verdict.result.faces[0].width_mm))
    for action in ("pin", "reject", "confirm"):
        manager.post("/review/gallery", {"action": action, "item": marks})
        assert [item["kind"] for item in Tab(manager, board).items.values()] == ["span"]


def test_taking_a_check_back_keeps_the_imported_one(manager, board, tmp_path):
    call_command("import_labels", write(tmp_path, {"classes.txt": b"crack", "B1_top_1.txt": b""}))
    tab = Tab(manager, board)
    tab.save(complete=True)
    tab.save(complete=False)
    assert [name for image in board.revisions.latest("id").images.values() for name in image["checked"]] == ["crack"]


def test_a_label_in_the_overlap_of_one_image_only_is_kept(manager, board, tmp_path):
    call_command("import_labels", write(tmp_path, {"classes.txt": b"resin", "B1_top_1.txt": b"0 0.985 0.5 0.015 0.08"}))
    Tab(manager, board).save(species="pine")
    assert [revision.counts for revision in board.revisions.all()] == [{"resin": 1}] * 2
    for revision in board.revisions.all():
        assert len(labelled_strip(next(labelled_faces(board, revision)))[1]) == 1
