"""Take the pictures of the README and the guides, from the demo's synthetic boards.

python -m benchmarks.screenshots DATA

DATA is a data folder that `demo` has filled. One that does not exist is filled first. It gains an administrator
with the password of the tests, so use it for nothing else.
"""

import argparse
import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser import manager
from tests.installation import ROOT, Installation, wait_for

PICTURES, WIDTH_PX, HEIGHT_PX = ROOT / "docs/pictures", 1440, 900
UNFINISHED = "SELECT 1 FROM inspection_stalespan UNION SELECT 1 FROM inspection_restatement"  # sums and backfills
NEW_ACCOUNT = """if True:
    from inspection.models import User
    User.objects.filter(username="maija").exists() or User.objects.create_superuser("maija", password="spruce and pine")
"""


def save(page, name, height_px=HEIGHT_PX):
    page.set_viewport_size({"width": WIDTH_PX, "height": height_px})
    page.mouse.move(0, 0)
    page.evaluate("document.getElementById('first-day')?.remove()")  # the demo ticks none of it off
    page.wait_for_timeout(1500)  # for the tiles of the new view
    file = PICTURES / f"{name}.webp"
    Image.open(io.BytesIO(page.screenshot())).save(file, quality=85, method=6)
    print(f"{file.relative_to(ROOT)}: {file.stat().st_size // 1000} kB")


def look_around(page, url):
    """Visit each pictured page, and save its screenshot."""
    page.goto(url)
    save(page, "dashboard", 1000)
    page.get_by_role("link", name="Edger feed, upper").first.click()
    save(page, "roller", 900)
    page.goto(f"{url}/boards?verdict=trim&reason=roller_marks")
    page.locator(".boards a.card").first.click()
    save(page, "board")
    page.goto(f"{url}/boards?reason=other_damage")
    page.locator(".boards a.card").first.click()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.wait_for_selector("#editor")
    page.locator("#findings tr.fault").first.click()
    save(page, "editor")
    page.goto(f"{url}/system/storage")
    save(page, "storage", 560)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data.resolve()
    PICTURES.mkdir(exist_ok=True)
    with Installation(data) as installation, sync_playwright() as playwright:
        if not data.exists() and (done := installation.manage("demo")).returncode:
            sys.exit(done.stderr)
        if installation.query("SELECT DISTINCT synthetic FROM inspection_batch") != [(True,)]:
            sys.exit(f"{data} must hold the demo's boards and no others. Name a new folder.")
        installation.shell(NEW_ACCOUNT)
        installation.start()
        wait_for(lambda: not installation.query(UNFINISHED), seconds=600)
        page = manager.launch(playwright).new_page(viewport={"width": WIDTH_PX, "height": HEIGHT_PX})
        manager.sign_in(page, installation, "maija")
        look_around(page, installation.url)


if __name__ == "__main__":
    main()
