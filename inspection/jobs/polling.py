"""Wait for another process to change the database, at little cost."""

import time
from typing import Any

from django.db import connection
from django.db.models import QuerySet

_POLL_SECONDS = 0.008


def wait_for_rows(rows: QuerySet[Any], seconds: float, exist: bool = True) -> bool:
    """Wait until the query has rows, or with `exist=False` until it has none. Returns False if the time ran out.

    Building a query costs ten times as much as asking it, so that is done once.
    """
    until = time.monotonic() + seconds
    query = rows.order_by().values("pk")[:1].query.sql_with_params()
    with connection.cursor() as cursor:
        while True:
            cursor.execute(*query)
            if bool(cursor.fetchall()) == exist:
                return True
            if (left := until - time.monotonic()) <= 0:
                return False
            time.sleep(min(left, _POLL_SECONDS))
