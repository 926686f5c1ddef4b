"""The pages of alerts, and of where messages go."""

from datetime import UTC, datetime, timedelta

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from inspection.alerts.deliveries import attempt
from inspection.alerts.incidents import acknowledge
from inspection.analysis.charts import Chart, Reading, as_percent, dot_chart
from inspection.analysis.diagnosis import SHOWN_STRENGTH, is_same_pitch
from inspection.analysis.monitor import PITCH, Monitor
from inspection.analysis.rising_damage import RATE
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import in_that_order
from inspection.analytics.rollers.sources import sources
from inspection.analytics.rollers.suspects import suspect_of
from inspection.analytics.selection import MARKS, Selection
from inspection.analytics.sums.marks import stronger_than
from inspection.forms.alerts import AcknowledgeForm, DestinationForm, MillForm
from inspection.models import Alert, Delivery, Destination, LineMonitor, Mill
from inspection.views.questions import ask_first
from inspection.views.users import signed_in
from inspection.vision.units import counted

_ALERTS_PER_PAGE = 30
_SHOWN_GROUPS = 96
_SHOWN_DELIVERIES = 20
_SHOWN_SOURCES = 3


def alerts_page(request: HttpRequest) -> HttpResponse:
    """List the alerts, with each line's control chart."""
    alerts = Alert.objects.select_related("line", "acknowledged_by").prefetch_related("notes")
    monitors = LineMonitor.objects.select_related("line").order_by("line_id")
    context = {
        "page": Paginator(alerts, _ALERTS_PER_PAGE).get_page(request.GET.get("page")),
        "charts": [(monitor.line, _control_chart(monitor, timezone.now())) for monitor in monitors if monitor.state],
    }
    return render(request, "alerts/list.html", context)


def _control_chart(monitor: LineMonitor, until: datetime, strength: float = SHOWN_STRENGTH) -> Chart | None:
    chart = Monitor.load(monitor.state).damage.charts[strength]
    if (limits := chart.limits) is None:
        return None
    starts = [datetime.fromtimestamp(group.start, UTC) for group in chart.groups]
    readings = [
        Reading(
            f"{timezone.localtime(start):%d %b %H:%M}",
            group.damaged / group.boards,
            group.boards,
            Selection(start, end, monitor.line, marks=stronger_than(strength)).url(),
            f"{group.damaged:,} of {counted(group.boards, 'board')}",
            limits.at(group.boards),
        )
        for group, start, end in zip(chart.groups, starts, [*starts[1:], None], strict=True)
        if start <= until
    ]
    title = f"{monitor.line}: boards {MARKS[stronger_than(strength)]}"
    usual = [(limits.centre, "Usual")]
    return (
        dot_chart(title, "% of the boards", readings[-_SHOWN_GROUPS:], as_percent, guides=usual) if readings else None
    )


def alert_page(request: HttpRequest, alert_id: int) -> HttpResponse:
    """Show an alert with its evidence, and take its acknowledgement."""
    alert = get_object_or_404(Alert.objects.select_related("line", "acknowledged_by"), pk=alert_id)
    form = AcknowledgeForm(request.POST or None)
    if form.is_valid():
        acknowledge(alert, signed_in(request), **form.cleaned_data)
        return redirect(alert)
    end = alert.ended_at and alert.ended_at + timedelta(microseconds=1)
    chosen = Selection(alert.first_seen_at, end, alert.line)
    context = {"alert": alert, "form": form, "chosen": chosen, "currency": Mill.current().currency}
    context |= {"suspect": suspect_of(alert), "notes": alert.notes.select_related("author")}
    context["page"] = in_that_order(sorted(alert.examples))
    if alert.kind in (RATE, PITCH):
        all_sources, pitch_mm = sources(BoardQuery(chosen)), alert.pitch_mm
        own = [one for one in all_sources if pitch_mm and one.pitch_mm and is_same_pitch(one.pitch_mm, pitch_mm)]
        context["sources"] = own or [one for one in all_sources if one.damaged][:_SHOWN_SOURCES]
    if alert.kind == RATE and (monitor := LineMonitor.objects.filter(line=alert.line).first()):
        context["chart"] = _control_chart(
            monitor, alert.raised_at + timedelta(days=2), alert.strength or SHOWN_STRENGTH
        )
    return render(request, "alerts/alert.html", context)


def delivery_page(request: HttpRequest) -> HttpResponse:
    """Edit the mail server and the destinations, and list the latest messages."""
    mill = Mill.to_change()
    initial = {"address": mill.address or request.build_absolute_uri("/")}
    settings = MillForm(
        request.POST if "settings" in request.POST else None, instance=mill, initial=initial, prefix="mill"
    )
    form = DestinationForm(request.POST if "add" in request.POST else None)
    if settings.is_valid():
        settings.save(commit=False).save(update_fields=list(settings.fields))
        messages.success(request, "Saved.")
    elif form.is_valid():
        Mill.objects.filter(address="").update(**initial)
        form.save()
    else:
        deliveries = Delivery.objects.select_related("destination", "alert__line", "report").defer("report__pdf")
        context = {
            "settings": settings,
            "form": form,
            "destinations": Destination.objects.select_related("line"),
            "deliveries": deliveries[:_SHOWN_DELIVERIES],
        }
        return render(request, "alerts/delivery.html", context)
    return redirect("delivery")


@require_POST
def change_destination(request: HttpRequest, destination_id: int) -> HttpResponse:
    """Remove a destination, or send it a test message."""
    destination = get_object_or_404(Destination, pk=destination_id)
    if "delete" in request.POST:
        lost = "Messages that still wait for it are not sent."
        if destination.secret:
            lost += " If it is added again, it gets a new signing secret."
        ask_first(request, f"Remove {destination}?", lost, "Remove it")
        destination.delete()
    elif cause := attempt(destination.deliveries.create(due_at=None)):
        messages.error(request, f"The test message to {destination} failed: {cause}.")
    else:
        messages.success(request, f"A test message has gone to {destination}.")
    return redirect("delivery")
