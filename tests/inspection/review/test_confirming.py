"""Saying that all is right, and importing what was exported, change nothing."""

import re
from dataclasses import replace

import pytest
from django.core.management import call_command

from inspection.labels.revisions import stored_shapes
from inspection.models import Board, Inspection, Line
from inspection.vision.results import pack
from tests.actions import upload, work
from tests.boards import write

from .editing import Tab, judgement, with_findings

pytestmark = pytest.mark.usefixtures("one_grade")


def test_real_boards_keep_their_verdicts_and_measurements(manager, real_data):
    images = real_data / "softwood/images"
    upload(manager, {path.name: path.read_bytes() for path in [images / "V15423.jpg", *sorted(images.iterdir())[:5]]})
    work()
    for board in Board.objects.all():
        before = judgement(board)
        Tab(manager, board).confirm()
        assert (judgement(board), bool(board.reviewed_at)) == (before, True)


def test_a_board_is_tagged_as_corrected_only_if_something_was_changed(manager, board):
    def tags():
        pages = (manager.get(address).text for address in ("/boards", board.get_absolute_url()))
        return [re.findall('"note">(confirmed|corrected)<', page) for page in pages]

    tab = Tab(manager, board)
    assert tags() == [[], []]
    tab.confirm()
    assert tags() == [["confirmed"]] * 2
    tab.save(species="Larch")
    assert tags() == [["corrected"]] * 2
    tab.save(species="")
    assert tags() == [["confirmed"]] * 2
    tab.found("knot")[0]["state"] = "rejected"
    tab.save()
    assert tags() == [["corrected"]] * 2


def test_real_marks_that_are_drawn_again_are_as_strong_as_when_they_were_found(manager, real_data):
    upload(manager, {"V15423.jpg": (real_data / "softwood/images/V15423.jpg").read_bytes()})
    work()
    tab = Tab(manager, board := Board.objects.get())
    found = [finding.strength for finding in board.verdict.result.findings if finding.strength]
    for marks in tab.found("roller"):
        marks.update(state="label", outline=[marks["outline"][0] + 0.2, *marks["outline"][1:]])
    tab.save()
    drawn = [finding.strength for finding in board.verdict.result.findings if finding.strength]
    assert sorted(drawn) == pytest.approx(sorted(found), abs=0.11)


def test_an_accepted_run_keeps_its_strength_until_it_is_moved(manager, board):
    result = board.verdict.result
    findings = tuple(replace(one, strength=one.strength and 3.4) for one in result.findings)
    Inspection.objects.update(packed=pack(replace(result, findings=findings)))
    tab = Tab(manager, board)
    tab.confirm()
    assert "strength 3.4" in board.verdict.reason
    marks = tab.found("roller")[0]
    marks["outline"] = [value + 3 for value in marks["outline"]]
    tab.save()
    assert board.verdict.outcome == "trim"


def test_imported_labels_decide_only_once_something_is_changed(manager, board, tmp_path):
    call_command("import_labels", write(tmp_path, {"classes.txt": b"crack", "B1_top_2.txt": b"0 0.5 0.5 0.6 0.02"}))
    before, tab = judgement(board), Tab(manager, board)
    assert tab.page.context["by_labels"]["title"] == "Reject"
    tab.confirm()
    assert (judgement(board), bool(board.reviewed_at)) == (before, True)
    tab.found("knot")[0]["state"] = "rejected"
    tab.save()
    assert (board.verdict.outcome, Tab(manager, board).page.context["by_labels"]) == ("reject", None)
    tab.found("knot")[0]["state"] = "label"
    tab.save()
    assert judgement(board) == before


@pytest.mark.parametrize("query", ["edit", "audit"])
def test_only_a_rejection_takes_a_measured_hole_away(manager, board, query):
    with_findings(board, through_hole=(1200, 40, 60, 60))
    Tab(manager, board, query).save(complete=True)
    assert [finding.defect for finding in board.verdict.result.findings] == ["through_hole"]
    tab = Tab(manager, board)
    tab.found("hole")[0]["state"] = "rejected"
    tab.save()
    assert board.verdict.result.findings == ()


@pytest.fixture
def corrected(manager, board):
    tab = Tab(manager, board)
    tab.found("knot")[0]["state"] = "rejected"
    tab.found("roller")[0]["state"] = "label"
    tab.draw("crack", (950, 60, 160, 3), face="bottom")  # across two images, and long enough only as a whole
    tab.draw("roller_marks", (100, 0, 100, 150), "span")
    first = board.verdict.result.faces[0].images[0]
    tab.draw("resin", (0, 0, 1, 1), "polygon")  # a corner of it touches the end of the first image
    corners_px = [(first.width_px + along, 300 + across) for along, across in ((-0.001, 0), (30, -9), (30, 9))]
    tab.found("resin")[0]["outline"] = first.to_mm.apply(corners_px).ravel().tolist()
    tab.save()
    return tab


@pytest.mark.parametrize("options", [["--format", "coco"], ["--format", "yolo"], ["--format", "yolo", "--polygons"]])
def test_importing_our_own_export_changes_nothing(corrected, board, tmp_path, options):
    for complete in (False, True):
        corrected.confirm() if complete else None
        before = judgement(board), board.revisions.count()
        call_command("export_labels", "--out", tmp_path / str(complete), *options)
        call_command("import_labels", tmp_path / str(complete))
        assert (judgement(board), board.revisions.count()) == before


def test_a_rejection_gives_way_only_to_a_label_in_its_place(manager, board, tmp_path):
    tab = Tab(manager, board)
    tab.found("roller")[0]["state"] = "label"
    tab.save()
    call_command("export_labels", "--out", tmp_path / "out")
    tab.found("roller")[0]["state"] = "rejected"
    tab.save()
    elsewhere = {"classes.txt": b"roller_marks", "unchecked/B1_top_3.txt": b"0 0.1 0.5 0.01 0.01"}
    call_command("import_labels", write(tmp_path / "other", elsewhere))
    assert sorted(item["state"] for item in Tab(manager, board).found("roller")) == ["label", "rejected"]
    call_command("import_labels", tmp_path / "out")
    assert [item["state"] for item in Tab(manager, board).found("roller")] == ["label"]


def test_a_coco_export_takes_rejections_to_another_installation(corrected, board, tmp_path):
    call_command("export_labels", "--out", tmp_path)
    board.batch.delete()
    Line.objects.all().delete()
    call_command("import_boards", tmp_path / "boards.csv", "--labels", tmp_path)
    images = Board.objects.get().revisions.get().images.values()
    assert [shape.kind for image in images for _, shape in stored_shapes(image)].count("absent") == 1
