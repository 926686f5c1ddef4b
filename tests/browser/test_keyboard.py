"""The pages work by keyboard, and a refresh takes nothing from the person who is using one."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from inspection.models import Board, Job
from tests.inspection.mill import batch, result, store

from .page_checks import serving


@pytest.fixture
def boards(transactional_db, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop in this thread
    return store(batch(), result(), result())


@pytest.fixture
def site(boards, manager, page):
    with serving(page, manager) as address:
        yield address


def new_job(state):
    return Job.objects.create(kind="inspect", state=state, due_at=timezone.now())


def test_the_keyboard_reaches_the_content_the_search_and_the_account(boards, site, page):
    page.goto(f"{site}/batches")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Upload boards")).to_be_focused()
    page.keyboard.press("/")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Sign out")).to_be_hidden()
    page.keyboard.type("/b1\n")
    page.wait_for_url(f"**/boards/{boards[1].pk}")


def test_the_focus_stays_with_its_row_and_the_menu_keeps_count(site, page):
    job = new_job("failed")
    page.clock.install()
    page.goto(f"{site}/jobs")
    retry = page.locator(f"#job-{job.pk}").get_by_role("button")
    retry.focus()
    new_job("failed"), new_job("running")
    page.clock.run_for(3100)
    expect(page.locator("#jobs tbody tr")).to_have_count(3)
    expect(retry).to_be_focused()
    expect(page.locator("#sections .count")).to_have_text("2")


def test_typed_text_outlasts_a_refresh_and_the_refreshing_ends(boards, site, page):
    Board.objects.filter(pk=boards[0].pk).update(job=new_job("waiting"))
    page.goto(site + boards[0].batch.get_absolute_url())
    species = page.get_by_placeholder("species")
    species.fill("larch")
    page.keyboard.press("Tab")
    Board.objects.update(job=None)
    expect(page.get_by_text("Inspecting:")).to_be_hidden()
    expect(species).to_have_value("larch")
    expect(page.get_by_role("button", name="Use as species labels")).to_be_focused()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.wait_for_timeout(1000)  # it asked every 700 ms
    assert asked == []


def test_what_is_unfolded_stays_so(site, page):
    page.clock.install()
    page.goto(f"{site}/jobs")
    part = '<div id="jobs" hx-get="/jobs" hx-trigger="every 3s" hx-swap="outerHTML"><details><summary>{}</summary>x'
    for word in ("First", "Second"):
        page.route("**/jobs", lambda route, request, word=word: route.fulfill(body=part.format(word)))
        page.clock.run_for(3100)
        expect(page.locator("#jobs summary")).to_have_text(word)
        if word == "First":
            page.locator("#jobs summary").press("Enter")
    expect(page.locator("#jobs details")).to_have_attribute("open", "")
    expect(page.locator("#jobs summary")).to_be_focused()
