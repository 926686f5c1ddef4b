"""The operator's screen, and the links that open it with no account."""

from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import patch_cache_control
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from inspection.accounts.screen_links import create_screen_link, line_opened_by
from inspection.analytics import live_line
from inspection.decisions.status import trouble_of
from inspection.jobs.heartbeats import living_roles
from inspection.mill.shifts import shift_at
from inspection.mill.source_health import sources_with_problems
from inspection.models import Board, Line, Output, ScreenLink, Watch
from inspection.storage import pictures
from inspection.views.questions import ask_first
from inspection.views.users import signed_in
from inspection.vision.image_files.file_kinds import UnreadableImage

_SHOWN_BOARDS = 4
_PICTURED_BOARDS = 40  # a link opens the pictures of no earlier ones
_NEW_LINK = "new_screen_link"


class LinkForm(forms.Form):
    name = forms.CharField(label="Where the screen hangs", max_length=200)


@require_safe
@never_cache
def screen_page(request: HttpRequest, line_id: int | None = None, secret: str = "") -> HttpResponse:
    """Show the screen to a user or to the holder of a link. Its script asks for the same page again and again."""
    if (line := _line(line_id, secret)) is None:
        return render(request, "screen/closed.html", status=404)
    shift = shift_at(timezone.now())
    totals, grades = live_line.shift_outturn(line, shift)
    context = {
        "line": line,
        "has_account": not secret,
        "boards": live_line.latest_boards(line, _SHOWN_BOARDS),
        "rate": live_line.boards_a_minute(line),
        "shift": shift,
        "totals": totals,
        "grades": _side_by_side(grades),
        "alerts": live_line.open_alerts(line),
        "troubles": _troubles(line),
    }
    return render(request, "screen/screen.html", context)


def _line(line_id: int | None, secret: str) -> Line | None:
    return line_opened_by(secret) if secret else Line.objects.filter(pk=line_id or 0).first()


def _side_by_side(grades: list[live_line.GradeShare]) -> list[dict[str, Any]]:
    """Give each grade that has any share its place in a bar that is 100 wide."""
    bars, left = [], 0.0
    for grade in grades:
        if grade.share:
            bars.append({"grade": grade, "x": round(left, 2), "width": round(100 * grade.share, 2)})
            left += 100 * grade.share
    return bars


def _troubles(line: Line) -> list[str]:
    """Say what keeps boards from their decisions. No folder or address is named, since a link needs no account."""
    troubles = []
    if output := Output.objects.filter(line=line).first():
        if trouble_of(output):
            troubles.append("The machine gets no decisions")
        elif not output.is_on:
            troubles.append("Decisions are switched off")
    alive = living_roles()
    if "worker" not in alive:
        troubles.append("No board is being inspected")
    watch = Watch.objects.filter(line=line, paused=False).first()
    if watch and (watch.problem or "watcher" not in alive):
        troubles.append("Pictures are not coming in")
    sources = sources_with_problems(line.camera_sources.all())
    troubles += [f"The {source.face} camera gives no boards" for source, problem in sources if problem]
    return troubles


@require_safe
def board_picture(request: HttpRequest, board_id: int, line_id: int | None = None, secret: str = "") -> HttpResponse:
    """Draw the face that decided one of the line's last boards."""
    line = _line(line_id, secret)
    if line is None or board_id not in live_line.latest_board_ids(line, _PICTURED_BOARDS):
        raise Http404
    verdict = get_object_or_404(Board, pk=board_id, verdict__inspection__face_count__gt=0).verdict
    assert verdict
    finding, result = verdict.models_own.deciding_finding, verdict.inspection.result
    try:
        data = pictures.bare_face(result, finding.face if finding else result.faces[0].name)
    except UnreadableImage:
        raise Http404 from None
    response = HttpResponse(data, content_type="image/jpeg")
    patch_cache_control(response, private=True, max_age=60)
    return response


@never_cache
def links_page(request: HttpRequest, line_id: int) -> HttpResponse:
    """List a line's links, and make a new one. It waits in the session for the one page that shows it."""
    line, form = get_object_or_404(Line, pk=line_id), LinkForm(request.POST or None)
    key = f"{_NEW_LINK} {line.pk}"
    if form.is_valid():
        request.session[key] = create_screen_link(line, form.cleaned_data["name"], signed_in(request))
        request.session.save()  # before a repeat of this request is told to fetch the page
        return redirect("screen-links", line.pk)
    secret = request.session.pop(key, None)
    context = {"line": line, "form": form, "links": line.screen_links.select_related("created_by").order_by("-id")}
    address = secret and request.build_absolute_uri(reverse("linked-screen", args=[secret]))
    return render(request, "screen/links.html", context | {"address": address})


@require_POST
def revoke(request: HttpRequest, link_id: int) -> HttpResponse:
    link = get_object_or_404(ScreenLink, pk=link_id)
    if not link.revoked_at:
        ask_first(request, f"Revoke the link for {link}?", "A screen that uses it goes blank at once.", "Revoke it")
        link.revoked_at = timezone.now()
        link.save(update_fields=["revoked_at"])
    return redirect("screen-links", link.line_id)
