"""Changes to large batches go in slices of a bounded size, and end the same however they are interrupted."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connection

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.selection import Selection
from inspection.analytics.sums.upkeep import add_up
from inspection.intake import sorting
from inspection.intake.changes import batches, pending_changes
from inspection.intake.changes.batch_cameras import correct_cameras
from inspection.intake.changes.erasing import erase_batch
from inspection.intake.changes.pending_changes import Lane, go_on
from inspection.intake.lines.line_removal import remove_line
from inspection.intake.lines.production_runs import declare
from inspection.intake.lines.streams import API, receive_board
from inspection.intake.uploads import finish_upload
from inspection.jobs import slices
from inspection.models import Batch, Board, Image, Line, PendingChange, TakenFile, Watch
from inspection.reports.issuing import CannotIssue, issue_batch_report
from inspection.storage import originals
from tests.inspection import mill
from timberweb.operations.models import Change
from timberweb.processes import children

pytestmark = pytest.mark.django_db

SLICE, FACES, HOUR = 3, ("top", "bottom"), timedelta(hours=1)
START = mill.MONDAY


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    """Makes any batch of more than three boards a large one."""
    usual = list(pending_changes.steps.values())
    monkeypatch.setattr(pending_changes, "steps", {})
    for step in usual:
        pending_changes.steps[step.name] = replace(step, size=step.size and SLICE, small=SLICE)
    monkeypatch.setattr(sorting, "BOARDS_PER_JOB", SLICE)


def images_of(name, key="", **fields):
    fields = {"board_name": name, "number": 1, "file_time": START, "stored_at": START} | fields
    return [
        Image(path=f"{name}_{face}_1.jpg", face=face, sha256=originals.digest(f"{key}{name}{face}".encode()), **fields)
        for face in FACES
    ]


def streamed(count, line="Line 1"):
    batch = mill.batch(line, is_stream=True, time=START, supplier="Acme", mm_per_px_along=1, mm_per_px_across=1)
    for board in mill.store(batch, *[mill.result()] * count, mm_per_px_along=2, mm_per_px_across=2):
        Image.objects.bulk_create(images_of(board.name, line, batch=batch, board=board))
    return batch


def uploaded(count, line="Line 1"):
    batch = mill.batch(line)
    for number in range(count):
        Image.objects.bulk_create(images_of(f"B{number}", line, batch=batch, is_new=True))
    return batch


def change(batch, **values):
    for name, value in values.items():
        setattr(batch, name, value)
    batches.change_batch(batch, values)


def deleted_and_watched(count, line="Line 1"):
    batch = streamed(count, line)
    watch = Watch.objects.create(line=batch.line, folder=f"/{batch.pk}")
    TakenFile.objects.bulk_create(TakenFile(watch=watch, path=image.path) for image in batch.images.all())
    batches.delete_batch(batch)
    return batch


def work_off():
    while any([go_on(lane) for lane in Lane]):  # noqa: C419
        pass


def state(line):
    boards = Board.with_deleted.filter(batch__line__name=line).order_by("name")
    fields = "name", "batch__supplier", "captured_at", "mm_per_px_along", "job__kind", "missing"
    images = Image.objects.filter(batch__line__name=line).order_by("path")
    return (
        [(*row, bool(deleted_at)) for *row, deleted_at in boards.values_list(*fields, "deleted_at")],
        list(images.values_list("path", "board__name", "batch__supplier", "is_new")),
        Batch.with_deleted.filter(line__name=line).count(),
        Line.objects.filter(name=line).exists(),
    )


def all_have(**values):
    return lambda boards: boards.exists() and boards.count() == boards.filter(**values).count()


# How the batch is made, what is done to it, and what must then hold for its line's boards.
OPERATIONS = {
    "width": (streamed, lambda batch: change(batch, width_mm=120), all_have(job__isnull=False)),
    "time": (
        streamed,
        lambda one: change(one, time=START - HOUR, time_is_given=True),
        all_have(captured_at=START - HOUR),
    ),
    "scale": (streamed, lambda one: correct_cameras(one, True), all_have(mm_per_px_along=None, job__kind="inspect")),
    "goods": (
        streamed,
        lambda batch: declare(batch.line, {"supplier": "Oy", "width_mm": 90}, START, START + HOUR, None),
        all_have(batch__supplier="Oy", job__isnull=False),
    ),
    "delete": (streamed, batches.delete_batch, all_have(deleted_at__isnull=False)),
    "erase": (streamed, erase_batch, lambda boards: not boards.exists()),
    "line": (
        deleted_and_watched,
        lambda batch: remove_line(batch.line),
        lambda boards: not (boards.exists() or TakenFile.objects.exists()),
    ),
    "upload": (uploaded, finish_upload, all_have(job__kind="inspect", missing=[])),
}


class Killed(BaseException):
    pass


class Transactions:
    """Counts the rows that each outermost transaction writes, and can stop the process inside one."""

    def __init__(self, kill_at=None):
        self.rows, self._depth, self._kill_at = [0], len(connection.savepoint_ids), kill_at
        self._block = None

    def __call__(self, execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            block = object() if len(connection.savepoint_ids) == self._depth else connection.savepoint_ids[self._depth]
            if block is None or block != self._block:
                self.rows.append(0)
            self._block = block
            self.rows[-1] += max(1, context["cursor"].rowcount)
            if len(self.rows) == self._kill_at and self.rows[-1] > 1 and isinstance(block, str):
                raise Killed
        return result


def carry_out(name, count, line, kill_at=None):
    make, operation, _ = OPERATIONS[name]
    batch = make(count, line)
    with connection.execute_wrapper(transactions := Transactions(kill_at)), suppress(Killed):
        operation(batch)
        work_off()
    return transactions.rows


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_transaction_grows_with_the_batch(name):
    few, many = carry_out(name, 2 * SLICE + 1, "Few"), carry_out(name, 5 * SLICE + 1, "Many")
    assert len(many) > len(few)
    assert max(many) <= max(few)
    assert OPERATIONS[name][2](Board.with_deleted.filter(batch__line__name="Many"))
    assert not PendingChange.objects.exists()


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_worker_finishes_what_a_kill_has_interrupted(name):
    whole = carry_out(name, 3 * SLICE + 1, "Whole")
    middle = next(place for place, rows in enumerate(whole) if place > 2 and rows >= SLICE)
    carry_out(name, 3 * SLICE + 1, "Killed", kill_at=middle + 1)
    assert PendingChange.objects.exists()
    work_off()
    assert state("Killed") == state("Whole")


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_small_batch_is_done_in_the_request(name):
    make, operation, is_done = OPERATIONS[name]
    operation(make(1))
    assert is_done(Board.with_deleted.all()) and not PendingChange.objects.exists()


def test_meanwhile_each_board_counts_once_and_a_new_one_gets_the_corrected_goods():
    old = streamed(7)
    add_up()
    assert declare(old.line, {"supplier": "Oy"}, START, START + HOUR, None) == 7
    board, _ = receive_board(old.line, API, images_of("New"))
    receive_board(old.line, API, images_of("Own"), {"supplier": "Third"})
    assert board.batch.supplier == "Oy"
    for corrected in (1, 4, 7, 8):
        counts = [BoardQuery(Selection(supplier=name)).totals.boards for name in ("Oy", "Acme", "Third")]
        assert counts == [corrected, 8 - corrected, 1]
        go_on(Lane.CORRECTING)
    assert not Batch.objects.filter(pk=old.pk).exists()


def test_the_later_of_two_corrections_wins_even_if_it_is_small():
    old = streamed(7)
    declare(old.line, {"supplier": "Oy"}, START, START + HOUR, None)
    declare(old.line, {"supplier": "Third"}, START + timedelta(seconds=55), START + HOUR, None)
    work_off()
    assert list(Board.objects.order_by("id").values_list("batch__supplier", flat=True)) == ["Oy"] * 6 + ["Third"]


def test_boards_that_move_do_not_escape_a_correction_of_their_batch():
    change(old := streamed(7), width_mm=120)
    declare(old.line, {"supplier": "Oy"}, START + timedelta(seconds=45), START + HOUR, None)
    work_off()
    assert Board.objects.filter(job__isnull=False, batch__width_mm=120).count() == 7


def test_pages_say_so_reports_wait_and_the_log_has_the_change_once(manager):
    batch = streamed(7)
    manager.post(f"/batches/{batch.pk}/details", {"name": batch.name, "supplier": "Acme", "width_mm": 120})
    assert "still being sorted or corrected" in manager.get(batch.get_absolute_url()).text
    assert "has not yet reached all its boards" in manager.get("/boards").text
    with pytest.raises(CannotIssue, match="not yet reached"):
        issue_batch_report(batch, None)
    work_off()
    assert "still being sorted or corrected" not in manager.get(batch.get_absolute_url()).text
    assert list(Change.objects.values_list("text", "username")) == [("Changed the batch Monday", "maija")]


def test_a_batch_that_is_partly_erased_cannot_be_restored(manager):
    erase_batch(batch := streamed(7))
    go_on(Lane.ERASING)
    page = manager.post(f"/batches/{batch.pk}/restore", follow=True)
    assert "can no longer be restored" in page.text and not page.context["deleted"]
    assert not Batch.objects.exists()


def test_two_who_sort_one_batch_make_each_board_once(monkeypatch):
    batch, store = uploaded(7), sorting._store

    def store_and_be_overtaken(*arguments):
        store(*arguments)
        monkeypatch.setattr(sorting, "_store", store)
        assert len(sorting.sort_into_boards(batch)) == 4

    monkeypatch.setattr(sorting, "_store", store_and_be_overtaken)
    assert len(sorting.sort_into_boards(batch)) == SLICE
    assert [board.images.count() for board in Board.objects.all()] == [2] * 7


def test_a_worker_has_a_large_upload_sorted_by_a_command(monkeypatch):
    def start_command(arguments):
        started.append(arguments)
        return SimpleNamespace(wait=lambda: call_command(*arguments))

    monkeypatch.setattr(children, "start_command", start_command)
    started = []
    finish_upload(uploaded(7))
    for _ in range(2):
        sorting.sort_waiting_uploads()
    assert (started, Board.objects.count()) == ([["sort_uploads"]], 7)


def test_an_upload_that_is_deleted_while_it_waits_stays_hidden_until_it_is_restored():
    finish_upload(batch := uploaded(7))
    batches.delete_batch(batch)
    work_off()
    assert (Board.objects.count(), Board.with_deleted.count()) == (0, 7)
    batches.restore_batch(batch)
    assert Board.objects.count() == 7


def test_a_new_size_outdates_the_sums_of_all_the_boards():
    batch = mill.batch(thickness_mm=20)
    mill.store(batch, *[mill.result(mill.marks(0, 900))] * 4, step=9 * HOUR)
    add_up()
    before = BoardQuery(Selection(batch=batch)).totals.lost_m3
    change(batch, thickness_mm=40)
    assert BoardQuery(Selection(batch=batch)).totals.lost_m3 == pytest.approx(2 * before) and before > 0
    add_up()
    assert BoardQuery(Selection(batch=batch)).totals.lost_m3 == pytest.approx(2 * before)


@pytest.fixture
def clock(monkeypatch):
    """A clock that only sleeping moves, and an SQLite connection outside any transaction."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(slices, "time", clock)
    monkeypatch.setattr(slices, "is_any_line_live", lambda: False)
    monkeypatch.setattr(slices, "connection", SimpleNamespace(vendor="sqlite", in_atomic_block=False))
    return clock


@pytest.mark.parametrize("seconds", [0.001, 0.05, 0.1, 0.15, 0.3])
def test_the_lock_is_often_free_for_longer_than_a_waiting_writer_sleeps(clock, seconds):
    held_since = freed_at = 0.0
    while clock.now < 10:
        with slices.giving_way():
            if clock.now - freed_at > 0.1:
                held_since = clock.now
            clock.sleep(seconds)
            freed_at = clock.now
            assert freed_at - held_since <= slices.WORK_SECONDS + seconds + 1e-6


def test_slices_shrink_where_the_items_are_slow(clock):
    sizes = []
    slices.in_slices(range(200), lambda some: (sizes.append(len(some)), clock.sleep(0.02 * len(some))), 100, first=8)
    assert (sum(sizes), sizes[0], max(sizes[1:])) == (200, 8, 4)
