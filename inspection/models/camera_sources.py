"""The tables of cameras that see a running belt, and of how far each has been read."""

from django.db import models
from django.urls import reverse

from .lines import Line


class CameraSource(models.Model):
    """Where the pictures of one face of a line's boards come from, when nothing has cut them into boards."""

    class Kind(models.TextChoices):
        FRAMES = "frames", "Folder of line-scan frames"
        NETWORK = "network", "Network camera"
        USB = "usb", "USB camera"
        FILE = "file", "Video file"

    line = models.ForeignKey(Line, models.CASCADE, related_name="camera_sources")
    face = models.CharField(max_length=50)
    kind = models.CharField(max_length=10, choices=Kind)
    address = models.CharField(max_length=1000)  # a path or a device; of a network camera, only its host
    # A network camera's whole address. Cameras take passwords in any part of it, so none of it is ever shown.
    secret_address = models.CharField(max_length=1000, blank=True)
    along = models.CharField(max_length=1, choices=[("x", "Sideways"), ("y", "Up or down")], default="x")
    distance_mm = models.FloatField(default=0)  # along the belt, after the line's first camera
    delete_taken = models.BooleanField(default=False)
    paused = models.BooleanField(default=False)

    class Meta:
        ordering = ["-face"]  # top before bottom
        constraints = [models.UniqueConstraint(fields=["line", "face"], name="one_source_per_face")]

    def __str__(self) -> str:
        return f"{self.face} camera of {self.line}"

    def get_absolute_url(self) -> str:
        return reverse("camera-source", args=[self.line_id, self.pk])


class SourceState(models.Model):
    """What the watcher last saw of a camera source."""

    source = models.OneToOneField(CameraSource, models.CASCADE, primary_key=True, related_name="state")
    position = models.JSONField(default=dict)  # up to which its boards have been stored
    reported_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    viewed_at = models.DateTimeField(null=True)  # the next two are kept fresh only while someone looks
    picture = models.BinaryField(default=b"")
    advice = models.JSONField(default=list)
    sample = models.BinaryField(default=b"")  # the last face that it saw before its line was set up

    def __str__(self) -> str:
        return f"State of the {self.source}"


class LineReading(models.Model):
    """The number of a line's last board from its camera sources, and how their clocks stand to each other."""

    line = models.OneToOneField(Line, models.CASCADE, primary_key=True, related_name="reading")
    boards = models.BigIntegerField(default=0)
    offsets = models.JSONField(default=dict)
    has_true_times = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Reading of {self.line}"
