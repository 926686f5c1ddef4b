from datetime import UTC, datetime

from django.db import migrations
from django.db.models import Max


def leave_to_a_worker(apps, editor):
    """Have every batch summed again, and the true costs of every board worked out."""
    earliest, latest = datetime(2, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)

    def rows(name):
        return apps.get_model("inspection", name)._base_manager.using(editor.connection.alias)

    rows("SumPeriod").update(retired_at=earliest)
    notes = rows("StaleSpan")
    notes.all().delete()
    notes.bulk_create(
        notes.model(batch_id=pk, quarter=earliest, start=earliest, end=latest)
        for pk in rows("Batch").values_list("pk", flat=True)
    )
    if newest := rows("Board").aggregate(newest=Max("pk"))["newest"]:
        rows("Backfill").update_or_create(kind="costs", defaults={"up_to": newest})


class Migration(migrations.Migration):
    dependencies = [("inspection", "0039_sums_by_grade")]

    operations = [migrations.RunPython(leave_to_a_worker)]
