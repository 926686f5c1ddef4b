"""What the manager asks of the home page, the rules and the reports."""

import pytest
from playwright.sync_api import expect

from .manager import sign_in

pytestmark = pytest.mark.usefixtures("one_grade")

FILL = """
from datetime import timedelta
from inspection.models import User
from tests.inspection.mill import *
User.objects.create_user("maija", password="spruce and pine")
own = batch(thickness_mm=50, width_mm=100)
own.line.rollers.create(name="Edger feed", diameter_mm=200, teeth=33)
store(own, *[result()] * 30, *[result(marks(3000, 4000, 19.0)), result()] * 15, step=timedelta(hours=1))
"""


def test_which_roller_since_when_at_what_cost_takes_one_click(page, installation):
    installation.environment["TIMBERWEB_TIME_ZONE"] = "UTC"
    done = installation.manage("shell", "--no-imports", "-c", FILL)
    assert done.returncode == 0, done.stderr
    installation.start("--only", "web")
    sign_in(page, installation, "maija")
    page.get_by_role("link", name="Enter prices").click()
    page.get_by_role("link", name="Standard").click()
    expect(page.get_by_role("button", pressed=True)).to_contain_text("3.5")
    page.get_by_label("Price", exact=True).first.fill("200")
    page.get_by_role("button", name="Give the first price").click()
    page.get_by_role("button", name="Add a row").first.click()
    page.get_by_label("Class").last.select_option("Wane")
    page.get_by_role("button", name="strength 6").click()
    page.get_by_role("button", name="What if").click()
    expect(page.locator("#what-if")).to_contain_text("from 90.5% to 100.0%")
    expect(page.get_by_role("button", pressed=True)).to_contain_text("6")
    page.get_by_role("button", name="strength 4").click()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".notice.success")).to_contain_text("version 2")
    page.get_by_role("link", name="Rules", exact=True).click()
    expect(page.locator("main")).to_contain_text("Wane: none")

    page.goto(installation.url)
    answer = ["Edger feed", "2 Jun 14:00", "27.00 €"]
    for words in answer:
        expect(page.locator("#sources")).to_contain_text(words)
    page.get_by_role("link", name="Edger feed").click()
    expect(page.locator("h1")).to_have_text(answer[0])
    for words in answer[1:]:
        expect(page.locator("#figures")).to_contain_text(words)
    page.get_by_role("link", name="27.00 €").click()
    expect(page.locator("#found")).to_contain_text("15 found")
