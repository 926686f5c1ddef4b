"""Stored boards have grades and pieces, and a change of the rules can be tried on them and applied to them."""

from dataclasses import replace

import pytest

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.selection import Selection
from inspection.forms.rules.rows import column_key
from inspection.grading.template import TEMPLATE
from inspection.judging import what_if
from inspection.judging.result_records import stored_record
from inspection.judging.rule_sets import default_rule_set, save_rules
from inspection.judging.verdicts import override_verdict
from inspection.models import Batch, Board, Inspection, RuleSet, Species, User, Verdict
from inspection.storage.model_store import damage_model
from tests.actions import work
from tests.inspection.mill import BLURRED, batch, finding, marks, result, store
from tests.inspection.views.pages import Page, open_form
from tests.one_grade import one_grade_rules
from timberweb.operations.models import Change

PRICED = replace(TEMPLATE, currency="€")
SOUND, MARKED = result(), result(marks(100, 4700, strength=2.8))
SPLIT = result(finding("open_split", 2400, 2450))
SIZE = {"thickness_mm": 50, "width_mm": 150}  # 0.0075 m²


def sold(board):
    verdict = Board.objects.get(pk=board.pk).verdict.value
    return verdict.outcome, [(piece.grade, piece.length_mm) for piece in verdict.pieces]


def inspected(into, *results):
    boards = store(into, *results)
    Inspection.objects.update(model=damage_model())
    return boards


def apply(manager, rule_set, *batches):
    form = open_form(manager, f"{rule_set.get_absolute_url()}/apply", "batches")
    assert form.send({"batches": [one.pk for one in batches]}).status_code == 302
    work()


def try_out(manager, typed=None, query=""):
    response = open_form(manager, default_rule_set().get_absolute_url() + query, "name").send(typed, "what_if")
    text = Page(response).text
    return response.context["tried"], text[text.index('id="what-if"') : text.index('id="grades"')]


def test_a_verdict_holds_its_grade_and_pieces_and_the_export_gives_them(db):
    save_rules(replace(TEMPLATE, cuts_in_two=True), None)
    boards = store(batch(), MARKED, SPLIT, result(review_reasons=BLURRED))
    records = [stored_record(Board.objects.get(pk=board.pk)) for board in boards]
    assert [record["grade"] for record in records] == ["G2-1", "G2-0", None]
    assert [[(one["start_mm"], one["end_mm"]) for one in record["pieces"]] for record in records] == [
        [(0, 4800)],
        [(0, 2400), (2450, 4850)],
        [],
    ]


def test_a_person_sets_a_grade_and_it_needs_a_look_once_the_rules_lack_it(manager):
    (board,) = inspected(batch(), SOUND)
    page = f"{board.get_absolute_url()}/override"
    manager.post(page, {"outcome": "trim", "grade": "G2-3", "keep_end_mm": "3", "reason": "Stained"})
    assert sold(board) == ("trim", [("G2-3", 3000)])
    manager.post(page, {"outcome": "accept", "grade": "G2-2", "reason": "Stained"})
    apply(manager, default_rule_set(), board.batch)
    assert sold(board) == ("accept", [("G2-2", 4800)])
    save_rules(one_grade_rules(), None)
    apply(manager, default_rule_set(), board.batch)
    assert (sold(board), Board.objects.get().reviewed_at) == (("review", []), None)


def test_a_corrected_species_is_diverted_but_an_unknown_word_diverts_nothing(manager):
    save_rules(replace(TEMPLATE, divert_wrong_species=True), None)
    Species.objects.update_or_create(name="spruce", defaults={"title": "Gran"})
    (board,) = inspected(batch(declared_species="PINE"), result(species="pine"))
    assert sold(board)[0] == "accept"
    for declared, outcome in (("gran", "reject"), ("Redwood", "accept")):
        manager.post(f"/batches/{board.batch_id}/details", {"name": "Monday", "declared_species": declared})
        work()
        assert sold(board)[0] == outcome


