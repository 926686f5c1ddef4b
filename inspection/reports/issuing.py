"""Issue reports, and withdraw claims."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.template.defaultfilters import pluralize
from django.utils import timezone

from inspection.analysis.schedule import Period
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import listed_ids
from inspection.analytics.selection import Selection
from inspection.intake.changes.pending_changes import are_boards_changing
from inspection.mill.shifts import shift_at
from inspection.models import Backfill, Batch, Evidence, Line, Report, User
from inspection.packages.assigning import MOST_BOARDS as MOST_IN_PACKAGE
from inspection.units import time_span

from .claims import work_out_claim

MOST_LISTED = 10_000


class CannotIssue(Exception):
    """A report would be empty, too long or not yet true. The message tells the user why."""


def _subject_of(chosen: Selection) -> str:
    """Return a selection in words, for the head of a report."""
    times = time_span(chosen.since, chosen.until)
    named = (
        chosen.supplier,
        chosen.batch,
        chosen.line,
        chosen.shift and f"shift {chosen.shift}",
        chosen.product,
        chosen.customer,
        chosen.grade and f"grade {chosen.grade}",
        chosen.species,
    )
    return ", ".join(str(part) for part in (*named, chosen.name, times) if part) or "all boards"


def is_upgrading() -> bool:
    """Return whether some boards still lack their figures, or have those of prices that have been replaced."""
    return Backfill.objects.filter(kind__in=(Backfill.Kind.SUMMARIES, Backfill.Kind.PRICES)).exists()


def _draft(kind: Report.Kind, subject: str, query: BoardQuery, author: User | None) -> Report:
    if not query.totals.boards:
        raise CannotIssue(f"There are no boards for that: {subject}.")
    if is_upgrading():
        raise CannotIssue("The figures of older boards are still being worked out. Try again in a while.")
    if are_boards_changing():
        raise CannotIssue("A correction or an upload has not yet reached all its boards. Try again in a minute.")
    synthetic = query.totals.synthetic == query.totals.boards
    return Report(kind=kind, subject=subject, author=author, synthetic=synthetic)


def _too_long() -> str:
    return f"That would list more than {MOST_LISTED:,} boards. Choose a shorter time, or one batch."


def _listed(query: BoardQuery) -> list[int]:
    if query.totals.boards > MOST_LISTED:
        raise CannotIssue(_too_long())
    return listed_ids(query)


def draft_shift_report(period: Period, line: Line | None, author: User | None) -> Report:
    """Return the report of a shift, not yet saved. With no line, it covers all of them."""
    from .overview_pages import write_overview  # here and below, since ReportLab is slow to import

    query = BoardQuery(Selection(period.start, period.end, line))
    report = _draft(Report.Kind.SHIFT, ", ".join(filter(None, [period.name, _subject_of(query.chosen)])), query, author)
    report.pdf = write_overview(report, query)
    return report


def issue_shift_report(moment: datetime, line: Line | None, author: User) -> Report:
    """Issue the report of the shift that holds that moment."""
    report = draft_shift_report(shift_at(moment), line, author)
    report.save()
    return report


def issue_batch_report(batch: Batch, author: User | None) -> Report:
    from .overview_pages import write_overview

    query = BoardQuery(Selection(batch=batch))
    goods = batch.supplier, batch.product, batch.declared_species, batch.dimensions
    report = _draft(Report.Kind.BATCH, ", ".join(filter(None, [batch.name, *goods])), query, author)
    report.pdf = write_overview(report, query)
    report.save()
    return report


def issue_claim(chosen: Selection, reasons: Sequence[str], note: str, author: User | None) -> Report:
    """Issue a claim for what those causes have cost, and keep the boards as its evidence."""
    from .claim_pages import write_claim

    query = BoardQuery(chosen)
    report = _draft(Report.Kind.CLAIM, _subject_of(chosen), query, author)
    if waiting := query.totals.waiting:
        raise CannotIssue(
            f"The claim would leave out {waiting:,} board{pluralize(waiting, ' that waits,s that wait')} for "
            "inspection. Try again in a moment. If the line is running, choose an earlier end."
        )
    claim = work_out_claim(query, reasons, MOST_LISTED)
    if claim is None:
        raise CannotIssue(_too_long())
    if not (ids := [board.id for board in claim.boards]):
        raise CannotIssue("None of those boards would be worth more without those defects.")
    repeated = Evidence.objects.filter(board__in=ids).values("board").distinct().count()
    if repeated == len(ids):
        raise CannotIssue("All of those boards have been claimed already. To claim them anew, withdraw that claim.")
    report.pdf = write_claim(report, query, claim, note, repeated)
    evidence = [Evidence(report=report, board_id=pk) for pk in ids]
    with transaction.atomic():  # it is short enough, as there are at most MOST_LISTED
        report.save()
        Evidence.objects.bulk_create(evidence)
    return report


@transaction.atomic
def withdraw_claim(claim: Report, author: User) -> None:
    """Mark a claim as withdrawn, and stop keeping its boards. Its PDF stays, since the supplier may have it."""
    Report.objects.filter(pk=claim.pk, withdrawn_at=None).update(withdrawn_at=timezone.now(), withdrawn_by=author)
    claim.evidence.all().delete()


def issue_pull_list(chosen: Selection, author: User | None) -> Report:
    """Issue a list of the chosen boards that are not accepted, to be pulled from their packages."""
    from .report_pages import write_pull_list

    query = BoardQuery(chosen)
    report = _draft(Report.Kind.PULL, _subject_of(chosen), query, author)
    report.pdf = write_pull_list(report, query, _listed(query.only(~Q(outcome="accept"))))
    report.save()
    return report


def issue_package_report(query: BoardQuery, note: str, author: User | None) -> Report:
    """Issue the report of the package whose boards `packages.contents.package_query` has chosen."""
    from .package_pages import write_package_report

    chosen = query.chosen
    subject = ", ".join(str(part) for part in (chosen.name, chosen.line, time_span(chosen.since, chosen.until)) if part)
    report = _draft(Report.Kind.PACKAGE, subject, query, author)
    if query.totals.boards > MOST_IN_PACKAGE:
        raise CannotIssue(f"A package's report shows at most {MOST_IN_PACKAGE:,} boards. Choose one line and time.")
    if query.totals.waiting:
        raise CannotIssue("Some of its boards are waiting to be inspected. Try again in a moment.")
    report.pdf = write_package_report(report, query, note)
    report.save()
    return report
