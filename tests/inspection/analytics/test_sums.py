import math
import random
import threading
from dataclasses import astuple, replace
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from inspection.accounts.tokens import create_token
from inspection.analytics import listing
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import Listing, ids_between, neighbours
from inspection.analytics.outturn import tally_rows
from inspection.analytics.overview import Overview
from inspection.analytics.rollers import register
from inspection.analytics.rollers.mark_sums import damage_by_cell
from inspection.analytics.rollers.sources import sources
from inspection.analytics.selection import STATES, Selection
from inspection.analytics.sums import upkeep
from inspection.analytics.totals import added
from inspection.analytics.trends import trend
from inspection.api.paging import Pages
from inspection.grading.grades import Grade
from inspection.grading.limits import Limit
from inspection.intake.changes import batches
from inspection.intake.changes.erasing import erase_batch
from inspection.intake.lines.production_runs import declare
from inspection.judging.inspecting import queue_boards
from inspection.judging.rule_sets import save_rules
from inspection.judging.verdicts import override_verdict
from inspection.mill.shifts import shift_at
from inspection.models import Batch, Board, Line, Roller, Shift, StaleSpan, User
from inspection.review import review_causes
from inspection.storage import originals
from tests.inspection.mill import BLURRED, MONDAY, batch, finding, marks, result, store
from tests.one_grade import one_grade_rules

from . import plain

pytestmark = pytest.mark.usefixtures("one_grade")

START = datetime(2026, 10, 23, 20, tzinfo=UTC)  # daylight saving ends soon after
CUT = result(marks(3000, 4000))


def any_result(draw):
    def any_finding():
        start, face = draw.randrange(0, 4000, 200), draw.choice(["top", "bottom"])
        pitch = draw.choice([13.7, 13.8, 13.95, 14.4, 25.0, None])
        run = marks(start, start + 600, pitch, draw.choice([1.0, 3.0, 5.0]), face, repeat=draw.choice([None, 497.0]))
        return draw.choice([run, run, finding("crack", start, start + 400, face)])

    species, doubt = draw.choice(["pine", "spruce", None]), BLURRED * (draw.random() < 0.1)
    return result(*(any_finding() for _ in range(draw.randrange(4))), species=species, review_reasons=doubt)


def graded(price, per_cubic_metre=True):
    """Returns the one grade of these tests, with a better one above it that allows lighter marks only."""
    rules = one_grade_rules(price=price, per_cubic_metre=per_cubic_metre)
    (usual,) = rules.grades
    limits = (*usual.limits, Limit(("roller_marks",), "strength", 2.5))
    best = Grade("Best", limits, {length_mm: 1.2 * own for length_mm, own in usual.prices.items()})
    return replace(rules, grades=(best, usual), cuts_in_two=True)


def any_time(draw):
    return START + draw.randrange(300) * timedelta(minutes=15) + draw.choice([0, 0, 1]) * timedelta(seconds=451.5)


def add_boards(draw):
    goods = {
        "supplier": draw.choice(["A", "B"]),
        "customer": draw.choice(["", "C"]),
        "shift": draw.choice(["", "Early", "Extra"]),
        "declared_species": draw.choice(["", "Pine"]),
        "thickness_mm": draw.choice([None, 47]),
        "width_mm": draw.choice([None, 100]),
    }
    start = any_time(draw)
    into = batch(draw.choice(["Line 1", "Line 2"]), is_stream=True, time=start, synthetic=draw.random() < 0.2, **goods)
    results, step = [any_result(draw) for _ in range(9)], timedelta(seconds=draw.choice([90.3, 4000]))
    store(into, *results, time=start, step=step, package=draw.choice(["", "Pä 7"]))


def change_shifts(draw):
    Shift.objects.all().delete()
    edge = draw.choice([time(3, 30), time(6), time(6, 7)])
    Shift.objects.create(name="Early", starts=edge, ends=time(14), weekdays=[0, 1, 5, 6])
    Shift.objects.create(name="Night", starts=time(22), ends=edge, weekdays=list(range(7)))


