"""Say how a line's decisions are going, in the same words on every page."""

from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from inspection.jobs import clock
from inspection.judging.rule_sets import default_rule_set
from inspection.models import Decision, Output, RuleSet

from .sending import HOLD_TIME

RECENT_MINUTES = 10
_SLOWEST_SHARE = 0.01


@dataclass(frozen=True)
class RecentDecisions:
    """What became of the last minutes' boards. The delays are None if no message was sent."""

    sent: int
    fallbacks: int
    unsent: int
    median_ms: float | None
    slow_ms: int | None  # that 99% kept within


def trouble_of(output: Output) -> str:
    """Say why the machine gets no decisions although they are switched on, or return nothing if it does."""
    if not output.is_on:
        return ""
    if output.seen_at is None or abs(clock.now() - output.seen_at) > HOLD_TIME:
        return "Timberweb's sender is not running."
    return output.problem


def grades_in_force() -> list[str]:
    """Return the grades that a new board can get, those of the default rule set first."""
    rule_sets = default_rule_set(), *RuleSet.objects.filter(is_default=False)
    return list(dict.fromkeys(grade.name for rule_set in rule_sets for grade in rule_set.newest.value.grades))


def recent_decisions(output: Output) -> RecentDecisions:
    """Count the boards of the last minutes by what their machine was told, and how soon."""
    rows = Decision.objects.filter(line=output.line_id, closed_at__gt=clock.now() - timedelta(minutes=RECENT_MINUTES))
    boards = list(rows.exclude(fallback=Decision.Fallback.TEST).only("state", "fallback", "imaged_at", "closed_at"))
    sent = [one for one in boards if one.state == Decision.State.SENT]
    delays = sorted(one.delay_ms or 0 for one in sent)
    return RecentDecisions(
        len(sent),
        sum(1 for one in sent if one.fallback),
        len(boards) - len(sent),
        median(delays) if delays else None,
        delays[-1 - int(_SLOWEST_SHARE * len(delays))] if delays else None,
    )
