"""Run each role as a child process, restart one that dies, and leave none behind."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence

from .children import start_command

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


def _keep_running(role: str, arguments: Sequence[str], stopping: threading.Event) -> None:
    pause = 0.5
    while not stopping.is_set():
        started = time.monotonic()
        child = start_command(arguments)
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
