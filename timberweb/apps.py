from django.apps import AppConfig


class TimberwebConfig(AppConfig):
    name = "timberweb"

    def ready(self) -> None:
        from . import celery_app  # noqa: F401  # becomes the app through which jobs are published
