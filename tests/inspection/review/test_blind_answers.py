"""An audit measures the model by the auditor's blind answer, and takes nothing else from the board."""

from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps

from inspection import migrations
from inspection.analysis.estimates import Rate
from inspection.models import Audit, Board, LabelRevision, Line
from inspection.review import audits
from inspection.review.audit_reports import audit_report
from tests.actions import upload, work
from tests.boards import encode, face

from .editing import Tab, judgement

pytestmark = pytest.mark.usefixtures("one_grade")


def rates():
    report = audit_report(Line.objects.get())
    return report.done, report.passes_bad, report.cuts_good


@pytest.fixture
def corrected(manager, board):
    tab = Tab(manager, board)
    tab.found("roller")[0]["state"] = tab.found("knot")[0]["state"] = "rejected"
    tab.draw("resin", (500, 60, 30, 5))
    tab.draw("crack", (1500, 60, 30, 5))
    tab.save()
    return board


def test_an_audit_replaces_only_the_classes_that_it_asks_about(manager, corrected):
    tab = Tab(manager, corrected, "audit")
    tab.draw("other_damage", (100, 0, 50, 150), "span")
    tab.save(complete=True)
    assert corrected.revisions.latest("id").counts == {"resin": 1, "other_damage": 1}
    assert [item["state"] for item in Tab(manager, corrected).found("knot")].count("rejected") == 1


def test_a_label_that_the_auditor_draws_again_counts_once(manager, corrected):
    tab = Tab(manager, corrected, "audit")
    tab.draw("resin", (502, 60, 30, 5))
    tab.save(complete=True)
    assert corrected.revisions.latest("id").counts == {"resin": 1}


def test_an_audit_that_is_begun_or_undone_leaves_the_board_as_it_was(manager, corrected, monkeypatch):
    monkeypatch.setattr(audits, "TRIAL_BOARDS", 1)
    before, tab = judgement(corrected), Tab(manager, corrected, "audit")
    tab.draw("other_damage", (100, 0, 50, 150), "span")
    tab.save()
    assert judgement(corrected) == before
    tab.save(complete=True)
    assert (rates(), Line.objects.get().is_on_trial) == ((1, Rate(1, 1), Rate(0, 0)), False)
    tab.items.clear()
    tab.save(complete=False)
    assert (judgement(corrected), corrected.reviewed_at) == (before, None)
    assert (rates(), Line.objects.get().is_on_trial) == ((0, Rate(0, 0), Rate(0, 0)), True)


def test_an_edit_with_the_model_s_answer_in_view_leaves_the_rate_alone(manager, board):
    blind = Tab(manager, board, "audit")
    blind.save(complete=True)
    tab = Tab(manager, board)
    tab.draw("roller_marks", (2190, 0, 320, 150), "span")
    tab.save()
    assert (board.verdict.outcome, rates()) == ("trim", (1, Rate(0, 0), Rate(1, 1)))
    assert audits.as_audited(board.revisions.latest("id")) == board.revisions.earliest("id")
    tab.save(complete=False)
    assert blind.save(complete=False).status_code == 400
    assert manager.get(f"/boards/{board.pk}?audit").url.endswith("?edit")
    assert rates() == (1, Rate(0, 0), Rate(1, 1))


def test_the_audit_leads_back_to_the_last_board(manager):
    upload(manager, {f"{n}.jpg": encode(face(900 + n, knots=())) for n in range(3)})
    work()
    first, second, third = Board.objects.order_by("lot")
    assert manager.get(f"/boards/{second.pk}?audit", headers={"X-Ahead": "1"}).context["number"] == 2
    Tab(manager, first, "audit").save(complete=True)
    pages = [Tab(manager, board, "audit").page.context for board in (first, second)]
    assert [(page["previous"], page["number"], page["next"]) for page in pages] == [
        (None, 1, second),
        (first, 2, third),
    ]


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_audits_of_release_0_4_get_their_answers(manager, board, is_withdrawn):
    tab = Tab(manager, board, "audit")
    tab.save(complete=True)
    tab.save(complete=not is_withdrawn)
    Tab(manager, board).save(species="pine")
    LabelRevision.objects.filter(is_blind=True).update(corrects=True)
    LabelRevision.objects.update(is_blind=False, blind_answer=None)
    Audit.objects.update(done_at="2026-01-01T00:00Z")
    (file,) = Path(migrations.__file__).parent.glob("*_answers_of_earlier_audits.py")
    import_module(f"inspection.migrations.{file.stem}").keep_answers(apps, None)
    assert board.revisions.latest("id").is_audited == (Audit.objects.get().done_at is not None) == (not is_withdrawn)