def resize(one, width_mm):
    one.width_mm = width_mm
    one.save()


def change_something(draw):
    boards, own, author = list(Board.objects.all()), list(Batch.with_deleted.order_by("id")), User.objects.get()
    if not boards:
        return add_boards(draw)
    board, one = draw.choice(boards), draw.choice(own)
    price = draw.uniform(100, 300)
    roller = Roller(line=one.line, name="R", diameter_mm=draw.choice([13.8, 14.1]) * 36 / math.pi, teeth=36)
    changes = [
        lambda: add_boards(draw),
        lambda: override_verdict(board, author, draw.choice(["accept", "reject", ""]), "Seen", None),
        lambda: queue_boards(draw.sample(boards, min(5, len(boards)))),
        lambda: Board.objects.update(job=None),
        lambda: Board.objects.filter(pk=board.pk).update(captured_at=any_time(draw), name="Äx"),
        lambda: save_rules(graded(price, per_cubic_metre=draw.random() < 0.7), None, reprices=True),
        lambda: register.save_roller(roller),
        lambda: [register.delete_roller(old) for old in Roller.objects.all()[:1]],
        lambda: Batch.objects.filter(pk=one.pk).update(thickness_mm=draw.choice([None, 22]), supplier="B"),
        lambda: declare(one.line, {"supplier": "A"}, start := any_time(draw), start + timedelta(1), None),
        lambda: (batches.restore_batch if one.deleted_at else batches.delete_batch)(one),
        lambda: erase_batch(one),
        lambda: board.delete(),
        lambda: Board.objects.filter(pk__in=[one.pk for one in boards[::9]]).delete(),
        lambda: change_shifts(draw),
        lambda: resize(one, draw.choice([None, 75])),
    ]
    return draw.choice(changes)()


def any_selection(draw):
    since = any_time(draw) - timedelta(1)
    offered = {
        "since": [since],
        "until": [since + timedelta(2, draw.choice([0, 0.5]))],
        "line": list(Line.objects.all()),
        "batch": [None, None, *Batch.objects.order_by("id")[:1]],
        "shift": ["Early", "Night", "Extra"],
        "supplier": ["A"],
        "customer": ["C"],
        "grade": ["Best", "Standard"],
        "species": ["Pine", "spruce"],
        "verdict": list(STATES),
        "name": ["b", "B3", "äX", "pä 7", "7", "3b"],
        "reason": ["crack", "roller_marks", "(shared)"],
        "source": ["unmeasured", "13.75~14.40", "13.70~14.49", *(str(roller.pk) for roller in Roller.objects.all())],
        "marks": ["faults", "deciding", "above-3.5"],
        "face": ["top"],
        "cell": range(12, 36),
    }
    return Selection(**{name: draw.choice(offered[name]) for name in draw.sample(list(offered), draw.randrange(4))})


def assert_adds_up(totals, boards):
    assert astuple(totals) == pytest.approx(astuple(added(map(plain.totals_of, boards))))


def assert_breakdowns_are_plain(query, boards):
    shown, causes = Overview(query), plain.causes(boards)
    assert {one.name for one in shown.causes} - {"(twice)"} == set(causes)
    assert all(astuple(one.cost)[2:] == pytest.approx(causes[one.name]) for one in shown.causes if one.name in causes)
    assert {astuple(row)[:4]: row.pieces for row in tally_rows(query)} == plain.pieces(boards)
    for group in shown.groups("shift"):
        own = [board for board in boards if group.name == (shift_at(board.captured_at).name or board.batch.shift)]
        assert_adds_up(group.totals, own)
        assert sum(one.length_mm for one in group.grades if one.grade) == group.totals.sold_mm


