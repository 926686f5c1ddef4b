"""A real installation whose line runs at a steady pace and sends to a stand-in, for the benchmarks of decisions."""

import json
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import psutil

from tests.installation import ROOT, Installation, free_port, wait_for
from tests.machines import MACHINES, NODE_PATTERN, TOPIC, Mosquitto

CHANNELS = "folder", "API"
_BOARDS_IN_FOLDER = 500  # where files are kept, the cameras then begin a new subfolder, as docs/decisions.md advises
_POSTERS = 8
_STEPS = """
    SELECT d.board_name, d.imaged_at, (SELECT min(stored_at) FROM inspection_image WHERE board_id = d.board_id),
        (SELECT min(created_at) FROM inspection_inspection WHERE board_id = d.board_id), d.closed_at
    FROM inspection_decision d ORDER BY d.id
"""
_SET_UP = """if True:
    from django.utils import timezone
    from inspection.decisions.status import grades_in_force
    from inspection.models import Line, Output, Watch
    Watch.objects.update(delete_taken={deletes})
    Line.objects.update(confirmed_at=timezone.now())
    bins = {{grade: number for number, grade in enumerate(grades_in_force(), 1)}}
    Output.objects.create(line=Line.objects.get(), is_on=True, bins=bins, reject_bin=8, fallback_bin=9, **{fields!r})
"""


def add_arguments(parser):
    parser.add_argument("--channel", choices=CHANNELS, default="folder")
    parser.add_argument("--keeps-files", action="store_true", help="the watcher deletes no image that it has stored")
    parser.add_argument("--protocol", choices=MACHINES, default="mqtt")
    parser.add_argument("--confirms", action="store_true", help="the machine confirms each message")
    parser.add_argument("--rate", type=float, default=170, help="boards a minute")
    parser.add_argument("--deadline-ms", type=int, default=1000)
    parser.add_argument("--expiry-seconds", type=int, default=60, help="after which a board has left the line")


class MachineProcess:
    """A stand-in in a process of its own, whose log outlives it."""

    def __init__(self, work, protocol, port, confirms):
        self.log, self.process = work / "machine.jsonl", None
        self.log.touch()
        self.arguments = [protocol, str(port), str(self.log), *(["--confirms"] if confirms else [])]

    def start(self):
        command = [sys.executable, "-m", "tests.machines", *self.arguments]
        self.process = psutil.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdout.readline() == b"ready\n"

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    @property
    def messages(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


class LiveLine(ExitStack):
    """The installation, its machine and its cameras. `imaged_at` has the time of each board's last image."""

    def __init__(self, work, options):
        super().__init__()
        self.work, self.options, self.imaged_at, self.errors = work, options, {}, []
        self.loses_a_face = threading.Event()  # while it is set, one camera is dead
        self.installation = Installation(work / "data")
        self.broker = Mosquitto(work / "broker") if options.protocol == "mqtt" else None
        self.port = self.broker.port if self.broker else free_port()
        self.machine = MachineProcess(work, options.protocol, self.port, options.confirms)
        files = sorted(options.incoming.glob("*.jpg"))
        self._pictures = [(file.name.split("_", 1)[1], file.read_bytes()) for file in files]

    def set_up(self):
        options = self.options
        self.push(self.installation)
        for part in filter(None, (self.broker, self.machine)):
            self.callback(part.kill)
            part.start()
        (self.work / "watched").mkdir()
        self.token = self.installation.set_up_line(self.work / "watched" if options.channel == "folder" else None)
        fields = {"protocol": options.protocol, "host": "127.0.0.1", "port": self.port, "topic": TOPIC}
        fields |= {"node_pattern": NODE_PATTERN, "is_confirmed": options.confirms, "deadline_ms": options.deadline_ms}
        fields["expiry_seconds"] = options.expiry_seconds
        self.installation.shell(_SET_UP.format(fields=fields, deletes=not options.keeps_files))

    def start(self):
        self.installation.launch()
        wait_for(self.installation.is_ready, 300)
        roles = "SELECT count(*) FROM inspection_heartbeat WHERE role IN ('worker', 'watcher', 'sender')"
        wait_for(lambda: self.installation.query(roles) == [(3,)], 300)
        worker = self.installation.role("worker")
        wait_for(lambda: worker.cpu_percent(1) < 15, 300)  # it has loaded its model

    def run(self, is_over):
        """Photograph boards at the line's pace, whatever becomes of them, until `is_over` says so."""
        started, first = time.monotonic(), len(self.imaged_at)
        with ThreadPoolExecutor(_POSTERS) as posters:
            while not is_over():
                number = len(self.imaged_at)
                time.sleep(max(0, started + (number - first) * 60 / self.options.rate - time.monotonic()))
                name, files = f"B{number + 1}", self._files(number)
                if self.options.channel == "folder":
                    self._write(number, files)
                self.imaged_at[name] = time.time()
                if self.options.channel == "API":
                    posters.submit(self._post, files)

    def _files(self, number):
        """Each copy of a real board ends in bytes of its own, or it would be taken for a frozen camera's."""
        pictures = self._pictures[6 * number % len(self._pictures) :][:6]
        if self.loses_a_face.is_set():
            pictures = [(name, data) for name, data in pictures if name.startswith("top")]
        return {f"B{number + 1}_{name}": data + f"copy {number}".encode() for name, data in pictures}

    def _write(self, number, files):
        folder = self.work / "watched" / (str(number // _BOARDS_IN_FOLDER) if self.options.keeps_files else "")
        folder.mkdir(exist_ok=True)
        for name, data in files.items():
            (folder / name).write_bytes(data)

    def _post(self, files):
        try:
            self.installation.post(self.token, files)
        except OSError as error:
            self.errors.append(error)

    def finish(self):
        """Wait for the last boards' messages, and return all that the machine was given."""
        until = time.monotonic() + 30
        while time.monotonic() < until and len({one["board"] for one in self.machine.messages}) < len(self.imaged_at):
            time.sleep(0.5)
        time.sleep(1)  # for any repeat
        return self.machine.messages

    def check(self, messages):
        """Print whether each board had one message, in order and never late as if on time. Returns whether so."""
        names = [message["board"] for message in messages]
        numbers = [int(name[1:]) for name in names]
        faults = {
            "without a message": len(self.imaged_at.keys() - set(names)),
            "second messages": len(names) - len(set(names)),
            "out of order": sum(one > two for one, two in pairwise(numbers)),
            "late as if on time": sum(
                not message["fallback"] and self.delay(message) > self.options.deadline_ms / 1000
                for message in messages
            ),
            "posts that failed": len(self.errors),
        }
        print(f"{len(self.imaged_at)} boards:", ", ".join(f"{count} {fault}" for fault, count in faults.items()))
        return not any(faults.values())

    def keep(self, folder):
        """Save the logs, and the times at which each board was imaged, stored, judged and sent."""
        folder.mkdir(parents=True, exist_ok=True)
        for log in (self.installation.log, self.machine.log):
            shutil.copy(log, folder)
        (folder / "imaged.json").write_text(json.dumps(self.imaged_at))
        (folder / "steps.json").write_text(json.dumps(self.installation.query(_STEPS)))

    def delay(self, message):
        return message["at"] - self.imaged_at[message["board"]]
