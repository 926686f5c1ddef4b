"""The pages that download and upload a rule set, and that apply one to batches."""

from io import BytesIO

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify

from inspection.analytics.listing import with_totals
from inspection.forms.rules.use import ChosenBatchesForm, RuleFileForm
from inspection.grading.rule_files import write_rules
from inspection.intake.changes.batch_rules import apply_rule_set
from inspection.judging.rule_sets import add_rule_set, first_judged_by, rule_sets_by_goods
from inspection.models import Batch, RuleSet
from inspection.views.users import signed_in
from inspection.vision.units import counted

_BATCHES_PER_PAGE = 50


def download(request: HttpRequest, rule_set_id: int) -> FileResponse:
    """Send the newest version as a file, which another installation and `inspect --rules` can read."""
    rule_set = get_object_or_404(RuleSet.with_removed, pk=rule_set_id)
    content = BytesIO(write_rules(rule_set.newest.value, rule_set.name))
    name = slugify(rule_set.name, allow_unicode=True) or "rules"
    return FileResponse(content, as_attachment=True, filename=f"{name}.json")


def upload(request: HttpRequest) -> HttpResponse:
    """Store a file's rules as a new set, which is for no goods yet."""
    form = RuleFileForm(request.POST, request.FILES) if request.method == "POST" else RuleFileForm()
    if not form.is_valid():
        return render(request, "rules/upload.html", {"form": form})
    name, rules = form.cleaned_data["file"]
    rule_set = add_rule_set(name, rules, signed_in(request))
    messages.success(request, f"Added {rule_set}. It judges no boards until you name its products or customers.")
    return redirect(rule_set)


def apply(request: HttpRequest, rule_set_id: int) -> HttpResponse:
    """Judge the chosen batches again by a set's newest version."""
    rule_set = get_object_or_404(RuleSet, pk=rule_set_id)
    form = ChosenBatchesForm(request.POST or None)
    if form.is_valid() and form.cleaned_data["version"] != rule_set.newest.number:
        form.add_error(None, f"Version {rule_set.newest.number} was saved after you opened the page. Check it first.")
    if form.is_valid():
        batches = list(form.cleaned_data["batches"])
        apply_rule_set(rule_set, batches)
        count = counted(len(batches), "batch", "batches")
        messages.success(request, f"The boards of {count} are being judged again by {rule_set.newest}.")
        return redirect(batches[0] if len(batches) == 1 else "batches")
    page = Paginator(Batch.objects.order_by("-id"), _BATCHES_PER_PAGE).get_page(request.GET.get("page"))
    rule_set_of, ticked = rule_sets_by_goods(), request.POST.getlist("batches")
    rows = [(batch, rule_set_of(batch), first_judged_by(batch), str(batch.pk) in ticked) for batch in with_totals(page)]
    return render(request, "rules/apply.html", {"rule_set": rule_set, "form": form, "page": page, "rows": rows})
