"""Tell what a package holds, and which packages have been made lately."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, F, Max, Min, Q, QuerySet
from more_itertools import split_when, unique_everseen

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.selection import Selection
from inspection.models import Board, Line, PackageAssignment
from inspection.models.changes import INSTANT

_RECENT_BOARDS = 10_000
_RECENT_PACKAGES = 40
_LONGEST_PAUSE = timedelta(days=7)  # after which a package's number has more likely come round again


@dataclass(frozen=True)
class PackageSummary:
    """A package as a list shows it."""

    name: str
    boards: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class Stint:
    """Boards with one package's name that came from one line without a long pause."""

    chosen: Selection
    boards: int


def package_url(name: str) -> str:
    """Return the address of a package's page. The name is in the query, since it may hold any character."""
    return Selection(name=name).url("package")


def package_query(name: str, within: Selection) -> BoardQuery:
    """Return the boards of a package. `within` may narrow it to a line and a time, where numbers come round again."""
    chosen = Selection(within.since, within.until, within.line, name=name)
    return BoardQuery(chosen).only(Q(package=name))


def stacked(query: BoardQuery) -> QuerySet[Board]:
    """Return a package's boards in the order of their positions."""
    return query.boards.order_by(F("position").asc(nulls_last=True), "captured_at", "pk")


def stints(name: str) -> list[Stint]:
    """Divide the boards that have a package's name by line and by long pauses. Several may be several packages."""
    rows = Board.objects.filter(package=name).order_by("batch__line", "captured_at")
    groups = split_when(
        rows.values_list("batch__line", "captured_at"),
        lambda one, following: one[0] != following[0] or following[1] - one[1] > _LONGEST_PAUSE,
    )
    lines = Line.objects.in_bulk()
    return [Stint(Selection(own[0][1], own[-1][1] + INSTANT, lines[own[0][0]], name=name), len(own)) for own in groups]


def recent_packages() -> list[PackageSummary]:
    """Return the packages that people have filled lately, and then those of the newest boards."""
    assigned = PackageAssignment.objects.filter(undone_at=None).values_list("package", flat=True)[:_RECENT_PACKAGES]
    arrived = Board.objects.order_by("-pk").values_list("package", flat=True)[:_RECENT_BOARDS]
    names = list(unique_everseen(filter(None, [*assigned, *arrived])))[:_RECENT_PACKAGES]
    rows = Board.objects.filter(package__in=names).order_by().values_list("package")
    found = [PackageSummary(*row) for row in rows.annotate(Count("pk"), Min("captured_at"), Max("captured_at"))]
    return sorted(found, key=lambda package: names.index(package.name))
