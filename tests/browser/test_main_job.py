"""In Chromium, against the real server and worker."""

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.boards import six_files, write
from tests.installation import wait_for

from .manager import DONE, drop, give_scale, send, view

pytestmark = pytest.mark.usefixtures("one_grade")


def test_from_the_first_link_to_six_real_boards(signed_in, real_data):
    page = signed_in
    drop(page, sorted((real_data / "incoming").iterdir()))
    expect(page.locator("#chosen")).to_contain_text("36 images")
    give_scale(page)
    send(page)
    expect(page.locator(DONE)).to_have_count(6)
    expect(page.locator(".boards .name")).to_have_text([f"B00{n}" for n in range(1, 7)])
    expect(page.locator(".boards .verdict.review")).to_have_count(0)
    page.get_by_role("radio", name="as photographed").check()
    page.get_by_role("button", name="The faces lie like this").click()
    expect(page.locator("#direction")).to_have_count(0)

    page.locator(".boards a").first.click()
    for number in range(1, 7):
        expect(page.locator("h1")).to_have_text(f"B00{number}")
        expect(page.locator("#detail .face-name")).to_have_text(["top", "bottom"])
        expect(page.locator("#reason")).not_to_be_empty()
        assert (
            page.locator("#detail .finding polygon").count() == page.locator("#findings tr[data-finding]").count() > 20
        )
        assert page.locator("#detail .lane").first.bounding_box()["height"] > 150

        # The surest dead knot's outline lies on wood that is darker than its surroundings.
        rows = page.locator("#findings tr[data-defect=dead_knot]")
        sureness = [int(text[:-1]) for text in rows.locator("td:last-child").all_text_contents()]
        row = rows.nth(int(np.argmax(sureness)))
        page.locator("#findings").get_by_role("button", name="Dead knot").click()
        row.click()
        view(page)
        box = page.locator("#detail .selected polygon").bounding_box()
        page.keyboard.press("h")
        page.wait_for_load_state("networkidle")
        shot = cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)
        x, y, width, height = (round(box[key]) for key in ("x", "y", "width", "height"))
        assert shot[y : y + height, x : x + width].mean() < 0.9 * np.median(
            shot[y : y + height, max(0, x - 40) : x + width + 40]
        )
        page.keyboard.press("ArrowRight")


def test_the_board_page_by_mouse_and_keyboard(signed_in, tmp_path):
    page = signed_in
    folder = write(
        tmp_path / "shift",
        six_files("B1", marks_mm=(2200, 2500)) | six_files("B2") | {"bad.jpg": b"?", "Thumbs.db": b"?"},
    )
    drop(page, [folder])
    expect(page.locator("#chosen")).to_contain_text("13 images")
    send(page)
    expect(page.locator("[data-field=mm_per_px_along] .error")).to_have_text("Fill this in.")
    page.get_by_label("Measure it from a board").check()
    page.get_by_label("Width, mm", exact=True).fill("150")
    page.get_by_label("Length, mm", exact=True).fill("2600")
    send(page)
    expect(page.locator(DONE)).to_have_text(["Trim", "Accept"])
    expect(page.locator("#refused")).to_contain_text("shift/bad.jpg: The file is not a JPEG")
    page.locator(".boards a").first.click()

    expect(page.locator("#detail").get_by_text("Cut at 2100 mm")).to_be_attached()
    left, width = view(page)
    assert left < 2200 < 2500 < left + width

    lane = page.locator("#detail .lane").first.bounding_box()
    page.mouse.move(lane["x"] + lane["width"] / 4, lane["y"] + 60)
    page.mouse.wheel(0, -200)
    zoomed_left, zoomed = view(page)
    assert zoomed < 0.8 * width
    assert zoomed_left + zoomed / 4 == pytest.approx(left + width / 4, abs=2)
    page.mouse.down()
    page.mouse.move(lane["x"] + lane["width"] * 3 / 4, lane["y"] + 60, steps=4)
    page.mouse.up()
    assert view(page)[0] == pytest.approx(zoomed_left - zoomed / 2, abs=2)

    for _ in range(2):
        page.keyboard.press("ArrowDown")
    left, width = view(page)
    assert left + width / 2 == pytest.approx(400, abs=30)
    page.keyboard.press("Escape")
    knot = page.locator("#detail .lane").first.locator(".finding[data-finding='0'] polygon").bounding_box()
    page.mouse.click(knot["x"] + knot["width"] / 2, knot["y"] + knot["height"] / 2)
    expect(page.locator("#findings tr.selected")).to_have_attribute("data-finding", "0")

    page.get_by_text("Outlines", exact=True).click()
    page.get_by_role("checkbox", name="Roller marks").uncheck()
    expect(page.locator("[data-defect=roller_marks]:visible")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1")).to_have_text("B2")
    page.wait_for_load_state()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("h1")).to_have_text("B1")


def test_a_dropped_connection_loses_no_file(signed_in, installation, tmp_path):
    page, requests = signed_in, []

    def drop_every_third(route):
        requests.append(route.request.url)
        route.abort() if len(requests) % 3 == 1 else route.continue_()

    page.route("**/file", drop_every_third)
    page.locator("#files").set_input_files(sorted(write(tmp_path / "in", six_files()).iterdir()))
    give_scale(page)
    send(page)
    expect(page.locator(DONE)).to_have_text(["Accept"])
    assert len(requests) > 6
    assert len(wait_for(lambda: installation.results()["boards"])[0]["images"]) == 6
