"""The question of how a board's faces lie."""

import pytest

from benchmarks.cameras import in_three
from inspection.judging.verdicts import override_verdict
from inspection.models import Batch, Board, User
from inspection.vision.reasons import Code
from tests.actions import upload, work
from tests.boards import encode, face
from tests.inspection.views.pages import open_form

from .upload_page import UploadPage

pytestmark = pytest.mark.usefixtures("one_grade")


def turned_underneath(name, seed, step=1):
    """Roller marks from 2.2 to 2.5 m of the bottom face, which is photographed from the other end."""
    top, bottom = face(seed=seed), face(marks_mm=(2200, 2500), seed=seed + 1)[:, ::-1]
    parts = {"top": in_three(top, (300, 300)), "bottom": in_three(bottom, (300, 300))[::step]}
    return {f"{name}_{side}_{n}.jpg": encode(part) for side in parts for n, part in enumerate(parts[side], 1)}


def question(client, batch):
    return client.get(batch.get_absolute_url()).context["question"]


@pytest.mark.parametrize("step", [1, -1], ids=["numbered as the pictures lie", "numbered as the board lies"])
def test_the_first_upload_asks_and_later_ones_follow_the_answer(manager, step):
    batch = upload(manager, turned_underneath("1", 0, step))
    work()
    assert Board.objects.get().current.result.has_reason(Code.REVERSED_FACE)
    assert manager.get("/batches").context["undirected"] == batch
    assert manager.get(f"/faces/{question(manager, batch)['inspection'].pk}/1.jpg").content[:2] == b"\xff\xd8"
    open_form(manager, batch.get_absolute_url(), "face-bottom").send({"face-bottom": "reversed"})
    later = upload(manager, turned_underneath("2", 4, step))
    work()
    assert [board.current.value.keep_mm for board in Board.objects.all()] == [(0, 2100)] * 2
    assert (question(manager, batch), question(manager, later)) == (None, None)


def test_faces_that_lie_as_photographed_are_not_inspected_again(manager):
    files = {f"1_{side}_1.jpg": encode(face(900, seed=seed)) for seed, side in enumerate(("top", "bottom"), 220)}
    one_face = upload(manager, {"a.jpg": encode(face(900, seed=222))})
    batch = upload(manager, files)
    work()
    assert question(manager, one_face) is None
    pages = [one.boards.get().get_absolute_url() for one in (one_face, batch)]
    assert ["Say how the faces lie" in manager.get(page).text for page in pages] == [False, True]
    open_form(manager, batch.get_absolute_url(), "face-bottom").send({"face-bottom": "forward"})
    assert "Say how the faces lie" not in manager.get(pages[1]).text
    assert (question(manager, batch), batch.boards.get().job) == (None, None)


def test_an_answer_and_its_correction_hold_for_the_whole_upload(manager):
    files = {f"in/{name}.jpg": encode(face(900, seed=seed)) for seed, name in enumerate("abcd", 224)}
    manifest = "file,board,face,supplier\na.jpg,1,top,A\nb.jpg,1,bottom,A\nc.jpg,2,top,B\nd.jpg,2,bottom,B\n"
    UploadPage(manager, files, manifest).send()
    work()
    for answer in ("reversed", "forward"):
        address = f"/batches/{Batch.objects.latest('id').pk}/direction"
        open_form(manager, address, "face-bottom").send({"face-bottom": answer})
        assert [batch.setup.view("bottom").reversed for batch in Batch.objects.all()] == [answer == "reversed"] * 2


def test_an_overridden_trim_needs_a_look_once_a_face_is_turned(manager):
    upload(manager, turned_underneath("1", 0))
    work()
    override_verdict(Board.objects.get(), User.objects.get(), "trim", "Marks at the left", (500, 2600))
    manager.post(f"/batches/{Batch.objects.get().pk}/direction", {"face-bottom": "reversed"})
    work()
    board = Board.objects.get()
    assert (board.current.outcome, board.current.value.keep_mm, board.reviewed_at) == ("review", None, None)
