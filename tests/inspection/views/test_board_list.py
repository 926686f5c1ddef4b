"""The list of boards is sorted and filtered through its address."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from inspection.analytics import sorted_listing
from inspection.analytics.sums import upkeep
from inspection.formats.manifest import COLUMNS, parse_manifest
from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import save_rules
from inspection.vision.image_files.naming import DEFAULT_PATTERN
from tests.inspection.mill import BLURRED, MONDAY, batch, marks, result, store


@pytest.fixture
def boards(db):
    save_rules(replace(TEMPLATE, currency="€"), None)
    into = batch(thickness_mm=50, width_mm=150, supplier="Acme")
    results = {
        "B10": result(top=2150, bottom=2150),  # 2.1 m of G2-0
        "B9": result(marks(0, 4850, strength=3.4)),  # 4.8 m of G2-2
        "B11": result(review_reasons=BLURRED),
        "B2": result(marks(0, 3050, strength=9), top=3050, bottom=3050),  # 3 m of G2-4
    }
    return {
        name: store(into, one, name=name, time=MONDAY + timedelta(hours=hours))[0]
        for hours, (name, one) in enumerate(results.items())
    }


def names(manager, query):
    return " ".join(board.name for board in manager.get(f"/boards?{query}").context["page"])


def test_every_order(manager, boards):
    assert {order: names(manager, f"sort={order}") for order in [*sorted_listing.ORDERS, "nonsense"]} == {
        "time": "B10 B9 B11 B2",
        "-time": "B2 B11 B9 B10",
        "name": "B2 B9 B10 B11",
        "-name": "B11 B10 B9 B2",
        "grade": "B10 B9 B2 B11",
        "-grade": "B2 B9 B10 B11",
        "length": "B10 B2 B9 B11",
        "-length": "B9 B2 B10 B11",
        "value": "B2 B10 B9 B11",
        "-value": "B9 B10 B2 B11",
        "nonsense": "B10 B9 B11 B2",
    }


@pytest.mark.parametrize("view", ["", "table"])
def test_both_views_give_time_grade_and_value(manager, boards, view):
    text = manager.get("/boards", {"view": view, "name": "B9"}).text
    assert all(words in text for words in ("2026-06-01", ">G2-2<", "4.80 m", "9.00 €"))


def test_previous_and_next_follow_the_order(manager, boards):
    around = manager.get(f"{boards['B10'].get_absolute_url()}?sort=-value").context
    assert (around["previous"].name, around["next"].name) == ("B9", "B2")


def test_a_long_list_sorts_its_newest_boards_and_leads_to_the_rest(manager, boards, monkeypatch):
    monkeypatch.setattr(sorted_listing, "MOST_SORTED", 2)
    monkeypatch.setattr(sorted_listing, "_FEW_BOARDS", 2)
    upkeep.add_up()
    page = manager.get("/boards?sort=name")
    assert "Sorting covers the 2 boards" in page.text and names(manager, "sort=name") == "B2 B11"
    assert names(manager, page.context["unsorted_query"]) == "B9 B10"


def test_each_chip_takes_only_its_own_filter_away(manager, boards):
    asked = "since=2026-05-01&since=06:00&supplier=acme&grade=G2-2&view=table&sort=name&page=2"
    assert dict(manager.get(f"/boards?{asked}").context["chips"]) == {
        "From 2026-05-01 06:00": "supplier=acme&grade=G2-2&view=table&sort=name",
        "Supplier: Acme": "since=2026-05-01&since=06%3A00&grade=G2-2&view=table&sort=name",
        "Grade: G2-2": "since=2026-05-01&since=06%3A00&supplier=acme&view=table&sort=name",
    }


def test_a_named_period_stays_until_times_are_typed(manager, boards):
    assert '<input type="hidden" name="period" value="yesterday"' in manager.get("/boards?period=yesterday").text
    assert names(manager, "period=yesterday&since=2026-06-01&since=&until=&until=") == "B10 B9 B11 B2"


def test_the_sample_manifest_is_read_as_two_boards(manager):
    assert "/upload/manifest.csv" in manager.get("/upload").text
    entries = parse_manifest(
        "manifest.csv", manager.get("/upload/manifest.csv").getvalue(), Path(), DEFAULT_PATTERN, {}
    )
    assert [(one.slot.board, one.slot.face) for one in entries[1:3]] == [("B001", "bottom"), ("B002", "top")]
    assert entries[0].values.keys() <= set(COLUMNS)
