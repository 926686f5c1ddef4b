"""The Celery application. It only delivers job ids; see `inspection.jobs`."""

from celery import Celery
from kombu.transport.sqlalchemy import Transport

_POLLING_SECONDS = 0.05

# The default is a second. It cannot be a transport option: kombu hands those to SQLAlchemy, which refuses it.
Transport.polling_interval = _POLLING_SECONDS

app = Celery("timberweb", fixups=[], include=["inspection.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
