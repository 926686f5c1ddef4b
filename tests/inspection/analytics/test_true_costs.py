"""A cause's cost is what a plain grading of the same boards without it adds to their value."""

import math
import random
from dataclasses import replace
from datetime import time, timedelta

import pytest

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.overview import Overview
from inspection.analytics.rollers.mark_sums import MarkRows
from inspection.analytics.rollers.register import save_roller
from inspection.analytics.rollers.sources import sources
from inspection.analytics.selection import Selection
from inspection.analytics.sums.upkeep import add_up
from inspection.forms.reports import ClaimForm
from inspection.grading.grades import Declared
from inspection.grading.template import TEMPLATE
from inspection.grading.verdict import judge
from inspection.judging.backfills import go_on
from inspection.judging.rule_sets import save_rules
from inspection.models import Backfill, Board, Mark, Roller, Shift, Summary
from inspection.reports.claims import work_out_claim
from tests.inspection.mill import MONDAY, batch, finding, marks, result, store
from tests.inspection.reports.test_reports import images_are_gone, issue  # noqa: F401

PRICED = replace(TEMPLATE, currency="€")
SIZE = {"thickness_mm": 50, "width_mm": 100}
SECTION_M2 = 0.005
WHOLE_M3 = 4.8 * SECTION_M2
PITH = finding("marrow", 0, 4850)  # it leaves G2-3, at 200
HEAVY = marks(0, 4850, strength=6)  # they leave G2-4, at 140
NATURAL = "live_knot", "dead_knot", "crack", "marrow"


def any_board(draw):
    def any_finding():
        start, face = draw.randrange(0, 4500, 50), draw.choice(["top", "bottom"])
        if draw.random() < 0.25:
            return marks(start, start + 300, draw.choice([13.8, 25.0]), draw.choice([2, 2.8, 4, 6]), face)
        defect = draw.choice([*NATURAL, "other_damage"])
        return finding(defect, start, start + draw.choice([20, 45, 300] if "knot" in defect else [90, 350]), face)

    return result(*(any_finding() for _ in range(draw.randrange(9))))


def worth(boards, rules=PRICED, without=lambda finding: False):
    """Grade the boards one by one, without some of their findings."""
    kept = (replace(one, findings=tuple(own for own in one.findings if not without(own))) for one in boards)
    return sum(judge(one, rules, declared=Declared(100, 50)).value for one in kept) * SECTION_M2


def overview(**filters):
    return Overview(BoardQuery(Selection(**filters)))


def costs(shown):
    return {one.title: round(one.cost.cost_money, 6) for one in shown.causes}


def add_roller(line, name, pitch_mm=13.8, **fields):
    save_roller(roller := Roller(line=line, name=name, diameter_mm=pitch_mm * 36 / math.pi, teeth=36, **fields))
    return roller


@pytest.mark.parametrize("rules", [PRICED, replace(PRICED, chips_price=40, cuts_in_two=True, end_trim_mm=20)])
def test_every_cost_is_what_grading_the_boards_without_its_cause_adds(db, rules):
    draw = random.Random(0)
    boards = [any_board(draw) for _ in range(14)]
    save_rules(rules, None)
    add_roller(store(batch(**SIZE), *boards)[0].batch.line, "Infeed")
    value = worth(boards, rules)

    def gain(without):
        return worth(boards, rules, without) - value

    wanted = {name: gain(lambda one, name=name: one.defect == name) for name in (*NATURAL, "roller_marks")}
    of_rollers = {pitch: gain(lambda one, pitch=pitch: one.pitch_mm == pitch) for pitch in (13.8, 25.0)}
    lost = gain(lambda one: True)
    for _ in ("from the boards", "from the sums"):
        shown = overview()
        assert (shown.totals.value_money, shown.totals.lost_money) == pytest.approx((value, lost))
        assert shown.totals.recovery == pytest.approx(value / (value + lost))
        found = {one.name: one.cost.cost_money for one in shown.causes}
        assert {name: found.get(name, 0) for name in wanted} == pytest.approx(wanted)
        assert (sum(found.values()), found["(shared)"] > 0) == (pytest.approx(lost), True)
        assert {round(one.pitch_mm, 1): one.cost.cost_money for one in shown.sources} == pytest.approx(of_rollers)
        assert sum(one.money for one in shown.outturn.grades) + shown.outturn.offcuts_money == pytest.approx(
            value, abs=0.01
        )
        add_up()
    claim = work_out_claim(BoardQuery(Selection()), NATURAL, 100)
    assert claim.totals.lost_money == pytest.approx(gain(lambda one: one.defect in NATURAL))


