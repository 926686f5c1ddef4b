"""The table of the small pictures that outlive the originals."""

from django.db import models

from .results import Inspection


class SmallPicture(models.Model):
    """The record of a stored file that shows an inspection's faces, level and one under another."""

    inspection = models.OneToOneField(Inspection, models.CASCADE, primary_key=True, related_name="small_picture")
    mm_per_px = models.FloatField()
    size_bytes = models.IntegerField()

    def __str__(self) -> str:
        return f"Small picture of inspection {self.inspection_id}"
