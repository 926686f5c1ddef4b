"""Put boards in a package after they have been inspected, and undo that."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import listed_ids
from inspection.formats.values.names import tidy_name
from inspection.models import Board, Line, PackageAssignment, PackageMove, User
from inspection.models.boards import is_named

MOST_BOARDS = 2000  # more than a package of the thinnest battens holds, and few enough for one short transaction
_ROWS_AT_ONCE = 250


class CannotAssign(Exception):
    """Nothing has been changed. The message tells the user why."""


def boards_of_list(query: BoardQuery, newest_id: int | None = None) -> list[int]:
    """Return the ids of a filtered list's boards, without those that came after the board with `newest_id`."""
    _check_count(query.counter.whole.boards)
    return [pk for pk in listed_ids(query) if newest_id is None or pk <= newest_id]


def boards_of_run(first: Board, last: Board) -> list[int]:
    """Return the ids of two boards and of all that passed their line between them, whichever came first."""
    if first.batch.line_id != last.batch.line_id:
        raise CannotAssign(f"{first} and {last} are from different lines, so no run of boards joins them.")
    start, end = sorted((board.captured_at, board.pk) for board in (first, last))
    boards = (
        Board.objects.filter(batch__line=first.batch.line_id, captured_at__range=(start[0], end[0]))
        .exclude(captured_at=start[0], pk__lt=start[1])
        .exclude(captured_at=end[0], pk__gt=end[1])
    )
    return list(boards.order_by().values_list("pk", flat=True)[: MOST_BOARDS + 1])


def ends_of_run(line: Line, first_name: str, last_name: str) -> tuple[Board, Board]:
    """Return a run's first and last board by their names. Where names come round again, it is the newest such run."""
    boards = Board.objects.filter(batch__line=line).select_related("batch").order_by("captured_at", "pk")
    firsts, last = boards.filter(is_named(first_name)), boards.filter(is_named(last_name)).last()
    if last is None or not firsts.exists():
        raise CannotAssign(f"{line} has no board named “{first_name if last else last_name}”.")
    first = firsts.filter(captured_at__lte=last.captured_at).last()
    if first is None:
        raise CannotAssign(f"{first_name} came after {last_name}. Give the earlier board first.")
    return first, last


@transaction.atomic
def assign_package(package: str, board_ids: Collection[int], author: User) -> PackageAssignment:
    """Put the boards in a package, or with an empty name take them out of theirs. Raises CannotAssign.

    They take the positions after the package's last, in the order in which they were photographed. Those that are
    in it already stay where they are.
    """
    _check_count(len(board_ids))
    package = stored_spelling(package)
    boards = list(_locked(Board.objects.filter(pk__in=board_ids)))
    if len(boards) < len(set(board_ids)):
        raise CannotAssign("Some of those boards do not exist, or have been deleted. Choose them again.")
    moving = sorted((board for board in boards if board.package != package), key=lambda one: (one.captured_at, one.pk))
    if not moving:
        place = f"in package {package} already" if package else "in no package"
        raise CannotAssign(f"Those boards are {place}." if boards else "No board was chosen.")
    assignment = PackageAssignment.objects.create(package=package, board_count=len(moving), author=author)
    PackageMove.objects.bulk_create(
        PackageMove(assignment=assignment, board=board, earlier_package=board.package, earlier_position=board.position)
        for board in moving
    )
    for position, board in enumerate(moving, _last_position(package) + 1):
        board.package, board.position = package, position if package else None
    Board.objects.bulk_update(moving, ["package", "position"], _ROWS_AT_ONCE)
    return assignment


@transaction.atomic
def undo_assignment(assignment: PackageAssignment) -> int:
    """Put the boards back where they were, and return how many went back. A second call does nothing.

    A board that has been moved again stays where it is. Undoing that later move takes it all the way back.
    """
    if not PackageAssignment.objects.filter(pk=assignment.pk, undone_at=None).update(undone_at=timezone.now()):
        return 0
    boards = list(_locked(Board.with_deleted.filter(pk__in=assignment.moves.values("board"))))
    moves = {move.board_id: move for move in assignment.moves.all()}
    later = PackageMove.objects.filter(board__in=moves, assignment__gt=assignment.pk).order_by("-assignment")
    next_moves = {move.board_id: move for move in later}
    for board_id, following in next_moves.items():
        following.earlier_package = moves[board_id].earlier_package
        following.earlier_position = moves[board_id].earlier_position
    PackageMove.objects.bulk_update(next_moves.values(), ["earlier_package", "earlier_position"], _ROWS_AT_ONCE)
    returning = [board for board in boards if board.pk not in next_moves]
    for board in returning:
        board.package, board.position = moves[board.pk].earlier_package, moves[board.pk].earlier_position
    Board.with_deleted.bulk_update(returning, ["package", "position"], _ROWS_AT_ONCE)
    assignment.moves.all().delete()
    return len(returning)


def stored_spelling(package: str) -> str:
    """Return a package's name as its boards have it, if they have it in capitals or small letters, or else as typed."""
    typed = tidy_name(package)
    spellings = package, typed, typed.upper(), typed.lower()
    return next((name for name in spellings if typed and Board.objects.filter(package=name).exists()), typed)


def _last_position(package: str) -> int:
    if not package:
        return 0
    return Board.with_deleted.filter(package=package).aggregate(last=Max("position"))["last"] or 0


def _locked(boards: QuerySet[Board]) -> QuerySet[Board]:
    return boards.select_for_update(no_key=True).order_by("pk").only("captured_at", "package", "position")


def _check_count(count: int) -> None:
    if count > MOST_BOARDS:
        raise CannotAssign(f"At most {MOST_BOARDS:,} boards can be put in a package at once. Choose fewer.")
