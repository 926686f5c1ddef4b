"""ZIP files, manifests, the line's set-up and its folder, in Chromium against the real processes."""

from pathlib import PurePosixPath

import pytest
from playwright.sync_api import expect

from benchmarks.cameras import in_three
from tests.boards import encode, face, six_files, write
from tests.inspection.intake import images
from tests.inspection.intake.channels import zipped

from .manager import DONE, drop, give_scale, send

pytestmark = pytest.mark.usefixtures("one_grade")


def test_zip_files_with_images_as_people_bring_them(signed_in, installation, tmp_path):
    page, files = signed_in, {f"shift/{name}": data for name, data in images.bad_and_good().items()}
    bomb = bytearray(zipped({f"{n}.jpg": b"x" for n in range(60)}))
    for place in (index for index in range(len(bomb)) if bomb[index : index + 4] == b"PK\1\2"):
        bomb[place + 24 : place + 28] = (4_000_000_000).to_bytes(4, "little")
    junk = dict.fromkeys(["__MACOSX/shift/a.jpg", "shift/._a.jpg", "shift/Thumbs.db"], b"junk")
    zips = {"good.zip": zipped(files | junk), "out.zip": zipped({"../x.jpg": b"x"}), "big.zip": bomb, "cut.zip": b"PK"}
    drop(page, sorted(write(tmp_path / "in", zips).iterdir()))
    for cause in ("out.zip is refused: ../x.jpg points outside", "big.zip unpacks to more", "cut.zip is not a ZIP"):
        expect(page.locator("#problem")).to_contain_text(cause)
    expect(page.locator("#chosen")).to_contain_text(f"{len(files)} images chosen")
    expect(page.locator("#chosen")).not_to_contain_text("Left out")
    give_scale(page)
    send(page)
    page.wait_for_selector("#contents:not([hx-get])")
    results = installation.results()
    images.check(results["boards"], {PurePosixPath(row["file"]).name: row["reason"] for row in results["refused"]})


def test_a_pattern_by_example_and_an_upload_that_is_taken_up_after_a_reload(signed_in, tmp_path):
    page, sent = signed_in, []
    names = {name: f"{name[:2]}/{name[3]}{name[-5]}.jpg" for name in six_files()}
    files = {
        names[name].replace("B1", f"B{n}"): data + bytes([n])
        for n in range(20)
        for name, data in six_files(length_mm=900).items()
    }
    drop(page, [folder := write(tmp_path / "in", files)])
    expect(page.locator("#grouped")).to_contain_text("120 boards")
    page.get_by_text("Say what one name means").click()
    for label, value in (("Board", "B0"), ("Face", "b"), ("Image number", "1")):
        page.get_by_label(label, exact=True).fill(value)
    page.keyboard.press("Enter")
    expect(page.locator("#grouped")).to_have_text("20 boards.")
    give_scale(page)
    page.route("**/file", lambda route: sent.append(1) or (route.continue_() if len(sent) <= 5 else None))
    page.on("dialog", lambda dialog: dialog.accept())
    send(page)
    expect(page.locator("#sent")).to_have_text("50 of 120")
    page.reload()
    page.unroute_all(behavior="ignoreErrors")
    sent.clear()
    page.on("request", lambda request: request.url.endswith("/file") and sent.append(1))
    page.get_by_role("link", name="Go on with it").click()
    page.wait_for_load_state()
    drop(page, [folder])
    send(page)
    expect(page.locator(DONE)).to_have_text(["Accept"] * 20)
    assert 3 <= len(sent) <= 7  # those that were held back may have arrived


