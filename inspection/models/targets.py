"""The table of the targets that the dashboard holds its figures to."""

from django.db import models

from inspection.formats.values.names import name_key


class Targets(models.Model):
    """The mill's targets, of which there is at most one row. Amounts are for one shift of one line."""

    recovery_percent = models.FloatField(null=True, blank=True)
    yield_percent = models.FloatField(null=True, blank=True)
    produced_m3 = models.FloatField(null=True, blank=True)
    value_money = models.FloatField(null=True, blank=True)
    lost_money = models.FloatField(null=True, blank=True)
    currency = models.CharField(max_length=8, blank=True)  # in which the last two were typed

    class Meta:
        verbose_name = verbose_name_plural = "targets"

    def __str__(self) -> str:
        return "The mill's targets"

    @classmethod
    def current(cls, currency: str) -> "Targets":
        """Return the targets, without any that were typed in another currency. Until some are saved, all are empty."""
        targets = cls.objects.first() or cls(pk=1)
        if name_key(targets.currency) != name_key(currency):
            targets.value_money = targets.lost_money = None
        targets.currency = currency
        return targets
