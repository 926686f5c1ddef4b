from typing import cast

from django.conf import settings
from django.db import models

from ..vision import classes
from .boards import Board


class DefectClass(models.Model):
    name = models.CharField(max_length=200, unique=True)
    title = models.CharField(max_length=200)
    kind = models.CharField(max_length=10, choices=[(kind, kind) for kind in ("periodic", "mechanical", "natural")])
    colour = models.CharField(max_length=7)
    family = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.title

    @property
    def value(self) -> classes.DefectClass:
        return classes.DefectClass(self.name, self.title, cast(classes.Kind, self.kind), self.colour, self.family)


class LabelRevision(models.Model):
    """All of a board's labels at one time. Never changed; the newest is current."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="revisions")
    created_at = models.DateTimeField(auto_now_add=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)
    source = models.TextField()
    # {image id: {"checked": [class], "shapes": [{"class": class, "outline": [[x, y]]}]}}, in the original's pixels.
    # Only a checked class trains as background, and an image that is not listed is not labelled.
    images = models.JSONField()
    counts = models.JSONField()  # of shapes by class

    def __str__(self) -> str:
        return f"Labels {self.pk}"
