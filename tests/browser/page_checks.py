"""Find the pages of an installation, and what is wrong with each in a browser."""

import re
import threading
from collections import deque
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import NoReverseMatch, resolve, reverse

from tests.inspection.views.pages import Page
from timberweb.operations.access import ACCESS

AXE = Path(__file__).parent / "axe-core/axe.min.js"
PHONE_PX, TABLET_PX, DESK_PX = 390, 820, 1440
HEIGHT_PX, TOUCH_PX = 900, 44
# The key of the query with which a page shows something else, and not just other boards.
_OTHER_VIEWS = {"board": "edit", "boards": "view", "comparison": "task", "train": "task"}
_DEPEND_ON_COLOUR_OR_WIDTH = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "link-name"]
_SLIPS = re.compile(
    r"(?<![\w.,–-])1 (?:second|minute|hour|day|board|image|file|package|piece|finding)s\b"
    r"|× \?|\? ×|\b[A-Z]\w+(?:Error|Exception)\b|(?<!\n)\bNone\b(?! [a-z])|\bnan\b"
)

_UNFOLD = """() => {
    for (const part of document.querySelectorAll("details:not(.menu)")) { part.name = ""; part.open = true; }
}"""
_NEXT_FRAME = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_AXE = """async (rules) => {
    const runOnly = rules ? { type: "rule", values: rules } : undefined;
    const { violations } = await axe.run({ runOnly, resultTypes: ["violations"], preload: false });
    return violations.map(({ id, nodes }) => `${id}, ${nodes.length} in all: ${nodes[0].html.slice(0, 120)} ` +
        nodes[0].failureSummary.split("\\n")[1].slice(0, 170));
}"""
_OVERFLOW_PX = "() => document.documentElement.scrollWidth - document.documentElement.clientWidth"
_SMALL_TARGETS = """(least) => {
    const fields = "input:not([type=checkbox], [type=radio], .unseen), label:has([type=checkbox], [type=radio])";
    return [...document.querySelectorAll(`button, .button, a.chip, select, summary, nav a, ${fields}`)]
        .filter((one) => one.checkVisibility() && one.offsetHeight < least)
        .map((one) => `${one.offsetHeight} px high: ${one.outerHTML.slice(0, 120)}`);
}"""


def find_pages(client, *further):
    """Return the response of one address for each page, found from the table of addresses and by following links."""
    waiting, seen, pages = deque(further), set(), {}
    for name in ACCESS:
        with suppress(NoReverseMatch):  # it takes an id, so a link has to lead there
            waiting.append(reverse(name))
    while waiting:
        parts = urlsplit(address := waiting.popleft().partition("#")[0])
        if parts.netloc or "." in parts.path or not parts.path.startswith("/"):
            continue
        name = resolve(parts.path).url_name
        key = name, dict(parse_qsl(parts.query, keep_blank_values=True)).get(_OTHER_VIEWS.get(name))
        if address in seen or (key in seen and address not in further):
            continue
        seen |= {key, address}
        response = client.get(address)
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            pages[address] = response
            waiting += Page(response).links
    return pages


@contextmanager
def serving(page, client):
    """Serve the installation from this process, sign the browser in as the client's user, and yield the address."""
    server = waitress.create_server(get_wsgi_application(), host="127.0.0.1", port=0, threads=1)
    threading.Thread(target=server.run, daemon=True).start()
    site, cookie = f"http://127.0.0.1:{server.effective_port}", client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": site}])
    try:
        yield site
    finally:
        page.goto("about:blank")
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: waitress.wasyncore.close_all(server._map))


def show(page, width_px, scheme="light"):
    page.set_viewport_size({"width": width_px, "height": HEIGHT_PX})
    page.emulate_media(color_scheme=scheme)
    page.evaluate(_NEXT_FRAME)


def visit(page, address):
    """Open a page on a wide screen, wait until it has been built, and return its status."""
    show(page, DESK_PX)
    status = page.goto(address).status
    page.wait_for_selector("body:not(:has([aria-busy=true]))")
    return status


def faults_of(page):
    """Return what is wrong with the page that is open, with all its disclosures unfolded."""
    page.evaluate(_UNFOLD)
    page.evaluate(AXE.read_text(encoding="utf-8"))
    faults = [f"wording: {slip}" for slip in _SLIPS.findall(page.inner_text("body"))]
    for width_px, scheme in ((DESK_PX, "light"), (TABLET_PX, "light"), (PHONE_PX, "dark")):
        show(page, width_px, scheme)
        if width_px == TABLET_PX:
            found = page.evaluate(_SMALL_TARGETS, TOUCH_PX)[:3]
        else:
            found = page.evaluate(_AXE, _DEPEND_ON_COLOUR_OR_WIDTH if width_px == PHONE_PX else None)
        if (overflow_px := page.evaluate(_OVERFLOW_PX)) > 0:
            found.append(f"scrolls sideways by {overflow_px} px")
        faults += [f"{width_px} px, {scheme}: {fault}" for fault in found]
    return faults
