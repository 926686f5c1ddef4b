"""The editor, with real mouse and key events."""

import re

import pytest
from playwright.sync_api import expect

from tests.boards import SCALE_OPTION, six_files, write
from tests.installation import wait_for

from .manager import create_account, sign_in, view

pytestmark = pytest.mark.usefixtures("one_grade")


@pytest.fixture
def editor(page, installation, tmp_path):
    files = six_files("B1", marks_mm=(2200, 2500)) | six_files("B2", length_mm=2500)
    installation.manage("import_boards", write(tmp_path / "in", files), *SCALE_OPTION)
    installation.start()
    create_account(page, installation)
    wait_for(lambda: len(installation.results()["boards"]) == 2)
    page.goto(f"{installation.url}/boards/1")
    page.keyboard.press("e")
    page.wait_for_selector("#editor")
    return page


def point(page, along_mm, across_mm, where="#detail", face=0):
    script = """(svg, [x, y]) => {
        const at = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM());
        return [at.x, at.y];
    }"""
    view(page)
    return page.locator(f"{where} .lane").nth(face).locator("svg").first.evaluate(script, [along_mm, across_mm])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def saved(page, installation, defect):
    expect(page.locator("#saving")).to_have_text("Saved")
    keys = "start_mm", "end_mm", "across_start_mm", "across_end_mm"
    findings = installation.results()["boards"][0]["findings"]
    return [[finding[key] for key in keys] for finding in findings if finding["class"] == defect]


def near(*values, mm=2):
    return pytest.approx(values, abs=mm)


def test_drawing_moving_and_resizing_zoomed_and_not(editor, installation):
    page = editor
    press(page, "s 2")
    drag(page, point(page, 300, 70, "#overview", 1), point(page, 1300, 80, "#overview", 1))
    assert saved(page, installation, "other_damage") == [near(300, 1300, 0, 150, mm=4)]
    press(page, "b 3")
    drag(page, point(page, 2060, 20), point(page, 2160, 40))
    press(page, "v")
    drag(page, point(page, 2110, 30), point(page, 2130, 40))
    assert saved(page, installation, "crack") == [near(2080, 2180, 30, 50)]

    page.mouse.move(*point(page, 2180, 50))
    for _ in range(3):
        page.mouse.wheel(0, -200)
    assert view(page)[1] < 400
    drag(page, point(page, 2180, 50), point(page, 2195, 60))
    assert saved(page, installation, "crack") == [near(2080, 2195, 30, 60, mm=1)]
    press(page, "p 8")
    for corner in ((2200, 40), (2230, 42), (2220, 58)):
        page.mouse.click(*point(page, *corner))
    press(page, "Enter v")
    drag(page, point(page, 2230, 42), point(page, 2245, 42))
    assert saved(page, installation, "resin") == [near(2200, 2245, 40, 58, mm=1)]
    press(page, "Control+z Control+z")
    assert saved(page, installation, "resin") == []
    press(page, "Control+y")
    assert saved(page, installation, "resin") == [near(2200, 2230, 40, 58, mm=1)]


def test_everything_by_key(editor, installation):
    page = editor
    press(page, "ArrowDown x")
    expect(page.locator("#verdict")).to_have_text("Accept")
    expect(page.locator("#models-own")).to_contain_text("The model said: Trim")
    press(page, "4" + " Shift+ArrowRight" * 3 + " Control+ArrowRight" * 3)
    ((start, end, *_),) = saved(page, installation, "knot_missing")
    assert start > 396
    assert end - start > 20
    press(page, "t")
    page.keyboard.type("spruce")
    press(page, "Enter k i r ?")
    expect(page.locator("#help")).to_contain_text("undo, redo")
    expect(page.locator("#detail image").first).to_have_attribute("href", re.compile("relief"))
    assert "contrast(1.2)" in page.locator("#detail .wood").first.evaluate("(wood) => getComputedStyle(wood).filter")
    press(page, "Escape Enter")
    expect(page.locator("h1")).to_have_text("B2")
    press(page, "c m")
    expect(page.locator("#complete")).to_be_visible()
    expect(page.locator("#saving")).to_have_text("Saved")
    first, second = installation.results()["boards"]
    assert (first["species"]["name"], len(first["findings"]), second["findings"]) == ("spruce", 6, [])
    press(page, "o")
    page.get_by_label("Reject").check()
    page.get_by_label("Reason").fill("Twisted")
    press(page, "Enter")
    expect(page.locator("#reason")).to_contain_text("Set by maija: Twisted")


