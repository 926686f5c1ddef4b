from django.apps import AppConfig
from django.db.models.signals import post_migrate


class InspectionConfig(AppConfig):
    name = "inspection"

    def ready(self) -> None:
        from .jobs.queue import register
        from .services import inspecting, labels

        register(inspecting.HANDLER)
        post_migrate.connect(labels.add_usual_classes, self)