def assert_is_plain(chosen, every):
    found, boards = BoardQuery(chosen), [board for board in every if plain.is_chosen(board, chosen)]
    assert_adds_up(found.totals, boards)
    assert damage_by_cell(found) == plain.damage_by_cell(boards, chosen)
    periods = trend(found).periods
    assert sum(period.totals.judged for period in periods) == found.totals.judged
    for period in periods:
        assert_adds_up(period.totals, [board for board in boards if period.start <= board.captured_at < period.end])
    edges = sorted({board.captured_at for board in boards[::7]})
    for (one, two), part in zip(pairwise(edges), found.tally.by_time(edges), strict=True):
        assert_adds_up(part, [board for board in boards if one <= board.captured_at < two])
    for source in sources(found):
        own = {board: [one for one in plain.marks_of(board, source.chosen) if one.strength] for board in boards}
        own = {board: runs for board, runs in own.items() if runs and board.batch.line == source.chosen.line}
        pitches = [one.pitch_mm for runs in own.values() for one in runs if one.pitch_mm]
        assert (source.marked, source.damaged) == (len(own), sum(any(one.is_fault for one in own[b]) for b in own))
        assert source.pitch_mm == (pytest.approx(sum(pitches) / len(pitches)) if pitches else None)
        costs = (plain.cost_of(board, one.cost_share, one.shared_share) for board, runs in own.items() for one in runs)
        assert astuple(source.cost)[2:] == pytest.approx(sum(costs))
    assert_breakdowns_are_plain(found, boards)
    assert [board for first in range(0, len(boards), 20) for board in Listing(found)[first : first + 20]] == boards
    if boards:
        around, middle, ids = [None, *boards, None], len(boards) // 2, sorted(board.pk for board in boards)
        assert neighbours(boards[middle], found) == (around[middle], around[middle + 2])
        assert ids_between(found.counter, ids[0], math.inf, 7, False) == ids[1:8]
        assert ids_between(found.counter, 0, ids[-1], 7, True) == ids[-2::-1][:7]


@pytest.mark.parametrize("zone", ["Europe/Helsinki", "Asia/Kathmandu", "America/St_Johns"])
def test_the_sums_come_to_the_plain_sum_whatever_happens(manager, settings, zone, monkeypatch):
    monkeypatch.setattr(upkeep, "STEP_BOARDS", 6)
    monkeypatch.setattr(listing, "FEW_IDS", 0)
    draw = random.Random(zone)
    save_rules(graded(200), None)
    for _ in range(5):
        add_boards(draw)
    change_shifts(draw)
    for _ in range(12):
        change_something(draw)
        change_something(draw)
        if draw.random() < 0.6:
            upkeep.add_up(draw.choice([math.inf, math.inf, 0]))
        settings.TIME_ZONE, every = draw.choice([zone, "UTC"]), plain.every_board()
        cell = Selection(
            source=draw.choice(["", "13.70~14.49"]), marks="faults", face="top", cell=draw.randrange(12, 36)
        )
        for chosen in (
            draw.choice([Selection(), Selection(grade="Standard"), cell]),
            any_selection(draw),
            any_selection(draw),
        ):
            assert_is_plain(chosen, every)


def test_a_change_while_boards_are_summed_is_kept_and_a_slower_worker_yields(manager, monkeypatch):
    first, second = store(batch(), CUT, CUT)
    read = upkeep._sum_boards

    def read_then(*steps):
        def reading(*arguments):
            rows = read(*arguments)
            monkeypatch.setattr(upkeep, "_sum_boards", read)
            for step in steps:
                step()
            return rows

        monkeypatch.setattr(upkeep, "_sum_boards", reading)
        upkeep.add_up()
        assert_is_plain(Selection(), plain.every_board())

    read_then(lambda: queue_boards([first]))
    read_then(lambda: queue_boards([first, second]), upkeep.add_up)
    assert not StaleSpan.objects.exists()


@pytest.mark.skipif(connection.vendor == "sqlite", reason="its test database takes one thread at a time")
def test_workers_that_store_and_sum_at_once_lose_no_board(transactional_db):
    into = store(batch(), CUT)[0].batch

    def work():
        for _ in range(15):
            with transaction.atomic():
                store(into, CUT, result())
            upkeep.add_up()
        connection.close()

    workers, seen = [threading.Thread(target=work) for _ in range(3)], [1]
    for worker in workers:
        worker.start()
    while any(worker.is_alive() for worker in workers):
        seen.append(BoardQuery(Selection()).totals.boards)
    assert seen == sorted(seen)
    assert_is_plain(Selection(), every := plain.every_board())
    assert len(every) == 91


