from django.db import models

from inspection.models import LabelRevision, TrainedModel


class Run(models.Model):
    """What a model was trained on, and how. It is unfinished until it has a model."""

    task = models.CharField(max_length=20)
    network = models.CharField(max_length=30)
    minutes = models.FloatField()
    seed = models.IntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)

    def __str__(self) -> str:
        return f"Run {self.pk}"


class SnapshotEntry(models.Model):
    """Pins a board's labels, and with them the board, for as long as the run's record exists."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="entries")
    revision = models.ForeignKey(LabelRevision, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"{self.run}: {self.revision}"
