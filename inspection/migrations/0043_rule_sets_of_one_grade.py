"""Turn every version of every rule set into one of a single grade, with the same limits, lengths and prices."""

from django.db import migrations

from inspection.grading.rule_files import from_old_rules, to_document


def convert(apps, schema_editor):
    for old in apps.get_model("inspection", "RuleSetVersion")._base_manager.all():
        rules = from_old_rules(old.limits, old.lengths_mm, old.prices, old.currency, old.per_cubic_metre)
        old.document = to_document(rules)
        old.save(update_fields=["document"])


class Migration(migrations.Migration):
    dependencies = [("inspection", "0042_grades_of_verdicts")]
    operations = [migrations.RunPython(convert)]
