"""The search box finds a board, a package or a batch."""

import pytest

from inspection.analytics import search
from inspection.intake.changes.batches import delete_batch
from tests.inspection.mill import batch, result, store


@pytest.fixture
def boards(db):
    old = store(batch(name="Höstvirke", supplier="Nordskog"), result(), name="A7", package="P-100")
    new = store(batch(name="Night run"), result(), result(), name="A70", package="P-1001")
    return old + new


def found(client, text):
    matches = client.get("/search", {"q": text}).context["matches"]
    return [board.name for board in matches.boards], matches.packages, [one.name for one in matches.batches]


def test_whole_names_come_before_longer_ones(manager, boards):
    assert found(manager, " a7 ") == (["A7", "A70", "A70"], [], [])
    assert found(manager, "p-100") == ([], [("P-100", 1), ("P-1001", 2)], [])


@pytest.mark.parametrize("text", ["HÖSTVIRKE", "ho\N{COMBINING DIAERESIS}st", "nordskog"])
def test_a_single_match_opens_at_once(manager, boards, text):
    assert manager.get("/search", {"q": text}).url == boards[0].batch.get_absolute_url()


def test_a_package_opens_with_its_boards(manager, boards):
    assert "A70" in manager.get("/search", {"q": "P-1001"}, follow=True).text


@pytest.mark.parametrize("text", ["%", "_", "A\0*", "(ö", "<b>", "x" * 5000])
def test_signs_are_searched_for_as_they_are(manager, boards, text):
    assert found(manager, text) == ([], [], [])


def test_a_deleted_batch_is_not_found(manager, boards):
    delete_batch(boards[1].batch)
    assert manager.get("/search", {"q": "A7"}).url == boards[0].get_absolute_url()
    assert found(manager, "Night") == found(manager, "P-1001") == ([], [], [])


def test_older_boards_are_found_by_their_whole_names_and_the_page_says_so(manager, boards, monkeypatch):
    monkeypatch.setattr(search, "MOST_NAMES_READ", 2)
    assert found(manager, "A7")[0] == ["A7", "A70", "A70"]
    assert found(manager, "7")[0] == ["A70", "A70"]
    assert "only by their whole names" in manager.get("/search?q=7").text
