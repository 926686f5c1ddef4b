"""What the mill counts is the same on the dashboard and the tally, in the files and in the API."""

import csv
import io
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

import openpyxl
import pytest
from django.utils import timezone

from inspection.accounts.tokens import create_token
from inspection.analysis.charts import Reading, as_percent, dot_chart
from inspection.analytics.periods import named_periods, period_before
from inspection.analytics.sums.upkeep import add_up
from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import save_rules
from inspection.models import Shift, User
from inspection.units import money
from tests.inspection.mill import BLURRED, MONDAY, batch, finding, marks, result, store
from tests.inspection.reports.test_reports import issue

PITH, HOLE = result(finding("marrow", 0, 4850)), result(finding("through_hole", 1500, 3500))
SIZE = {"thickness_mm": 50, "width_mm": 100}
HOUR = timedelta(hours=1)


@pytest.fixture
def shifts(db):
    """Two shifts on weekdays. `MONDAY` is at 11:00, in the first."""
    for name, hour in (("Early", 6), ("Late", 14)):
        Shift.objects.create(name=name, starts=time(hour), ends=time(hour + 8), weekdays=list(range(5)))


@pytest.fixture
def api(manager):
    headers = {"Authorization": f"Bearer {create_token('Test', User.objects.get())}"}
    return lambda path: manager.get(f"/api/v1/{path}", headers=headers).json()


def table(manager, url):
    return list(csv.DictReader(io.StringIO(manager.get(url).getvalue().decode("utf-8-sig"))))


def local(text):
    return timezone.make_aware(datetime.fromisoformat(f"2026-{text}")).astimezone(UTC)


def test_every_page_file_and_answer_gives_the_same_figures(manager, api):
    save_rules(replace(TEMPLATE, currency="€"), None)
    own = batch(customer="Acme", **SIZE)
    store(own, result(), result(marks(4000, 4850, strength=6)), PITH, HOLE, result(review_reasons=BLURRED))
    store(batch(customer="Other", thickness_mm=22), result())
    add_up()
    volume_m3, value = (4.8 + 3.9 + 4.8) * 0.005, (4.8 * 340 + 3.9 * 340 + 4.8 * 200) * 0.005
    recovery = value / (4 * 4.8 * 340 * 0.005)
    wanted = {"produced_m3": volume_m3, "value_money": value, "value_recovery": recovery}
    figures, outturn = api("figures?customer=acme"), table(manager, "/outturn.csv?customer=Acme")[0]
    for told in (figures, api(f"batches/{own.pk}"), outturn):
        assert {name: float(told[name]) for name in wanted} == pytest.approx(wanted, abs=1e-5)
    for rows in (api("boards?customer=Acme")["results"], table(manager, "/boards.csv?customer=Acme")):
        assert [row["grade"] or None for row in rows] == ["G2-0", "G2-0", "G2-3", None, None]
        assert sum(float(row["value_money"] or 0) for row in rows) == pytest.approx(value)
    shares = {"G2-0": 8.7 / 18.35, "G2-3": 4.8 / 18.35, None: 4.85 / 18.35}
    assert {one["grade"]: one["share"] for one in figures["grades"]} == pytest.approx(shares, abs=1e-5)
    for text in (manager.get("/?customer=Acme").text, issue(manager, "batch", batch=own.pk)[0]):
        assert all(words in text for words in (f"{recovery:.1%}", f"{value:.2f}", "0.068", "47.4%", "26.2%"))
    tally = [(50, 100, "G2-0", 3900, 1), (50, 100, "G2-0", 4800, 1), (50, 100, "G2-3", 4800, 1)]
    sheet = openpyxl.load_workbook(io.BytesIO(manager.get("/tally.xlsx?customer=Acme").getvalue())).active
    assert [row[:5] for row in sheet.iter_rows(min_row=2, values_only=True)] == tally
    assert [tuple(row.values())[:5] for row in api("tally?customer=Acme")["rows"]] == tally
    assert all(words in manager.get("/tally").text for words in ("50 × 100 mm", "22 mm thick", f"{value:.2f}"))
    assert (api("figures?grade=g2-0")["boards"], manager.get("/boards?grade=G2-3").context["totals"].boards) == (3, 1)
    assert list(api("figures?since=never&by=shift")) == ["since"] and list(api("figures?by=colour")) == ["by"]


