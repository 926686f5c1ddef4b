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
    expect(page.get_by_label("Currency")).to_be_hidden()
    page.get_by_label("Price of Standard").fill("200")
    page.get_by_label("Our own, per m³").check()
    page.get_by_role("button", name="Add a limit").click()
    new_row = page.locator(".grading tbody tr").last
    expect(new_row.locator("summary")).to_be_focused()
    new_row.get_by_label("Wane").check()
    new_row.locator("td input").fill("none")
    page.get_by_text("only those stronger than 3.5").click()
    strength = page.get_by_label("Count only marks stronger than").first
    strength.fill("6")
    page.get_by_role("button", name="What if").click()
    expect(page.locator("#what-if")).to_contain_text("27.00 € more")
    page.get_by_text("only those stronger than 6").click()
    strength.fill("4")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".notice.success")).to_contain_text("version 2")
    expect(new_row.locator("summary")).to_contain_text("Wane")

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
