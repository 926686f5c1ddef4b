from django.db import models


class TrainedModel(models.Model):
    task = models.CharField(max_length=20)
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)  # of its card, which holds the digests of its other files
    card = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    active = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["task"], condition=models.Q(active=True), name="one_active_model_per_task")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def classes(self) -> list[str]:
        return [name for layer in self.card["layers"] for name in layer["classes"]]
