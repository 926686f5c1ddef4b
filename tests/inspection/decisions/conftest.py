from datetime import timedelta

import pytest
from django.utils import timezone

from inspection.decisions import sending
from inspection.decisions.record import Passage, expect_decision
from inspection.decisions.status import grades_in_force
from inspection.jobs.queue import enqueue
from inspection.judging.inspecting import HANDLER
from inspection.models import Board, Output
from inspection.vision.classes import SPLIT
from tests.inspection import mill
from tests.machines import NODE_PATTERN, TOPIC, ModbusPlc

REJECT_BIN, FALLBACK_BIN = 8, 9
CLEAR = mill.result()
HOLED = mill.result(mill.finding(SPLIT, 0, 600))


class LiveLine:
    """A line that sends to a stand-in, with a sender that only the test runs."""

    def __init__(self, port, protocol="modbus", **fields):
        self.batch = mill.batch(is_stream=True)
        self.line = self.batch.line
        bins = {grade: number for number, grade in enumerate(grades_in_force(), 1)}
        usual = {"is_on": True, "bins": bins, "reject_bin": REJECT_BIN, "fallback_bin": FALLBACK_BIN}
        usual |= {"topic": TOPIC, "node_pattern": NODE_PATTERN, "deadline_ms": 30_000, "host": "127.0.0.1"}
        self.output = Output.objects.create(line=self.line, protocol=protocol, port=port, **usual | fields)
        self.sender = sending.Sender(self.line.pk)

    def board(self, name, result=None, age_seconds=0, lug=None):
        """A board passes the cameras. With no result, it still waits for its inspection."""
        if result:
            (board,) = mill.store(self.batch, result, time=timezone.now(), name=name)
        else:
            board = Board.objects.create(batch=self.batch, name=name, job=enqueue(HANDLER))
        expect_decision(self.line, name, board, Passage(timezone.now() - timedelta(seconds=age_seconds), lug))
        return Board.objects.get(pk=board.pk)

    def send(self, turns=8):
        for _ in range(turns):
            self.sender.take_turn()

    def run_out_of_time(self):
        self.line.decisions.filter(closed_at=None).update(due_at=timezone.now())

    @property
    def problem(self):
        return Output.objects.get(pk=self.output.pk).problem


@pytest.fixture
def live_line(db, monkeypatch):
    """Makes a `LiveLine`."""
    monkeypatch.setattr(sending, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(sending, "_RETRY_SECONDS", 0)
    made = []
    yield lambda *address, **fields: made.append(LiveLine(*address, **fields)) or made[-1]
    for line in made:
        line.sender.close()


@pytest.fixture
def plc():
    with ModbusPlc() as machine:
        yield machine


@pytest.fixture
def live(live_line, plc):
    return live_line(plc.port)


def told(machine):
    return [(one["sequence"], one["board"], one["reason"]) for one in machine.messages]