@pytest.mark.parametrize(("name", "separator"), [("boards.csv", ";"), ("boards.txt", "\t")])
def test_a_manifest_as_excel_saves_it(signed_in, installation, tmp_path, name, separator):
    manifest = (
        "\ufeffWeek 53;;\r\n\r\n File ;Board;Supplier;Time;Package;Position;mm per px along;mm per px across\r\n"
        "img\\a.jpg;00123;=1+1;31.12.2026 14:05;P1;2;0,686;0,2745\r\nimg/b.jpg;00124;<b>x</b>;;;;0,686;0,2745\r\n"
    )
    page, files = signed_in, {"img/a.jpg": encode(images.BOARD), "img/b.jpg": encode(images.BOARD) + b"b"}
    drop(page, [write(tmp_path / "in", files | {name: manifest.replace(";", separator).encode()})])
    expect(page.locator("#grouped")).to_contain_text("2 boards in 2 batches.")
    send(page)
    page.get_by_role("row", name="<b>x</b>").wait_for()
    page.get_by_role("row", name="=1+1").get_by_role("link").click()
    page.locator(".boards a:has(.verdict.accept)").click()
    expect(page.locator("h1")).to_have_text("00123")
    expect(page.locator(".heading")).to_contain_text("2026-12-31 14:05")
    expect(page.locator(".heading")).to_contain_text("package P1, position 2")


def marked_underneath(name, seed):
    """The bottom cameras see the board end for end, with coarser pixels across it."""
    top, bottom = face(seed=seed), face(marks_mm=(2200, 2500), seed=seed + 1)[::2, ::-1]
    return {
        f"{name}-{side}{n}.jpg": encode(part)
        for side, pixels in (("T", top), ("U", bottom))
        for n, part in enumerate(in_three(pixels, (300, 300)), 1)
    }


def test_a_line_with_a_reversed_bottom_camera_and_its_watched_folder(signed_in, installation, tmp_path):
    page = signed_in
    page.get_by_role("link", name="set the line up").click()
    page.get_by_label("Choose its images").set_input_files(
        sorted(write(tmp_path / "one", marked_underneath("7", 0)).iterdir())
    )
    for label, value in (("Board", "7"), ("Face", "T"), ("Image number", "1")):
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Sort like this").click()

    top = page.locator("[data-face=t]")
    top.locator("summary").click()
    top.locator("img").scroll_into_view_if_needed()
    expect(top.locator("img")).not_to_have_js_property("naturalWidth", 0)
    height_px, width_px = in_three(face(), (300, 300))[0].shape[:2]
    for number, (x, y) in enumerate([(0.8, 0), (0, 0.6)], 1):
        top.locator("img").scroll_into_view_if_needed()  # loading the picture, and typing, may have moved it
        box = top.locator("img").bounding_box()
        page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + 0.2 * box["height"])
        page.mouse.down()
        page.mouse.move(box["x"] + (0.1 + x) * box["width"], box["y"] + (0.2 + y) * box["height"], steps=3)
        page.mouse.up()
        top.get_by_label(f"Line {number}, mm").fill(f"{x * width_px * 0.686 + y * height_px * 0.2745:.1f}")
    top.get_by_role("button", name="Measure from the lines").click()
    expect(page.locator("[data-turn=t]")).to_contain_text("× 150 mm")
    expect(page.locator("[data-turn=u]")).to_contain_text("× 75 mm")
    page.get_by_label("Its width").fill("150")
    page.get_by_label("Its length").fill("2600")
    page.get_by_role("button", name="Measure from the board").click()
    page.locator("[data-turn=u]").get_by_role("button", name="Turn end for end").click()
    expect(page.locator("[data-turn=u]")).to_contain_text("2600 × 150 mm turned end for end numbered from the right")
    page.get_by_role("button", name="confirm").click()

    (share := tmp_path / "share").mkdir()
    page.get_by_label("Folder", exact=True).fill(str(share))
    page.get_by_label("For 30 days").check()
    page.get_by_role("button", name="Watch this folder").click()
    page.locator("#running").get_by_label("Supplier").fill("Metsä")
    page.get_by_role("button", name="Runs from now on").click()
    expect(page.get_by_text("What has run")).to_be_visible()
    write(share, marked_underneath("8", 4))
    expect(page.locator("#status .verdict")).to_have_text("Trim")
    (board,) = installation.results()["boards"]
    assert (board["trim"]["start_mm"], board["trim"]["end_mm"]) == (0, 2100)
    assert [face["width_mm"] for face in board["faces"]] == pytest.approx([150, 150], abs=2)

    outside = []
    page.on(
        "request", lambda request: request.url.startswith((installation.url, "data:")) or outside.append(request.url)
    )
    page.goto(f"{installation.url}/api/docs")
    expect(page.get_by_text("/api/v1/findings")).to_be_visible()
    assert outside == []
