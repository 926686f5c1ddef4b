"""The review queue and the audit choose the boards that people look at."""

import cv2
import numpy as np
import pytest

from inspection.analysis.estimates import Rate
from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import save_rules
from inspection.mill.species import species_named
from inspection.models import Audit, Batch, Board, Line, ReviewSettings, Summary, TrainedModel, Verdict
from inspection.review import audits
from inspection.review.audit_reports import audit_report
from tests.actions import upload, work
from tests.boards import encode, face
from tests.one_grade import tolerating
from training.catalogue.promotion import promote
from training.labelled_boards import damage_labels

from .editing import Tab

pytestmark = pytest.mark.usefixtures("one_grade")

CLEAN, MARKED = encode(face(2400, knots=())), encode(face(2400, (2000, 2300), ()))


@pytest.fixture
def board(manager):
    upload(manager, {"a.jpg": MARKED})
    work()
    return Board.objects.get()


def test_the_queue_is_ordered_grouped_and_no_longer_than_a_day(manager, inspector):
    stained = face(2400, knots=()).copy()
    stained[200:350, 1000:1300] = stained[200:350, 1000:1300] * np.array([0.8, 1, 0.75])  # green: no class has it
    blurred = encode(cv2.GaussianBlur(face(900), (0, 0), 4))
    upload(manager, {"marked.jpg": MARKED})
    work()
    save_rules(tolerating(Board.objects.get().verdict.result.findings[0].strength - 0.1), None)
    files = {"stained.jpg": encode(stained), "near.jpg": MARKED, "fir.jpg": CLEAN, "fine.jpg": CLEAN}
    upload(manager, files | {f"soft {n}.jpg": blurred for n in range(7)}, declared_species="Pine")
    work()
    for name, species in (("fir", "fir"), ("fine", "pine")):
        Summary.objects.filter(board__name=name).update(species=species_named(species))

    def queue():
        return [(group.cause, group.count, len(own)) for group, own in manager.get("/review").context["groups"]]

    assert queue() == [
        ("Needs a look. An image is blurred", 7, 5),
        ("The verdict hangs on an unsure finding: Roller marks", 1, 1),
        ("Declared as Pine, but seems to be fir", 1, 1),
        ("Wood unlike any in training, on Line 1", 1, 1),
    ]
    Verdict.objects.filter(inspection__board__name="soft 0").update(cause="An image is blurred")  # as 0.4.0 stored it
    assert queue()[0] == ("Needs a look. An image is blurred", 7, 5)
    ReviewSettings.objects.create(boards_a_day=6)
    assert [shown for _, _, shown in queue()] == [5, 1, 0, 0]
    Tab(manager, Board.objects.get(name="near"), "queue").save(complete=True)
    manager.post("/review/set-aside", {"cause": queue()[0][0]})
    assert [shown for _, _, shown in queue()] == [1, 1]
    assert Board.objects.filter(verdict__outcome="review").count() == 7


def test_an_audit_hides_the_model_measures_it_and_ends_the_trial(manager, monkeypatch):
    monkeypatch.setattr(audits, "TRIAL_BOARDS", 6)
    names = "clean", "clean too", "missed", "caught", "false alarm", "found"
    upload(manager, {f"{name}.jpg": CLEAN if name.startswith(("clean", "missed")) else MARKED for name in names})
    upload(manager, {"trained on.jpg": CLEAN}).boards.update(split="train", split_is_fixed=True)
    work()
    assert b"provisional" in manager.get("/boards").content
    while (address := manager.get(f"/review/audit/{Line.objects.get().pk}").url) != "/review":
        board = Board.objects.get(pk=address.split("/")[2].removesuffix("?audit"))
        tab = Tab(manager, board, "audit")
        assert not tab.items
        assert not any(word in tab.page.content for word in (b'class="verdict', b"strength", b"Cut at"))
        if board.name in ("caught", "found"):
            tab.draw("roller_marks", (2000, 0, 300, 150), "span")
        elif board.name == "missed":
            tab.draw("other_damage", (100, 0, 50, 150), "span")
        assert "verdict" not in tab.save(complete=True).json()
    (report,) = manager.get("/review").context["reports"]
    assert (report.passes_bad, report.cuts_good, report.should_retrain) == (Rate(1, 3), Rate(1, 3), True)
    assert {audit.board.split for audit in Audit.objects.all()} == {"test"}
    assert "live_knot" not in next(iter(board.revisions.get().images.values()))["checked"]
    assert b"provisional" not in manager.get("/boards").content