def test_a_page_of_findings_covers_fifty_boards(manager):
    store(batch(), *[CUT] * 51)
    page = manager.get("/api/v1/findings", headers={"Authorization": f"Bearer {create_token('T', User.objects.get())}"})
    assert [row["outline_mm"] for row in page.json()["results"]] == [CUT.findings[0].outline_mm.tolist()] * 50


def test_a_summed_board_leaves_the_review_queue_with_its_images_a_review_or_its_week(manager):
    boards = store(batch(), *[result(review_reasons=BLURRED)] * 4)
    image = boards[0].images.create(batch=boards[0].batch, sha256="0")
    boards[2].inspections.update(created_at=timezone.now() - timedelta(9))
    upkeep.add_up()
    originals.note_gone([image.sha256])
    Board.objects.filter(pk=boards[1].pk).update(reviewed_at=timezone.now())
    assert [list(group.ids) for group in review_causes.groups()] == [[boards[3].pk]]
    upkeep.add_up()
    originals.note_back([image.sha256])
    assert [list(group.ids) for group in review_causes.groups()] == [[boards[3].pk, boards[0].pk]]


def test_a_filtered_api_list_is_followed_to_its_end_and_back(manager, monkeypatch):
    monkeypatch.setattr(Pages, "max_page_size", 3)
    boards = store(batch(supplier="A"), *[CUT, result()] * 20, package="7")
    upkeep.add_up()
    override_verdict(boards[10], User.objects.get(), "accept", "Seen", None)
    token = {"Authorization": f"Bearer {create_token('Test', User.objects.get())}"}
    wanted = [board.pk for board in boards[2::2] if board != boards[10]]

    def follow(url, direction):
        pages = [manager.get(url, headers=token).json()]
        while pages[-1][direction]:
            pages.append(manager.get(pages[-1][direction], headers=token).json())
        return [[row["id"] for row in page["results"]] for page in pages], pages[-1]["previous"]

    for more in ("", "&package=7"):
        there, back = follow(f"/api/v1/boards?verdict=trim&supplier=a&limit=3&after={boards[0].pk}{more}", "next")
        assert [pk for page in there for pk in page] == wanted
        assert follow(back, "previous")[0] == there[-2::-1]
    alone = (f"/api/v1/boards/{board.pk}?verdict=trim" for board in boards[-2:])
    assert [manager.get(url, headers=token).status_code for url in alone] == [200, 404]


def test_more_boards_take_no_more_queries(manager):
    def grow():
        for name in ("A", "B"):
            into = batch(supplier=name, declared_species="Pine")
            store(into, *[CUT, result(species="spruce"), result(review_reasons=BLURRED)] * 5, package=name)
            store(into, CUT, time=MONDAY + timedelta(hours=1))
        upkeep.add_up()
        return store(into, CUT, time=MONDAY + timedelta(hours=2))[0]

    def queries(page):
        assert manager.get(page, headers=token).status_code == 200
        with CaptureQueriesContext(connection) as captured:
            manager.get(page, headers=token)
        return len(captured)

    board, token = grow(), {"Authorization": f"Bearer {create_token('Test', User.objects.get())}"}
    register.save_roller(roller := Roller(line=board.batch.line, name="R", diameter_mm=158, teeth=36))
    roller.log.create(done_at=MONDAY, note="Cleaned")
    pages = [
        *("/", "/tally", "/rollers", roller.get_absolute_url(), "/review", "/batches", "/boards.csv", "/lines"),
        *(f"/boards?{query}" for query in ("page=2", "name=b1", "species=pine&verdict=cut", "marks=faults")),
        *(board.get_absolute_url(), board.batch.get_absolute_url()),
        *(f"/api/v1/{name}" for name in ("boards", "boards?verdict=trim", "findings?supplier=A", "batches")),
    ]
    grow()
    before = {page: queries(page) for page in pages}
    grow()
    assert {page: queries(page) for page in pages} == before
