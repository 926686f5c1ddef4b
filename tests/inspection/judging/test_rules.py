"""Rule sets apply to their goods, keep their versions, and can be tried before they are saved."""

import pytest

from inspection.judging.rule_sets import default_rule_set
from inspection.models import Board, Inspection, RuleSet, Summary
from inspection.storage.model_store import damage_model
from tests.actions import work
from tests.inspection.mill import batch, marks, result, rules_form, store

pytestmark = pytest.mark.usefixtures("one_grade")

LIGHT = {"defect": "roller_marks", "above_strength": "4,5"}


def test_a_rule_set_applies_to_its_products_and_keeps_its_versions(manager):
    form = rules_form([LIGHT], {"2 400": "300", 4200: "100"}, name="<b>Panel", products="22×100,  planed\n22×125")
    assert manager.post("/rules/new", form).status_code == 302
    damaged = result(marks(4400, 4800))
    (panel,), (other,) = store(batch(product="22×100, PLANED"), damaged), store(batch(product="47×150"), damaged)
    assert (panel.verdict.value.keep_mm, other.verdict.value.keep_mm) == ((0, 2400), (0, 4200))

    page = RuleSet.objects.get(is_default=False).get_absolute_url()
    manager.post(page, form | {"limit-0-above_strength": "6"})
    assert store(panel.batch, damaged)[0].verdict.outcome == "accept"
    assert b'value="4.5"' in manager.get(f"{page}?version=1").content
    text = manager.get(panel.get_absolute_url()).content.decode()
    assert all(
        words in text for words in ("none stronger than 4.5", "&lt;b&gt;Panel, version 1", "4.40 to 4.80 m (top)")
    )
    assert b"already for 22" in manager.post("/rules/new", form | {"name": "Second"}).content


@pytest.mark.parametrize(
    ("limit", "lengths", "words"),
    [
        (LIGHT, {"1.8": ""}, "Give whole millimetres"),
        (LIGHT, {"": ""}, "at least one length"),
        (LIGHT, {1800: "no"}, "sold in no length"),
        (LIGHT | {"per_metre": "1,5"}, {1800: ""}, "must be whole"),
        (LIGHT | {"per_metre": "few"}, {1800: ""}, "Give a number, “none” or “any”"),
        (LIGHT | {"zone": "ends"}, {1800: ""}, "A zone needs both"),
        (LIGHT, {1800: "", "1 800": ""}, "there twice"),
        (LIGHT, {1800: "1e999"}, "Enter a number"),
        ({"defect": "crack", "above_strength": "3"}, {1800: ""}, "Only roller marks have a strength"),
    ],
)
def test_rules_that_make_no_sense_are_explained(manager, limit, lengths, words):
    assert words in manager.post(default_rule_set().get_absolute_url(), rules_form([limit], lengths)).content.decode()
    assert default_rule_set().versions.count() == 1


def test_prices_value_earlier_boards_only_when_asked(manager):
    store(batch(), result(marks(3000, 4000)))
    page, lost = default_rule_set().get_absolute_url(), Summary.objects.values_list("lost_worth", flat=True)
    for price, asked, worth in (("10", "", None), ("2", "on", 2 * 1.8), ("3", "", 2 * 1.8), ("4", "on", 4 * 1.8)):
        manager.post(page, rules_form([LIGHT], {3000: price, 4800: price}, prices_are="metre", reprices=asked))
        assert lost.get() == (worth and pytest.approx(worth))


def test_a_customers_rules_go_before_a_products_and_a_corrected_batch_is_judged_again(manager):
    for name, goods in (
        ("Product", {"products": "A"}),
        ("Customer", {"customers": "Ö"}),
        ("Both", {"products": "B", "customers": "Ö"}),
    ):
        manager.post("/rules/new", rules_form([], {1800: ""}, name=name, **goods))
    cases = {("A", ""): "Product", ("A", "ö"): "Customer", ("B", "Ö"): "Both", ("B", ""): "Standard"}
    for (product, customer), name in cases.items():
        (board,) = store(batch(product=product, customer=customer), result())
        assert board.verdict.rules.rule_set.name == name
    Inspection.objects.update(model=damage_model())
    for product, waiting in (("C", 0), ("A", 1), ("C", 1), ("A", 1)):
        manager.post(f"/batches/{board.batch_id}/details", {"name": "Monday", "product": product})
        assert Board.objects.exclude(job=None).count() == waiting
    work()  # the board has no images to inspect
    judged = Board.objects.get(pk=board.pk).current
    assert (judged.rules.rule_set.name, judged.result.faces) == ("Product", board.verdict.result.faces)