@pytest.mark.parametrize("is_before_grades", [False, True])
def test_marks_counted_by_the_database_come_to_the_same_as_marks_read_one_by_one(db, is_before_grades):
    save_rules(PRICED, None)
    twice = result(HEAVY, marks(0, 4850, strength=6, face="bottom"))
    boards = [twice, result(HEAVY, PITH), result(marks(0, 4850, strength=2)), result(marks(0, 4850, 25.0, 6)), result()]
    for own in (batch(**SIZE), batch()):
        store(own, *boards * 2, time=MONDAY, step=timedelta(minutes=4))
    roller = add_roller(own.line, "Infeed")
    if is_before_grades:
        Mark.objects.update(cost_share=None, shared_share=None)
        Mark.objects.filter(is_fault=True).update(decides=True)
    edges = [MONDAY + timedelta(minutes=minutes) for minutes in (0, 4, 22, 60)]
    for _ in ("from the boards", "from the sums too"):
        rows = MarkRows(BoardQuery(Selection(source=str(roller.pk))))
        for counted, read in zip(rows.costs_by_time(edges), rows.by_time(edges), strict=True):
            assert (counted.boards, counted.damaged, counted.stronger) == (read.boards, read.damaged, read.stronger)
            assert vars(counted.cost) == pytest.approx(vars(read.cost)) and counted.cost.cost_money
        add_up()


def test_a_supplier_is_not_billed_for_what_the_mills_roller_costs_anyway(manager, images_are_gone):  # noqa: F811
    save_rules(PRICED, None)
    store(batch(supplier="Acme", **SIZE), result(PITH), result(PITH, HEAVY), result())
    assert costs(overview()) == {"Pith": 3.36, "Roller marks": 1.44, "Shared by several causes": 3.36}
    (roller,) = overview().sources
    assert (roller.cost.cost_money, roller.cost.shared_money) == pytest.approx((60 * WHOLE_M3, 140 * WHOLE_M3))
    text, _ = issue(manager, "claim", supplier="Acme", reasons="marrow")
    assert all(words in text for words in ("1 of 3 boards", "3.36 € Claimed", "leaves out 3.36 €", "G2-0, 4.80 m"))
    assert "B1" not in text


def test_a_claim_bills_no_ordinary_growth_unless_it_is_ticked(db):
    ordinary = finding("live_knot", 2400, 2480), finding("dead_knot", 2000, 2080), finding("resin", 900, 1300), PITH
    store(batch(**SIZE), result(*ordinary), result(HEAVY), result(finding("crack", 0, 4850)))
    claim = work_out_claim(BoardQuery(Selection()), ClaimForm().fields["reasons"].initial, 100)
    assert [board.causes for board in claim.boards] == [["crack"]]


def test_a_loss_that_either_of_two_causes_would_end_is_not_counted_twice_in_the_total(db):
    save_rules(PRICED, None)
    knots = [
        finding(name, 2400 + 40 * n, 2420 + 40 * n) for n, name in enumerate(["live_knot"] * 2 + ["knot_with_crack"])
    ]
    store(batch(**SIZE), result(*knots))
    assert sorted(costs(overview()).values()) == [-0.96, 0.96, 0.96]
    assert work_out_claim(
        BoardQuery(Selection()), ["live_knot", "knot_with_crack"], 9
    ).totals.lost_money == pytest.approx(0.96)


def test_causes_are_compared_in_money_once_most_boards_have_a_price(db):
    store(batch(**SIZE), result(HEAVY))
    save_rules(PRICED, None)
    store(batch(**SIZE), result(PITH))
    assert [one.name for one in overview().causes] == ["roller_marks", "marrow"]
    store(batch(**SIZE), result())
    assert [(one.name, one.share) for one in overview().causes] == [("marrow", pytest.approx(1)), ("roller_marks", 0)]


