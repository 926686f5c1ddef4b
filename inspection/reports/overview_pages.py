"""Write the report of a shift or a batch, with the dashboard's figures."""

from django.db.models import Q
from django.utils import timezone

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.headlines import figures
from inspection.analytics.overview import COMPARED, Overview
from inspection.analytics.rollers.sources import MarkSource
from inspection.analytics.rollers.suspects import suspect_of
from inspection.analytics.selection import Selection
from inspection.formats.pdf import Document
from inspection.models import Alert, Report
from inspection.units import clock, cubic, long_metres, money, percent

from .report_pages import begin, causes_table, name_gaps, name_rules

_MOST_SOURCES = 8
_MOST_ALERTS = 30


def write_overview(report: Report, query: BoardQuery) -> bytes:
    """Return the PDF of a shift's or a batch's report."""
    document, shown = begin(report, query), Overview(query)
    chosen, whole = query.chosen, shown.totals
    headlines = [(one.text(whole), one.heading) for one in figures(whole, shown.currency)]
    document.figures([(f"{whole.judged:,}", "Boards judged"), *headlines])
    document.text(
        f"{whole.accept:,} accepted, {whole.trim:,} trimmed and {whole.reject:,} rejected. "
        f"Not judged, and left out of the figures: {whole.review:,} that need a look and {whole.waiting:,} waiting."
    )
    name_gaps(document, whole)
    if chosen.until and chosen.until > timezone.now():
        document.text("The shift had not ended when this report was issued.")
    _outturn(document, shown)
    if shown.causes:
        document.heading("What costs most")
        causes_table(document, whole, shown.causes, "Lost value")
    _rollers(document, shown)
    for by in ("supplier", "product"):
        _groups(document, shown, by)
    if chosen.since and chosen.until:
        _alerts(document, chosen)
    for chart in shown.charts:
        if len(chart.columns) > 1:
            document.chart(chart)
    name_rules(document, query)
    return document.finish()


def _outturn(document: Document, shown: Overview) -> None:
    whole, grades = shown.totals, shown.outturn.grades
    if not grades:
        return
    columns = [("Grade", 3), (f">Share of {'length' if whole.unmeasured else 'volume'}", 1.5), (">Pieces", 1.0)]
    columns.append((">Volume, m³" if whole.measured else ">Length, m", 1.3))
    rows = [
        [
            one.title,
            percent(one.share),
            f"{one.pieces:,}",
            cubic(one.volume_m3) if whole.measured else long_metres(one.length_mm),
        ]
        for one in grades
    ]
    if whole.priced:
        columns.append((f">Value, {shown.currency}", 1.3))
        rows = [[*row, money(one.money)] for row, one in zip(rows, grades, strict=True)]
        if offcuts := shown.outturn.offcuts_money:
            rows.append(["Offcuts, as chips", "", "", "", money(offcuts)])
    document.heading("Grade outturn")
    document.table(columns, rows)


def _rollers(document: Document, shown: Overview) -> None:
    rows = [
        [
            *(one.title, str(one.chosen.line), _when(one), f"{one.damaged:,}"),
            *(cost.in_words(shown.currency) for cost in (one.cost, one.cost.shared)),
        ]
        for one in shown.sources[:_MOST_SOURCES]
    ]
    if rows:
        document.heading("Rollers")
        numbers = (">Damaged", 1.3), (">Cost", 1.7), (">Shared loss", 1.7)
        document.table([("Roller", 3), ("Line", 1.5), ("Since", 3.5), *numbers], rows)
        _more(document, len(shown.sources), _MOST_SOURCES, "sources of damage, the costliest first")


def _groups(document: Document, shown: Overview, by: str) -> None:
    groups, shared = shown.groups(by), figures(shown.totals, shown.currency)
    if len(groups) > 1:
        document.heading(COMPARED[by])
        document.table(
            [(by.capitalize(), 3), (">Boards", 1), *((f">{one.heading}", 1.5) for one in shared)],
            [[one.name or "–", f"{one.totals.judged:,}", *(own.text(one.totals) for own in shared)] for one in groups],
        )


def _when(source: MarkSource) -> str:
    """Word a source's spells as its page does."""
    if (spell := source.spell) is None:
        return ""
    return "\n".join(filter(None, [str(spell), spell.history]))


def _more(document: Document, count: int, shown: int, what: str) -> None:
    if count > shown:
        document.text(f"These are {shown} of {count:,} {what}.", muted=True)


def _alerts(document: Document, chosen: Selection) -> None:
    """List the alerts that were going on at some time in the chosen period."""
    alerts = Alert.objects.filter(Q(ended_at=None) | Q(ended_at__gte=chosen.since), first_seen_at__lt=chosen.until)
    alerts = alerts.filter(line=chosen.line) if chosen.line else alerts
    rows = [
        [
            clock(alert.first_seen_at),
            clock(alert.ended_at) if alert.ended_at else "going on",
            "\n".join(map(str, filter(None, [alert, suspect_of(alert)]))),
            alert.note,
        ]
        for alert in alerts.select_related("line").prefetch_related("notes")[:_MOST_ALERTS]
    ]
    if rows:
        document.heading("Alerts")
        document.table([("First seen", 1), ("Ended", 1), ("Alert", 2), ("Notes", 2)], rows)
        _more(document, alerts.count(), _MOST_ALERTS, "alerts")
