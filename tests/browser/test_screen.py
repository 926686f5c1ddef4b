"""The operator's screen follows the line, and says so when it cannot."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from inspection.accounts.screen_links import create_screen_link
from inspection.models import ScreenLink
from tests.inspection.mill import batch, result, store

from .page_checks import serving


@pytest.mark.django_db(transaction=True)
def test_the_screen_shows_new_boards_a_lost_server_and_a_revoked_link(manager, page, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # playwright keeps an event loop in this thread
    running = batch(is_stream=True)
    with serving(page, manager) as site:
        page.context.clear_cookies()
        page.goto(f"{site}/screen/{create_screen_link(running.line, 'Trimmer', None)}")
        page.context.set_offline(True)
        expect(page.locator("#lost")).to_be_visible()
        store(running, result(), time=timezone.now())
        page.context.set_offline(False)
        expect(page.locator("#boards .outcome")).to_have_text("G2-0")
        expect(page.locator("#lost")).to_be_hidden()
        page.route("**/screen/*", lambda route: None)  # a server that takes the request, and never answers
        expect(page.locator("#lost")).to_be_visible()
        ScreenLink.objects.update(revoked_at=timezone.now())
        page.unroute_all(behavior="ignoreErrors")
        expect(page.locator("h1")).to_have_text("This link does not work")
