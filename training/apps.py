from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "training"

    def ready(self) -> None:
        from inspection.jobs.queue import register

        from .services import comparisons, runs

        register(runs.HANDLER)
        register(comparisons.HANDLER)
