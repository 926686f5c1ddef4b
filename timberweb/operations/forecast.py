"""Forecast when the disk will be full."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from inspection.storage import disk, small_pictures
from inspection.storage.retention import FileSample, RetentionGroup, retention_groups, sample_of, stored
from inspection.storage.storage_costs import board_bytes, bytes_a_day

from .models import Forecast

HORIZON_YEARS = 5
_RESULT_BYTES = 12_000  # that a board takes in the database, with its rows and their indexes
_VALID = timedelta(hours=1)


@dataclass(frozen=True)
class Usage:
    """What one line's streamed or uploaded boards take on the disk, and how fast that grows."""

    source: RetentionGroup
    stored: FileSample
    bytes_a_day: float
    expiring_bytes: float  # of what is stored, what will go when its time is up
    results_bytes_a_day: float
    small_bytes_a_day: float = 0  # of the small pictures that take the place of expired images

    def growth_bytes(self, days: float) -> float:
        """Return how much more they will take after so many days.

        Images level off once the oldest go as fast as new ones come. Results and small pictures never do.
        """
        images = self.bytes_a_day * days
        if keep_days := self.source.keep_days:
            images = min(images, max(0, self.bytes_a_day * keep_days - self.expiring_bytes))
        return images + (self.results_bytes_a_day + self.small_bytes_a_day) * days


def usages() -> list[Usage]:
    small_bytes = small_pictures.kept().bytes_each
    return [_usage(source, small_bytes) for source in retention_groups()]


def _usage(source: RetentionGroup, small_bytes: float) -> Usage:
    images, daily, expiring = stored(source.batches), bytes_a_day(source), 0
    if source.keep_days:
        expiring = sample_of(images.filter(stored_at__gte=timezone.now() - timedelta(source.keep_days))).bytes
    boards = daily / (board_bytes(source.line) or 1)
    results = boards * _RESULT_BYTES if connection.vendor == "sqlite" else 0  # a PostgreSQL server has its own disk
    return Usage(source, sample_of(images), daily, expiring, results, boards * small_bytes if source.keep_days else 0)


def days_left(room_bytes: int, of: Sequence[Usage]) -> float | None:
    """Return the days until the room is used up, to the hour, or None if it lasts past the horizon."""
    hours = range(24 * 365 * HORIZON_YEARS)
    filled = bisect_left(
        hours, float(room_bytes), key=lambda hour: math.fsum(one.growth_bytes(hour / 24) for one in of)
    )
    return filled / 24 if filled < len(hours) else None


def renew(of: Sequence[Usage] | None = None) -> float | None:
    """Work out the days left, store them for the pages, and return them."""
    if (space := disk.space()) and not space.room_bytes:
        return 0  # not stored: the database may be full too, and it would be wrong as soon as room is made
    days = days_left(space.room_bytes, usages() if of is None else of) if space else None
    Forecast.objects.update_or_create(pk=1, defaults={"days_left": days})
    return days


def latest() -> Forecast | None:
    """Return the stored forecast, unless it is too old."""
    return Forecast.objects.filter(made_at__gt=timezone.now() - _VALID).first()


def last_days_left() -> float | None:
    return last.days_left if (last := latest()) else None


def in_words(days: float | None) -> str:
    """Say when the disk will be full, as the end of a sentence."""
    if days is None:
        return f"in more than {HORIZON_YEARS} years"
    if days >= 2:
        return f"in about {days:,.0f} days"
    unit = "hours" if days > 1 / 24 else "hour"
    return f"within {24 * days:.0f} {unit}"
