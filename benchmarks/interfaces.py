"""Time and memory through each interface, with real processes: the commands, and the pages in Chromium.

python -m benchmarks.interfaces INCOMING [--boards 6 300]
"""

import argparse
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from tests.browser import manager
from tests.installation import Installation

from .cameras import ACROSS, ALONG

SCALE = "--mm-per-px", f"{ALONG},{ACROSS}"


def copy_boards(incoming, folder, count):
    """Each copy ends in bytes of its own, so that none is recognised as a duplicate."""
    folder.mkdir()
    files = sorted(incoming.glob("*.jpg"))
    for board in range(count):
        for file in files[6 * board % len(files) :][:6]:
            (folder / f"{board}_{file.name.split('_', 1)[1]}").write_bytes(
                file.read_bytes() + f"{folder}{board}".encode()
            )
    return folder


@contextmanager
def measured(name, processes, boards=None):
    peaks, done = Counter(), threading.Event()

    def watch():
        while not done.wait(0.05):
            for role, process in processes.items():
                with suppress(psutil.NoSuchProcess):
                    peaks[role] = max(peaks[role], process.memory_info().rss)

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    try:
        yield
    finally:
        done.set()
    seconds = time.perf_counter() - start
    rate = f"{60 * boards / seconds:5.0f} boards a minute" if boards else ""
    print(f"{name:46}{seconds:7.2f} s {rate}", *(f" {role} {peak / 1e6:.0f} MB" for role, peak in peaks.items()))


def time_command(installation, name, boards, *arguments):
    process = psutil.Popen(
        installation.command(*arguments),
        env=installation.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    with measured(name, {"peak": process}, boards):
        assert process.wait() == 0


def time_pages(page, installation, folders):
    roles = {role: installation.role(role) for role in ("web", "worker")}
    manager.create_account(page, installation)
    for turn, (count, folder) in enumerate(folders.items()):
        page.goto(f"{installation.url}/upload")
        manager.drop(page, [folder])
        page.get_by_text(f"{6 * count} images chosen").wait_for()
        if turn == 0:
            manager.give_scale(page)
        with measured(f"page, {count} boards: upload", roles, count):
            manager.send(page)
            page.wait_for_url("**/batches/*", wait_until="commit")
        with measured(f"page, {count} boards: then until all verdicts show", roles, count):
            page.wait_for_selector("#contents:not([hx-get])")
    page.locator(".boards a").first.click()
    loads = []
    for _ in range(min(15, count - 1)):
        page.wait_for_load_state("networkidle")
        loads.append(
            page.evaluate("Math.max(...performance.getEntriesByType('resource').map((entry) => entry.responseEnd))")
        )
        with page.expect_navigation():
            page.keyboard.press("ArrowRight")
    print(f"board page with all its tiles, first visit: median {median(loads):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("incoming", type=Path)
    parser.add_argument("--boards", type=int, nargs="+", default=[6, 300])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Installation(Path(name) / "data") as installation:
        work = Path(name)
        out = "--json", work / "out.json"
        folders = {count: copy_boards(options.incoming, work / str(count), count) for count in (1, *options.boards)}
        for count, folder in folders.items():
            time_command(installation, f"inspect, {count} boards", count, "inspect", folder, *SCALE, *out)
        middle = cv2.imread(sorted(options.incoming.glob("*_2.jpg"))[0])
        cv2.imwrite(work / "long.jpg", np.hstack([middle, middle[:, ::-1]] * 12)[:, :60_000])
        time_command(
            installation, "inspect, one image 60,000 px long", None, "inspect", work / "long.jpg", *SCALE, *out
        )

        with measured("first start, to /healthz", {}):
            installation.start()
        with sync_playwright() as playwright:
            page = manager.launch(playwright).new_page(viewport={"width": 1366, "height": 700})
            page.set_default_timeout(900_000)
            time_pages(page, installation, {count: folders[count] for count in options.boards})
        installation.kill()
        with measured("second start with run.py, to /healthz", {}):
            installation.start("run.py")
        installation.kill()
        time_command(
            installation, f"export_results, {sum(options.boards)} boards", sum(options.boards), "export_results", *out
        )
        for count in options.boards:
            folder = copy_boards(options.incoming, work / f"import{count}", count)
            time_command(installation, f"import_boards, {count} boards", count, "import_boards", folder, *SCALE)


if __name__ == "__main__":
    main()
