"""Give the built-in classes the trade's titles, unless the mill has changed a title or already uses the new one."""

from django.db import migrations

TITLES = (
    ("knot_missing", "Missing knot", "Knot hole"),
    ("live_knot", "Live knot", "Sound knot"),
    ("quartzity", "Quartzity", "Compression wood"),
)


def retitle(apps, schema_editor):
    classes = apps.get_model("inspection", "DefectClass")._base_manager
    for name, old, new in TITLES:
        if not classes.filter(title__iexact=new).exists():
            classes.filter(name=name, title=old).update(title=new)


class Migration(migrations.Migration):
    dependencies = [("inspection", "0036_packages_and_small_pictures")]
    operations = [migrations.RunPython(retitle)]
