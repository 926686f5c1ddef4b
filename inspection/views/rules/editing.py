"""The list of rule sets, and the page on which one is read, changed, tried and saved."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from inspection.formats.values.names import name_key
from inspection.forms.rules.page import TRIED_BOARDS, RulesForms
from inspection.grading.grades import Rules
from inspection.grading.rule_files import NamedRules
from inspection.grading.template import TEMPLATE_NAME, TEMPLATES
from inspection.judging.rule_sets import (
    are_alike,
    batches_under,
    change_currency,
    current_rules,
    default_rule_set,
    free_name,
    has_prices_in,
    remove_rule_set,
    save_rules,
)
from inspection.judging.unchecked import not_checked, photographed_sides
from inspection.judging.unmatched_goods import known_goods, unmatched_names
from inspection.judging.what_if import MOST_OLDER_BOARDS, what_if
from inspection.models import Board, Mill, RuleSet, RuleSetVersion
from inspection.views.questions import ask_first
from inspection.views.users import signed_in

from .strengths import strength_pictures


def rule_set_list(request: HttpRequest) -> HttpResponse:
    default_rule_set()
    goods = known_goods()
    rule_sets = [(rule_set, unmatched_names(rule_set, goods)) for rule_set in RuleSet.objects.all()]
    return render(request, "rules/list.html", {"rule_sets": rule_sets, "template": TEMPLATE_NAME})


def rule_set_page(request: HttpRequest, rule_set_id: int | None = None) -> HttpResponse:
    """Show a rule set, try changes to it on stored boards, or save it.

    The form may open with an old version, the template or another set, which is then saved as the newest version.
    """
    rule_set = get_object_or_404(RuleSet.with_removed, pk=rule_set_id) if rule_set_id else RuleSet()
    if "remove" in request.POST and rule_set.pk and not rule_set.is_default:
        return _remove(request, rule_set)
    versions = list(rule_set.versions.select_related("author").order_by("-number")) if rule_set.pk else []
    source, rules = _opening_rules(request, versions)
    if source and "from" in request.GET and not rule_set.pk:
        rule_set.name = free_name(source, "copy")
    sides, currency = photographed_sides(), Mill.current().currency
    forms = RulesForms(request.POST or None, rule_set, rules, sides)
    context: dict[str, Any] = {"forms": forms, "rule_set": rule_set, "source": source, "versions": versions}
    if forms.is_valid():
        rules = forms.rules()
        if "what_if" in request.POST:
            context |= _tried(rule_set, rules, forms.rule_set.cleaned_data["tried_on"] or TRIED_BOARDS[0])
        elif "step" not in request.POST:
            return _save(request, forms, currency)
    else:
        context["is_refused"] = bool(request.POST) and "step" not in request.POST
    context |= {
        "rules": rules,
        "is_as_saved": not (request.POST or source or rule_set.removed_at),
        "template": TEMPLATE_NAME,
        "others": RuleSet.objects.exclude(pk=rule_set.pk),
        "not_checked": not_checked(rules, sides),
        "strengths": strength_pictures(),
        "unmatched": unmatched_names(rule_set, known_goods()),
        "other_currency": currency if rules.currency and name_key(rules.currency) != name_key(currency) else "",
    }
    return render(request, "rules/rule_set.html", context)


def _opening_rules(request: HttpRequest, versions: list[RuleSetVersion]) -> NamedRules:
    """Return the rules that the form opens with, and where they come from unless they are the set's newest."""
    source = request.GET.get("from", "")
    if source in TEMPLATES:
        return NamedRules(source, TEMPLATES[source])
    if other := next((one for one in RuleSet.with_removed.all() if str(one.pk) == source), None):
        return NamedRules(other.name, other.newest.value)
    if older := next((one for one in versions[1:] if str(one.number) == request.GET.get("version")), None):
        return NamedRules(f"version {older.number}", older.value)
    if versions:
        return NamedRules("", versions[0].value)
    return NamedRules(default_rule_set().name, current_rules().value)


def _tried(rule_set: RuleSet, rules: Rules, most: int) -> dict[str, Any]:
    batches = batches_under(rule_set)
    boards = Board.objects.filter(batch__in=batches) if batches else Board.objects.all()
    return {"tried": what_if(boards, rules, most), "is_own": bool(batches), "most_older": MOST_OLDER_BOARDS}


def _save(request: HttpRequest, forms: RulesForms, old_currency: str) -> HttpResponse:
    rule_set, rules = forms.rule_set.instance, forms.rules()
    currency, is_in_use = rules.currency, has_prices_in(old_currency)
    is_switched = currency not in ("", old_currency) and ("currency" in forms.rule_set.changed_data or not is_in_use)
    if is_switched and is_in_use and name_key(currency) != name_key(old_currency):
        consequence = (
            f"Timberweb converts no prices, and adds up one currency only. Boards that were priced in {old_currency} "
            "will count as having no price, so no money is shown for them. So will new boards of a rule set whose "
            f"prices are still in {old_currency}. Issued reports stay as they are.\n\n"
            f"To see this rule set's earlier boards in {currency}, tick “{forms.rule_set['reprices'].label}”."
        )
        ask_first(request, f"Give all money in {currency} from now on?", consequence, f"Change to {currency}")
    reprices = forms.rule_set.cleaned_data["reprices"] and bool(currency)
    with transaction.atomic():
        needs_version = reprices or not rule_set.pk or not are_alike(rule_set.newest.value, rules)
        rule_set.removed_at = None
        rule_set.save()
        if is_switched:
            change_currency(currency)
        text = f"Saved {rule_set}. Its rules and prices are as they were."
        if needs_version:
            saved = save_rules(rules, signed_in(request), rule_set, reprices)
            text = f"Saved {saved}. It judges new boards from now on. For earlier ones, press “Apply to batches”."
            if reprices and not all(map(saved.can_price, rule_set.versions.all())):
                text += " Boards that were judged in other grades get these prices only then."
    if "apply" in request.POST:
        messages.success(request, f"Saved {rule_set}.")
        return redirect("rule-set-apply", rule_set.pk)
    messages.success(request, text)
    return redirect(rule_set)


def _remove(request: HttpRequest, rule_set: RuleSet) -> HttpResponse:
    if not rule_set.removed_at:
        consequence = (
            f"New boards of its goods are judged by the next rule set that fits, or else by {default_rule_set()}. "
            "The boards that it has judged keep their verdicts and prices."
        )
        ask_first(request, f"Remove the rule set {rule_set}?", consequence, "Remove the rule set")
        messages.success(request, f"Removed the rule set {rule_set}.")
        remove_rule_set(rule_set)
    return redirect("rules")