def test_no_work_is_lost_to_a_dropped_connection_or_a_closed_tab(editor, installation):
    context, address = editor.context, editor.url
    context.set_offline(True)
    press(editor, "b 3 n")
    expect(editor.locator("#unsaved")).to_contain_text("kept in this browser")
    context.set_offline(False)
    assert len(saved(editor, installation, "crack")) == 1
    context.set_offline(True)
    press(editor, "b 8 n")
    editor.close()
    context.set_offline(False)
    page = context.new_page()
    page.goto(address)
    expect(page.locator("#findings tr[data-defect=resin]")).to_have_count(1)
    assert len(saved(page, installation, "resin")) == 1


def test_the_second_of_two_people_is_told_and_keeps_their_work(editor, installation):
    script = "User.objects.create_user('olli', password='spruce and pine', role='reviewer')"
    installation.manage("shell", "-c", script)
    other = editor.context.browser.new_page()
    sign_in(other, installation, "olli")
    other.goto(editor.url)
    press(editor, "b 3 n")
    assert len(saved(editor, installation, "crack")) == 1
    press(other, "b 8 n")
    expect(other.locator("#unsaved")).to_contain_text("maija saved board B1")
    with other.expect_request(re.compile("/labels$")):
        other.reload()
    press(other, "l")
    other.wait_for_timeout(500)
    assert other.url == editor.url  # the history page would not tell of the unsaved work
    expect(other.locator("#findings tr[data-defect=resin]")).to_have_count(1)
    other.get_by_role("button", name="Combine mine with theirs").click()
    expect(other.locator("#findings tr.label")).to_have_count(2)
    press(other, "l")
    expect(other.locator("#revisions td:nth-child(2)")).to_have_text(["olli", "maija", "Restore"])


def test_slips_of_the_hand_change_nothing_else(editor, installation):
    page, other = editor, editor.context.new_page()
    other.goto(page.url)
    other.wait_for_selector("#findings tr.open")
    press(other, "ArrowDown x")
    expect(other.locator("#verdict")).to_have_text("Accept")
    page.get_by_role("button", name="Mark as checked").dblclick(delay=100)
    page.get_by_role("button", name="Combine mine with theirs").click()
    expect(page.locator("#unsaved")).to_be_empty()
    first, second = installation.results()["boards"]
    assert (first["verdict"], second["corrected"]) == ("accept", False)

    expect(page.locator("h1")).to_have_text("B2")
    press(page, "b 3 n 8 n")
    for defect in ("crack", "resin"):
        expect(page.locator(f"#findings tr.label[data-defect={defect}]")).to_have_count(1)
    press(page, "c")
    expect(page.locator("#saving")).to_have_text("Saved")
    for key, name in (("ArrowLeft", "B1"), ("ArrowRight", "B2")):
        press(page, key)
        expect(page.locator("h1")).to_have_text(name)
    press(page, "Control+z")
    expect(page.locator("#findings tr.label")).to_have_count(2)
    expect(page.locator("#complete")).to_be_hidden()


def test_an_audit_the_gallery_and_a_yolo_folder(editor, installation, tmp_path):
    page = editor
    page.get_by_role("link", name="Review").click()
    page.get_by_role("link", name="Gallery").click()
    page.locator("figure label").first.click()
    page.locator("figure label").nth(2).click(modifiers=["Shift"])
    press(page, "y")
    expect(page.get_by_text("Confirmed: 3.")).to_be_visible()

    page.goto(f"{installation.url}/review")
    page.get_by_role("link", name="Start the audit").click()
    for _ in range(2):
        expect(page.locator("#findings")).to_contain_text("Nothing is marked")
        name = page.locator("h1").inner_text()
        press(page, "Enter")
        expect(page.locator("h1")).not_to_have_text(name)
    expect(page.locator(".audit")).to_contain_text("2 of 50 audited")

    page.get_by_role("link", name="Import and export").click()
    files = {"classes.txt": b"Oksa\n", "B1_top_1.jpg": b"left here"}
    files |= {f"{name}.txt": b"0 0.5 0.5 0.1 0.1\n" for name in ("B1_top_1", *range(150))}
    page.get_by_label("Choose a folder").set_input_files(write(tmp_path / "yolo", files))
    page.get_by_label("Import oksa as").select_option(label="Sound knot")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported 1 label on 1 image.")).to_be_visible()
