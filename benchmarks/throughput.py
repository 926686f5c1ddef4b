"""Boards a minute from the watched folder and the API to a stored verdict, against `inspect` on the same cores.

python -m benchmarks.throughput INCOMING [--boards 300] [--set-ups embedded servers s3] [--doors folder API]

"servers" is PostgreSQL and Redis, and "s3" adds SeaweedFS. They and the posting client share the cores. Each time runs
to the last verdict, less that of a run of six boards, which leaves out the start of `inspect` and the second for which
a watched file must be unchanged.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.installation import Installation
from tests.servers import Servers

from .measuring import SCALE, by_board, copy_boards, wait_for_verdicts

SET_UPS, DOORS = ("embedded", "servers", "s3"), ("folder", "API")
_FEW = 6
_SENDERS = 2


def core_seconds(process, with_children=True):
    total = sum(process.cpu_times()[: 4 if with_children else 2])
    for child in process.children() if with_children else ():
        with suppress(psutil.NoSuchProcess):
            total += core_seconds(child)
    return total


def report(name, boards, seconds, spent, against=None):
    share = f"{against / seconds:4.0%}" if against else ""
    costs = ", ".join(f"{part} {1000 * value / boards:.0f}" for part, value in spent.items() if value > boards / 2000)
    print(f"{name:18}{60 * boards / seconds:5.0f} boards a minute {share:4}  core-ms a board: {costs}", flush=True)


def time_inspect(options, work):
    def run(count):
        folder = copy_boards(options.incoming, work / f"inspect{count}", count)
        command = Installation(work / "none").command("inspect", folder, *SCALE, "--json", work / "out.json")
        start, before = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start, sum(os.times()[2:4]) - before

    few, many = run(_FEW), run(_FEW + options.boards)
    report("inspect", options.boards, many[0] - few[0], {"inspect": many[1] - few[1]})
    return many[0] - few[0]


def send(installation, token, door, folder):
    def post(files):
        return installation.post(token, {file.name: file.read_bytes() for file in files})[0]

    if door == "folder":
        folder.rename(folder.with_name("watched") / folder.name)
        return
    with ThreadPoolExecutor(_SENDERS) as senders:
        assert set(senders.map(post, by_board(folder))) <= {201, 202}


def time_doors(options, set_up, against):
    with ExitStack() as stack:
        work, environment, servers = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}, ()
        if set_up != "embedded":
            running = stack.enter_context(Servers(work, durable=True))
            environment, servers = running.new_environment(), running.all
            if set_up == "servers":
                del environment["S3_URL"]
                running.s3.kill()
                servers = running.postgres, running.redis
        installation = stack.enter_context(Installation(work / "data", **environment))
        (work / "watched").mkdir()
        token, total = installation.set_up_line(work / "watched"), 0
        installation.start()
        processes = {role: installation.role(role) for role in ("worker", "web", "watcher", "trainer")}
        processes |= {type(server).__name__: server.process for server in servers}

        def spent():
            seconds = {name: core_seconds(process) for name, process in processes.items()}
            idle = psutil.cpu_times().idle + psutil.cpu_times().iowait
            return Counter(seconds | {"client": core_seconds(psutil.Process(), False), "idle": idle})

        for door in options.doors:
            runs = []
            for count in (_FEW, _FEW, _FEW + options.boards):  # the first warms up
                folder = copy_boards(options.incoming, work / f"from{total}", count, first=total)
                os.sync()
                start, before = time.perf_counter(), spent()
                send(installation, token, door, folder)
                wait_for_verdicts(installation, total := total + count)
                runs.append((time.perf_counter() - start, spent() - before))
            _, few, many = runs
            report(f"{set_up}, {door}", options.boards, many[0] - few[0], many[1] - few[1], against)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("incoming", type=Path)
    parser.add_argument("--boards", type=int, default=300)
    parser.add_argument("--set-ups", nargs="+", choices=SET_UPS, default=SET_UPS)
    parser.add_argument("--doors", nargs="+", choices=DOORS, default=DOORS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        against = time_inspect(options, Path(work))
    for set_up in options.set_ups:
        time_doors(options, set_up, against)


if __name__ == "__main__":
    main()
