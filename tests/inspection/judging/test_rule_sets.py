"""Renaming and removing rule sets, their currency, and the names of goods that match nothing."""

import pytest

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.rollers.sources import sources
from inspection.analytics.selection import Selection
from inspection.judging import backfills
from inspection.judging.rule_sets import default_rule_set
from inspection.models import Board, Mill, RuleSet
from tests.inspection.mill import batch, marks, result, rules_form, store
from tests.inspection.views.pages import Page, agree, open_form

pytestmark = pytest.mark.usefixtures("one_grade")

MARKS = {"defect": "roller_marks"}
DAMAGED = result(marks(3000, 4000))  # it loses 1.8 m


def priced(price, **fields):
    return rules_form([MARKS], {3000: price, 4800: price}, prices_are="metre", **fields)


def money():
    totals = BoardQuery(Selection()).totals
    return totals.priced, pytest.approx(totals.lost_money), Mill.current().currency


def test_prices_and_lengths_are_taken_as_they_are_printed(manager):
    page = default_rule_set().get_absolute_url()
    manager.post(page, rules_form([], {"1,800": "2,400", "2 400": "2,400.50", "4.800": "2 400,50", 5100: "2,1250"}))
    prices = {1800: 2400, 2400: 2400.5, 4800: 2400.5, 5100: 2.125}
    assert default_rule_set().newest.value.grades[0].prices == prices
    assert open_form(manager, page, "name").send().status_code == 302
    assert default_rule_set().newest.value.grades[0].prices == prices
    assert b"could be 2400 or 2.4" in manager.post(page, rules_form([], {1800: "2.400"})).content


def test_another_currency_relabels_nothing_and_is_never_added_to_the_first(manager):
    page = default_rule_set().get_absolute_url()
    manager.post(page, priced("2"))
    other = manager.post("/rules/new", priced("3", name="Panel", products="Panel")).url
    store(batch(), DAMAGED)
    question = manager.post(page, priced("20", currency="SEK"))
    assert money() == (1, 3.6, "€")
    agree(question)
    assert money() == (0, 0, "SEK")
    store(batch(), DAMAGED)
    store(batch(product="Panel"), DAMAGED)
    assert money() == (1, 36, "SEK")
    assert "These prices are in €" in Page(manager.get(other)).text
    open_form(manager, other, "name").send({"name": "Panels"})
    assert money() == (1, 36, "SEK")
    manager.post(page, priced("20", currency="SEK", reprices="on"))
    assert money() == (2, 72, "SEK")


def test_no_money_is_shown_while_older_boards_still_have_the_old_currency(manager, monkeypatch):
    page, kind = default_rule_set().get_absolute_url(), backfills.Kind.PRICES
    monkeypatch.setitem(backfills._WORK, kind, (backfills._WORK[kind][0], 1))
    manager.post(page, priced("2"))
    store(batch(), *[DAMAGED] * 4)
    agree(manager.post(page, priced("20", currency="SEK", reprices="on")))
    assert (money(), sources(BoardQuery(Selection()))[0].cost.cost_money) == ((0, 0, "SEK"), 0)
    for _ in range(3):
        backfills.go_on()
    assert (money(), sources(BoardQuery(Selection()))[0].cost.cost_money) == ((4, 144, "SEK"), pytest.approx(144))


def test_going_back_to_a_currency_brings_its_history_back(manager):
    page = default_rule_set().get_absolute_url()
    assert manager.post(page, priced("2", currency="£")).status_code == 302  # there is nothing to ask about yet
    store(batch(), DAMAGED)
    for currency in ("$", "£"):
        agree(manager.post(page, priced("5", currency=currency)))
    assert money() == (1, 3.6, "£")


def test_a_new_name_makes_no_new_version(manager):
    page = manager.post("/rules/new", priced("2", name="Pnael")).url
    open_form(manager, page, "name").send({"name": "Panel"})
    assert RuleSet.objects.get(name="Panel").versions.count() == 1
    assert b"Another rule set has" in open_form(manager, page, "name").send({"name": "STANDARD "}).content


def test_a_removed_rule_set_judges_no_more_and_its_boards_keep_their_verdicts(manager):
    for _ in range(2):  # its name and goods are free again
        page = manager.post("/rules/new", priced("2", name="Panel", products="A")).url
        (board,) = store(batch(product="A"), DAMAGED)
        agree(open_form(manager, page, "remove").send(button="remove"))
    assert store(board.batch, DAMAGED)[0].verdict.rules.rule_set == default_rule_set()
    assert str(Board.objects.get(pk=board.pk).verdict.rules) == "Panel (removed 2), version 1"
    assert (list(RuleSet.objects.all()), money()) == ([default_rule_set()], (2, 7.2, "€"))
    open_form(manager, page, "name").send({"name": "Panel"})
    assert store(board.batch, DAMAGED)[0].verdict.rules.rule_set.name == "Panel"


def test_the_standard_set_cannot_be_removed(manager):
    manager.post(default_rule_set().get_absolute_url(), {"remove": "", "confirmed": "yes"})
    assert RuleSet.objects.get().name == "Standard"


@pytest.mark.parametrize(
    ("goods", "words"),
    [
        ({"customers": "Östra Träd"}, ["the customer “Östra Träd”", "Did you mean “Östra Trä”?"]),
        ({"products": "22x100"}, ["the product “22x100”", "Did you mean “22×100”?"]),
        ({"customers": "Nobody"}, ["the customer “Nobody”"]),
        ({"products": "Panel", "customers": "Östra Trä"}, ["one of these products for one of these customers"]),
        ({"products": "22×100", "customers": "o\u0308stra  TRÄ"}, []),
    ],
)
def test_goods_that_no_batch_has_are_pointed_out(manager, goods, words):
    batch(product="22×100", customer="Östra Trä")
    batch(product="Panel")
    for response in (manager.post("/rules/new", priced("2", name="Own", **goods), follow=True), manager.get("/rules")):
        text = Page(response).text
        assert all(one in text for one in words)
        assert text.count("No batch has") + text.count("Did you mean") == len(words)