def test_an_audit_gives_the_share_in_the_right_grade_and_the_value_against_the_auditors(manager):
    save_rules(TEMPLATE, None)
    upload(manager, {"clear.jpg": CLEAN, "knotty.jpg": CLEAN})
    work()
    for board in Board.objects.all():
        manager.get(f"{board.get_absolute_url()}?audit")
        tab = Tab(manager, board, "audit")
        if board.name == "knotty":
            tab.draw("dead_knot", (1200, 50, 30, 30))
        tab.save(complete=True)
    page = manager.get("/review")
    (report,) = page.context["reports"]
    assert (report.right_grade, report.passes_bad, report.should_retrain) == (Rate(1, 2), Rate(0, 0), False)
    assert report.value.value == pytest.approx(2 * 340 / (340 + 250))
    assert "115.3%" in page.text


def test_after_the_trial_the_set_share_of_all_boards_is_drawn(manager):
    upload(manager, {f"{n}.jpg": CLEAN for n in range(3)})
    work()
    Line.objects.update(proven_at="2026-01-01T00:00Z")
    for name, lot in (("0", 0.5), ("1", 0.001), ("2", 0.003)):
        Board.objects.filter(name=name).update(lot=lot)
    assert [board.name for board in audits.due_boards(Line.objects.get())] == ["1"]


def test_an_audit_does_not_show_findings_that_were_accepted_in_the_queue(manager, board):
    Tab(manager, board, "queue").confirm()
    tab = Tab(manager, board, "audit")
    assert (tab.items, tab.state["complete"]) == ({}, False)
    tab.draw("crack", (1000, 50, 300, 4))
    tab.save()
    tab = Tab(manager, board, "audit")
    assert ([item["defect"] for item in tab.items.values()], tab.state["complete"]) == (["crack"], False)
    tab.save(complete=True)
    (image,) = board.revisions.latest("id").blind_answer["images"].values()
    assert image["checked"] == sorted(audits.audited_classes())


def test_an_audit_measures_the_model_at_work_though_another_judged_the_board(manager, board):
    model = TrainedModel.objects.get()
    model.pk, model.digest, model.active = None, "f" * 64, False
    model.save()
    promote("damage", model, None)
    Tab(manager, board, "audit").save(complete=True)
    assert Board.objects.get().job


def test_the_gallery_leaves_audit_boards_out(manager, board):
    tab = Tab(manager, board, "audit")
    tab.draw("crack", (1000, 50, 300, 4))
    tab.save(complete=True)
    assert not any(manager.get(f"/review/gallery?view={view}").context["rows"] for view in ("disputed", "label"))


def test_training_leaves_a_drawn_board_to_the_audit_except_on_trial(manager, board):
    Tab(manager, board, "queue").confirm()
    Board.objects.update(split="train", lot=0.001)
    assert damage_labels(Batch.objects.all()).count() == 1
    Line.objects.update(proven_at="2026-01-01T00:00Z")
    assert damage_labels(Batch.objects.all()).count() == 0
    Board.objects.update(lot=0.5)
    assert damage_labels(Batch.objects.all()).count() == 1


def test_a_first_revision_can_be_taken_back(manager, board):
    Tab(manager, board, "audit").save(complete=True)
    assert (board.verdict.outcome, audit_report(Line.objects.get()).done) == ("accept", 1)
    assert b"Restore: not labelled" in manager.get(f"/boards/{board.pk}/history").content
    assert b"Restore: not labelled" not in manager.post(f"/boards/{board.pk}/clear", follow=True).content
    board.refresh_from_db()
    report = audit_report(Line.objects.get())
    assert (board.verdict.outcome, board.verdict.revision, board.reviewed_at) == ("trim", None, None)
    assert (report.done, report.due, damage_labels(Batch.objects.all()).count()) == (0, 1, 0)
    manager.post(f"/revisions/{board.revisions.earliest('id').pk}/restore")
    assert audit_report(Line.objects.get()).cuts_good == Rate(1, 1)


@pytest.mark.parametrize(("count", "total", "low", "high"), [(0, 50, 0, 0.0714), (5, 50, 0.0435, 0.2136), (0, 0, 0, 1)])
def test_wilson_intervals(count, total, low, high):
    assert Rate(count, total).interval == pytest.approx((low, high), abs=1e-4)
