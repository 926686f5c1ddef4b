"""The page of the audit log."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from inspection.views.users import signed_in
from timberweb.operations.forms import ChangeFilterForm
from timberweb.operations.models import Change

_PER_PAGE = 50


def change_list(request: HttpRequest) -> HttpResponse:
    """List and search the audit log.

    Changes to accounts, and to where alerts and decisions are sent, are only for administrators, as those pages are.
    """
    hidden = () if signed_in(request).is_administrator else Change.FOR_ADMINISTRATORS
    subjects = [one for one in Change.Subject if one not in hidden]
    form = ChangeFilterForm(request.GET, subjects)
    form.is_valid()  # values that make no sense are left out
    values = form.cleaned_data
    changes = Change.objects.filter(subject__in=[values["subject"]] if values.get("subject") else subjects)
    if text := values.get("text"):
        changes = changes.filter(Q(text__icontains=text) | Q(details__icontains=text) | Q(username__iexact=text))
    if before := values.get("before"):
        changes = changes.filter(pk__lt=before)
    rows = list(changes.order_by("-id")[: _PER_PAGE + 1])
    context = {
        "form": form,
        "has_hidden": bool(hidden),
        "changes": rows[:_PER_PAGE],
        "before": rows[_PER_PAGE - 1].pk if rows[_PER_PAGE:] else None,
    }
    return render(request, "operations/changes.html", context)
