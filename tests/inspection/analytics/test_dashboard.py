import csv
import html
import io
import re
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
from django.urls import reverse
from openpyxl.utils.escape import unescape

from inspection.formats.spreadsheet import write_excel
from inspection.intake.changes.batches import delete_batch
from inspection.judging.backfills import go_on
from inspection.judging.inspecting import queue_boards
from inspection.judging.rule_sets import save_rules
from inspection.judging.verdicts import override_verdict
from inspection.models import Backfill, Board, DefectClass, Mark, Summary, User, Verdict
from inspection.vision.pipeline import NO_SCALE
from inspection.vision.results import BoardResult
from tests.inspection.mill import BLURRED, MONDAY, batch, finding, marks, result, store
from tests.one_grade import one_grade_rules

pytestmark = pytest.mark.usefixtures("one_grade")

SOME = [result(), result(marks(3000, 4000)), result(finding("crack", 0, 400)), result(marks(1000, 4000, 25.0))]


@pytest.fixture
def boards(manager):
    first = batch(supplier="=1+1", product="A", shift="Early", declared_species="Pine", thickness_mm=50, width_mm=100)
    second = batch("Line 2", supplier="<b>x</b>", product="B", shift="Late", thickness_mm=20)
    return [
        *store(first, *SOME, result(review_reasons=BLURRED), package="00123"),
        *store(second, SOME[1], result(species="pine"), result(species="spruce"), time=MONDAY + timedelta(4)),
    ]


def figures(manager, query=""):
    return manager.get(f"/{query}").context["overview"]


def price_all():
    save_rules(one_grade_rules(price=200.0), None, reprices=True)


def test_the_figures_add_up_and_money_waits_for_prices(manager, boards):
    found = figures(manager)
    whole = found.totals
    assert (whole.judged, whole.review, whole.length_mm, whole.lost_mm) == (7, 1, 7 * 4850, 1850 + 650 + 4850 + 1850)
    assert whole.lost_m3 == pytest.approx(7.35 * 0.005 + 1.85 * 0.003)
    assert {one.name: one.cost.cost_mm for one in found.causes} == pytest.approx({"roller_marks": 8400, "crack": 600})
    assert "€" not in manager.get("/").content.decode()

    price_all()
    found = figures(manager)
    assert found.totals.lost_money == pytest.approx(200 * ((1.8 + 0.6 + 4.8) * 0.005 + 1.8 * 0.003))
    assert sum(one.cost.cost_money for one in found.causes) == pytest.approx(found.totals.lost_money)
    assert sum(one.share for one in found.causes) == pytest.approx(1)
    assert sum(column.reading.value for column in found.charts[0].columns) == pytest.approx(
        found.totals.sold_m3 + 4.85 * 0.005
    )


def test_every_count_opens_that_many_boards(manager, boards):
    text = manager.get("/").content.decode()
    counts = re.findall(r'<a href="(/boards[^"]*)">\s*(?:<strong>)?(\d+)\s*<', text)
    counts += re.findall(r'<a href="(/boards[^"]*)"[^>]*aria-label="[^"]*?(\d+) (?:of \d+ )?boards?"', text)
    assert len(counts) == 4 + 2 + 3 + 6 + 8  # verdicts, causes, rollers, columns and dots, and cells
    for url, count in counts:
        assert manager.get(html.unescape(url)).context["totals"].boards == int(count), url


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("supplier==1%2B1", 5),
        ("product=B", 3),
        ("shift=Late", 3),
        ("species=pine", 6),
        ("species=Spruce&shift=Late", 1),
        ("since=2026-06-01T11:00:15&until=2.6.2026", 3),
    ],
)
def test_filters(manager, boards, query, count):
    assert figures(manager, f"?{query}").totals.boards == count


@pytest.mark.parametrize("query", ["since=1/2/2026", "line=99", "cell=64", "source=1~", "verdict=x", "name=%00"])
def test_a_filter_that_makes_no_sense_is_named_and_exports_nothing(manager, boards, query):
    assert b"is left out" in manager.get(f"/?{query}").content
    assert b"Nothing was exported" in manager.get(f"/boards.csv?{query}", follow=True).content


def test_overrides_waiting_boards_and_deleted_batches(manager, boards):
    override_verdict(boards[0], User.objects.get(), "reject", "Twisted", None)
    override_verdict(boards[3], User.objects.get(), "accept", "Planes out", None)
    queue_boards([boards[2]])
    delete_batch(boards[-1].batch)
    found = figures(manager)
    assert (found.totals.judged, found.totals.waiting, found.totals.damaged) == (3, 1, 1)
    assert {one.title: round(one.cost.cost_mm) for one in found.causes} == {
        "Overridden by a person": 4800,
        "Roller marks": 1800,
    }


