"""Run each role as a child process, restart one that dies, and leave none behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from .data_folder import DATA_DIR

_PARENT = "TIMBERWEB_PARENT"
_GRACE_SECONDS = 2.0
_MAX_PAUSE_SECONDS = 30.0


def supervise(roles: Mapping[str, Sequence[str]]) -> None:
    """`roles` gives each role's command-line arguments. Returns on Ctrl-C or a request to terminate."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    threads = [threading.Thread(target=_keep_running, args=(*role, stopping)) for role in roles.items()]
    for thread in threads:
        thread.start()
    while not stopping.is_set():
        time.sleep(0.1)  # on Windows, Ctrl-C interrupts a sleep but not a wait
    for thread in threads:
        thread.join()


def exit_with_parent() -> None:
    """A parent that is killed cannot stop its children, so they watch it. Jobs survive any abrupt end."""

    def watch(pid: int) -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    if pid := os.environ.get(_PARENT):
        threading.Thread(target=watch, args=(int(pid),), name="parent watch", daemon=True).start()


def _keep_running(role: str, arguments: Sequence[str], stopping: threading.Event) -> None:
    environment = os.environ | {_PARENT: str(os.getpid()), "TIMBERWEB_DATA": str(DATA_DIR)}
    # The folder that holds this package, so that children find it wherever the command was given.
    root = Path(__file__).resolve().parents[1]
    pause = 0.5
    while not stopping.is_set():
        started = time.monotonic()
        child = subprocess.Popen([sys.executable, "-m", "timberweb", *arguments], env=environment, cwd=root)
        while child.poll() is None and not stopping.wait(0.2):
            pass
        if stopping.wait(0.2):
            _stop(child)
            return
        pause = 1.0 if time.monotonic() - started > 60 else min(2 * pause, _MAX_PAUSE_SECONDS)
        print(
            f"The {role} process ended with status {child.returncode}; restarting it in {pause:.0f} s.", file=sys.stderr
        )
        stopping.wait(pause)


def _stop(child: "subprocess.Popen[bytes]") -> None:
    child.terminate()
    try:
        child.wait(_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
