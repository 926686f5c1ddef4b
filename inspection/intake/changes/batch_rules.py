"""Apply a rule set to batches whose boards have already been judged."""

from collections.abc import Iterable

from django.db import transaction

from inspection.intake.new_boards import lock
from inspection.judging.inspecting import queue_for_judging
from inspection.judging.rule_sets import rule_sets_by_goods
from inspection.models import Batch, RuleSet

from .pending_changes import Step, boards_of, catch_up, newest_board_id, schedule


def apply_rule_set(rule_set: RuleSet, batches: Iterable[Batch]) -> None:
    """Have the batches judged again by the set's newest version, from their stored findings.

    A batch whose goods have another set keeps this one from now on.
    """
    for batch in batches:
        with transaction.atomic():
            lock(batch.line)  # a board that arrived meanwhile would keep the old rules
            batch.chosen_rules = None
            if rule_sets_by_goods()(batch) != rule_set:
                batch.chosen_rules = rule_set
            batch.save(update_fields=["chosen_rules"])
            schedule(APPLY_RULES, batch, last_id=newest_board_id(), rules=str(rule_set.newest))
        catch_up(batch)


APPLY_RULES = Step(
    "apply rules",
    lambda change, boards: queue_for_judging(boards),
    lambda change: boards_of(change).filter(pk__lte=change.arguments["last_id"]),
)
STEPS = (APPLY_RULES,)
