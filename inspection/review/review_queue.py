"""Plan the day's review queue, set causes aside, and bring them back."""

from collections import Counter
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from more_itertools import batched

from inspection.jobs.slices import one_slice
from inspection.judging.review_state import settle_review
from inspection.models import Board, QueuePlace, ReviewSettings, SetAside, User

from .review_causes import Group, groups

BOARDS_PER_CAUSE = 5  # show what is wrong as well as fifty would
_WAY_BACK = timedelta(days=7)  # after that, the boards would be too old for the queue anyway
_AT_ONCE = 500  # boards in one transaction, so that new boards need not wait


def plan_today() -> list[Group]:
    """Fill what is left of the day's size anew, so that a board which needs a look goes first whenever it came."""
    open_groups = groups()
    _plan(open_groups)
    return open_groups


@transaction.atomic
def _plan(open_groups: list[Group]) -> None:
    today = timezone.localdate()
    QueuePlace.objects.exclude(day=today, board__reviewed_at__isnull=False).delete()
    done = Counter(QueuePlace.objects.values_list("cause", flat=True))
    room = ReviewSettings.current().boards_a_day - done.total()
    causes: dict[int, str] = {}
    for group in open_groups:
        share = max(0, min(BOARDS_PER_CAUSE - done[group.cause], room - len(causes)))
        free = group.ids[:share]
        if not causes.keys().isdisjoint(free):  # a more pressing cause has some of them
            free = [pk for pk in group.ids[: share + len(causes)] if pk not in causes]
        causes |= dict.fromkeys(free[:share], group.cause)
    places = (QueuePlace(board_id=pk, day=today, cause=cause) for pk, cause in causes.items())
    QueuePlace.objects.bulk_create(places, ignore_conflicts=True)


def waiting_places() -> QuerySet[QueuePlace]:
    """Return the places in the queue whose boards have yet to be reviewed."""
    # Every page counts these. With a join, SQLite would read all boards and look each one's place up.
    is_open = Exists(Board.objects.filter(pk=OuterRef("board"), reviewed_at=None))
    return QueuePlace.objects.filter(is_open).select_related("board")


def done_places() -> QuerySet[QueuePlace]:
    """Return the places in the queue whose boards have been reviewed."""
    return QueuePlace.objects.filter(board__reviewed_at__isnull=False, board__deleted_at=None).select_related("board")


def set_aside(cause: str, author: User, newest_id: int | None = None) -> int:
    """Take a cause's boards off the queue, and return their number. Their verdicts stay as they are.

    Boards after `newest_id` came after the person's page was shown, and stay on the queue.
    """
    if (group := next((one for one in groups() if one.cause == cause), None)) is None:
        return 0
    record, count = SetAside.objects.create(cause=cause, author=author), 0
    for ids in batched(group.ids, _AT_ONCE):
        piece = Board.objects.filter(pk__in=ids)
        boards = piece if newest_id is None else piece.filter(pk__lte=newest_id)
        with one_slice():
            record.boards.add(*boards.values_list("pk", flat=True))
            QueuePlace.objects.filter(board__in=boards).delete()
            count += boards.filter(reviewed_at=None).update(reviewed_at=timezone.now())
    return count


def recent_set_asides() -> QuerySet[SetAside]:
    """Return those that can be brought back, newest first, each with the `count` of its boards."""
    recent = SetAside.objects.filter(created_at__gte=timezone.now() - _WAY_BACK, boards__deleted_at=None)
    return recent.annotate(count=Count("boards")).filter(count__gt=0).select_related("author").order_by("-id")


def bring_back(record: SetAside) -> int:
    """Undo a set-aside, and return how many boards wait again. One that has been reviewed since stays done."""
    count = 0
    while ids := list(record.boards.through.objects.filter(setaside=record).values_list("board", flat=True)[:_AT_ONCE]):
        with one_slice():
            record.boards.remove(*ids)
            boards = Board.with_deleted.filter(pk__in=ids)
            boards.update(reviewed_at=None)
            for board in boards.filter(Q(revisions__isnull=False) | Q(overrides__isnull=False)).distinct():
                if board.verdict:
                    settle_review(
                        board, board.verdict.inspection, board.verdict.inspection.result, board.verdict.rules.value
                    )
            count += boards.filter(reviewed_at=None, deleted_at=None).count()
    record.delete()
    return count