def test_what_if_shows_what_saving_and_applying_then_gives(manager):
    save_rules(PRICED, None)
    boards = inspected(batch(**SIZE), SOUND, MARKED, SPLIT, result(review_reasons=BLURRED))
    typed = {f"limit-9-{column_key('G2-0')}": "3", "grade-0-price": "400"}
    tried, text = try_out(manager, typed)
    assert (tried.moves, Verdict.objects.count()) == ({("G2-0", "G2-0"): 2, ("G2-1", "G2-0"): 1}, 4)
    assert [change.board for change in tried.changes] == [boards[1]]
    assert tried.values.today == pytest.approx(0.0075 * (7.2 * 340 + 4.8 * 300))
    assert tried.values.by_draft == pytest.approx(0.0075 * 12 * 400)
    assert "+23.5%" in text and "6.84 €" in text

    page = Page(open_form(manager, default_rule_set().get_absolute_url(), "name").send(typed, "what_if"))
    assert "Apply to batches" not in page.text  # it would apply the version before the draft
    Page(page.form("name").send(button="apply", follow=True)).form("batches").send({"batches": boards[0].batch_id})
    work()
    again = try_out(manager)[0]
    assert (again.changed, again.values.today) == (0, pytest.approx(tried.values.by_draft))


@pytest.mark.parametrize("rules", [replace(PRICED, chips_price=40, cuts_in_two=True), one_grade_rules(price=200)])
def test_what_if_and_the_dashboard_give_one_value(manager, rules):
    save_rules(rules, None)
    store(batch(**SIZE), SOUND, MARKED, SPLIT, result(top=1200, bottom=1200), result(finding("taper", 0, 4800)))
    tried, totals = try_out(manager)[0], BoardQuery(Selection()).totals
    assert (tried.changed, tried.before.sold_mm) == (0, totals.sold_mm)
    assert [tried.values.today, tried.values.by_draft] == pytest.approx([totals.value_money] * 2)


def test_what_if_never_shows_relative_prices_as_money(manager):
    store(batch(**SIZE), MARKED)
    text = try_out(manager, {f"limit-9-{column_key('G2-0')}": "3"})[1]
    assert "+13.3%" in text and "€" not in text and "Value by" not in text


def test_what_if_reads_verdicts_from_before_grades_and_invents_no_value_for_them(manager, one_grade, monkeypatch):
    store(batch(**SIZE), SOUND, MARKED, SPLIT)
    Verdict.objects.update(pieces=None, grade=None, worth=None)
    assert try_out(manager)[0].changed == 0
    tried, text = try_out(manager, query="?from=en-1611-1")
    assert tried.moves == {("Standard", "G2-0"): 2, ("Standard", "G2-1"): 1}
    assert "The change in value is not known" in text
    monkeypatch.setattr(what_if, "PACK_VERSION", what_if.PACK_VERSION + 1)
    monkeypatch.setattr(what_if, "MOST_OLDER_BOARDS", 2)
    tried = try_out(manager)[0]
    assert (tried.boards, tried.is_cut_short) == (2, True)


def test_new_prices_do_not_value_boards_whose_grades_they_lack(db, one_grade):
    first = default_rule_set().newest
    priced = save_rules(one_grade_rules(price=200), None, reprices=True)
    save_rules(PRICED, None, reprices=True)
    assert first.price_list() == priced


def test_a_set_is_applied_to_the_chosen_batches_only_and_they_keep_it(manager):
    (chosen,), (other,) = inspected(batch(), MARKED), inspected(batch(), MARKED)
    strict = RuleSet.objects.create(name="Strict")
    save_rules(one_grade_rules([{"defect": "roller_marks"}]), None, strict)
    apply(manager, strict, chosen.batch)
    assert (sold(chosen), sold(other)) == (("reject", []), ("accept", [("G2-1", 4800)]))
    assert sold(store(Batch.objects.get(pk=chosen.batch_id), MARKED, name="Later")[0])[0] == "reject"
    assert Change.objects.filter(text="Applied Strict, version 1 to the batch Monday").exists()
    apply(manager, default_rule_set(), chosen.batch)
    assert (sold(chosen), Batch.objects.exclude(chosen_rules=None).count()) == (sold(other), 0)


def test_an_older_tab_does_not_apply_a_version_that_it_has_not_seen(manager):
    (board,) = inspected(batch(), MARKED)
    form = open_form(manager, f"{default_rule_set().get_absolute_url()}/apply", "batches")
    save_rules(one_grade_rules(), None)
    assert b"Version 2 was saved after" in form.send({"batches": board.batch_id}).content
    assert not Board.objects.exclude(job=None).exists()


def test_a_trim_to_an_odd_length_is_shown_everywhere_in_the_length_that_it_sells_as(manager):
    (board,) = store(batch(), result())
    override_verdict(board, User.objects.get(), "trim", "By eye", (100, 3250), "G2-1")
    assert BoardQuery(Selection()).totals.sold_mm == 3000
    for address in (board.get_absolute_url(), "/boards?view=table&since=2020-01-01T00:00"):
        text = manager.get(address).text
        assert ("3.00" in text, "3.15" in text) == (True, False)
