"""The stored networks, of which one for each task is at work."""

from django.db import models
from django.urls import reverse

from inspection.vision.nets.networks import STRIP, network_title

from .boards import NotDeleted
from .names import NameField


class TrainedModel(models.Model):
    """A stored model for one task. Its card describes it, and its files are in the model store."""

    task = models.CharField(max_length=20)
    name = NameField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)  # of its card, which holds the digests of its other files
    card = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    active = models.BooleanField(default=False)
    deleted_at = models.DateTimeField(null=True)  # its files are gone, and only earlier results still name it

    objects = NotDeleted["TrainedModel"]()
    with_deleted = models.Manager["TrainedModel"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task"], condition=models.Q(active=True), name="one_active_model_per_task")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.pk])

    @property
    def classes(self) -> list[str]:
        return self.card.get("classes") or [name for head in self.card["layers"] for name in head["classes"]]

    @property
    def network(self) -> str:
        return self.card["network"]

    @property
    def in_full(self) -> bool:
        """Whether this is a patch network of which every layer was trained."""
        return bool(self.card["training"].get("in_full"))

    @property
    def network_title(self) -> str:
        return network_title(self.network, self.in_full)

    @property
    def lacks_pretraining(self) -> bool:
        """Whether a network that needs pretrained weights was trained without them. The strip network needs none."""
        return self.network != STRIP and not self.card["training"].get("started_from")

    @property
    def synthetic(self) -> bool:
        return bool(self.card["data"].get("synthetic"))
