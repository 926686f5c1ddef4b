"""The checklist of a new installation ticks itself off."""

from dataclasses import replace

from django.utils import timezone

from inspection.intake.first_day import SHOWN_FOR, first_day_steps
from inspection.judging.rule_sets import default_rule_set, save_rules
from inspection.models import Audit, Batch, User
from tests.inspection.mill import batch, result, store


def done():
    return [step.is_done for step in first_day_steps()]


def test_each_step_is_ticked_when_it_has_been_done(manager):
    assert "0 of 5 done" in manager.get("/", follow=True).text
    (board,) = store(batch(), result())
    assert done() == [True, True, False, False, False]
    rules, user = default_rule_set().newest.value, User.objects.get()
    save_rules(replace(rules, per_cubic_metre=not rules.per_cubic_metre), user)
    assert not done()[2]  # the template's prices are not the mill's
    save_rules(replace(rules, currency="€"), user)
    board.batch.line.rollers.create(name="Infeed", diameter_mm=158, teeth=36)
    audit = Audit.objects.create(board=board)
    assert "4 of 5 done" in manager.get("/").text
    audit.done_at = timezone.now()
    audit.save()
    assert "Your first day" not in manager.get("/").text


def test_the_cameras_are_not_set_up_until_it_is_known_how_the_faces_lie(db):
    (board,) = store(batch(), result())
    for face in ("top", "bottom"):
        board.images.create(batch=board.batch, face=face)
    camera = first_day_steps()[1]
    assert (camera.is_done, camera.url) == (False, board.batch.get_absolute_url())


def test_nothing_of_the_demo_counts(db):
    (board,) = store(batch(synthetic=True), result())
    board.batch.line.rollers.create(name="Infeed", diameter_mm=158, teeth=36)
    Audit.objects.create(board=board, done_at=timezone.now())
    assert done() == [False] * 5


def test_a_mill_that_skips_a_step_is_left_in_peace(db):
    store(batch(), result())
    Batch.objects.update(created_at=timezone.now() - SHOWN_FOR)
    assert first_day_steps() == []