def test_a_diverted_board_owes_its_loss_to_its_width_and_not_to_its_defects(db):
    save_rules(replace(PRICED, divert_under_width_mm=3), None)
    store(batch(thickness_mm=25, width_mm=200), result(PITH))
    assert costs(overview()) == {"Wrong width or species": 4.8, "Pith": 0, "Shared by several causes": 3.36}
    assert not work_out_claim(BoardQuery(Selection()), ["marrow"], 9).boards


def test_costs_follow_new_prices_and_a_new_register(db):
    (board,) = store(batch(**SIZE), result(HEAVY, marks(0, 4850, strength=4, face="bottom")))
    assert (overview().totals.priced, overview().totals.recovery) == (0, pytest.approx(140 / 340))
    save_rules(PRICED, None, reprices=True)
    assert [one.cost.cost_money for one in overview().sources] == pytest.approx([200 * WHOLE_M3])
    for face in ("top", "bottom"):
        add_roller(board.batch.line, face, face=face)
    assert {one.title: one.cost.cost_money for one in sources(BoardQuery(Selection()))} == pytest.approx(
        {"top": 1.44, "bottom": 0}
    )
    grades = [
        replace(one, prices=dict.fromkeys(one.prices, 240)) if one.name == "G2-3" else one for one in PRICED.grades
    ]
    save_rules(replace(PRICED, grades=tuple(grades)), None, reprices=True)
    assert overview().sources[0].cost.cost_money == pytest.approx(100 * WHOLE_M3)
    assert not Backfill.objects.exists()


def test_a_rollers_page_says_what_a_repair_saves_and_shows_marks_that_cost_nothing_yet(manager):
    save_rules(PRICED, None)
    Shift.objects.create(name="Day", starts=time(11), ends=time(19), weekdays=list(range(7)))
    own, step = batch(**SIZE), timedelta(minutes=15)
    page = add_roller(own.line, "Infeed").get_absolute_url()
    for day, strength in enumerate([1.2, 2.3]):
        store(own, *[result(marks(0, 4850, strength=strength))] * 10, time=MONDAY + timedelta(day), step=step)
    answer = manager.get(page)
    chart = answer.context["charts"][0]
    assert "A repair saves nothing yet" in answer.text
    assert [round(one.reading.value, 2) for one in chart.drawn] == [1.2] * 3 + [2.3] * 3
    assert [text for _, text in chart.guides] == ["G2-0 allows 2.5"]
    store(own, *[result(HEAVY), result(HEAVY, PITH)] * 5, time=MONDAY + timedelta(2), step=step)
    assert f"A repair saves {5 * (200 + 60) * WHOLE_M3:.2f}\N{NO-BREAK SPACE}€ a shift" in manager.get(page).text


def test_boards_from_before_grades_keep_their_figures_until_a_worker_works_out_their_costs(manager, one_grade):
    store(batch(**SIZE), result(marks(1000, 4000), finding("crack", 0, 400)), result())
    right = {one.title: one.cost.cost_mm for one in overview().causes}
    new = "grade", "pieces", "sound_pieces", "sold_mm", "sound_mm", "lost_share", "costs", "costed_by"
    Summary.objects.update(**dict.fromkeys(new))
    Mark.objects.update(cost_share=None, shared_share=None)
    Backfill.objects.create(kind="costs", up_to=Board.objects.latest("id").pk)
    add_up()
    shown = overview()
    assert (shown.totals.recovery, [one.title for one in shown.outturn.grades]) == (0.5, ["Standard", "No grade"])
    assert [(one.title, one.cost.cost_mm) for one in shown.causes] == [("Roller marks", 4850)]
    assert (shown.sources[0].cost.cost_mm, overview(reason="roller_marks").totals.boards) == (4850, 1)
    assert "being worked out again" in manager.get("/").text and manager.get("/tally").status_code == 200
    assert work_out_claim(BoardQuery(Selection()), ["roller_marks"], 9).totals.forgone_mm == pytest.approx(4200)
    go_on()
    assert {one.title: one.cost.cost_mm for one in overview().causes} == right
    assert right == pytest.approx({"Roller marks": 4200, "Crack": 0, "Shared by several causes": 600})
