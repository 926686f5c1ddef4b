"""The audit log holds every change by a person, with its old and new values, and no secret."""

from contextlib import nullcontext, suppress
from datetime import time

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection, models, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext, isolate_apps
from django.utils import timezone

from inspection.judging.rule_sets import current_rules
from inspection.models import (
    Batch,
    Board,
    Destination,
    Line,
    Maintenance,
    Mill,
    ReviewSettings,
    Roller,
    RuleSetVersion,
    Shift,
    Species,
    TrainedModel,
    User,
    Watch,
)
from tests import boards
from tests.actions import upload, work
from tests.inspection.review.editing import Tab
from tests.inspection.views.pages import open_form
from timberweb.operations.audit_log import audited
from timberweb.operations.audit_log.changes import MAX_ROWS_OF_BOARDS, noting_the_command
from timberweb.operations.models import Change

from .test_access import client_of

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("one_grade")]

IMAGE = boards.encode(boards.face(900))


def entries(**which):
    return [(change.text, *change.lines) for change in Change.objects.filter(**which).order_by("id")]


def by_a_person():
    Change.objects.all().delete()
    return noting_the_command("shell")


@pytest.fixture
def line():
    return Line.objects.create(name="Planer", mm_per_px_along=0.686, mm_per_px_across=0.2745)


@pytest.fixture
def board(manager):
    upload(manager, {"B1.jpg": IMAGE})
    work()
    return Board.objects.get()


@pytest.mark.parametrize("along", ["0.686", "0.7"])
def test_inspecting_again_is_recorded_once(manager, board, along):
    assert not entries(text__contains="inspected again")
    open_form(manager, f"/batches/{board.batch_id}/again", "mm_per_px_along").send({"mm_per_px_along": along})
    work()
    assert entries(text__contains="inspected again") == [(f"Asked for the batch {board.batch} to be inspected again",)]


def test_pages_are_recorded_with_who_and_from_where(manager, board):
    Change.objects.all().delete()
    tab = Tab(manager, board)
    tab.draw("crack", (100, 20, 80, 10))
    tab.save(complete=True)
    manager.post(f"/boards/{board.pk}/override", {"outcome": "reject", "reason": "<b>Wet</b>"})
    manager.post(f"/batches/{board.batch_id}/species", {"species": "Pine"})
    manager.post(f"/batches/{board.batch_id}/delete")
    saved, labelled = entries(subject="labels")
    assert saved[0] == "Saved the labels of board B1" and "Labels: (crack 1)" in saved
    assert labelled[:2] == ("Changed the batch Monday", "Known species: none → Pine")
    assert entries(subject="verdicts")[0][0] == "Set the verdict of board B1 to reject: <b>Wet</b>"
    assert entries(subject="data")[0][0] == "Deleted the batch Monday"
    assert set(Change.objects.values_list("username", "door")) == {("maija", "page, from 127.0.0.1")}
    page = manager.get("/system/log?subject=verdicts&text=b1")
    assert len(page.context["changes"]) == 1 and b"&lt;b&gt;Wet" in page.content
    assert "none → Pine" in manager.get("/system/log?text=known+species").content.decode()


def test_a_promotion_names_both_models(manager, board):
    starter = TrainedModel.objects.get()
    other = TrainedModel.objects.create(task="damage", name="Other", digest="0", card=starter.card)
    manager.post(f"/models/{other.pk}/promote")
    assert entries(subject="models")[-1][0] == f"Put Other to work for damage, in place of {starter}"


