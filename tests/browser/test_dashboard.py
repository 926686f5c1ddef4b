"""The dashboard at the morning meeting: its periods, its charts by mouse and keyboard, and its refresh."""

from playwright.sync_api import expect

from .manager import sign_in

STORE = """
from django.utils import timezone
from inspection.models import User
from tests.inspection.mill import *
User.objects.exists() or User.objects.create_user("maija", password="spruce and pine")
noon = timezone.localtime().replace(hour=12, minute=0, second=0) - timedelta(1)
store(batch(thickness_mm=50, width_mm=100), result(), result(marks(0, 4850)), time=noon, step=timedelta(minutes=15))
"""


def test_values_show_by_mouse_and_keyboard_and_a_refresh_keeps_the_focus(page, installation):
    def store_two_boards():
        done = installation.manage("shell", "--no-imports", "-c", STORE)
        assert done.returncode == 0, done.stderr

    store_two_boards()
    installation.start("--only", "web")
    page.clock.install()
    sign_in(page, installation, "maija")
    page.get_by_role("link", name="Yesterday").click()
    columns, label = page.get_by_role("group", name="Grades by").get_by_role("link"), page.locator(".reading")
    columns.last.hover()
    expect(label).to_contain_text("G2-3: 0.024 m³")
    page.mouse.move(0, 0)
    columns.first.focus()
    expect(label).to_contain_text("12:00: 0.024 m³")
    page.keyboard.press("ArrowRight")
    store_two_boards()
    page.clock.fast_forward(31_000)
    expect(page.locator("#figures")).to_contain_text("0.096")
    expect(columns.last).to_be_focused()
    expect(label).to_contain_text("12:15: 0.048 m³")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text("2")
