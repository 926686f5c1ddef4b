"""A board's page says what the board is worth, and why it is not worth more."""

from dataclasses import replace

import pytest
from django.utils.html import strip_tags

from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import save_rules
from tests.inspection.mill import BLURRED, batch, finding, marks, result, store


@pytest.fixture
def priced(db):
    save_rules(replace(TEMPLATE, currency="€"), None)


def opened(manager, one):
    (board,) = store(batch(thickness_mm=50, width_mm=150), one)
    return shown(manager, board)


def shown(manager, board):
    page = manager.get(board.get_absolute_url())
    card = page.text.partition('aria-label="Result">')[2].partition("</section>")[0]
    return " ".join(strip_tags(card.replace("<", " <")).split()), page.context["viewer"]["judged"], board


def test_grade_length_value_and_why_not_the_next_grade(manager, priced):
    text, judged, _ = opened(manager, result(marks(0, 4850, strength=3.4), finding("live_knot", 100, 112)))
    assert "Grade G2-2 Length 4.80 m Value 9.00 €" in text
    assert "Why not G2-1? Roller marks from 0.00 to 4.85 m (top): strength 3.4. G2-1 allows strength 3." in text
    assert "Runner-up: 4.80 m of G2-3, worth 7.20 €, or 20% less." in text
    assert "Not photographed: the edges." in text
    assert [(one["endMm"] - one["startMm"], one["grade"]) for one in judged["pieces"]] == [(4800, "G2-2")]
    assert [one.get("tag") for one in judged["findings"].values()] == ["rules out G2-1", None]


def test_a_trim_says_what_is_cut_away(manager, priced):
    text, judged, _ = opened(manager, result(marks(4500, 4850, strength=9)))
    assert "Grade G2-0 Length 4.50 m" in text and "Why is it cut? Roller marks from 4.50 to 4.85 m" in text
    assert (judged["cutsMm"], judged["findings"]["0"]["tag"]) == ([4500], "cut away")


def test_relative_prices_are_never_shown_as_money(manager):
    text, *_ = opened(manager, result(marks(0, 4850, strength=3.4)))
    assert "Value 74% of full" in text and "worth 20% less" in text and "€" not in text


def test_a_board_that_needs_a_look_has_no_grade_or_value(manager, priced):
    text, judged, _ = opened(manager, result(review_reasons=BLURRED))
    assert "Grade – Length – Value – Needs a look" in text and "Blurred." in text
    assert judged["pieces"] == []


def test_a_persons_verdict_is_not_explained_as_the_rules_own(manager, priced):
    *_, board = opened(manager, result(marks(0, 4850, strength=3.4)))
    manager.post(f"{board.get_absolute_url()}/override", {"outcome": "accept", "grade": "G2-1", "reason": "Planed off"})
    text, *_ = shown(manager, board)
    assert "Grade G2-1" in text and "Set by maija: Planed off" in text
    assert "Why not" not in text and "Runner-up" not in text
