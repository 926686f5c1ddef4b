"""The day's queue, and the audit of each line."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ..forms.review import ReviewSettingsForm
from ..models import Line, QueuePlace, ReviewSettings
from ..queries import doubts
from ..queries.audits import TOLERATED, audit_report
from ..queries.listing import in_that_order
from ..services import review_queue
from ..services.audits import TRIAL_BOARDS, due_boards
from .boards import BOARDS_PER_PAGE


def review_page(request: HttpRequest) -> HttpResponse:
    form = ReviewSettingsForm(request.POST or None, instance=ReviewSettings.current())
    if form.is_valid():
        form.save()
        return redirect("review")
    groups, places = review_queue.plan_today(), list(review_queue.waiting_places())
    context = {
        "form": form,
        "places": places,
        "done": QueuePlace.objects.count() - len(places),
        "groups": [(group, [place for place in places if place.cause == group.cause]) for group in groups],
        "reports": [audit_report(line) for line in Line.objects.filter(batches__isnull=False).distinct()],
        "trial": TRIAL_BOARDS,
        "tolerated": TOLERATED,
    }
    return render(request, "review/queue.html", context)


def group_page(request: HttpRequest) -> HttpResponse:
    if (group := next((one for one in doubts.groups() if one.cause == request.GET.get("cause")), None)) is None:
        raise Http404
    page = Paginator(group.ids, BOARDS_PER_PAGE).get_page(request.GET.get("page"))
    page.object_list = in_that_order(list(map(int, page)))
    return render(
        request, "review/group.html", {"group": group, "page": page, "board_query": "?edit", "show_batch": True}
    )


@require_POST
def set_aside(request: HttpRequest) -> HttpResponse:
    review_queue.set_aside(request.POST.get("cause", ""))
    return redirect("review")


def start_audit(request: HttpRequest, line_id: int) -> HttpResponse:
    board = due_boards(get_object_or_404(Line, pk=line_id)).first()
    return redirect(f"{board.get_absolute_url()}?audit" if board else "review")