def test_relative_prices_give_a_value_recovery_and_are_never_shown_as_money(manager, api):
    own = store(batch(**SIZE), result(), PITH)[0].batch
    figures = api("figures")
    assert figures["value_recovery"] == pytest.approx(540 / 680, abs=1e-5)
    records = [figures, *figures["grades"], *api("tally")["rows"], *api("boards")["results"]]
    assert {record["value_money"] for record in records} == {figures["causes"][0]["cost_money"], None} == {None}
    assert "€" not in manager.get("/").text + manager.get("/tally").text + issue(manager, "batch", batch=own.pk)[0]


@pytest.mark.parametrize(
    ("now", "name", "times", "before"),
    [
        ("06-01 08:30", "shift", ("06-01 06:00", "06-01 14:00"), ("05-29 14:00", "05-29 16:30")),
        ("06-01 08:30", "last-shift", ("05-29 14:00", "05-29 22:00"), ("05-29 06:00", "05-29 14:00")),
        ("06-02 23:00", "last-shift", ("06-02 14:00", "06-02 22:00"), ("06-02 06:00", "06-02 14:00")),
        ("10-26 08:30", "yesterday", ("10-25 00:00", "10-26 00:00"), ("10-24 00:00", "10-25 00:00")),  # 25 hours
        ("06-03 08:30", "week", ("06-01 00:00", "06-08 00:00"), ("05-25 00:00", "05-27 08:30")),
    ],
)
def test_a_period_is_compared_with_as_much_of_the_one_before(shifts, now, name, times, before):
    found = named_periods(local(now))[name]
    assert (found, period_before(*found, local(now))) == (tuple(map(local, times)), tuple(map(local, before)))


def test_headlines_have_their_change_and_their_target_and_shifts_stand_side_by_side(manager, shifts, monkeypatch):
    own = batch(supplier="A", **SIZE)
    store(own, result(), PITH, PITH, time=MONDAY - 4 * HOUR, step=2 * HOUR)  # the last is later in its shift than now
    store(own, result(), result(), result(), time=MONDAY + 4 * HOUR)
    add_up()
    assert "less than or equal to 100" in manager.post("/targets", {"recovery_percent": 101}).text
    manager.post("/targets", {"recovery_percent": "95,5", "produced_m3": "0.2"})
    with monkeypatch.context() as patch:
        patch.setattr("inspection.forms.boards.timezone.now", lambda: MONDAY + 7 * HOUR)  # half of the late shift
        recovery, _, produced = manager.get("/?period=shift").context["headlines"]
        of_supplier = manager.get("/?period=shift&supplier=A").context["headlines"]
    assert (recovery.text, recovery.change, recovery.is_better) == ("100.0%", "+20.6 points", True)
    assert (recovery.target_text, recovery.is_on_target) == ("95.5%", True)
    assert (produced.change, produced.target_text, produced.is_on_target) == ("+50.0%", "0.100 m³", False)
    assert [one.target_text for one in of_supplier] == ["95.5%", "", ""]
    groups = manager.get("/").context["groups"]
    assert [(one.name, [grade.pieces for grade in one.grades]) for one in groups] == [
        ("Late", [3, 0]),
        ("Early", [1, 2]),
    ]


@pytest.mark.parametrize(
    "query", ["since=0002-01-02", "since=2000-01-01&until=9000-01-01", "period=x&by=y", "grade=%27"]
)
def test_odd_addresses_are_answered(manager, shifts, query):
    store(batch(), PITH)
    assert {manager.get(f"{page}?{query}", follow=True).status_code for page in ("/", "/tally", "/outturn.csv")} == {
        200
    }


def test_an_hour_with_two_boards_is_a_speck_and_does_not_set_the_scale():
    readings = [Reading("6", 0.91, 2000), Reading("7", 0.2, 2), Reading("8", 0.93, 1000), Reading("9", 0, 0)]
    chart = dot_chart("", "", readings, as_percent, from_zero=False)
    assert [one.radius for one in chart.drawn] == [7, 1.5, 4.9]
    assert (chart.y_ticks[0][1], chart.y_ticks[-1][1]) == ("91%", "93%")


def test_a_half_cent_is_written_alike_however_it_was_added_up():
    by_boards, by_pieces = 229.27499999999998, 229.27500002146496
    assert money(by_boards) == money(by_pieces) == "229.28"
