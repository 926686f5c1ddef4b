"""How a worker keeps the summary tables, and what pages show meanwhile."""

import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from inspection.analytics import name_search, search_period
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import with_totals
from inspection.analytics.rollers import spells
from inspection.analytics.rollers.sources import sources
from inspection.analytics.selection import Selection
from inspection.analytics.sums import columns, scope, upkeep
from inspection.analytics.sums.spans import Span, in_spans
from inspection.judging import backfills
from inspection.judging.inspecting import queue_boards
from inspection.models import (
    Backfill,
    Batch,
    Board,
    BoardSum,
    Line,
    Mark,
    ReviewSettings,
    StaleSpan,
    Summary,
    SumPeriod,
)
from inspection.models.changes import EARLIEST, LATEST
from inspection.review import audits, review_causes
from tests.inspection.mill import BLURRED, MONDAY, batch, marks, result, store

CUT = result(marks(3000, 4000))

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("one_grade")]


def test_every_column_that_is_summed_makes_a_note_when_it_changes():
    summed = columns.KINDS | columns.AMOUNTS | columns.REVIEW | {"is_open": columns.is_true(columns.IS_OPEN)}
    read = str(columns.boards_with_kinds().values_list(*summed.values()).query).partition(' FROM "inspection_board"')[0]
    fields = [
        field
        for model in (Batch, Board, Summary)  # inspections and verdicts never change
        for field in model._meta.concrete_fields
        if f'"{model._meta.db_table}"."{field.column}"' in read and not field.primary_key
    ]
    assert {"thickness_mm", "job", "reviewed_at", "lost_worth"} < {field.name for field in fields}
    assert [field for field in fields if not field.model.bears_on_sums([field.name])] == []


def test_a_running_line_is_summed_up_to_its_newest_boards_and_loses_none(monkeypatch):
    now = MONDAY + timedelta(minutes=5)
    monkeypatch.setattr(timezone, "now", lambda: now)
    store(into := batch(), *[CUT] * 6, step=timedelta(minutes=1))
    upkeep.add_up()
    cover = BoardQuery(Selection()).scope.cover()
    assert (len(cover.periods), Board.objects.filter(in_spans(cover.spans)).count()) == (1, 2)
    now += timedelta(hours=1)
    upkeep.add_up()
    assert not StaleSpan.objects.exists()
    now -= timedelta(hours=1)  # the clock is set back
    queue_boards([into.boards.first()])
    upkeep.add_up()
    totals = BoardQuery(Selection()).totals
    assert (totals.boards, totals.waiting) == (6, 1)


def test_a_page_that_has_begun_reads_on_while_its_sums_are_replaced(monkeypatch):
    store(into := batch(), CUT, CUT)
    upkeep.add_up()
    store(into, CUT, time=MONDAY + timedelta(hours=1))
    (found := BoardQuery(Selection())).scope.cover()
    upkeep.add_up()
    upkeep.remove_unused()
    assert found.totals.boards == 3
    monkeypatch.setattr(upkeep, "KEPT_RETIRED", timedelta(0))
    upkeep.remove_unused()
    assert SumPeriod.objects.count() == 3  # two quarters and their day
    into.delete()
    upkeep.remove_unused()
    assert not BoardSum.objects.exists()


def test_after_an_upgrade_pages_are_right_or_say_that_they_are_catching_up(manager, monkeypatch):
    old, new = (store(batch(), CUT, CUT, CUT, time=MONDAY + timedelta(day))[0].batch for day in (0, 1))
    StaleSpan.objects.all().delete()
    for one in (old, new):
        StaleSpan.objects.create(batch_id=one.pk, quarter=EARLIEST, start=EARLIEST, end=LATEST)

    def shown(path):
        page = manager.get(path)
        return page.context["totals"].boards, "catching up" in page.text

    assert shown("/boards") == (6, False)
    monkeypatch.setattr(scope, "MOST_UNSUMMED_BOARDS", 2)
    assert shown("/boards") == (0, True)
    assert all("catching up" in manager.get(path).text for path in ("/", "/rollers", "/review"))
    assert [one.totals.boards for one in with_totals(Batch.objects.all())] == [3, 3]
    upkeep.add_up(seconds=0)
    assert shown("/boards") == (3, True)
    assert shown(f"/boards?batch={new.pk}") == (3, False)
    upkeep.add_up()
    assert shown("/boards") == (6, False)


def test_a_spell_found_by_the_day_has_the_times_of_one_found_by_the_quarter(monkeypatch):
    into = batch()
    for day, marked in enumerate([0, 0, 8, 12, 12, 0, 0]):
        results = [result()] * (12 - marked) + [CUT] * marked
        store(into, *results, time=MONDAY + timedelta(day), step=timedelta(minutes=7))
    upkeep.add_up()
    (by_quarter,) = (source.spell for source in sources(BoardQuery(Selection())))
    assert (by_quarter.start, by_quarter.end) == (MONDAY + timedelta(2, minutes=15), MONDAY + timedelta(4, minutes=90))
    monkeypatch.setattr(spells, "MOST_BOARDS_BY_QUARTER", 0)
    assert [source.spell for source in sources(BoardQuery(Selection()))] == [by_quarter]


