"""Raise an alert when a line's boards stop coming, and end it when they come again."""

from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

from django.db.models import Q

from inspection.jobs.clock import jumps
from inspection.mill.line_queries import latest_arrivals
from inspection.mill.shifts import shift_at
from inspection.models import Line, LineMonitor, Mill, Shift, Watch
from inspection.units import clock

from .deliveries import send_alert

SILENT = "silent"
_RECENT_BOARDS = 20  # their gaps tell the line's usual pace
_FEWEST_BOARDS = 5
_EXAMPLES = 3
_USUAL_GAPS = 10  # a slow line is silent only after so many of its usual gaps
_OUT_OF_USE = timedelta(days=14)


def check_silence(progress: LineMonitor, now: datetime) -> None:
    """Check a line whose boards come by themselves. Where the mill has shifts, only time in a shift counts."""
    line = progress.line
    recent = _recent_arrivals(progress)
    if len(recent) < _FEWEST_BOARDS:
        return
    _, last = recent[0]
    silences = line.alerts.filter(key=SILENT)
    silences.filter(ended_at=None, first_seen_at__lt=last).update(ended_at=last)
    shift = shift_at(now) if Shift.objects.exists() else None
    if (shift and not shift.name) or _is_paused(line):
        return
    patience = timedelta(minutes=Mill.current().silence_minutes)
    usual = timedelta(seconds=median((later - sooner).total_seconds() for (_, later), (_, sooner) in pairwise(recent)))
    since = last
    if shift and shift.start > last and not shift_at(shift.start - timedelta(seconds=1)).name:
        since = shift.start
    silent_seconds = min((now - since).total_seconds(), jumps.seconds_since_last())  # a clock set ahead is no silence
    if not patience or silent_seconds < max(patience, _USUAL_GAPS * usual).total_seconds() or now - last >= _OUT_OF_USE:
        return
    if not silences.filter(Q(ended_at=None) | Q(first_seen_at__range=(last, now))).exists():
        alert = line.alerts.create(
            kind=SILENT,
            key=SILENT,
            title="The line is silent",
            detail=f"No board has come since {clock(last)}. Check the cameras and their folder.",
            examples=[pk for pk, _ in recent[:_EXAMPLES]],
            first_seen_at=last,
            raised_at=now,
        )
        send_alert(alert)


def _is_paused(line: Line) -> bool:
    """Tell whether someone has paused the line's folder, or all of its camera sources."""
    sources_paused = set(line.camera_sources.values_list("paused", flat=True))
    return sources_paused == {True} or Watch.objects.filter(line=line, paused=True).exists()


def _recent_arrivals(progress: LineMonitor) -> list[tuple[int, datetime]]:
    """Return the ids and arrivals of the line's last boards, newest first.

    A board from before the clock was set back arrived no later than that.
    """
    recent = [
        (pk, min(arrival, progress.rewound_at) if progress.rewound_at and pk <= progress.rewound_board else arrival)
        for pk, arrival in latest_arrivals(progress.line, _RECENT_BOARDS)
    ]
    return sorted(recent, key=lambda board: board[1], reverse=True)
