"""The tables of the review queue and the audit."""

from django.conf import settings
from django.db import models

from .boards import Board
from .trained_models import TrainedModel


class ReviewSettings(models.Model):
    """The sizes of the review queue and of the audit. There is one row."""

    boards_a_day = models.PositiveIntegerField(default=40)
    audit_percent = models.FloatField(default=0.2)

    def __str__(self) -> str:
        return "Review settings"

    @classmethod
    def current(cls) -> "ReviewSettings":
        return cls.objects.first() or cls()


class QueuePlace(models.Model):
    """A board in one day's review queue."""

    board = models.OneToOneField(Board, models.CASCADE, related_name="place")
    day = models.DateField(db_index=True)
    cause = models.CharField(max_length=500)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.board}: {self.cause}"


class SetAside(models.Model):
    """The boards of one cause that a person took off the queue together. They can be brought back."""

    cause = models.CharField(max_length=500)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    boards = models.ManyToManyField(Board, related_name="set_asides")

    def __str__(self) -> str:
        return self.cause


class Audit(models.Model):
    """A board drawn at random, and labelled without the model's answer in view."""

    board = models.OneToOneField(Board, models.CASCADE, related_name="audit")
    done_at = models.DateTimeField(null=True)
    # How its newest inspection did against its labels.
    model = models.ForeignKey(TrainedModel, models.SET_NULL, null=True, related_name="+")
    is_bad = models.BooleanField(default=False)  # by its labels, it has something that no grade allows
    is_misjudged = models.BooleanField(default=False)  # if bad, damage was left in; if good, it was cut
    # These are empty for a board that has no grade either way, and in audits from before there were grades.
    has_right_grade = models.BooleanField(null=True)
    value = models.FloatField(null=True)  # this and the next are in metres of the dearest timber
    labels_value = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Audit of {self.board}"