def test_every_way_of_writing_gives_old_and_new_values(line):
    watch = Watch.objects.create(line=line, folder="/old")
    early = Shift.objects.create(name="Early", starts=time(6), ends=time(14), weekdays=[0, 1])
    with by_a_person():
        line.mm_per_px_along, line.keep_streamed_days = 0.4, 7
        line.save()
        line.save()
        Watch.objects.filter(line__name="Planer", folder="/old").update(folder="/new", delete_taken=True, backlog=3)
        Watch.objects.filter(pk=watch.pk).update(backlog=F("backlog") + 1)
        early.ends, early.weekdays = time(15), [0]
        Shift.objects.bulk_update([early], ["ends", "weekdays"])
        Shift.objects.bulk_create([Shift(name="Late", starts=time(15), ends=time(22), weekdays=[4])])
        Shift.objects.filter(name="Early").delete()
    assert entries(subject="lines") == [
        (
            "Changed the line Planer",
            "Mm per pixel along: 0.686 → 0.4",
            "Keep images (watched folder and API): none → for 7 days",
        ),
        ("Changed the watched folder /new", "Folder: /old → /new", "Delete files once they are taken: no → yes"),
        ("Changed the shift Early", "Ends: 14:00 → 15:00", "Weekdays: Mon, Tue → Mon"),
        ("Added the shift Late", "Name: Late", "Starts: 15:00", "Ends: 22:00", "Weekdays: Fri"),
        ("Removed the shift Early", "Name: Early", "Starts: 06:00", "Ends: 15:00", "Weekdays: Mon"),
    ]


def test_an_insert_that_meets_a_stored_row_is_recorded_as_what_it_did():
    Species.objects.create(name="pine", title="Pine")
    with by_a_person():
        Species.objects.bulk_create([Species(name="pine", title="Other")], ignore_conflicts=True)
        Species.objects.bulk_create(
            [Species(name="pine", title="Scots pine"), Species(name="fir", title="Fir")],
            update_conflicts=True,
            update_fields=["title"],
            unique_fields=["name"],
        )
    assert [entry[0] for entry in entries()] == ["Changed the species Scots pine", "Added the species Fir"]
    assert "Title: Pine → Scots pine" in entries()[0]


def test_settings_that_are_saved_for_the_first_time_are_compared_with_their_defaults():
    with by_a_person():
        ReviewSettings.objects.create(boards_a_day=60)
    assert entries() == [("Changed Review settings", "Boards a day: 40 → 60")]


def test_rows_that_go_with_another_are_recorded(line):
    roller = Roller.objects.create(line=line, name="Infeed", diameter_mm=140, teeth=32)
    Maintenance.objects.create(roller=roller, done_at=timezone.now(), note="Ground")
    with by_a_person():
        roller.delete()
    log_entry, itself = entries(subject="rollers")
    assert (log_entry[0], itself[0]) == ("Removed the log entry Ground", "Removed the roller Infeed")
    assert "Teeth: 32" in itself


def test_a_new_version_is_compared_with_the_one_before():
    rules = RuleSetVersion.objects.get(pk=current_rules().pk)
    rules.pk, rules.number, rules.document["grades"][0]["limits"][0]["above_strength"] = None, 2, 5.0
    with by_a_person():
        rules.save()
    ((_, number, limit),) = entries(subject="rules")
    old, new = limit.split(" → ")
    assert number == "Number: 1 → 2" and "above strength 3.5" in old and "above strength 5" in new
    assert "crack" not in limit


@pytest.mark.django_db(transaction=True)
@isolate_apps("inspection")
def test_a_table_that_nobody_has_listed_is_recorded():
    class Kiln(models.Model):
        name = models.CharField(max_length=20)
        api_key = models.CharField(max_length=20)

        class Meta:
            app_label = "inspection"

        def __str__(self):
            return self.name

    with connection.schema_editor() as editor:
        editor.create_model(Kiln)
    try:
        with by_a_person():
            Kiln.objects.create(name="North", api_key="s3cret")
    finally:
        with connection.schema_editor() as editor:
            editor.delete_model(Kiln)
    assert entries() == [("Added the kiln North", "Name: North", "Api key: set, and not shown")]


