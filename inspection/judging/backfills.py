"""Bring summaries up to date after an upgrade or a change of prices, rollers or classes, a slice at a time."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from django.db import transaction
from django.db.models import Max, QuerySet
from more_itertools import map_reduce

from inspection.grading.rule_files import ONLY_GRADE
from inspection.grading.true_costs import valuation_of
from inspection.grading.verdict import judge
from inspection.jobs.slices import giving_way
from inspection.mill.classes import defect_classes
from inspection.models import Backfill, Board, Mark, Roller, RuleSetVersion, Summary, Verdict

from .marks import by_source, matching
from .summaries import Pricing, marked_findings, summarise

Kind = Backfill.Kind

_COSTED_AT_ONCE = 20
_PRICED = "sound_worth", "lost_worth", "per_cubic_metre", "lost_share", "pieces", "costed_by"


@transaction.atomic
def start_backfill(kind: Backfill.Kind) -> None:
    """Bring the newest boards up to date at once, and leave the rest to a worker."""
    newest = Board.with_deleted.aggregate(newest=Max("id"))["newest"] or 0
    Backfill.objects.update_or_create(kind=kind, defaults={"up_to": newest})
    _advance(kind)
    if kind in (Kind.PRICES, Kind.ROLLERS):
        _advance(Kind.COSTS)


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
    below = work(Board.with_deleted.filter(pk__gt=below, pk__lte=task.up_to).order_by("id")) or below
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
    for board in boards.filter(pk__in=done).select_related("batch", "verdict__inspection"):
        verdict = board.verdict
        assert verdict
        if marked_findings(board, verdict, verdict.result, classes) != stored[board.pk]:
            summarise(board, verdict, verdict.result, classes)


def _work_out_costs(boards: QuerySet[Board]) -> int | None:
    """Summarise the newest few boards whose costs wait. If there are more, return the id to go on from."""
    waiting = boards.filter(summary__isnull=False, summary__costed_by=None).exclude(verdict=None)
    ids = list(waiting.order_by("-id").values_list("pk", flat=True)[: _COSTED_AT_ONCE + 1])
    locked = list(
        boards.filter(pk__in=ids[:_COSTED_AT_ONCE]).select_for_update(of=["self"]).values_list("pk", flat=True)
    )
    classes, versions = defect_classes(), cache(lambda pk: RuleSetVersion.objects.get(pk=pk))
    for board in boards.filter(pk__in=locked).select_related("batch", "verdict__inspection"):
        if verdict := board.verdict:
            verdict.rules = versions(verdict.rules_id)
            summarise(board, verdict, verdict.result, classes)
    return ids[-1] if len(ids) > _COSTED_AT_ONCE else None


def _reopen_costs(boards: QuerySet[Board]) -> None:
    """Have a worker look for waiting costs among these boards too. Call this before locking their summaries."""
    newest = boards.aggregate(newest=Max("id"))["newest"] or 0
    task, _ = Backfill.objects.select_for_update().get_or_create(kind=Kind.COSTS, defaults={"up_to": newest})
    Backfill.objects.filter(pk=task.pk, up_to__lt=newest).update(up_to=newest)


def _reprice(boards: QuerySet[Board]) -> None:
    """Value the boards by their price lists. Their costs take longer, as they must be graded again, and follow."""
    _reopen_costs(boards)
    pricings, changed = cache(lambda pk: Pricing(RuleSetVersion.objects.get(pk=pk))), []
    for summary in Summary.objects.filter(board__in=boards, length_mm__gt=0).select_for_update(of=["self"]):
        before = [getattr(summary, name) for name in _PRICED]
        _revalue(summary, pricings(summary.rules_id))
        if [getattr(summary, name) for name in _PRICED] != before:
            changed.append(summary)
    Summary.objects.bulk_create(changed, update_conflicts=True, unique_fields=["board"], update_fields=_PRICED)


def _revalue(summary: Summary, pricing: Pricing) -> None:
    """Value a summary again. One from before grades tells only its lengths, and stays without pieces."""
    is_old = summary.pieces is None
    if is_old:
        sold = [(ONLY_GRADE, summary.length_mm - summary.lost_mm)]
        sound = [(ONLY_GRADE, summary.length_mm)]
    else:
        sold, sound = [(grade, mm) for grade, mm, _ in summary.pieces or []], summary.sound_pieces or []
    pricing.write(summary, valuation_of(sold, sound, summary.length_mm, pricing.version.value), sold)
    if is_old:
        summary.pieces = None
    if summary.costed_by != pricing.version.pk:
        summary.costed_by = None if is_old or summary.costs or summary.lost_share else pricing.version.pk


def _match_again(boards: QuerySet[Board]) -> None:
    """Name the rollers that fit each mark now. A board whose marks then fall into other sources has other costs."""
    rollers = cache(lambda line: [roller.shape for roller in Roller.objects.filter(line=line)])
    owners = boards.only("captured_at", "batch__line").select_related("batch").in_bulk()
    marked = Mark.objects.filter(board__in=boards).exclude(pitch_mm=None).order_by("-length_mm", "index")
    changes, regrouped = defaultdict(list), []
    for pk, marks in map_reduce(marked, lambda mark: mark.board_id).items():
        before = by_source(marks)
        for mark in marks:
            mark.board = owners[pk]
            if (new := matching(mark, rollers(mark.board.batch.line_id))) != mark.rollers:
                changes[new].append(mark.pk)
                mark.rollers = new
        if by_source(marks) != before and any(mark.cost_share or mark.shared_share for mark in marks):
            regrouped.append(pk)
    if regrouped:
        _reopen_costs(boards)
        Summary.objects.filter(pk__in=regrouped).update(costed_by=None)
    for new, ids in changes.items():
        Mark.objects.filter(pk__in=ids).update(rollers=new)


# For each kind, what to do with a slice, and how many boards a slice has.
_WORK: dict[Backfill.Kind, tuple[Callable[[QuerySet[Board]], int | None], int]] = {
    Kind.SUMMARIES: (_summarise, 15),
    Kind.CLASSES: (_mark_again, 15),
    Kind.COSTS: (_work_out_costs, 5000),
    Kind.PRICES: (_reprice, 1500),
    Kind.ROLLERS: (_match_again, 1500),
}
