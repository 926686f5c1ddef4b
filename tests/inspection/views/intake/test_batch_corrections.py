"""A batch's time and goods, as typed on the upload page or corrected afterwards."""

from datetime import UTC, datetime

from django.db import transaction
from django.utils import timezone

from inspection.judging.inspecting import queue_boards
from inspection.judging.rule_sets import save_rules
from inspection.models import Batch, Board, RuleSet
from inspection.storage import originals
from inspection.vision.reasons import Code
from tests.actions import upload, work
from tests.boards import encode, face
from tests.inspection.views.pages import open_form
from tests.one_grade import one_grade_rules

from .upload_page import FILE_TIME_MS, UploadPage

FILES = {f"in/{name}.jpg": encode(face(900, seed=seed)) for seed, name in enumerate("ab", 240)}
FILE_DAY = timezone.localtime(datetime.fromtimestamp(FILE_TIME_MS / 1000, UTC)).strftime("%Y-%m-%d")


def days():
    return [timezone.localtime(board.captured_at).strftime("%Y-%m-%d") for board in Board.objects.order_by("id")]


def edit(client, **typed):
    return open_form(client, f"/batches/{Batch.objects.get().pk}/details", "supplier").send(typed)


def test_a_typed_time_is_that_of_the_boards_unless_their_manifest_gives_one(manager):
    UploadPage(manager, FILES, "file,time\na.jpg,\nb.jpg,2024-02-02 12:00").send(time="2024-05-05T10:00")
    assert days() == ["2024-05-05", "2024-02-02"]
    edit(manager, time="2024-06-06T10:00")
    assert days() == ["2024-06-06", "2024-02-02"]
    listed = manager.get("/boards", {"since": "2024-06-06", "until": "2024-06-06"}).context["page"]
    assert [board.name for board in listed] == ["a"]
    assert b"is in the future" in edit(manager, time="2099-01-01T10:00").content
    edit(manager, time="")
    assert days() == [FILE_DAY, "2024-02-02"]


def test_saving_other_details_leaves_the_boards_times(manager):
    UploadPage(manager, FILES).send()
    before = list(Board.objects.values_list("captured_at"))
    edit(manager, supplier="Acme")
    assert (list(Board.objects.values_list("captured_at")), Batch.objects.get().time) == (before, min(before)[0])


def test_boards_without_images_are_judged_again_when_product_and_width_change(manager):
    rule_set = RuleSet.objects.create(name="Cladding", products=["Cladding"])
    save_rules(one_grade_rules(), None, rule_set)
    upload(manager, FILES, width_mm="100")
    work()
    assert all(board.current.result.has_reason(Code.WIDTH_NOT_AS_DECLARED) for board in Board.objects.all())
    for data in FILES.values():
        originals.delete(originals.digest(data))
    with transaction.atomic():
        queue_boards([Board.objects.first()])  # one of them waits to be inspected again
    edit(manager, product="Cladding", width_mm="150")
    work()
    assert [(board.current.outcome, board.current.rules.rule_set) for board in Board.objects.all()] == [
        ("accept", rule_set)
    ] * 2
