"""What holds for every form: it saves once, an older tab undoes nothing, and a step with no way back asks first."""

from datetime import time
from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from inspection.accounts.tokens import create_token
from inspection.models import ApiToken, Batch, Line, Maintenance, Roller, Shift, Species, User, Watch
from inspection.views.questions import Unconfirmed, ask_first
from tests.inspection.mill import MONDAY, batch, marks, result, store
from tests.timberweb.operations.test_access import client_of
from timberweb.models import Submission

from .pages import Page, agree, open_form

ROLLER = {"name": "Infeed", "diameter_mm": "220", "teeth": "50"}
TYPED = ROLLER | {
    "name": "Another",
    "note": "Cleaned",
    "address": "eero@example.com",
    "reason": "Seen",
    "species": "pine",
}
# These open with suggestions for something new, and not with stored values. Each is a route and one of its fields.
MAKE_SOMETHING_NEW = {
    ("upload", "name"),
    ("roller", "done_at"),
    ("packages", "first"),
    ("delivery", "gets_alerts"),
    ("users", "username"),
    ("reports", "shift-moment"),
    ("reports", "batch-batch"),
    ("reports", "pull-batch"),
    ("reports", "claim-supplier"),
}


@pytest.fixture
def roller(db):
    line = batch().line
    return Roller.objects.create(line=line, name="Infeed", diameter_mm=220, teeth=50)


@pytest.fixture
def watched_line(roller, tmp_path):
    Line.objects.update(confirmed_at=MONDAY, keep_streamed_days=7)
    return Watch.objects.create(line=roller.line, folder=str(tmp_path)).line


@pytest.fixture
def every_form(manager, roller, watched_line):
    """Each form on one page of each route that links lead to, with the route's name."""
    store(batch(supplier="Acme"), result(marks(3000, 4000)))
    roller.log.create(done_at=MONDAY, note="Greased")
    Shift.objects.create(name="Early", starts=time(6), ends=time(14), weekdays=[0])
    create_token("Sorter", User.objects.get())
    waiting, pages = ["/", "/account", "/lines/shifts"], {}
    while waiting:
        parts = urlsplit(address := waiting.pop())
        if parts.netloc or "." in parts.path or (route := resolve(parts.path).url_name) in pages:
            continue
        response = manager.get(address)
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            pages[route] = Page(response)
            waiting += pages[route].links
    forms = [(route, form) for route, page in pages.items() for form in page.forms if "/sign-out" not in form.action]
    assert {"rule-set", "line", "user", "roller-edit", "shifts", "delivery", "tokens"} <= dict(forms).keys()
    return forms


def kind_of(button):
    return button.get("name"), button.get("formaction"), button.get("value", "").partition(" ")[0]


