"""Reports that have been issued, and the boards that claims keep."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from .boards import Board


class Report(models.Model):
    """Its PDF never changes, whatever becomes of its boards. A claim can be withdrawn, and is then listed as such."""

    class Kind(models.TextChoices):
        SHIFT = "shift", "Shift report"
        BATCH = "batch", "Batch report"
        CLAIM = "claim", "Supplier claim"
        PULL = "pull", "Boards to pull"
        PACKAGE = "package", "Package report"

    kind = models.CharField(max_length=10, choices=Kind)
    subject = models.TextField()
    issued_at = models.DateTimeField(auto_now_add=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True)  # none if by the schedule
    synthetic = models.BooleanField(default=False)
    pdf = models.BinaryField()
    withdrawn_at = models.DateTimeField(null=True)
    withdrawn_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.subject}"

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.pk])

    @property
    def file_name(self) -> str:
        state = "-withdrawn" if self.withdrawn_at else ""
        return f"{self.get_kind_display().lower().replace(' ', '-')}-{self.pk}{state}.pdf"


class Evidence(models.Model):
    """A board that a claim names. It is kept, with its images, unless the claim is withdrawn."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="evidence")
    board = models.ForeignKey(Board, models.PROTECT, related_name="evidence")

    def __str__(self) -> str:
        return f"{self.board} in {self.report}"
