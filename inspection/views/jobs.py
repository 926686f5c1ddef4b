"""The page of jobs, and the banner that says when a process is not running."""

from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from inspection.jobs import queue
from inspection.jobs.heartbeats import living_roles
from inspection.jobs.live import is_any_line_live
from inspection.models import CameraSource, Job, Watch

_JOBS_PER_PAGE = 25
_LISTED = Job.State.RUNNING, Job.State.WAITING, Job.State.FAILED, Job.State.CANCELLED


def absences(request: HttpRequest) -> dict[str, Callable[[], list[str]]]:
    """Give every page a function that says which processes are missing, and what waits because of that."""

    def what_stands_still() -> list[str]:
        alive, notes = living_roles(), []
        if "worker" not in alive:
            notes.append("No worker is running, so no board is inspected.")
            if is_any_line_live():
                notes.append("Machines get only fallbacks.")
        waiting = Job.objects.filter(state=Job.State.WAITING)
        if "trainer" not in alive and waiting.filter(queue=queue.TRAINING_QUEUE).exists():
            notes.append("No trainer is running, so training waits.")
        if "watcher" not in alive and Watch.objects.filter(paused=False).exists():
            notes.append("No watcher is running, so no board is taken from the watched folders.")
        if "watcher" not in alive and CameraSource.objects.filter(paused=False).exists():
            notes.append("No watcher is running, so no camera is read.")
        return notes

    return {"absences": what_stands_still}


def jobs_page(request: HttpRequest) -> HttpResponse:
    counts = dict(Job.objects.filter(state__in=_LISTED).values_list("state").annotate(Count("id")))
    sections: list[dict[str, Any]] = []
    for state in _LISTED:
        if not counts.get(state):
            continue
        order = ("-urgent", "id") if state == Job.State.WAITING else ("-id",)
        number = request.GET.get("page") if request.GET.get("state") == state else 1
        page = Paginator(Job.objects.filter(state=state).order_by(*order), _JOBS_PER_PAGE).get_page(number)
        rows = [(job, *queue.handlers[job.kind].describe(job)) for job in page]
        sections.append({"state": state, "page": page, "rows": rows})
    return render(request, "jobs.html", {"sections": sections})


@require_POST
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    queue.cancel(get_object_or_404(Job, pk=job_id))
    return redirect("jobs")


@require_POST
def retry(request: HttpRequest, job_id: int) -> HttpResponse:
    queue.retry(get_object_or_404(Job, pk=job_id))
    return redirect("jobs")
