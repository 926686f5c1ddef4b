import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="DefectClass",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("title", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[("periodic", "periodic"), ("mechanical", "mechanical"), ("natural", "natural")],
                        max_length=10,
                    ),
                ),
                ("colour", models.CharField(max_length=7)),
                ("family", models.CharField(blank=True, max_length=200)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Line",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("mm_per_px_along", models.FloatField(blank=True, null=True)),
                ("mm_per_px_across", models.FloatField(blank=True, null=True)),
                ("name_pattern", models.CharField(default="{board}_{face}_{n}", max_length=200)),
                (
                    "along",
                    models.CharField(
                        blank=True, choices=[("x", "Left to right"), ("y", "Top to bottom")], max_length=1
                    ),
                ),
                ("overlap_mm", models.FloatField(blank=True, null=True)),
                ("name", models.CharField(max_length=200, unique=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined")),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("mm_per_px_along", models.FloatField(blank=True, null=True)),
                ("mm_per_px_across", models.FloatField(blank=True, null=True)),
                ("name_pattern", models.CharField(default="{board}_{face}_{n}", max_length=200)),
                (
                    "along",
                    models.CharField(
                        blank=True, choices=[("x", "Left to right"), ("y", "Top to bottom")], max_length=1
                    ),
                ),
                ("overlap_mm", models.FloatField(blank=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("source", models.TextField(blank=True)),
                ("shift", models.CharField(blank=True, max_length=200)),
                ("supplier", models.CharField(blank=True, max_length=200)),
                ("product", models.CharField(blank=True, max_length=200)),
                ("declared_species", models.CharField(blank=True, max_length=200)),
                ("known_board", models.CharField(blank=True, max_length=200)),
                ("known_width_mm", models.FloatField(blank=True, null=True)),
                ("known_length_mm", models.FloatField(blank=True, null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="batches", to="inspection.line"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=30)),
                ("queue", models.CharField(max_length=30)),
                ("urgent", models.BooleanField(default=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField()),
                ("publications", models.IntegerField(default=1)),
                ("attempts", models.IntegerField(default=0)),
                ("token", models.UUIDField(null=True)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "indexes": [models.Index(fields=["state", "due_at"], name="inspection__state_fca102_idx")],
            },
        ),
        migrations.CreateModel(
            name="Board",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("mm_per_px_along", models.FloatField(blank=True, null=True)),
                ("mm_per_px_across", models.FloatField(blank=True, null=True)),
                ("name", models.TextField()),
                (
                    "split",
                    models.CharField(choices=[("train", "train"), ("val", "val"), ("test", "test")], max_length=5),
                ),
                ("species", models.CharField(blank=True, max_length=200)),
                ("missing", models.JSONField(default=list)),
                ("signature", models.CharField(max_length=64)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="boards", to="inspection.batch"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="boards",
                        to="inspection.job",
                    ),
                ),
            ],
            options={
                "ordering": ["-batch_id", "id"],
            },
        ),
        migrations.CreateModel(
            name="LabelRevision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("source", models.TextField()),
                ("images", models.JSONField()),
                ("counts", models.JSONField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "board",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="inspection.board"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RuleSet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("lengths_mm", models.JSONField()),
                ("max_strength", models.FloatField()),
                ("cut_from_mm", models.JSONField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TrainedModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("task", models.CharField(max_length=20)),
                ("name", models.CharField(max_length=200)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("card", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("active", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("active", True)), fields=("task",), name="one_active_model_per_task"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Inspection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("setup", models.JSONField()),
                ("length_mm", models.FloatField(null=True)),
                ("width_mm", models.FloatField(null=True)),
                ("face_count", models.IntegerField()),
                ("packed", models.BinaryField()),
                (
                    "board",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="inspections", to="inspection.board"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="inspection.trainedmodel"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("accept", "Accept"),
                            ("trim", "Trim"),
                            ("reject", "Reject"),
                            ("review", "Needs a look"),
                        ],
                        max_length=6,
                    ),
                ),
                ("reason", models.TextField()),
                ("keep_start_mm", models.IntegerField(null=True)),
                ("keep_end_mm", models.IntegerField(null=True)),
                ("faults", models.JSONField()),
                (
                    "inspection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="verdicts", to="inspection.inspection"
                    ),
                ),
                ("rules", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="inspection.ruleset")),
            ],
        ),
        migrations.AddField(
            model_name="board",
            name="verdict",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="inspection.verdict"
            ),
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("board_name", models.TextField()),
                ("face", models.TextField()),
                ("number", models.IntegerField(null=True)),
                ("sha256", models.CharField(blank=True, max_length=64)),
                ("width_px", models.IntegerField(null=True)),
                ("height_px", models.IntegerField(null=True)),
                ("refusal", models.TextField(blank=True)),
                ("replaced", models.BooleanField(default=False)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="images", to="inspection.batch"
                    ),
                ),
                (
                    "board",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="images",
                        to="inspection.board",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [models.Index(fields=["batch", "board_name"], name="inspection__batch_i_99fdba_idx")],
                "constraints": [models.UniqueConstraint(fields=("batch", "path", "sha256"), name="one_row_per_file")],
            },
        ),
        migrations.AddIndex(
            model_name="board",
            index=models.Index(fields=["-batch", "id"], name="inspection__batch_i_2e01d2_idx"),
        ),
    ]
