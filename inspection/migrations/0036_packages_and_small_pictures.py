"""Add the records of package assignments and of small pictures."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspection", "0035_digests_of_pictures"),
    ]

    operations = [
        migrations.CreateModel(
            name="SmallPicture",
            fields=[
                (
                    "inspection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="small_picture",
                        serialize=False,
                        to="inspection.inspection",
                    ),
                ),
                ("mm_per_px", models.FloatField()),
                ("size_bytes", models.IntegerField()),
            ],
        ),
        migrations.AlterField(
            model_name="report",
            name="kind",
            field=models.CharField(
                choices=[
                    ("shift", "Shift report"),
                    ("batch", "Batch report"),
                    ("claim", "Supplier claim"),
                    ("pull", "Boards to pull"),
                    ("package", "Package report"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="PackageAssignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("package", models.CharField(blank=True, max_length=200)),
                ("board_count", models.IntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="PackageMove",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("earlier_package", models.CharField(blank=True, max_length=200)),
                ("earlier_position", models.IntegerField(null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="inspection.packageassignment",
                    ),
                ),
                (
                    "board",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="package_moves", to="inspection.board"
                    ),
                ),
            ],
        ),
    ]
