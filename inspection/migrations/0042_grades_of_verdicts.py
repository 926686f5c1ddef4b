from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("inspection", "0041_bin_of_diverted_boards")]
    operations = [
        migrations.AddField("rulesetversion", "document", models.JSONField(null=True)),
        migrations.AddField(
            "batch",
            "chosen_rules",
            models.ForeignKey("inspection.ruleset", models.SET_NULL, null=True, blank=True, related_name="+"),
        ),
        migrations.AddField(
            "override", "grade", models.CharField(max_length=40, blank=True, default="", db_default="")
        ),
        migrations.AddField("verdict", "grade", models.CharField(max_length=40, null=True)),
        migrations.AddField("verdict", "pieces", models.JSONField(null=True)),
        migrations.AddField("verdict", "worth", models.FloatField(null=True)),
        migrations.AddField("verdict", "diverted", models.CharField(max_length=20, null=True)),
    ]
