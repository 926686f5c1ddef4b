"""Boards are put in packages after their inspection, by page and by API, and that can be undone."""

from datetime import timedelta

import pytest

from inspection.models import Board, PackageAssignment
from inspection.packages import assigning
from tests.inspection.mill import MONDAY, batch, marks, result, store
from tests.inspection.views.pages import open_form
from tests.timberweb.operations.test_access import client_of
from timberweb.operations.models import Change

API = "/api/v1/package-assignments"


@pytest.fixture
def boards(db):
    """B0 to B4 on one line, of which B1 and B3 have strong marks, and one board of another line in between."""
    made = store(batch(), *[result(), result(marks(0, 4850, strength=9))] * 2, result(), position=None)
    store(batch("Line 2"), result(), time=MONDAY + timedelta(seconds=15), name="Other", position=None)
    return made


def stacking():
    return {board.name: (board.package, board.position) for board in Board.objects.exclude(package="")}


def tick(manager, package, *boards, step="ticked"):
    fields = {"package": package, "step": step, "board": [board.pk for board in boards]}
    return manager.post("/packages/assign", fields, follow=True).text


def undo(manager, package):
    return manager.post(f"/packages/assignments/{PackageAssignment.objects.get(package=package).pk}/undo")


def test_ticked_boards_follow_the_last_position_in_their_own_order(manager, boards):
    assert "Put 2 boards in package P1." in tick(manager, "P1", boards[3], boards[2])
    tick(manager, " p1 ", boards[0], boards[2])
    assert stacking() == {"B2": ("P1", 1), "B3": ("P1", 2), "B0": ("P1", 3)}
    assert "Changed 2 boards" in map(str, Change.objects.filter(subject=Change.Subject.DATA))
    tick(manager, "P1", boards[2], step="take-out")
    assert stacking().keys() == {"B3", "B0"}


def test_a_whole_list_is_packed_as_it_was_seen(manager, boards):
    form = open_form(manager, "/boards?grade=G2-4", "package")
    store(boards[0].batch, result(marks(0, 4850, strength=9)), name="Late")
    form.send({"package": "P1"}, {"name": "step", "value": "all"})
    assert stacking() == {"B1": ("P1", 1), "B3": ("P1", 2)}


def test_a_list_that_has_changed_is_not_packed(manager, boards):
    form = open_form(manager, "/boards?name=B", "package")
    Board.objects.filter(name="Other").update(name="B9")
    form.send({"package": "P1"}, {"name": "step", "value": "all"})
    assert stacking() == {}


def test_a_run_keeps_to_its_line_and_to_the_newest_boards_of_those_names(manager, boards):
    run = {"package": "P1", "line": boards[0].batch.line_id}
    assert "Give the earlier board first" in manager.post("/packages", run | {"first": "B3", "last": "B1"}).text
    store(boards[0].batch, *[result()] * 5, time=MONDAY - timedelta(days=1))
    manager.post("/packages", run | {"first": "b1", "last": "B3"})
    assert list(Board.objects.filter(package="P1").order_by("position")) == boards[1:4]


def test_a_run_among_boards_of_one_time_ends_where_it_is_told(db):
    same = store(batch(), *[result()] * 4, step=timedelta(0))
    assert sorted(assigning.boards_of_run(same[1], same[2])) == [same[1].pk, same[2].pk]


@pytest.mark.parametrize("order", [("P1", "P2"), ("P2", "P1")])
def test_undoing_in_any_order_brings_back_the_first_packages(manager, boards, order):
    Board.objects.filter(name="B1").update(package="From manifest", position=7)
    assert "That took 1 board out of other packages" in tick(manager, "P1", *boards[:2])
    tick(manager, "P2", boards[1])
    undo(manager, order[0])
    assert stacking()["B1"][0] == order[1]
    for _ in range(2):
        undo(manager, order[1])
    assert stacking() == {"B1": ("From manifest", 7)}


@pytest.mark.parametrize(
    ("address", "fields", "words"),
    [
        ("", {"package": " ", "step": "ticked", "board": 1}, "Give the package"),
        ("", {"package": "P", "step": "ticked"}, "No board was chosen"),
        ("", {"package": "P", "step": "ticked", "board": 10**9}, "have been deleted"),
        ("", {"package": "P", "step": "ticked", "board": 10**30}, "No board was moved"),
        ("?verdict=nonsense", {"package": "P", "step": "all", "found": 6}, "is left out"),
        ("", {"package": "P", "step": "all", "found": 6}, "At most 5 boards"),
    ],
)
def test_bad_requests_move_nothing(manager, boards, monkeypatch, address, fields, words):
    monkeypatch.setattr(assigning, "MOST_BOARDS", 5)
    assert words in manager.post(f"/packages/assign{address}", fields, follow=True).text
    assert stacking() == {}


def test_the_api_takes_ids_a_filter_or_a_run(boards):
    robot = client_of("manager", by_token=True)
    for choice, names in [
        ({"board_ids": [boards[4].pk]}, {"B4"}),
        ({"filter": {"grade": "G2-4", "line": "line 1"}}, {"B1", "B3"}),
        ({"filter": {"board": "b2"}}, {"B2"}),
        ({"first_board_id": boards[0].pk, "last_board_id": boards[2].pk}, {"B0", "B1", "B2"}),
    ]:
        answer = robot.post(API, {"package": "P1"} | choice, content_type="application/json")
        assert (answer.status_code, answer.json()["board_count"], stacking().keys()) == (201, len(names), names)
        assert robot.delete(f"{API}/{answer.json()['id']}").json()["undone_at"]
        assert stacking() == {}


def test_the_api_refuses_what_is_unclear(boards):
    robot, other = client_of("manager", by_token=True), Board.objects.get(name="Other")
    for choice in [
        {},
        {"board_ids": [999_999]},
        {"board_ids": [boards[0].pk], "filter": {"grade": "G2-0"}},
        {"filter": {"grades": "G2-0"}},
        {"filter": {"verdict": "fine"}},
        {"filter": {}},
        {"first_board_id": boards[0].pk},
        {"first_board_id": boards[0].pk, "last_board_id": other.pk},
    ]:
        assert robot.post(API, {"package": "P"} | choice, content_type="application/json").status_code == 400, choice
    assert stacking() == {}
