"""The API takes boards in, lists them, and explains what it refuses."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from inspection.api import access
from inspection.models import ApiToken, Board, Inspection
from tests.actions import work
from tests.boards import encode, face, six_files
from timberweb.api import router

from .channels import api_client, make_line, post_board

pytestmark = pytest.mark.usefixtures("one_grade")

FILES = six_files(marks_mm=(2200, 2500))
SHORT = encode(face(900))


@pytest.fixture
def api(db):
    make_line()
    return api_client()


def test_post_then_poll_and_a_repeat_makes_no_second_board(api):
    first = post_board(api, FILES, package="P7", position=3, time="2026-12-31 14:05 UTC+2", supplier="<b>x</b>")
    assert (first.status_code, first.json()["state"], first.json()["verdict"]) == (202, "waiting", None)
    work()
    board = api.get(first["Location"]).json()
    assert (board["verdict"], board["trim"]["cuts_mm"], board["package"], board["position"]) == (
        "trim",
        [2100],
        "P7",
        3,
    )
    assert Board.objects.get().captured_at.isoformat() == "2026-12-31T12:05:00+00:00"
    again = post_board(api, FILES)
    assert (again.status_code, again.json(), Inspection.objects.count()) == (200, board, 1)


def test_a_late_image_completes_its_board_and_another_line_has_its_own(api):
    files = dict(FILES)
    late = {"B1_bottom_3.jpg": files.pop("B1_bottom_3.jpg")}
    make_line("Other")
    ids = [
        post_board(api, part, line=line).json()["id"]
        for part, line in ((files, "line 1"), (late, "Line 1"), (FILES, "Other"))
    ]
    work()
    assert ids[0] == ids[1] != ids[2]
    assert [board.verdict.outcome for board in Board.objects.all()] == ["trim", "trim"]
    assert "Give one of the lines: Line 1, Other" in post_board(api, FILES).json()["line"][0]


@pytest.mark.parametrize(
    ("files", "fields", "cause"),
    [
        ({"a.jpg": SHORT, "b.jpg": SHORT}, {}, "The names make 2 boards"),
        ({"a.jpg": SHORT}, {"time": "01/02/2026"}, "day or the month first"),
        ({"a.jpg": SHORT}, {"time": "2099-01-01T14:05"}, "is in the future"),
        ({"a.jpg": SHORT}, {"time": "2025-12-31 14:05 XYZ"}, "write its offset"),
        ({"a.jpg": SHORT}, {"suplier": "x"}, "no such field"),
        ({"a.jpg": SHORT}, {"length_mm": "nan"}, "number"),
        ({f"a_top_{n}.jpg": b"x" for n in range(101)}, {}, "too many files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_request_is_explained_and_stores_nothing(api, files, fields, cause):
    response = post_board(api, files, **fields)
    assert (response.status_code, cause in str(response.json()), Board.objects.count()) == (400, True, 0)


def test_a_board_far_from_its_declared_length_needs_a_look(api):
    for name, length_mm in (("near", 850), ("far", 1200)):
        post_board(api, {f"{name}.jpg": SHORT}, length_mm=length_mm)
    work()
    near, far = api.get("/api/v1/boards").json()["results"]
    assert (near["verdict"], far["verdict"], "1.20 m is declared" in far["reason"]) == ("accept", "review", True)


def test_lists_are_filtered_and_paged_in_a_constant_number_of_queries(api):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert {api.get(f"/api/v1/{prefix}").status_code for prefix, _, _ in router.registry} == {200}
        return len(captured)

    post_board(api, FILES)
    work()
    before = queries()
    for n in range(4):
        post_board(api, {f"S{n}.jpg": SHORT}, supplier=f"Mill {n % 2}")
    work()
    assert queries() == before
    names, address = [], "/api/v1/boards?verdict=accept&limit=3"
    while address:
        page = api.get(address).json()
        names, address = [*names, *(board["board"] for board in page["results"])], page["next"]
    assert names == ["S0", "S1", "S2", "S3"]
    (marks,) = api.get("/api/v1/findings?class=roller_marks&breaks_rules=true").json()["results"]
    assert marks["start_mm"] == pytest.approx(2200, abs=60)
    assert [batch["accept"] for batch in api.get("/api/v1/batches?supplier=mill 1").json()["results"]] == [2]
    assert api.get("/api/v1/boards?since=yesterday").status_code == 400


def test_only_a_live_token_opens_the_api(api, manager):
    manager.post(f"/lines/tokens/{ApiToken.objects.get().pk}/revoke", {"confirmed": "yes"})
    for client in (api, manager, Client()):
        assert {client.get(f"/api/v1/{prefix}").status_code for prefix, _, _ in router.registry} == {401}
    secret = manager.post("/lines/tokens", {"name": "Sorter"}, follow=True).context["secret"]
    assert Client().get("/api/v1/lines", headers={"Authorization": f"Bearer {secret}"}).status_code == 200
    assert secret not in manager.get("/lines/tokens").content.decode()


def test_too_many_requests(api, monkeypatch):
    monkeypatch.setattr(access, "REQUESTS_A_MINUTE", 2)
    assert [api.get("/api/v1/lines").status_code for _ in range(3)] == [200, 200, 429]


def damaged_within(data):
    return data[:20_000] + data[23_000:]


@pytest.mark.parametrize("meanwhile", [work, lambda: None], ids=["inspected", "waiting"])
@pytest.mark.parametrize("is_first", [True, False], ids=["damaged first", "damaged later"])
def test_a_damaged_and_a_good_copy_make_one_good_board(api, is_first, meanwhile):
    name = "B1_top_2.jpg"
    damaged = FILES | {name: damaged_within(FILES[name])}
    first = post_board(api, damaged if is_first else FILES)
    assert [row["file"] for row in first.json()["refused"]] == [name] * is_first
    meanwhile()
    post_board(api, {name: FILES[name]} if is_first else damaged)
    work()
    answer = api.get(first["Location"]).json()
    assert (answer["verdict"], answer["refused"], Board.objects.count()) == ("trim", [], 1)


def test_images_are_told_apart_on_an_older_sqlite(api, monkeypatch):
    monkeypatch.setattr(type(connection.features), "can_return_rows_from_bulk_insert", False)
    for length_mm in (1200, 1300):
        post_board(api, six_files(f"B{length_mm}", length_mm=length_mm))
    assert len({board.signature for board in Board.objects.all()}) == 2


def test_a_board_with_no_sound_image_is_not_stored(api):
    response = post_board(api, {name: damaged_within(data) for name, data in FILES.items()})
    assert (response.status_code, len(response.json()["images"]), Board.objects.count()) == (400, 6, 0)
