"""The editor by touch on a tablet, and packing ticked boards from the list."""

import pytest
from playwright.sync_api import expect

from inspection.models import Board
from tests.actions import upload, work
from tests.boards import encode, face
from tests.inspection.mill import batch, result, store

from .manager import view
from .page_checks import TABLET_PX, TOUCH_PX, serving

pytestmark = pytest.mark.django_db(transaction=True)

SMALLEST_PX = """(parts) => Math.min(...parts.filter((one) => one.checkVisibility())
    .flatMap((one) => [one.getBoundingClientRect().width, one.getBoundingClientRect().height]))"""


@pytest.fixture(autouse=True)
def beside_playwright(monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # it keeps an event loop in this thread


def swipe(page, start, end):
    session = page.context.new_cdp_session(page)
    for step, places in (("touchStart", [start]), ("touchMove", [end]), ("touchMove", [end]), ("touchEnd", [])):
        session.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": [{"x": x, "y": y} for x, y in places]})
        page.wait_for_timeout(150)  # a quicker swipe is a fling, and the next tap would only stop that


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_finger_selects_resizes_and_checks(manager, page):
    board = upload(manager, {"B1.jpg": encode(face(900))}).boards.get()
    work()
    tablet = page.context.browser.new_context(viewport={"width": TABLET_PX, "height": 1180}, has_touch=True).new_page()
    with serving(tablet, manager) as site:
        tablet.goto(f"{site}{board.get_absolute_url()}?edit")
        view(tablet)
        tablet.get_by_role("button", name="Zoom out").tap()
        tablet.get_by_role("button", name="Zoom out").tap()
        view(tablet)
        knot = tablet.locator("#detail .finding polygon").first
        before = knot.bounding_box()
        tablet.touchscreen.tap(before["x"] - 12, middle(knot)[1])
        expect(tablet.locator("#findings tr.selected")).to_be_visible()  # its class has unfolded
        targets = tablet.locator(".reach, main :is(button, select, summary, .button), .tools label, #findings tbody tr")
        assert targets.evaluate_all(SMALLEST_PX) > TOUCH_PX - 0.1

        x, y = middle(tablet.locator(".reach[data-side='1,0.5']"))
        swipe(tablet, (x + 15, y), (x + 55, y))
        grown = tablet.locator("#detail .selected polygon").bounding_box()["width"] - before["width"]
        assert grown == pytest.approx(40, abs=3)
        expect(tablet.locator("#saving")).to_have_text("Saved")
        assert not board.revisions.latest("id").is_complete

        tablet.get_by_role("button", name="Mark as checked").tap()
        expect(tablet.locator("#complete")).to_be_visible()
        expect(tablet.locator("#saving")).to_have_text("Saved")
        assert board.revisions.latest("id").is_complete
        tablet.locator("#complete").tap()
        expect(tablet.locator("#complete")).to_be_hidden()
        expect(tablet.locator("#saving")).to_have_text("Saved")
        assert not board.revisions.latest("id").is_complete


def test_a_run_is_ticked_packed_once_and_undone(manager, page):
    store(batch(supplier="Acme"), *[result()] * 5)
    store(batch(supplier="Other"), result(), name="Else")
    with serving(page, manager) as site:
        page.goto(f"{site}/boards?view=table")
        page.get_by_text("Filter", exact=True).click()
        page.get_by_label("Supplier").select_option("Acme")
        page.get_by_role("button", name="Apply").click()
        expect(page.get_by_role("link", name="Remove the filter")).to_contain_text("Supplier: Acme")
        expect(page.locator("#boards a.name")).to_have_count(5)
        page.get_by_label("Tick B1").click()
        page.get_by_label("Tick B3").click(modifiers=["Shift"])
        page.get_by_label("Put in package").fill("P17")
        page.get_by_role("button", name="The 3 ticked").dblclick()
        expect(page.locator("h1")).to_have_text("Package P17")
        expect(page.locator(".boards .name")).to_have_text(["B1", "B2", "B3"])
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_text("Undone for 3 boards.")).to_be_visible()
    assert not Board.objects.exclude(package="").exists()
