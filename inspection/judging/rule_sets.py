"""Choose the rule set that applies to a batch, and save, reprice and remove rule sets."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, count, product

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from inspection.formats.values.names import name_key
from inspection.grading.grades import Rules
from inspection.grading.rule_files import NamedRules, to_document
from inspection.grading.template import TEMPLATE, TEMPLATE_NAME
from inspection.models import Backfill, Batch, Board, Mill, RuleSet, RuleSetVersion, User
from inspection.models.lines import Goods

from .backfills import start_backfill

Assignment = tuple[str, str]  # a product and a customer; either may be empty, for any
INITIAL_RULES = NamedRules(TEMPLATE_NAME, TEMPLATE)
_MOST_BATCHES = 2000
_NOTED_NAME_LENGTH = 180  # leaves room in the column for the note that follows


def default_rule_set() -> RuleSet:
    """Return the rule set for goods that have none of their own. It is created on first use."""
    if rule_set := RuleSet.objects.filter(is_default=True).first():
        return rule_set
    with transaction.atomic():
        rule_set, is_new = RuleSet.objects.get_or_create(name=INITIAL_RULES.name, defaults={"is_default": True})
        if is_new:
            save_rules(INITIAL_RULES.rules, None, rule_set)
    return rule_set


def current_rules() -> RuleSetVersion:
    """Return the rules for goods that have none of their own."""
    return default_rule_set().newest


def assignments(rule_set: RuleSet) -> set[Assignment]:
    """Return each pair of product and customer that the rule set is for, as name keys."""
    products, customers = (
        [name_key(name) for name in names] or [""] for names in (rule_set.products, rule_set.customers)
    )
    return set(product(products, customers)) - {("", "")}


def rule_sets_by_goods(*edited: RuleSet) -> Callable[[Goods], RuleSet]:
    """Return a lookup of the set that some goods have, counting the unsaved changes of the edited ones.

    A set that was chosen for a batch goes first. Then comes the one for both product and customer, the customer's, and
    the product's.
    """
    default = default_rule_set()
    others = RuleSet.objects.exclude(pk__in=[rule_set.pk for rule_set in edited if rule_set.pk])
    by_id = {rule_set.pk: rule_set for rule_set in (*others, *edited)}
    rule_sets = {pair: rule_set for rule_set in by_id.values() for pair in assignments(rule_set)}

    def rule_set_for(goods: Goods) -> RuleSet:
        if isinstance(goods, Batch) and goods.chosen_rules_id and goods.chosen_rules_id in by_id:
            return by_id[goods.chosen_rules_id]
        made, buyer = name_key(goods.product), name_key(goods.customer)
        return next((rule_sets[key] for key in ((made, buyer), ("", buyer), (made, "")) if key in rule_sets), default)

    return rule_set_for


def rules_by_goods() -> Callable[[Goods], RuleSetVersion]:
    """Return a lookup from goods to the rules that are in force for them."""
    rule_set_for = rule_sets_by_goods()
    return lambda goods: rule_set_for(goods).newest


def have_same_rules(one: Goods, other: Goods) -> bool:
    rule_set_for = rule_sets_by_goods()
    return rule_set_for(one) == rule_set_for(other)


def batches_under(rule_set: RuleSet) -> list[int]:
    """Return the ids of the newest batches that the rule set would apply to, whether or not it is saved."""
    rule_set_for, batches = rule_sets_by_goods(rule_set), Batch.objects.order_by("-id")[:_MOST_BATCHES]
    return [batch.pk for batch in batches if rule_set_for(batch) == rule_set]


def first_judged_by(batch: Batch) -> RuleSetVersion | None:
    """Return the version that judged the batch's first board, which is the one that has waited longest."""
    first = Board.objects.filter(batch=batch).exclude(verdict=None).order_by("pk").values("verdict__rules")[:1]
    return RuleSetVersion.objects.filter(pk=first).select_related("rule_set").first()


@transaction.atomic
def save_rules(
    rules: Rules, author: User | None, rule_set: RuleSet | None = None, reprices: bool = False
) -> RuleSetVersion:
    """Add a version to a rule set, by default to the one for goods that have none of their own."""
    rule_set = RuleSet.objects.select_for_update().get(pk=(rule_set or default_rule_set()).pk)
    number = (rule_set.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version = rule_set.versions.create(number=number, document=to_document(rules), author=author, reprices=reprices)
    if reprices and number > 1:
        start_backfill(Backfill.Kind.PRICES)
    return version


@transaction.atomic
def add_rule_set(name: str, rules: Rules, author: User) -> RuleSet:
    """Store rules as a new set that is for no goods yet. A mill's first prices settle its currency."""
    default_rule_set()  # it must get its own name first
    currency = Mill.current().currency
    if rules.currency not in ("", currency) and not has_prices_in(currency):
        change_currency(rules.currency)
    rule_set = RuleSet.objects.create(name=free_name(name or "Uploaded rules", "copy"))
    save_rules(rules, author, rule_set)
    return rule_set


def are_alike(one: Rules, other: Rules) -> bool:
    """Tell whether two sets of rules differ at most in the order of their limits, or the unit of relative prices."""

    def plain(rules: Rules) -> Rules:
        grades = tuple(replace(grade, limits=()) for grade in rules.grades)
        return replace(rules, grades=grades, per_cubic_metre=rules.per_cubic_metre or not rules.currency)

    pairs = zip(one.grades, other.grades, strict=True)
    return plain(one) == plain(other) and all(set(own.limits) == set(theirs.limits) for own, theirs in pairs)


def has_prices_in(currency: str) -> bool:
    """Tell whether any version of any rule set has prices in this currency."""
    return any(name_key(version.currency) == name_key(currency) for version in RuleSetVersion.objects.all())


@transaction.atomic
def change_currency(currency: str) -> None:
    """Give the mill's figures in another currency. Boards whose prices are not in it then count as having none."""
    mill = Mill.to_change()
    is_another = name_key(currency) != name_key(mill.currency)
    mill.currency = currency
    mill.save(update_fields=["currency"])
    if is_another:
        start_backfill(Backfill.Kind.PRICES)


def remove_rule_set(rule_set: RuleSet) -> None:
    """Take a rule set out of use and free its name. Its versions stay, since verdicts name them."""
    rule_set.name = free_name(rule_set.name, "removed")
    rule_set.removed_at = timezone.now()
    rule_set.save(update_fields=["name", "removed_at"])


def free_name(name: str, note: str) -> str:
    """Return the name if no rule set has it, and otherwise the name with a note, such as "Panel (copy 2)"."""
    notes = (note if number == 1 else f"{note} {number}" for number in count(1))
    names = chain([name], (f"{name[:_NOTED_NAME_LENGTH]} ({own})" for own in notes))
    return next(own for own in names if not RuleSet.with_removed.filter(name=own).exists())