def test_what_is_left_out_exists():
    tables = {table._meta.label: table for table in apps.get_models(include_auto_created=True)}
    assert tables.keys() >= audited.OWN_TABLES
    for label, names in audited.OWN_FIELDS.items():
        assert names <= {field.name for field in tables[label]._meta.fields}, label


def test_no_secret_is_written_down(manager):
    with by_a_person():
        Destination.objects.create(
            address="https://ann:s3cret@hooks.mill.example/T1/s3cret?sig=s3cret", secret="s3cret"
        )
        Mill.objects.filter(pk=Mill.to_change().pk).update(mail_password="s3cret", mail_host="mail.mill.example")
        user = User.objects.create_user("ann", password="s3cret")
        Destination.objects.all().delete()
    written = str(entries())
    assert "s3cret" not in written and user.password not in written
    assert "https://hooks.mill.example/…" in written and "Mail password: changed, and not shown" in written
    assert b"mill.example" in manager.get("/system/log").content
    assert b"mill.example" not in client_of("manager").get("/system/log").content


@pytest.mark.parametrize("in_a_transaction", [nullcontext, transaction.atomic])
@pytest.mark.django_db(transaction=True)
def test_what_is_rolled_back_is_not_recorded(line, in_a_transaction):
    batch = Batch.objects.create(name="Monday", line=line)
    with in_a_transaction(), by_a_person():
        with suppress(ZeroDivisionError), transaction.atomic():
            Line.objects.update(name="Saw")
            Board.objects.create(batch=batch, name="B1")
            raise ZeroDivisionError
        Board.objects.create(batch=batch, name="B2")
    assert [entry[0] for entry in entries()] == ["Added the board B2"]


def test_many_boards_share_one_entry(line):
    batch = Batch.objects.create(name="Monday", line=line)
    Board.objects.bulk_create(Board(batch=batch, name=f"B{n}") for n in range(MAX_ROWS_OF_BOARDS + 5))
    with by_a_person():
        Board.objects.update(package="P1")
    (entry,) = entries()
    assert (entry[0], entry[1], entry[-1]) == (
        "Changed 25 boards",
        "Changed the board B0. Package: none → P1",
        "And 5 more",
    )


def test_boards_that_are_imported_cost_no_row_and_no_query_each(line, tmp_path):
    def queries(recorded, first, count):
        files = {f"B{n}.jpg": boards.encode(boards.face(300, seed=n)) for n in range(first, first + count)}
        folder = boards.write(tmp_path / str(first), files)
        with CaptureQueriesContext(connection) as asked, noting_the_command("import_boards" if recorded else "start"):
            call_command("import_boards", folder)
        return len(asked)

    queries(False, 0, 1)
    assert queries(True, 10, 2) - queries(False, 20, 2) == queries(True, 30, 6) - queries(False, 40, 6)
    assert [entry[0] for entry in entries(text__endswith="boards")] == ["Added 2 boards", "Added 6 boards"]
    assert set(Change.objects.values_list("username", "door")) == {("", "command import_boards")}


def test_a_board_from_the_api_and_reading_a_page_are_not_recorded(manager, line):
    posted = client_of("manager", by_token=True).post("/api/v1/boards", {"images": SimpleUploadedFile("B1.jpg", IMAGE)})
    assert (posted.status_code, manager.get("/rules").status_code, entries()) == (202, 200, [])


def test_users_which_only_an_administrator_sees(manager):
    password = dict.fromkeys(("new_password1", "new_password2"), "birch and aspen")
    page = f"/system/users/{User.objects.create(username='manager', role='manager').pk}"
    manager.post(page, {"role": "manager"})
    manager.post(page, {"role": "manager", "is_active": "on"})
    assert not client_of("manager").get("/system/log?subject=users").context["changes"]
    manager.post(page, {"reset": "", **password})
    assert [change.details for change in manager.get("/system/log?text=account+manager").context["changes"]] == [
        "Password: changed, and not shown",
        "May sign in: no → yes",
        "May sign in: yes → no",
    ]
