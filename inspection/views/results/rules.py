"""The pages of defect classes and species."""

from typing import Any

from django.contrib import messages
from django.forms import BaseModelFormSet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from inspection.forms.classes import DefectClassFormSet, SpeciesFormSet


def classes_page(request: HttpRequest) -> HttpResponse:
    return edit_rows(request, DefectClassFormSet(request.POST or None), "rules/classes.html")


def species_page(request: HttpRequest) -> HttpResponse:
    return edit_rows(request, SpeciesFormSet(request.POST or None), "rules/species.html")


def edit_rows(request: HttpRequest, formset: "BaseModelFormSet[Any, Any]", template: str) -> HttpResponse:
    """Save a valid table of forms, or else show it."""
    if not formset.is_valid():
        return render(request, template, {"formset": formset})
    formset.save()
    messages.success(request, "Saved.")
    return redirect(request.path)
