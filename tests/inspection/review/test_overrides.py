"""A person can set a verdict by hand."""

import pytest

from inspection.models import Board
from tests.inspection.views.pages import Page, open_form

pytestmark = pytest.mark.usefixtures("one_grade")


def override(manager, board):
    return open_form(manager, board.get_absolute_url(), "reason")


def trim(start, end):
    return {"outcome": "trim", "keep_start_mm": start, "keep_end_mm": end, "reason": "Split end"}


def test_the_piece_is_given_in_metres_or_millimetres(manager, board):
    length_mm = board.verdict.inspection.length_mm
    for start, end, kept in [
        ("0.4", "2.2", (400, 2200)),
        ("", "1,8", (0, 1800)),
        ("15", "2100", (15, 2100)),
        ("1", f"{length_mm / 1000 + 0.004:.4f}", (1000, round(length_mm))),
    ]:
        override(manager, board).send(trim(start, end))
        assert Board.objects.get().verdict.value.keep_mm == kept


def test_an_error_keeps_what_was_typed(manager, board):
    for start, end, error in [
        ("0.4", "2200", "both in millimetres"),
        ("400", "2.2", "in the same unit"),
        ("0.4", "9", "within the board's"),
        ("0.4", "", "Give where it ends"),
        ("near", "2", "number"),
    ]:
        page = Page(override(manager, board).send(trim(start, end)))
        form = page.form("reason")
        assert error in page.text
        assert (form["reason"], form["outcome"], form["keep_start_mm"]) == ("Split end", "trim", start)
    assert not board.overrides.exists()


def test_an_older_tab_neither_replaces_nor_takes_back_a_newer_override(manager, board):
    unaware = override(manager, board)
    override(manager, board).send({"outcome": "accept", "reason": "Only dirt"})
    withdrawing = override(manager, board)
    override(manager, board).send({"outcome": "reject", "reason": "Twisted"})
    assert "is now “Twisted”" in Page(unaware.send(trim("0", "2"))).text
    withdrawing.send(button="withdraw")
    assert Board.objects.get().verdict.outcome == "reject"


def test_it_is_not_set_for_images_that_came_after_the_page(manager, board):
    form = override(manager, board)
    Board.objects.update(signature="other images")
    assert "images have changed" in Page(form.send({"outcome": "accept", "reason": "Fine"})).text
    assert not board.overrides.exists()
