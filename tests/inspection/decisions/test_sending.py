"""Each live board has one decision or one fallback, in order, and a late decision is never sent."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from inspection.decisions import sending
from inspection.decisions.record import prune_decisions, switch_off
from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import default_rule_set, save_rules
from inspection.judging.verdicts import override_verdict
from inspection.models import Decision, Output, User
from inspection.vision.classes import SPLIT
from tests.inspection import mill

from .conftest import CLEAR, FALLBACK_BIN, REJECT_BIN, told


def test_a_board_waits_for_the_one_before_it_until_that_has_had_its_fallback(live, plc):
    live.board("B1")
    live.board("B2", CLEAR)
    live.send()
    assert plc.messages == []
    Decision.objects.filter(board_name="B1").update(due_at=timezone.now())
    live.send()
    assert told(plc) == [(1, "B1", "late"), (2, "B2", None)]


@pytest.mark.parametrize("age_seconds", [31, -10], ids=["slow", "clock set back"])
def test_a_verdict_that_is_there_but_late_is_not_sent(live, plc, age_seconds):
    live.board("B1", CLEAR)
    age = timedelta(seconds=age_seconds)
    Decision.objects.update(imaged_at=F("imaged_at") - age, due_at=F("due_at") - age)
    live.send()
    assert [(one["grade"], one["cuts"], one["bin"]) for one in plc.messages] == [(None, [], FALLBACK_BIN)]


def test_a_decision_that_becomes_late_while_it_is_stored_goes_as_a_fallback(live, plc, monkeypatch):
    def slowly(decision, output, content_of=sending.content_of):
        content = content_of(decision, output)
        decision.due_at = timezone.now()
        live.run_out_of_time()
        return content

    monkeypatch.setattr(sending, "content_of", slowly)
    live.board("B1", CLEAR)
    live.send()
    assert told(plc) == [(1, "B1", "late")]


def test_each_kind_of_board_has_its_bin(live, plc):
    save_rules(replace(TEMPLATE, cuts_in_two=True, divert_under_width_mm=5), None, default_rule_set())
    Output.objects.update(diverted_bin=7, bins={"G2-0": 11, "G2-4": 15})
    live.board("two", mill.result(mill.finding(SPLIT, 2200, 2400), mill.marks(2500, 4800, strength=9)))
    live.board("rejected", mill.result(mill.finding(SPLIT, 0, 4800)))
    live.board("no bin", mill.result(mill.marks(0, 4800, strength=3.2)))
    live.batch = mill.batch(is_stream=True, width_mm=158)
    live.board("narrow", CLEAR)
    live.send()
    assert [one["bin"] for one in plc.messages] == [11, REJECT_BIN, FALLBACK_BIN, 7]
    assert [cut["bin"] for cut in plc.messages[0]["cuts"]] == [11, 15]
    assert [one["reason"] for one in plc.messages] == [None, None, "no_bin", None]


def test_a_persons_verdict_never_reaches_the_machine(live, plc):
    override_verdict(live.board("B1", CLEAR), User.objects.create(username="maija"), "reject", "Seen", None)
    live.send()
    assert [one["grade"] for one in plc.messages] == ["G2-0"]


def test_a_sender_that_dies_after_sending_is_followed_by_one_that_does_not_repeat(live, plc, monkeypatch):
    live.board("B1", CLEAR)
    monkeypatch.setattr(live.sender, "_note_sent", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        live.send()
    live.run_out_of_time()
    live.board("B2", CLEAR)
    live.sender = sending.Sender(live.line.pk)
    live.send()
    assert told(plc) == [(1, "B1", None)]  # the first may still be alive
    Output.objects.update(seen_at=timezone.now() - sending.HOLD_TIME)
    live.send()
    assert told(plc) == [(1, "B1", None), (2, "B2", None)]
    assert list(Decision.objects.values_list("state", "fallback")) == [("sent", 0)] * 2


def test_after_an_outage_only_the_boards_that_are_still_on_the_line_are_sent(live, plc):
    live.send()
    plc.stop()
    for name in ("gone", "late"):
        live.board(name, CLEAR)
    live.send(3)
    assert "cannot be reached" in live.problem
    live.run_out_of_time()
    Decision.objects.filter(board_name="gone").update(expires_at=timezone.now())
    plc.start()
    live.send()
    assert told(plc) == [(2, "late", "late")]
    assert Decision.objects.get(board_name="gone").state == Decision.State.UNDELIVERED


def test_no_message_overwrites_one_that_the_machine_has_not_confirmed(live, plc, monkeypatch):
    monkeypatch.setattr(sending, "_CONFIRMATION_TIME", timedelta())
    Output.objects.update(is_confirmed=True)
    live.board("B1", CLEAR)
    live.board("B2", CLEAR)
    live.send(4)
    assert ({one["board"] for one in plc.messages}, "does not confirm" in live.problem) == ({"B1"}, True)


def test_a_decision_that_is_not_confirmed_by_its_deadline_is_overwritten_at_once(live, plc, monkeypatch):
    monkeypatch.setattr(sending, "_CONFIRMATION_TIME", timedelta())
    Output.objects.update(is_confirmed=True)
    live.board("B1", CLEAR)
    live.send(2)
    live.run_out_of_time()
    live.send(1)
    assert told(plc) == [(1, "B1", None), (1, "B1", "late")]


def test_what_waits_when_decisions_are_switched_off_is_never_sent(live, plc):
    live.board("B1", CLEAR)
    switch_off(Output.objects.all())
    live.board("B2", CLEAR)
    live.send()
    assert plc.heartbeats == []
    Output.objects.update(is_on=True)
    live.send()
    assert (plc.messages, plc.heartbeats[0], Decision.objects.get().state) == ([], 1, "off")


def test_the_record_is_pruned_and_the_numbers_go_on(live, plc):
    for name in ("B1", "B2"):
        live.board(name, CLEAR)
    live.send()
    prune_decisions()
    assert Decision.objects.count() == 2
    Decision.objects.update(closed_at=timezone.now() - timedelta(days=15))
    prune_decisions()
    live.board("B3", CLEAR)
    assert list(Decision.objects.order_by("id").values_list("sequence", flat=True)) == [2, 3]