def test_the_hour_that_daylight_saving_repeats_is_two_periods(manager):
    store(batch(), *[result()] * 6, time=datetime(2026, 10, 24, 0, 30, tzinfo=UTC), step=timedelta(hours=5))
    store(batch(), *[result()] * 2, time=datetime(2026, 10, 25, 0, 30, tzinfo=UTC), step=timedelta(0))
    last = figures(manager).charts[0].columns[-2:]
    assert [column.reading.label for column in last] == ["Sun 03:00"] * 2
    assert [manager.get(column.reading.url).context["totals"].boards for column in last] == [2, 1]


def test_tables_hold_real_numbers_and_times_and_text_stays_text(manager, boards):
    price_all()
    head, *rows = openpyxl.load_workbook(io.BytesIO(manager.get("/boards.xlsx?product=A").getvalue())).active.rows
    cells = {title.value: cell for title, cell in zip(head, rows[1], strict=True)}
    wanted = {"supplier": "=1+1", "package": "00123", "lost_mm": 1850, "lost_money": 1.8, "lost_to": "roller_marks"}
    assert {name: cells[name].value for name in wanted} == wanted
    assert (len(rows), cells["supplier"].data_type, cells["captured_at"].value) == (
        5,
        "s",
        datetime(2026, 6, 1, 11, 0, 10),
    )
    table = list(csv.DictReader(io.StringIO(manager.get("/boards.csv?product=A").getvalue().decode("utf-8-sig"))))
    assert [table[1][name] for name in ("supplier", "captured_at", "lost_m3")] == [
        "'=1+1",
        "2026-06-01 11:00:10",
        "0.00925",
    ]
    assert (table[4]["verdict"], table[4]["lost_mm"]) == ("review", "")
    assert b"<b>x" not in manager.get("/?supplier=<b>x</b>").content


def test_a_workbook_keeps_any_text_and_tells_numbers_from_truths():
    texts, others = [" a <b> & c\n", "Pä\x07\r", "_x0041_", '<row r="2"></row>'], [1, True, 1.5e-05, None]
    write_excel(file := io.BytesIO(), list("abcd"), [texts, others, ["x" * 40_000, "", 0, False]])
    for read_only in (False, True):
        _, first, second, third = openpyxl.load_workbook(file, read_only).active.iter_rows(max_col=4, values_only=True)
        assert list(map(unescape, first)) == texts
        assert repr([*second, *third[1:]]) == repr([*others, None, 0, False])
        assert len(third[0]) == 32_767


def test_boards_from_before_summaries_get_theirs(manager, boards):
    def answers():
        shown = figures(manager)
        return shown.totals, shown.causes, shown.sources, shown.charts

    before = answers()
    for rows in (Summary, Mark):
        rows.objects.all().delete()
    Verdict.objects.update(rule="", decider=None)
    Backfill.objects.create(kind="summaries", up_to=Board.objects.latest("id").pk)
    assert b"being worked out again" in manager.get("/").content
    go_on()
    assert (answers(), Backfill.objects.count()) == (before, 0)


def test_a_class_that_turns_mechanical_counts_as_damage_on_old_boards_too(manager, boards):
    def set_kind(kind):
        crack = DefectClass.objects.get(name="crack")
        form = {"id": crack.pk, "title": crack.title, "kind": kind, "colour": crack.colour}
        sent = {f"form-0-{name}": value for name, value in form.items()}
        assert (
            manager.post(reverse("classes"), sent | {"form-TOTAL_FORMS": 1, "form-INITIAL_FORMS": 1}).status_code == 302
        )
        return figures(manager).totals.damaged

    assert [set_kind(kind) for kind in ("natural", "mechanical", "natural")] == [3, 4, 3]


def test_an_overridden_board_with_no_length_and_a_mistyped_year(manager, boards):
    (unmeasured,) = store(boards[0].batch, BoardResult(review_reasons=(NO_SCALE,)))
    override_verdict(unmeasured, User.objects.get(), "accept", "Looked at", None)
    store(boards[0].batch, result(), time=MONDAY.replace(year=2062))
    found = figures(manager)
    assert (found.totals.accept, found.totals.review, found.totals.length_mm) == (4, 1, 7 * 4850)
    assert len(found.charts[0].columns) == 5
