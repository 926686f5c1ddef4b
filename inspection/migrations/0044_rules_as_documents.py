from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("inspection", "0043_rule_sets_of_one_grade")]
    operations = [
        *(
            migrations.RemoveField("rulesetversion", name)
            for name in ("lengths_mm", "limits", "prices", "currency", "per_cubic_metre")
        ),
        migrations.AlterField("rulesetversion", "document", models.JSONField()),
    ]
