"""The page on which a mill sets its targets."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inspection.forms.targets import TargetsForm
from inspection.models import Mill


def targets_page(request: HttpRequest) -> HttpResponse:
    form = TargetsForm(request.POST or None, Mill.current().currency)
    if not form.is_valid():
        return render(request, "targets.html", {"form": form})
    form.save()
    messages.success(request, "The targets are saved.")
    return redirect("home")
