"""The pages of disk space and of how long images are kept."""

from collections.abc import Callable

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inspection.forms.retention import KeepForm
from inspection.storage import disk, small_pictures
from inspection.storage.retention import retention_groups, would_remove
from inspection.views.intake.retention import save_retention
from timberweb.operations import forecast

_WARNING_DAYS = 7


def disk_warning(request: HttpRequest) -> dict[str, Callable[[], str]]:
    """Give every page a function that returns the warning about a disk that is full, or soon will be."""

    def warning() -> str:
        if disk.is_full():
            return "The disk is full. New boards are refused, or wait in their watched folder."
        days = forecast.last_days_left()
        return f"The disk will be full {forecast.in_words(days)}." if days and days < _WARNING_DAYS else ""

    return {"disk_warning": warning}


def storage_page(request: HttpRequest) -> HttpResponse:
    usages = forecast.usages()
    context = {
        "space": disk.space(),
        "small": small_pictures.kept(),
        "when_full": forecast.in_words(forecast.renew(usages)),
        "rows": [(usage, would_remove(usage.source, usage.source.keep_days or 0)) for usage in usages],
    }
    return render(request, "operations/storage.html", context)


def retention_page(request: HttpRequest, line_id: int, kind: str) -> HttpResponse:
    """Choose how long a line's streamed or uploaded images are kept."""
    source = next((one for one in retention_groups() if (one.line.pk, one.kind) == (line_id, kind)), None)
    if source is None:
        raise Http404
    form = KeepForm(request.POST or None, source)
    if not form.is_valid():
        return render(request, "operations/retention.html", {"keep_form": form, "source": source})
    save_retention(request, form)
    messages.success(request, f"{source.line}, {source.title}: images are now kept {source.kept}.")
    return redirect("storage")
