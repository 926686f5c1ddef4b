"""Find the boards, packages and batches that a text names, as the search box does."""

from dataclasses import dataclass

from django.db.models import Count, Max, Q, QuerySet

from inspection.models import Batch, Board
from inspection.models.boards import is_named

from .listing import in_that_order
from .name_search import containing, in_package
from .search_period import MOST_NAMES_READ

MOST_SHOWN = 20  # of each kind
_MOST_PACKED = 10_000  # boards, which are enough to find that many packages


@dataclass(frozen=True)
class Matches:
    """What a text names. Whole names come first, and then the newest."""

    boards: list[Board]
    packages: list[tuple[str, int]]  # each with the number of its boards
    batches: list[Batch]
    is_partial: bool  # older boards and packages were looked up by their whole names only

    def __len__(self) -> int:
        return len(self.boards) + len(self.packages) + len(self.batches)


def search(text: str) -> Matches:
    """Look whole names up among all boards, and parts of names among the newest, since no index finds those."""
    unread_up_to = (Board.with_deleted.aggregate(last=Max("pk"))["last"] or 0) - MOST_NAMES_READ
    newest = Board.objects.filter(pk__gt=unread_up_to).order_by("-pk")
    return Matches(_boards(text, newest), _packages(text, newest), _batches(text), is_partial=unread_up_to > 0)


def _boards(text: str, newest: QuerySet[Board]) -> list[Board]:
    ids: list[int] = []
    for boards in (
        Board.objects.filter(is_named(text)).order_by("-captured_at"),
        newest.filter(containing("name", text)),
    ):
        ids += boards.exclude(pk__in=ids).values_list("pk", flat=True)[: MOST_SHOWN - len(ids)]
    return in_that_order(ids)


def _packages(text: str, newest: QuerySet[Board]) -> list[tuple[str, int]]:
    # Reading the names first keeps the database to the newest boards. It would group them along the whole index.
    partly = dict.fromkeys(newest.filter(containing("package", text)).values_list("package", flat=True)[:_MOST_PACKED])
    boards = Board.objects.filter(in_package(text) | Q(package__in=list(partly)[:MOST_SHOWN]))
    rows = boards.values_list("package").annotate(Count("pk")).alias(last=Max("pk")).order_by("-last")
    return sorted(rows, key=lambda row: row[0].casefold() != text.casefold())[:MOST_SHOWN]


def _batches(text: str) -> list[Batch]:
    condition = Q()
    for field in ("name", "supplier", "product", "customer"):
        condition |= containing(field, text)
    return list(Batch.objects.filter(condition).select_related("line").order_by("-pk")[:MOST_SHOWN])
