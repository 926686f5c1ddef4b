"""Whether a board is done follows from its current labels and override, so every step in the queue has a way back."""

from copy import deepcopy

import cv2
import pytest

from inspection.judging.rule_sets import save_rules
from inspection.models import Board, Image
from tests.actions import PIXEL_SIZE, upload, work
from tests.boards import encode, face
from tests.inspection.views.pages import open_form
from tests.one_grade import tolerating

from .editing import Tab

pytestmark = pytest.mark.usefixtures("one_grade")


def blurred(*names):
    return {f"{name}.jpg": encode(cv2.GaussianBlur(face(600 + ord(name)), (0, 0), 4)) for name in names}


@pytest.fixture
def queued(manager):
    upload(manager, blurred(*"abc"))
    work()
    return [place.board for place in manager.get("/review").context["places"]]


def today(manager):
    page = manager.get("/review").context
    return sorted(place.board.name for place in page["places"]), [place.board.name for place in page["done"]]


def test_an_undone_check_leaves_the_board_as_it_came(manager, queued):
    tab = Tab(manager, board := queued[0], "queue")
    before = deepcopy(tab.state)
    tab.confirm()
    assert today(manager)[1] == [board.name]
    tab.items = before["items"]
    tab.save(**before)
    assert (today(manager), board.verdict.revision) == ((list("abc"), []), None)


def test_a_board_is_done_while_it_is_overridden_or_checked(manager, queued):
    board, address = queued[0], f"/boards/{queued[0].pk}/override"
    manager.post(address, {"outcome": "reject", "reason": "Twisted"})
    assert today(manager)[1] == [board.name]
    manager.post(address, {"withdraw": ""})
    assert today(manager) == (list("abc"), [])
    Tab(manager, board).confirm()
    manager.post(address, {"outcome": "reject", "reason": "Twisted"})
    manager.post(address, {"withdraw": ""})
    assert today(manager)[1] == [board.name]


def test_the_queue_leads_back_to_a_board_that_is_done(manager, queued):
    Tab(manager, queued[0], "queue").confirm()
    second = Tab(manager, queued[1], "queue").page.context
    assert (second["previous"], second["next"]) == (queued[0], queued[2])
    assert b"Already done" in Tab(manager, queued[0], "queue").page.content


def test_boards_that_were_set_aside_can_be_brought_back(manager, queued):
    form = open_form(manager, "/review", "cause")
    upload(manager, blurred("d"))
    work()
    assert b"Set 3 boards aside" in form.send(button="cause", follow=True).content
    Tab(manager, Board.objects.get(name="a")).save(species="pine")
    Tab(manager, Board.objects.get(name="b")).confirm()
    assert today(manager)[0] == ["d"]
    page = open_form(manager, "/review", "bring_back").send(button="bring_back", follow=True)
    assert (b"Brought back 2 boards" in page.content, page.context["set_asides"]) == (True, [])
    assert today(manager)[0] == list("acd")


@pytest.mark.parametrize("given", ["", "spruce"])
def test_not_labelled_goes_back_to_the_species_that_the_board_came_with(manager, queued, given):
    Image.objects.update(details={"species": given} if given else {})
    Board.objects.update(species=given)
    Tab(manager, board := queued[0]).save(species="sprcue")
    manager.post(f"/boards/{board.pk}/clear")
    board.refresh_from_db()
    assert (board.species, board.verdict.species) == (given, None)


def test_the_queue_points_at_the_uncertain_finding(manager, board):
    (marks,) = (finding for finding in board.verdict.result.findings if finding.strength)
    save_rules(tolerating(marks.strength + 0.1), None)
    manager.post(f"/batches/{board.batch_id}/again", PIXEL_SIZE)
    work()
    tab = Tab(manager, board, "queue")
    assert tab.page.context["viewer"]["uncertain"] == tab.found("roller")[0]["id"]
    assert f"In doubt: roller marks from {marks.start_mm / 1000:.2f} to " in tab.page.text
