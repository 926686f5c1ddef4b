"""The day's review queue."""

from collections import Counter

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ..models import QueuePlace, ReviewSettings
from ..queries.doubts import Group, groups
from ..queries.listing import in_pieces

BOARDS_PER_CAUSE = 5  # show what is wrong as well as fifty would


def plan_today() -> list[Group]:
    """Fills what is left of the day's size anew, so that a board which needs a look goes first whenever it came."""
    _plan(found := groups())
    return found


@transaction.atomic
def _plan(found: list[Group]) -> None:
    today = timezone.localdate()
    QueuePlace.objects.exclude(day=today, board__reviewed_at__isnull=False).delete()
    done = Counter(QueuePlace.objects.values_list("cause", flat=True))
    room = ReviewSettings.current().boards_a_day - done.total()
    causes: dict[int, str] = {}
    for group in found:
        share = max(0, min(BOARDS_PER_CAUSE - done[group.cause], room - len(causes)))
        free = [pk for pk in group.ids[: share + len(causes)].tolist() if pk not in causes]
        causes |= dict.fromkeys(free[:share], group.cause)
    places = (QueuePlace(board_id=pk, day=today, cause=cause) for pk, cause in causes.items())
    QueuePlace.objects.bulk_create(places, ignore_conflicts=True)


def waiting_places() -> QuerySet[QueuePlace]:
    return QueuePlace.objects.filter(board__reviewed_at=None, board__deleted_at=None).select_related("board")


def set_aside(cause: str) -> None:
    """Their verdicts stay as they are."""
    for group in groups():
        if group.cause == cause:
            for boards in in_pieces(group.ids):
                QueuePlace.objects.filter(board__in=boards).delete()
                boards.update(reviewed_at=timezone.now())
