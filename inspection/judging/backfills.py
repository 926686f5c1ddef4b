"""Bring summaries up to date after an upgrade or a change of prices, rollers or classes, a slice at a time."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from django.db import transaction
from django.db.models import Max, QuerySet

from inspection.grading.verdict import judge
from inspection.jobs.slices import giving_way
from inspection.mill.classes import defect_classes
from inspection.models import Backfill, Board, Mark, Roller, RuleSetVersion, Summary, Verdict

from .summaries import counted_prices, marked_findings, matching, summarise, worth

Kind = Backfill.Kind


@transaction.atomic
def start_backfill(kind: Backfill.Kind) -> None:
    """Bring the newest boards up to date at once, and leave the rest to a worker."""
    newest = Board.with_deleted.aggregate(newest=Max("id"))["newest"] or 0
    Backfill.objects.update_or_create(kind=kind, defaults={"up_to": newest})
    _advance(kind)


def go_on() -> bool:
    """Do one slice of each backfill, rest for as long so that inspection keeps up, and return whether there was any."""
    kinds, started = list(Backfill.objects.values_list("kind", flat=True)), time.thread_time()
    for kind in kinds:
        with giving_way():
            _advance(Kind(kind))
    time.sleep(time.thread_time() - started)
    return bool(kinds)


@transaction.atomic
def _advance(kind: Backfill.Kind) -> None:
    if (task := Backfill.objects.select_for_update().filter(kind=kind).first()) is None:
        return
    work, size = _WORK[kind]
    ids = list(Board.with_deleted.filter(pk__lte=task.up_to).order_by("-id").values_list("pk", flat=True)[: size + 1])
    below = ids[size] if len(ids) > size else 0
    work(Board.with_deleted.filter(pk__gt=below, pk__lte=task.up_to).order_by("id"))
    if below:
        Backfill.objects.filter(kind=kind).update(up_to=below)
    else:
        task.delete()


def _summarise(boards: QuerySet[Board]) -> None:
    """Give a summary to each board that has none.

    Verdicts from before summaries also lack the finding that decided them.
    """
    classes = defect_classes()
    lacking = boards.filter(summary=None).exclude(verdict=None).select_for_update(of=["self"])
    for board in lacking.select_related("batch", "verdict__inspection", "verdict__rules"):
        verdict = board.verdict
        assert verdict
        result = verdict.result
        if verdict.faults and not verdict.override_id:
            again = judge(result, verdict.rules.value, classes)
            verdict.rule, verdict.decider = again.rule, again.decider
            Verdict.objects.filter(pk=verdict.pk).update(rule=again.rule, decider=again.decider)
        summarise(board, verdict, result, classes)


def _mark_again(boards: QuerySet[Board]) -> None:
    """Store other marks for the boards that should have others. Most keep theirs, and so do their sums."""
    classes, stored = defect_classes(), defaultdict(set)
    done = list(boards.exclude(verdict=None).select_for_update(of=["self"]).values_list("pk", flat=True))
    for pk, index in Mark.objects.filter(board__in=done).values_list("board", "index"):
        stored[pk].add(index)
    for board in boards.filter(pk__in=done).select_related("verdict__inspection"):
        verdict = board.verdict
        assert verdict
        if marked_findings(verdict, verdict.result, classes) != stored[board.pk]:
            summarise(board, verdict, verdict.result, classes)


def _work_out_costs(boards: QuerySet[Board]) -> None:
    """Summarise the boards whose costs are missing, or were worked out at other prices."""
    classes = defect_classes()
    lacking = boards.filter(summary__isnull=False, summary__costs__isnull=True).select_for_update(of=["self"])
    for board in lacking.select_related("batch", "verdict__inspection", "verdict__rules"):
        if board.verdict:
            summarise(board, board.verdict, board.verdict.result, classes)


def _reprice(boards: QuerySet[Board]) -> None:
    versions = cache(lambda pk: counted_prices(RuleSetVersion.objects.get(pk=pk)))
    changes = defaultdict(list)
    rows = Summary.objects.filter(board__in=boards).select_for_update(of=["self"])
    for pk, rules, length_mm, lost_mm, *old in rows.values_list("pk", "rules", "length_mm", "lost_mm", *_PRICED):
        if (new := worth(versions(rules), length_mm, lost_mm)) != tuple(old):
            changes[new].append(pk)
    for new, ids in changes.items():
        Summary.objects.filter(pk__in=ids).update(**dict(zip(_PRICED, new, strict=True)))


def _match_again(boards: QuerySet[Board]) -> None:
    rollers = cache(lambda line: [roller.shape for roller in Roller.objects.filter(line=line)])
    marked = Mark.objects.filter(board__in=boards).exclude(pitch_mm=None)
    owners = boards.only("captured_at", "batch__line").select_related("batch").in_bulk()
    changes = defaultdict(list)
    for mark in marked:
        mark.board = owners[mark.board_id]
        if (new := matching(mark, rollers(mark.board.batch.line_id))) != mark.rollers:
            changes[new].append(mark.pk)
    for new, ids in changes.items():
        Mark.objects.filter(pk__in=ids).update(rollers=new)


_PRICED = "sound_worth", "lost_worth", "per_cubic_metre"
# For each kind, what to do with a slice, and how many boards a slice has.
_WORK: dict[Backfill.Kind, tuple[Callable[[QuerySet[Board]], None], int]] = {
    Kind.SUMMARIES: (_summarise, 15),
    Kind.CLASSES: (_mark_again, 15),
    Kind.COSTS: (_work_out_costs, 15),
    Kind.PRICES: (_reprice, 5000),
    Kind.ROLLERS: (_match_again, 1500),
}
