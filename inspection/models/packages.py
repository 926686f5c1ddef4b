"""The tables that record how people have put boards in packages, so that each step can be undone."""

from django.conf import settings
from django.db import models

from .boards import Board


class PackageAssignment(models.Model):
    """One step in which some boards were put in a package, or taken out of theirs."""

    package = models.CharField(max_length=200, blank=True)  # empty if the boards were taken out
    board_count = models.IntegerField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Boards put in package {self.package}" if self.package else "Boards taken out of their packages"


class PackageMove(models.Model):
    """Where one board was before an assignment. The row goes when the assignment is undone."""

    assignment = models.ForeignKey(PackageAssignment, models.CASCADE, related_name="moves")
    board = models.ForeignKey(Board, models.CASCADE, related_name="package_moves")
    earlier_package = models.CharField(max_length=200, blank=True)
    earlier_position = models.IntegerField(null=True)

    def __str__(self) -> str:
        return f"Board {self.board_id} in assignment {self.assignment_id}"
