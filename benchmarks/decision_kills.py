"""Kill each part of a running line in turn, and count what its machine was told.

python -m benchmarks.decision_kills INCOMING [--protocol mqtt] [--channel folder] [--rate 170] [--confirms]

The broker and the stand-in are killed and started again after a few seconds. One camera stops for as long. The worker,
the watcher and the sender are killed, and Timberweb restarts them. It exits with 1 unless every board had exactly one
message, in order, and no decision came after its deadline.
"""

import argparse
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from tests.installation import wait_for

from .live_line import LiveLine, add_arguments

PARTS = "broker", "machine", "camera", "worker", "watcher", "sender"


def kill(line, part):
    """Kill a part, and leave it dead for long enough that two boards miss their deadline."""
    seconds = line.options.deadline_ms / 1000 + 2 * 60 / line.options.rate + 1
    if part in ("broker", "machine"):
        getattr(line, part).kill()
        time.sleep(seconds)
        getattr(line, part).start()
    elif part == "camera":
        line.loses_a_face.set()
        time.sleep(seconds)
        line.loses_a_face.clear()
    else:
        line.installation.role(part).kill()
        time.sleep(seconds)


def wait_until_it_decides(line):
    """Wait for two real decisions about boards that come from now on."""
    now = time.time()
    wait_for(
        lambda: sum(not one["fallback"] and line.imaged_at[one["board"]] > now for one in line.machine.messages) > 1,
        300,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("incoming", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    add_arguments(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, LiveLine(Path(work), options) as line:
        line.set_up()
        line.start()
        over, stages = threading.Event(), {}
        cameras = threading.Thread(target=line.run, args=[over.is_set])
        cameras.start()
        try:
            wait_until_it_decides(line)
            for part in options.parts:
                if part != "broker" or line.broker:
                    killed_at = time.time()
                    kill(line, part)
                    wait_until_it_decides(line)
                    stages[part] = killed_at, time.time()
                    print(f"It decides again after the {part} was killed.", flush=True)
        finally:
            over.set()
            cameras.join()
        messages = line.finish()
        for part, (start, end) in stages.items():
            own = Counter(one["reason"] or "decided" for one in messages if start <= line.imaged_at[one["board"]] < end)
            print(f"{part:8} deciding again after {end - start:3.0f} s:", *(f" {n} {kind}" for kind, n in own.items()))
        sys.exit(0 if line.check(messages) else 1)


if __name__ == "__main__":
    main()
