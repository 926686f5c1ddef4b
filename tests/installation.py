"""A real installation in a folder of its own, driven through its command line."""

import atexit
import itertools
import json
import os
import random
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import psutil
import psycopg
from urllib3 import encode_multipart_formdata

ROOT = Path(__file__).parents[1]
_NOT_INHERITED = (
    "DJANGO_SETTINGS_MODULE",
    "TIMBERWEB_PARENT",
    "DATABASE_URL",
    "REDIS_URL",
    "S3_URL",
    "PYTHONDONTWRITEBYTECODE",
)
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_MIGRATED = "timberweb-migrated-"
# No two test processes have a port in common. Chromium refuses 10080.
_OWN_PORTS = range(10_100 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 16, 32_000, 16)
_ports = itertools.cycle(random.SystemRandom().sample(_OWN_PORTS, len(_OWN_PORTS)))


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def free_port():
    """From below the range that the system hands out, so that no outgoing connection takes it in the meantime."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_ports))):
            return port


@cache
def migrated_folder():
    """Migrating takes seconds, so it is done once."""
    folder = Path(tempfile.mkdtemp(prefix=_MIGRATED))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    done = Installation(folder / "data").manage(
        "shell", "-c", "from timberweb.processes import broker; broker.create()"
    )
    assert done.returncode == 0, done.stderr
    return folder / "data"


@cache
def one_grade_folder():
    """The same, with a rule set of one grade in place of the template."""
    folder = migrated_folder().with_name("one-grade")
    shutil.copytree(migrated_folder(), folder)
    Installation(folder).shell(
        "from inspection.judging.rule_sets import save_rules; from tests.one_grade import one_grade_rules; "
        "save_rules(one_grade_rules(), None, RuleSet.objects.create(name='Standard', is_default=True))"
    )
    return folder


class Installation:
    empty_folder = staticmethod(migrated_folder)

    def __init__(self, data, **environment):
        self.data, self.log = data, data.with_suffix(".log")
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        self.environment = inherited | {"TIMBERWEB_DATA": str(data)} | environment
        self.server, self.port = None, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def skip_migrating(self):
        """Unless a test has put something into the folder, or chosen a database server."""
        if not (
            self.data.exists() or self.environment.get("DATABASE_URL") or self.data.parent.name.startswith(_MIGRATED)
        ):
            shutil.copytree(self.empty_folder(), self.data)

    def command(self, *arguments, script="manage.py"):
        return [sys.executable, str(ROOT / script), *map(str, arguments)]

    def manage(self, *arguments):
        self.skip_migrating()
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8", "errors": "replace"}
        return subprocess.run(self.command(*arguments), env=self.environment, **options)

    def shell(self, script):
        """What the script prints."""
        done = self.manage("shell", "--verbosity", "0", "-c", script)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def launch(self, *arguments, script="manage.py", **options):
        self.skip_migrating()
        with self.log.open("a") as log:
            command = self.command("start", "--port", self.port, *arguments, script=script)
            self.server = psutil.Popen(command, env=self.environment, stdout=log, stderr=log, **options)

    def start(self, *arguments, **options):
        self.log.unlink(missing_ok=True)
        self.launch(*arguments, **options)
        wait_for(self.is_ready)

    def is_ready(self):
        assert self.server.poll() is None, self.log.read_text()
        with suppress(OSError), self.open("/healthz"):
            return True
        return False

    def open(self, address, **request):
        return _DIRECT.open(urllib.request.Request(self.url + address, **request), timeout=90)

    def post(self, token, files):
        """One board, through the API. Returns the status and the answer."""
        body, kind = encode_multipart_formdata([("images", file) for file in files.items()])
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
        with self.open("/api/v1/boards", data=body, headers=headers) as response:
            return response.status, json.load(response)

    def set_up_line(self, folder=None, images_per_face=3):
        """A line for boards with two faces, perhaps with a watched folder. Returns a token for the API."""
        places = [[face, n] for face in ("top", "bottom") for n in range(1, images_per_face + 1)]
        script = f"""if True:
            from inspection.models import Line, User, Watch
            from inspection.accounts.tokens import create_token
            line = Line.objects.create(name="Line 1", mm_per_px_along=0.686, mm_per_px_across=0.2745, places={places})
            if folder := {str(folder or "")!r}:
                Watch.objects.create(line=line, folder=folder)
            print(create_token("test", User.objects.create_user("robot", password="spruce and pine")))
        """
        return self.shell(script)

    def first_account_link(self):
        return re.search(r"http://\S+/first-account/\S+", self.log.read_text())[0]

    def processes(self):
        return [self.server, *self.server.children(recursive=True)]

    def role(self, name):
        return [process for process in self.processes() if is_running(process) and name in process.cmdline()][-1]

    def database(self, file="timberweb.sqlite3", seconds=60):
        url = self.environment.get("DATABASE_URL")
        return closing(psycopg.connect(url, autocommit=True) if url else sqlite3.connect(self.data / file, seconds))

    def query(self, sql, *place, **options):
        """Straight to its database, which is much quicker than a command."""
        with self.database(*place, **options) as database:
            rows = database.execute(sql).fetchall()
            database.commit()
        return rows

    def results(self):
        file = self.data.with_suffix(".json")
        assert self.manage("export_results", "--json", file).returncode == 0
        return json.loads(file.read_text())

    def kill(self):
        if self.server and self.server.poll() is None:
            for process in self.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.server.wait()
