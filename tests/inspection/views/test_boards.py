import cv2
import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inspection.models import Board, RuleSet, RuleSetVersion
from tests.actions import PIXEL_SIZE, upload, work
from tests.boards import encode, face
from tests.inspection.mill import rules_form

pytestmark = pytest.mark.usefixtures("one_grade")

CLEAN, MARKED = encode(face()), encode(face(marks_mm=(2200, 2500)))


@pytest.fixture
def batch(manager):
    made = upload(manager, {"B1.jpg": MARKED, "B2.jpg": CLEAN, "B10.jpg": MARKED})
    work()
    return made


def names(response):
    return [board.name for board in response.context["page"]]


def test_the_list_is_filtered_through_its_address(manager, batch):
    assert names(manager.get("/boards")) == ["B1", "B2", "B10"]
    assert names(manager.get(f"/boards?verdict=trim&batch={batch.pk}&name=b10")) == ["B10"]
    assert names(manager.get("/boards?verdict=nonsense&page=x&batch=x")) == ["B1", "B2", "B10"]


def test_previous_and_next_follow_the_list(manager, batch):
    upload(manager, {"newer.jpg": CLEAN})
    first = batch.boards.first().get_absolute_url()
    everything, trimmed = manager.get(first).context, manager.get(f"{first}?verdict=trim").context
    assert (everything["previous"].name, everything["next"].name) == ("newer", "B2")
    assert (trimmed["previous"], trimmed["next"].name) == (None, "B10")


def test_more_boards_take_no_more_queries(manager, batch):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in ("/boards", "/batches", batch.get_absolute_url()):
                assert manager.get(path).status_code == 200
        return len(captured)

    before = queries()
    upload(manager, {f"C{index}.jpg": CLEAN for index in range(4)}, batch)
    upload(manager, {"D.jpg": CLEAN})
    work()
    assert queries() == before


def test_tiles_and_previews(manager, batch):
    verdict = batch.boards.first().verdict
    tiles = f"/tiles/{verdict.inspection_id}"
    response = manager.get(f"{tiles}/0/2/0.jpg")
    tile = cv2.imdecode(np.frombuffer(response.content, np.uint8), cv2.IMREAD_COLOR)
    assert tile[round(48 / 0.7), round(400 / 0.7), 2] < 140 < tile[round(48 / 0.7), round(450 / 0.7), 2]
    assert "private" in response["Cache-Control"]
    assert {manager.get(f"{tiles}/{beyond}.jpg").status_code for beyond in ("1/0/0", "0/9/0", "0/0/99")} == {404}
    assert manager.get(f"/previews/{verdict.pk}.jpg")["Content-Type"] == "image/jpeg"


def test_a_board_with_no_picture_has_a_page(manager):
    upload(manager, {"black.jpg": encode(np.zeros((600, 900, 3), np.uint8))})
    page = Board.objects.get().get_absolute_url()
    assert b"waiting to be inspected" in manager.get(page).content
    work()
    assert manager.get(page, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert b"black.jpg shows no board" in manager.get(page).content


def test_names_stay_text(manager):
    batch = upload(manager, {"<b>x_top_1.jpg": CLEAN, "<b>y.jpg": b""}, name="<b>z")
    work()
    for path in ("/boards", "/batches", batch.get_absolute_url(), Board.objects.get().get_absolute_url()):
        page = manager.get(path).content.decode()
        assert "&lt;b&gt;z" in page
        assert not any(f"<b>{name}" in page for name in "xyz")


def test_changed_rules_apply_when_a_batch_is_inspected_again(manager, batch):
    rules = rules_form([{"defect": "dead_knot"}, {"defect": "live_knot"}], dict.fromkeys([600, 750, 3000], ""))
    assert manager.post(RuleSet.objects.get().get_absolute_url(), rules).status_code == 302
    assert batch.boards.first().verdict.keep_end_mm == 2100
    manager.post(f"/batches/{batch.pk}/again", PIXEL_SIZE)
    work()
    verdict = batch.boards.first().verdict
    assert (verdict.keep_end_mm - verdict.keep_start_mm, verdict.rules) == (750, RuleSetVersion.objects.latest("id"))
    assert "oller" not in verdict.reason
