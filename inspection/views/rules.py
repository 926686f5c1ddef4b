from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ..forms.classes import DefectClassFormSet
from ..forms.rules import RulesForm
from ..services.rules import current_rules, save_rules
from .users import signed_in


def rules_page(request: HttpRequest) -> HttpResponse:
    current = current_rules()
    form = RulesForm(request.POST or None, current.value)
    if not form.is_valid():
        return render(request, "rules/rules.html", {"form": form, "current": current})
    save_rules(form.rules(), signed_in(request))
    messages.success(
        request, "Saved. Boards are judged by these rules from now on; inspect a batch again to apply them to it."
    )
    return redirect("rules")


def classes_page(request: HttpRequest) -> HttpResponse:
    formset = DefectClassFormSet(request.POST or None)
    if not formset.is_valid():
        return render(request, "rules/classes.html", {"formset": formset})
    formset.save()
    messages.success(request, "Saved.")
    return redirect("classes")
