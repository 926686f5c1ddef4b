"""Time each board of a running line, from its last image to its message at the machine.

python -m benchmarks.decisions INCOMING [--minutes 30] [--channel folder] [--training SOFTWOOD] [--pages dashboard]

The cameras write copies of real boards at a steady pace, or post them. With --training, a trainer retrains the damage
model on some of that data set throughout. The pages are open in Chromium. The cameras, the browser, the broker and the
stand-in all share the cores with Timberweb. A fallback counts as a board that missed the target, whenever it came.
"""

import argparse
import csv
import json
import math
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from tests.browser import manager
from tests.installation import is_running, wait_for

from .live_line import LiveLine, add_arguments
from .softwood import merged_labels, split_files
from .throughput import core_seconds

TARGET_SECONDS = 0.5
PAGES = {"dashboard": "/", "screen": "/lines/1/screen"}
_LABELLED = {"train": 24, "val": 6}
_ROLES = "web", "worker", "watcher", "sender", "trainer"
_QUEUE_RUN = """if True:
    from training.labelled_boards import labelled_batches
    from training.models import Run
    from training.runs.origins import set_origin
    from training.runs.queueing import create_run, queue_run
    run = Run(task="damage", network="strip", minutes={minutes}, seed=0)
    set_origin(run, "usual")
    queue_run(create_run(run, labelled_batches("damage")))
"""


def import_labelled(line, data_set):
    """Import a few labelled faces for the training run."""
    folder, coco = line.work / "labelled", merged_labels([data_set])
    (folder / "images").mkdir(parents=True)
    names = {
        f"images/{file.name}" for split, count in _LABELLED.items() for file in split_files([data_set], split)[:count]
    }
    with (data_set / "boards.csv").open() as source, (folder / "boards.csv").open("w", newline="") as manifest:
        rows = csv.DictReader(source)
        writer = csv.DictWriter(manifest, rows.fieldnames)
        writer.writeheader()
        writer.writerows(row for row in rows if row["file"] in names)
    for name in names:
        shutil.copy(data_set / name, folder / name)
    coco["images"] = [image for image in coco["images"] if (folder / "images" / Path(image["id"]).name).exists()]
    kept = {image["id"] for image in coco["images"]}
    coco["annotations"] = [label for label in coco["annotations"] if label["image_id"] in kept]
    (folder / "labels.json").write_text(json.dumps(coco))
    done = line.installation.manage("import_boards", folder / "boards.csv", "--labels", folder / "labels.json")
    assert done.returncode == 0, done.stdout + done.stderr


def start_training(line, minutes):
    """Queue a run that outlasts the benchmark, and return its process."""
    installation = line.installation
    wait_for(
        lambda: installation.query("SELECT count(*) FROM inspection_board WHERE job_id IS NOT NULL") == [(0,)], 300
    )
    installation.shell(_QUEUE_RUN.format(minutes=minutes + 15))
    (process,) = wait_for(installation.role("trainer").children, 300)
    wait_for(lambda: sum(process.cpu_times()[:2]) > 15, 600)  # it is past its imports
    return process


def open_pages(line, names):
    """Sign in, open the pages, and return one of them and a count of the requests that they make from then on."""
    browser = manager.launch(line.enter_context(sync_playwright()))
    assert browser, "No Chromium was found. Name one in TIMBERWEB_BROWSER."
    context, requests = browser.new_context(viewport={"width": 1920, "height": 1080}), Counter()
    context.set_default_timeout(120_000)
    page = context.new_page()
    manager.sign_in(page, line.installation, "robot")
    page.close()
    for name in names:
        page = context.new_page()
        page.goto(line.installation.url + PAGES[name])
        page.on("response", lambda response, name=name: requests.update([f"{name} {response.status}"]))
    return page, requests


def report(line, messages):
    """Print the delays, and return the share of boards that had a real decision within the target."""
    decided = {one["board"]: line.delay(one) for one in reversed(messages) if not one["fallback"]}
    delays = np.array([decided.get(name, math.inf) for name in line.imaged_at])
    median, slow, slowest = (1000 * np.percentile(delays, share, method="inverted_cdf") for share in (50, 99, 100))
    within = np.mean(delays <= TARGET_SECONDS)
    print(
        f"median {median:.0f} ms, 99% {slow:.0f} ms, slowest {slowest:.0f} ms; {within:.2%} within {TARGET_SECONDS} s"
    )
    print("fallbacks:", dict(Counter(one["reason"] for one in messages if one["fallback"])) or "none")
    misses = Counter(int(index / line.options.rate) + 1 for index in np.flatnonzero(delays > TARGET_SECONDS))
    print("boards over the target, by minute:", dict(misses) or "none")
    return within


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("incoming", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--training", type=Path, metavar="SOFTWOOD", help="the data set of a training run beside it")
    parser.add_argument("--pages", nargs="*", choices=PAGES, default=["dashboard"], help="that are open meanwhile")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the logs and each board's times")
    add_arguments(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, LiveLine(Path(work), options) as line:
        line.set_up()
        if options.training:
            import_labelled(line, options.training)
        line.start()
        training = options.training and start_training(line, options.minutes)
        page, requests = open_pages(line, options.pages) if options.pages else (None, {})
        processes = {role: line.installation.role(role) for role in _ROLES}
        before = {role: core_seconds(process) for role, process in processes.items()}
        count = round(options.minutes * options.rate)
        print(f"Running {count} boards by {options.channel} and {options.protocol}.", flush=True)
        cameras = threading.Thread(target=line.run, args=[lambda: len(line.imaged_at) >= count], daemon=True)
        cameras.start()
        while cameras.is_alive():
            page.wait_for_timeout(2000) if page else time.sleep(2)
        messages = line.finish()
        if options.keep:
            line.keep(options.keep)
        within, is_sound = report(line, messages), line.check(messages)
        spent = {role: core_seconds(one) - before[role] for role, one in processes.items() if is_running(one)}
        print("core-ms a board:", ", ".join(f"{role} {1000 * value / count:.0f}" for role, value in spent.items()))
        print("requests of the open pages:", dict(requests))
        if training:
            print("the training run", "went on to the end" if is_running(training) else "ENDED EARLY")
        sys.exit(0 if is_sound and within >= 0.99 else 1)


if __name__ == "__main__":
    main()
