"""Rule sets: which one applies to a batch, and saving a new version."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import product

from django.db import transaction
from django.db.models import Max

from ..models import Batch, Restatement, RuleBook, RuleSet, User
from ..models.lines import Goods
from ..vision.rules import Rules
from .restating import restate

Assignment = tuple[str, str]  # a product and a customer; either may be empty, for any
_MOST_BATCHES = 2000


def default_book() -> RuleBook:
    if book := RuleBook.objects.filter(is_default=True).first():
        return book
    with transaction.atomic():
        book, is_new = RuleBook.objects.get_or_create(name="Standard", defaults={"is_default": True})
        if is_new:
            save_rules(Rules(), None, book)
    return book


def current_rules() -> RuleSet:
    """Those for goods that have none of their own."""
    return default_book().newest


def assignments(book: RuleBook) -> set[Assignment]:
    pairs = product(*([name.casefold() for name in names] or [""] for names in (book.products, book.customers)))
    return set(pairs) - {("", "")}


def _books_by_goods(*edited: RuleBook) -> Callable[[Goods], RuleBook]:
    """Rules for both product and customer go first, then the customer's, then the product's."""
    default, others = default_book(), RuleBook.objects.exclude(pk__in=[book.pk for book in edited if book.pk])
    books = {pair: book for book in (*others, *edited) for pair in assignments(book)}

    def book_for(goods: Goods) -> RuleBook:
        made, buyer = (" ".join(text.casefold().split()) for text in (goods.product, goods.customer))
        return next((books[key] for key in ((made, buyer), ("", buyer), (made, "")) if key in books), default)

    return book_for


def rules_by_goods() -> Callable[[Goods], RuleSet]:
    book_for = _books_by_goods()
    return lambda goods: book_for(goods).newest


def have_same_rules(one: Goods, other: Goods) -> bool:
    book_for = _books_by_goods()
    return book_for(one) == book_for(other)


def batches_under(book: RuleBook) -> list[int]:
    """The newest that it would apply to, saved or not."""
    book_for, batches = _books_by_goods(book), Batch.objects.order_by("-id")[:_MOST_BATCHES]
    return [batch.pk for batch in batches if book_for(batch) == book]


def draft(rules: Rules, per_cubic_metre: bool = True) -> RuleSet:
    return RuleSet(
        lengths_mm=list(rules.lengths_mm),
        limits=[asdict(limit) for limit in rules.limits],
        prices=[rules.prices[length] for length in rules.lengths_mm if rules.prices],
        per_cubic_metre=per_cubic_metre,
    )


@transaction.atomic
def save_rules(
    rules: Rules,
    author: User | None,
    book: RuleBook | None = None,
    per_cubic_metre: bool = True,
    reprices: bool = False,
) -> RuleSet:
    book = RuleBook.objects.select_for_update().get(pk=(book or default_book()).pk)
    version = draft(rules, per_cubic_metre)
    version.book, version.author, version.reprices = book, author, reprices
    version.number = (book.versions.aggregate(last=Max("number"))["last"] or 0) + 1
    version.save()
    if reprices and version.number > 1:
        restate(Restatement.Kind.PRICES)
    return version