def test_every_form_that_is_sent_twice_saves_once(every_form):
    saved = set()
    for route, form in every_form:
        typed = {name: text for name, text in TYPED.items() if name in form.shown and not form[name]}
        # A table has the same button on each of its rows, and one of them stands for the rest.
        for button in {kind_of(button): button for button in form.buttons}.values():
            with transaction.atomic():
                first = form.send(typed | {"confirmed": "yes"}, button)
                with CaptureQueriesContext(connection) as queries:
                    second = form.send(typed | {"confirmed": "yes"}, button)
                writes = [one["sql"] for one in queries if one["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
                assert [sql for sql in writes if Submission._meta.db_table not in sql] == [], route
                assert (second.status_code, second.get("Location")) == (first.status_code, first.get("Location"))
                saved |= {route} if first.status_code == 302 else set()
                transaction.set_rollback(True)
    assert {"roller-new", "roller", "tokens", "reports", "shifts", "lines", "delivery", "rule-set"} <= saved


def test_every_form_that_opens_with_values_knows_what_was_stored(every_form):
    """If this fails, give the form the base class `EditForm`, or its formset `EditRows`."""

    def is_guarded(form, name):
        return f"{name}.seen" in form.values or f"{name.partition('-')[0]}.seen" in form.values

    unguarded = {
        (route, name)
        for route, form in every_form
        if not any((route, name) in MAKE_SOMETHING_NEW for name in form.shown)
        for name in form.shown
        if form[name] and not is_guarded(form, name)
    }
    assert unguarded == set()


def test_a_repeat_waits_for_the_first_and_gets_its_answer(manager, roller, monkeypatch):
    form = open_form(manager, "/rollers/new", "teeth")
    first = form.send(TYPED)
    finished = Submission.objects.values().get()
    Submission.objects.update(location="")
    monkeypatch.setattr("timberweb.submissions.time.sleep", lambda seconds: Submission.objects.update(**finished))
    assert (form.send(TYPED).url, Roller.objects.count()) == (first.url, 2)


def test_the_same_entry_from_a_new_page_is_another_and_a_refused_form_can_be_sent_again(manager, roller):
    for _ in range(2):
        open_form(manager, roller.get_absolute_url(), "note").send({"note": "Cleaned"})
    assert roller.log.count() == 2
    form = open_form(manager, "/lines", "name")
    assert form.send({"name": "Line 1"}).status_code == 200
    Line.objects.update(name="Saw")
    assert form.send({"name": "Line 1"}).status_code == 302


def test_a_token_is_shown_once_after_a_double_click_and_a_reload_makes_no_other(manager):
    form = open_form(manager, "/lines/tokens", "name")
    form.send({"name": "Sorter"})
    shown = form.send({"name": "Sorter"}, follow=True)
    assert shown.context["secret"] and b"nothing was done a second time" in shown.content
    assert (manager.get("/lines/tokens").context["secret"], ApiToken.objects.count()) == (None, 1)


def test_pausing_in_an_older_tab_leaves_images_kept_for_ever(manager, watched_line):
    older = open_form(manager, watched_line.get_absolute_url(), "watch")
    open_form(manager, f"/system/storage/{watched_line.pk}/streamed", "keep-days").send({"keep-days": "0"})
    page = Page(older.send({"paused": "on"}, "watch"))
    assert "is now “for ever”" in page.text and not Watch.objects.get().paused
    page.form("watch").send(button="watch")
    assert (Line.objects.get().keep_streamed_days, Watch.objects.get().paused) == (0, True)


def test_two_values_for_one_field_are_both_shown_and_the_second_press_decides(manager, roller):
    older, newer = (open_form(manager, f"/rollers/{roller.pk}/edit", "teeth") for _ in range(2))
    newer.send({"teeth": "48", "face": "top"})
    page = Page(older.send({"teeth": "52"}))
    assert "is now “48”" in page.text and Roller.objects.get().teeth == 48
    page.form("teeth").send()
    assert Roller.objects.values_list("teeth", "face").get() == (52, "top")


def test_a_closed_account_stays_closed_and_its_sessions_and_tokens_stay_dead(manager):
    session, robot = client_of("viewer"), client_of("viewer", by_token=True)
    address = f"/system/users/{User.objects.get(username='viewer').pk}"
    older, newer = (open_form(manager, address, "role") for _ in range(2))
    newer.send({"is_active": None})
    Page(older.send({"role": "reviewer"})).form("role").send()
    assert User.objects.values_list("role", "is_active").get(username="viewer") == ("reviewer", False)
    assert open_form(manager, address, "role").send({"is_active": "on"}).status_code == 302
    assert (session.get("/boards").status_code, robot.get("/api/v1/boards").status_code) == (302, 401)


def shift(row, name, starts, ends):
    return {f"form-{row}-name": name, f"form-{row}-starts": starts, f"form-{row}-ends": ends}


def test_an_older_table_of_shifts_meets_rows_that_were_added_and_removed(manager):
    def shifts():
        return open_form(manager, "/lines/shifts", "form-0-name")

    shifts().send(shift(0, "Early", "06:00", "14:00"))
    older = shifts()
    shifts().send(shift(1, "Day", "08:00", "16:00") | {"form-0-DELETE": "on"})
    page = Page(older.send(shift(1, "Late", "14:00", "22:00")))
    assert "overlap" in page.text and "removed: Name “Early”" in page.text
    assert page.form("form-0-name").send({"form-1-starts": "16:00"}).status_code == 302
    assert [(one.name, one.starts.hour) for one in Shift.objects.all()] == [("Day", 8), ("Late", 16)]


def test_an_older_table_does_not_take_back_a_new_title(manager):
    Species.objects.create(name="aaa", title="Aaa")
    older, newer = (open_form(manager, "/rules/species", "form-0-title") for _ in range(2))
    newer.send({"form-0-title": "Abies"})
    Page(older.send({f"form-{older['form-INITIAL_FORMS']}-title": "Larch"})).form("form-0-title").send()
    assert {"Abies", "Larch"} <= set(Species.objects.values_list("title", flat=True))


def test_an_older_tab_asks_before_it_replaces_a_batchs_species(manager):
    (board,) = store(batch(), result())
    older, newer = (open_form(manager, board.batch.get_absolute_url(), "species") for _ in range(2))
    newer.send({"species": "Larch"})
    question = older.send({"species": "Aspen"})
    assert b"labelled Larch after" in question.content and Batch.objects.get().known_species == "Larch"
    agree(question)
    assert Batch.objects.get().known_species == "Aspen"


def test_a_log_entry_goes_only_after_a_question(manager, roller):
    entry = roller.log.create(done_at=MONDAY, note="<b>Greased")
    question = manager.post(f"/rollers/log/{entry.pk}/delete")
    assert b"&lt;b&gt;Greased" in question.content and Maintenance.objects.exists()
    assert agree(question).url == roller.get_absolute_url() and not Maintenance.objects.exists()


def test_one_answer_does_not_pass_for_two_questions(rf):
    def view(request):
        ask_first(request, "Take in the files?", "", "Take them")
        ask_first(request, "Remove old images?", "", "Remove them")

    with pytest.raises(Unconfirmed) as stopped:
        view(rf.post("/", {"confirmed": ["yes"]}))
    assert stopped.value.question == "Remove old images?"
    view(rf.post("/", {"confirmed": ["yes", "yes"]}))
