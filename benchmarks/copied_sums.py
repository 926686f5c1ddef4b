"""Give a filled installation its sums. One batch of each sort is summed as a worker would, and the others copy it."""

from collections import defaultdict

from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone

from inspection.analytics.sums import upkeep
from inspection.models import Batch, StaleSpan, SumPeriod
from inspection.models.changes import EARLIEST, LATEST


def sum_boards():
    """Replace the notes and any sums of all batches by new sums. Batches with one first verdict and size are alike."""
    alike = defaultdict(list)
    for batch in Batch.objects.order_by("id"):
        boards = batch.boards.order_by("id").values_list("pk", "verdict")
        (first_id, verdict), (last_id, _) = boards.first(), boards.last()
        alike[verdict, last_id - first_id].append((batch, first_id))
    tables = [model._meta.db_table for model in (*upkeep.TABLES, SumPeriod, StaleSpan)]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
    for (original, _), *_ in alike.values():
        StaleSpan.objects.create(batch_id=original.pk, quarter=EARLIEST, start=EARLIEST, end=LATEST)
    upkeep.add_up()
    for (original, original_id), *copies in alike.values():
        for batch, first_id in copies:
            _copy_sums(original, batch, first_id - original_id)
    if connection.vendor == "postgresql":  # as autovacuum would have; nothing analyses SQLite
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")


@transaction.atomic
def _copy_sums(original, batch, ids_later):
    """Give a batch the sums of the original, moved to its own times and ids."""
    later = batch.time - original.time
    seconds = f"'{later.total_seconds():.0f} seconds'"
    moved = {name: f"{name} + {ids_later}" for name in ("first_id", "last_id")} | {
        name: f"datetime({name}, {seconds})" if connection.vendor == "sqlite" else f"{name} + {seconds}"
        for name in ("first_at", "last_at")
    }
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")  # which skips the checks of foreign keys
    for period in SumPeriod.objects.filter(batch=original, retired_at=None):
        start, end = period.start + later, period.end + later
        copy = SumPeriod.objects.create(
            batch=batch, day=timezone.localdate(start), is_day=period.is_day, start=start, end=end, made_at=end
        )
        for table in upkeep.TABLES:
            names = [field.column for field in table._meta.concrete_fields if field.column != "id"]
            values = ", ".join((moved | {"period_id": str(copy.pk)}).get(name, f'"{name}"') for name in names)
            quoted, name = ", ".join(f'"{name}"' for name in names), table._meta.db_table
            with connection.cursor() as cursor:
                rows = f"SELECT {values} FROM {name} WHERE period_id = {period.pk} ORDER BY id"
                cursor.execute(f"INSERT INTO {name} ({quoted}) {rows}")
