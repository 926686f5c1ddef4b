"""Draw boards at random, to be labelled with the model's answer hidden."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from inspection.analytics.sums.spans import batches_changed_since
from inspection.judging.inspecting import queue_boards
from inspection.judging.rule_sets import default_rule_set
from inspection.mill.line_queries import on_line
from inspection.models import Audit, Board, DefectClass, LabelRevision, Line, ReviewSettings, RuleSet
from inspection.models.boards import intact
from inspection.storage.model_store import damage_model
from inspection.vision.classes import MEASURED_CLASSES

TRIAL_BOARDS = 50
COUNTED_AUDITS = 500  # the newest of a line
_RECENT = timedelta(days=7)


def audited_classes() -> list[str]:
    """Return the networks' classes that can decide a verdict. An auditor need not outline a hundred knots."""
    rule_sets = default_rule_set(), *RuleSet.objects.filter(is_default=False)
    limited = {name for rule_set in rule_sets for name in rule_set.newest.value.limited_classes}
    deciding = Q(kind="periodic") | Q(name__in=limited)
    return list(DefectClass.objects.filter(deciding).exclude(name__in=MEASURED_CLASSES).values_list("name", flat=True))


def done_audits(line: Line) -> QuerySet[Audit]:
    """Return the finished audits of the line's present cameras, newest first."""
    audits = Audit.objects.filter(on_line(line, "board__batch", line.trial_since), board__deleted_at=None)
    return audits.exclude(done_at=None).order_by("-done_at")


def due_boards(line: Line) -> QuerySet[Board]:
    """Return the boards that are due for audit, in the order of `Board.lot`.

    That is a random number which each board drew when it came, so any first few are a fair sample.

    On trial, every board of the line is due. Later, those of the last week whose number is below the set share.
    """
    boards = Board.objects.filter(on_line(line, "batch", line.trial_since), intact(), job=None)
    boards = boards.filter(verdict__inspection__length_mm__isnull=False)
    boards = boards.exclude(verdict__inspection__verdicts__outcome="review")
    boards = boards.filter(Q(split_is_fixed=False) | Q(split="test"), audit__done_at=None)
    if line.proven_at:
        share = ReviewSettings.current().audit_percent / 100
        since = timezone.now() - _RECENT
        boards = boards.filter(lot__lt=share, verdict__inspection__created_at__gte=since)
        boards = boards.filter(batch__in=batches_changed_since(line, since))  # this only spares reading older boards
    return boards.order_by("lot")


def previous_board(board: Board) -> Board | None:
    """Return the board before this one in the audit. Its answer may still be on its way from the browser."""
    line, earlier = board.batch.line, Q(lot__lt=board.lot)
    audited = Board.objects.filter(earlier, pk__in=done_audits(line).order_by().values("board"))
    last = (boards.order_by("lot").last() for boards in (audited, due_boards(line).filter(earlier)))
    return max(filter(None, last), key=lambda one: one.lot, default=None)


def kept_for_audit() -> QuerySet[Board]:
    """Return the boards that training must leave alone.

    Otherwise the hard ones, which get labelled, would never be audited.

    On trial every board is due, so none is kept.
    """
    kept = Q(pk__in=[])
    for line in Line.objects.exclude(proven_at=None):
        kept |= Q(pk__in=due_boards(line).exclude(split="test").order_by().values("pk"))
    return Board.objects.filter(kept)


def draw(board: Board) -> None:
    """Begin the board's audit if it is due. It is a test board from then on."""
    if due_boards(board.batch.line).filter(pk=board.pk).exists():
        Board.objects.filter(pk=board.pk).update(split="test", split_is_fixed=True)
        Audit.objects.get_or_create(board=board)


def settle_audit(board: Board, is_answered: bool) -> None:
    """Count the board's audit as done or as not done, as its current labels say."""
    if is_answered:
        _finish_audit(board)
    else:
        _reopen_audit(board)


def _finish_audit(board: Board) -> None:
    """Count the audit as done.

    Only the model at work is measured, so a board that another has judged is inspected again.
    """
    if not Audit.objects.filter(board=board, done_at=None).update(done_at=timezone.now()):
        return
    waiting = Board.objects.filter(pk=board.pk, job=None).exclude(verdict__inspection__model=damage_model())
    queue_boards(list(waiting), urgent=False)
    line = board.batch.line
    if done_audits(line).count() >= TRIAL_BOARDS:
        Line.objects.filter(pk=line.pk, proven_at=None).update(proven_at=timezone.now())


def _reopen_audit(board: Board) -> None:
    """Count the audit as not done. A line is on trial again if it needed this answer to end its trial."""
    if audit := Audit.objects.filter(board=board).exclude(done_at=None).first():
        Audit.objects.filter(pk=audit.pk).update(done_at=None, model=None)
        line = board.batch.line
        if done_audits(line).count() < TRIAL_BOARDS:
            Line.objects.filter(pk=line.pk, proven_at__gte=audit.done_at).update(proven_at=None)


def as_audited(revision: LabelRevision) -> LabelRevision:
    """Return the labels as the auditor left them, if this revision changed them with the model's answer in view."""
    if revision.is_blind or not revision.is_audited:
        return revision
    blind = LabelRevision.objects.filter(board=revision.board_id, is_blind=True).defer("images").order_by("-id")
    return next((one for one in blind if one.blind_answer == revision.blind_answer), revision)


def measure_again() -> None:
    """Have a new model inspect the audited boards. Call it in a transaction."""
    for line in Line.objects.all():
        queue_boards(
            [audit.board for audit in done_audits(line).select_related("board")[:COUNTED_AUDITS]], urgent=False
        )
