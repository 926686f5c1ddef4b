"""Show the day's queue, and the audit of each line."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import in_that_order
from inspection.analytics.selection import Selection
from inspection.forms.review import ReviewSettingsForm
from inspection.models import Board, Line, ReviewSettings, SetAside
from inspection.review import review_causes, review_queue
from inspection.review.audit_reports import TOLERATED, audit_report
from inspection.review.audits import TRIAL_BOARDS, due_boards
from inspection.views.users import signed_in

from .boards import BOARDS_PER_PAGE


def review_page(request: HttpRequest) -> HttpResponse:
    """Show the day's queue and each line's audit, and save the review settings."""
    form = ReviewSettingsForm(request.POST or None, instance=ReviewSettings.current())
    if form.is_valid():
        form.save()
        return redirect("review")
    newest_board_id = Board.with_deleted.order_by("pk").values_list("pk", flat=True).last()
    groups, places = review_queue.plan_today(), list(review_queue.waiting_places())
    done = list(review_queue.done_places())
    context = {
        "form": form,
        "places": places,
        "is_catching_up": BoardQuery(Selection(), may_lag=True).scope.is_lagging,
        "done": done,
        "queue_size": len(places) + len(done),
        "newest_board_id": newest_board_id,
        "set_asides": list(review_queue.recent_set_asides()),
        "groups": [(group, [place for place in places if place.cause == group.cause]) for group in groups],
        "reports": [audit_report(line) for line in Line.objects.filter(batches__isnull=False).distinct()],
        "trial": TRIAL_BOARDS,
        "tolerated": TOLERATED,
    }
    return render(request, "review/queue.html", context)


def group_page(request: HttpRequest) -> HttpResponse:
    """List the boards that wait for review for one cause."""
    cause = request.GET.get("cause")
    group = next((one for one in review_causes.groups() if one.cause == cause), None)
    if group is None:
        messages.info(request, "No board waits for review for that cause any more.")
        return redirect("review")
    page: Page[Any] = Paginator(group.ids, BOARDS_PER_PAGE).get_page(request.GET.get("page"))
    page.object_list = in_that_order(list(page))
    return render(
        request, "review/group.html", {"group": group, "page": page, "board_query": "?edit", "show_batch": True}
    )


@require_POST
def set_aside(request: HttpRequest) -> HttpResponse:
    """Set the boards of a cause aside, or bring back some that were."""
    if "bring_back" in request.POST:
        record = SetAside.objects.filter(pk=_posted_id(request, "bring_back") or 0).first()
        count = review_queue.bring_back(record) if record else 0
        messages.success(request, f"Brought back {count:,} board{pluralize(count)}.")
    else:
        count = review_queue.set_aside(request.POST.get("cause", ""), signed_in(request), _posted_id(request, "newest"))
        way_back = " No verdict has changed, and “Bring back” undoes it." if count else ""
        messages.success(request, f"Set {count:,} board{pluralize(count)} aside.{way_back}")
    return redirect("review")


def _posted_id(request: HttpRequest, name: str) -> int | None:
    text = request.POST.get(name, "")
    return int(text) if text.isdecimal() else None


def start_audit(request: HttpRequest, line_id: int) -> HttpResponse:
    """Go to the next board that is due for a line's audit."""
    board = due_boards(get_object_or_404(Line, pk=line_id)).first()
    return redirect(f"{board.get_absolute_url()}?audit" if board else "review")
