"""What a manager does in a browser."""

import os
import shutil

DONE = ".boards .verdict:not(.waiting)"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def launch(playwright):
    found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome", "chrome"))
    path = os.environ.get("TIMBERWEB_BROWSER") or next(filter(None, found), None)
    return path and playwright.chromium.launch(executable_path=path, args=QUIET)


def create_account(page, installation):
    page.goto(installation.first_account_link())
    page.get_by_label("Username").fill("maija")
    page.get_by_label("Password", exact=True).fill("spruce and pine")
    page.get_by_label("Password confirmation").fill("spruce and pine")
    page.get_by_role("button", name="Create account").click()
    page.wait_for_url("**/upload")


def open_from_menu(page, section, title):
    page.locator("#sections").get_by_role("link", name=section).click()
    page.locator("#section-pages").get_by_role("link", name=title).click()


def drop(page, paths):
    """A real drag from the desktop, through the browser's own input pipeline."""
    box = page.locator("#drop").bounding_box()
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": box["x"] + 50, "y": box["y"] + 50, "data": data})


def give_scale(page):
    page.get_by_label("Along the board").fill("0.686")
    page.get_by_label("Across the board").fill("0,2745")


def send(page):
    page.get_by_role("button", name="Upload and inspect").click()


def view(page):
    """Left edge and width of the close view in millimetres, once it has come to rest."""
    script = """async () => {
        const read = () => document.querySelector("#detail .lane > svg").getAttribute("viewBox");
        for (let before; before !== (before = read()) || !before; ) await new Promise((go) => setTimeout(go, 150));
        return read().split(" ").map(Number);
    }"""
    left, _, width, _ = page.evaluate(script)
    return left, width


def sign_in(page, installation, name):
    page.goto(f"{installation.url}/sign-in")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill("spruce and pine")
    page.get_by_role("button", name="Sign in").click()