def test_the_most_unusual_boards_come_first_wherever_they_are():
    boards = store(batch(), *[result()] * 6, step=timedelta(minutes=10))
    for board, score in zip(boards, (2, 0.5, 1.2, 4, 3, 1.1), strict=True):
        board.inspections.update(anomaly=score)
    upkeep.add_up()
    Board.objects.filter(pk=boards[4].pk).update(reviewed_at=None)  # it is read from its own row
    (group,) = review_causes.groups()
    wanted = [boards[place].pk for place in (3, 4, 0, 2, 5)]
    assert (list(group.ids), group.ids[1:3]) == (wanted, wanted[1:3])


def test_any_number_of_spans_fit_in_one_query():
    (board,) = store(batch(), CUT)
    spans = [Span(board.batch_id, MONDAY - timedelta(n), MONDAY - timedelta(n, -1)) for n in range(1200)]
    assert Board.objects.filter(in_spans(spans)).count() == 1
    assert not Board.objects.filter(in_spans(spans[1:])).exists()


def test_among_many_boards_a_whole_name_is_looked_up_and_a_part_is_still_searched_for(manager, monkeypatch):
    store(batch(), *[result()] * 11, package="P7")

    def found(text):
        page = manager.get("/boards", {"name": text})
        return len(page.context["page"]), "Longer names are left out" in page.text

    assert found("b1") == (2, False)
    monkeypatch.setattr(name_search, "MOST_BOARDS_SEARCHED", 0)
    assert [found(text) for text in ("b1", "p7", "1", "%")] == [(1, True), (11, True), (2, False), (0, False)]
    assert len(follow(manager, manager.get("/boards?name=b1"), "longer names too").context["page"]) == 2


def follow(client, page, words):
    (query,) = re.findall(rf'href="(\?[^"]*)"[^>]*>\s*(?:<u>)?[^<]*{words}', page.text)
    return client.get(f"/boards{html.unescape(query)}")


@pytest.mark.parametrize("query", ["name=b", "marks=faults&verdict=trim"])
def test_a_search_that_is_kept_to_the_newest_boards_says_so_and_offers_the_rest(manager, monkeypatch, query):
    boards = [board for line in "AB" for board in store(batch(line), *[CUT] * 5, step=timedelta(hours=9))]
    upkeep.add_up()
    assert "searched-since" not in manager.get(f"/boards?{query}").text
    monkeypatch.setattr(search_period, "MOST_NAMES_READ", 4)
    monkeypatch.setattr(search_period, "MOST_MARKED_READ", 4)
    pages = [manager.get(f"/boards?{query}")]
    assert pages[0].context["filters"].initial["since"] is None
    while "searched-since" in pages[-1].text:
        pages.append(follow(manager, pages[-1], "the boards before those"))
    assert [len(page.context["page"]) for page in pages] == [4, 4, 2]
    assert {board for page in pages for board in page.context["page"]} == set(boards)
    whole = follow(manager, pages[0], "search them all")
    assert (len(whole.context["page"]), "searched-since" in whole.text) == (10, False)
    assert len(manager.get(whole.context["chosen"].url("boards-csv")).getvalue().splitlines()) == 11


def test_any_page_of_a_review_group_is_right_where_two_lines_take_turns():
    lines, blurred = (batch("A"), batch("B")), result(review_reasons=BLURRED)
    times = [MONDAY + timedelta(minutes=4 * number) for number in range(24)]
    boards = [store(lines[number % 3 % 2], blurred, time=time)[0] for number, time in enumerate(times)]
    upkeep.add_up()
    Board.objects.filter(pk=boards[13].pk).update(reviewed_at=None)  # it is read from its own row
    (group,) = review_causes.groups()
    wanted = [board.pk for board in reversed(boards)]
    assert [group.ids[start : start + 3] for start in range(24)] == [wanted[start : start + 3] for start in range(24)]


def test_a_board_is_due_for_audit_whether_it_is_summed_or_not():
    (board,) = store(batch(), CUT)
    Line.objects.update(proven_at=MONDAY)
    ReviewSettings.objects.create(audit_percent=100)
    assert list(audits.due_boards(Line.objects.get())) == [board]
    Board.objects.update(reviewed_at=timezone.now())
    upkeep.add_up()
    assert list(audits.due_boards(Line.objects.get())) == [board]


def test_a_backfill_of_marks_writes_only_what_differs_and_is_announced_only_where_it_matters(manager):
    old, new = store(batch(), CUT)[0], store(batch(), CUT, time=MONDAY + timedelta(1))[0]
    Mark.objects.filter(board=old).delete()
    upkeep.add_up()
    Backfill.objects.create(kind="classes", up_to=old.pk)
    pages = [manager.get("/", {"batch": board.batch_id}) for board in (old, new)]
    assert [page.context["is_backfilling"] for page in pages] == [True, False]
    Backfill.objects.update(up_to=new.pk)
    backfills.go_on()
    assert (old.marks.count(), set(StaleSpan.objects.values_list("batch_id", flat=True))) == (1, {old.batch_id})
