"""Every page passes axe-core in light and dark, fits three widths, and has targets that a finger can hit."""

from pathlib import Path

import pytest
from django.conf import settings

from . import full_mill
from .page_checks import faults_of, find_pages, serving, visit

# These answer only a post or a mishap. Each is one card, of parts that other pages show too.
NOT_REACHED = {"question.html", "boards/override.html", "accounts/first_account.html", "accounts/locked.html"}
SIGNED_OUT = {
    "/sign-in": "accounts/sign_in.html",
    "/first-account/used/": "accounts/link_used.html",
    "/screen/gone": "screen/closed.html",
}


def page_templates():
    folder = Path(settings.TEMPLATES[0]["DIRS"][0])
    files = (file for file in folder.rglob("[!_]*.html") if file.read_text(encoding="utf-8").startswith("{% extends"))
    return {file.relative_to(folder).as_posix() for file in files}


@pytest.fixture
def pages(transactional_db, manager, tmp_path):
    found = find_pages(manager, *full_mill.fill(manager, tmp_path))
    return found | {"/nowhere": manager.get("/nowhere")}


def test_every_page(pages, manager, page):
    shown = {template.name for response in pages.values() for template in response.templates}
    unseen = page_templates() - shown - NOT_REACHED - set(SIGNED_OUT.values())
    assert not unseen, "Give these pages something to show in full_mill.py"
    faults = {}

    def check(address):
        visit(page, site + address)
        faults[address] = faults_of(page)

    with serving(page, manager) as site:
        for address in pages:
            check(address)
        page.context.clear_cookies()
        for address in SIGNED_OUT:
            check(address)
    assert not any(faults.values()), "\n".join(f"{address} {fault}" for address in faults for fault in faults[address])
