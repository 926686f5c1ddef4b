"""The gallery and the defect book say what they did, and lose nothing unasked."""

import pytest

from inspection.models import Batch, DefectClass, Example
from inspection.review.defect_book import MAX_EXAMPLES
from tests.inspection.views.pages import agree, open_form

from .editing import Tab, judgement

pytestmark = pytest.mark.usefixtures("one_grade")


def tiles(manager, defect=""):
    rows = manager.get(f"/review/gallery?defect={defect}").context["rows"]
    return [f"{tile.board.pk} {tile.key} {tile.item.state}" for tile, _, _ in rows]


def act(manager, action, items, **fields):
    return manager.post("/review/gallery", {"action": action, "item": items, **fields}, follow=True)


def test_pinning_keeps_earlier_examples_and_says_what_fitted(manager, board):
    marks = tiles(manager, "roller_marks")
    assert "1 pinned to the defect book." in act(manager, "pin", marks).text
    assert "1 already in the book." in act(manager, "pin", marks).text
    knots = [tile for tile in tiles(manager) if tile not in marks]
    act(manager, "reclassify", knots, defect="resin")
    resin = DefectClass.objects.get(name="resin")
    earlier = {Example.objects.create(defect=resin, jpeg=b"") for _ in range(MAX_EXAMPLES - 1)}
    page = act(manager, "pin", [tile.replace("open", "label") for tile in knots])
    assert "1 pinned to the defect book. 5 not pinned, since the book holds 12" in page.text
    assert earlier < set(resin.examples.all())


def test_unpinning_asks_first_and_saves_what_was_typed(manager):
    example = Example.objects.create(defect=DefectClass.objects.first(), jpeg=b"")
    form = open_form(manager, "/review/book", "form-0-description")
    question = form.send({"form-0-description": "Rows of dents"}, {"formaction": f"/review/book/{example.pk}/unpin"})
    assert Example.objects.exists()
    agree(question)
    assert (Example.objects.exists(), DefectClass.objects.first().description) == (False, "Rows of dents")


def test_a_change_names_the_new_verdicts_and_can_be_undone(manager, board):
    before = judgement(board)
    page = act(manager, "reject", tiles(manager))
    assert "Dismissed: 7. New verdicts: B1 (Accept)." in page.text
    manager.post("/review/gallery", {"undo": " ".join(map(str, page.context["undoable"]))})
    assert judgement(board) == before


def test_an_older_page_does_not_undo_a_colleague_s_rejection(manager, board):
    shown, tab = tiles(manager), Tab(manager, board)
    tab.found("roller")[0]["state"] = "rejected"
    tab.save()
    assert "Confirmed: 6. Left alone" in act(manager, "confirm", shown).text
    assert judgement(board)[0] == "accept"


def test_batches_of_one_name_are_offered_with_their_suppliers(manager, board):
    Batch.objects.update(name="Sunday", supplier="Kuusi Oy")
    Tab(manager, board).confirm()
    for address in ("/review/gallery", "/review/labels", "/reports", "/models/train"):
        assert "Sunday, Kuusi Oy" in manager.get(address).text, address
