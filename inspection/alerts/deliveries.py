"""Send alerts and reports by e-mail and webhook, at least once, with retries."""

import hashlib
import hmac
import json
import logging
import time
from datetime import timedelta
from http.client import HTTPException
from typing import Any
from urllib.request import HTTPRedirectHandler, Request, build_opener

from django.core.mail import EmailMessage, get_connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from inspection.jobs import clock
from inspection.jobs.failures import in_plain_words
from inspection.models import Alert, Delivery, Destination, Line, Mill, Report

from .messages import message_of

logger = logging.getLogger(__name__)

RETRY_MINUTES = 1, 2, 5, 15, 30, 60, 120, 240, 480
_TIMEOUT_SECONDS = 10
_AT_ONCE = 50
_CLOCK_TOLERANCE = timedelta(seconds=10)


def _destinations(line: Line, **wants: object) -> QuerySet[Destination]:
    return Destination.objects.filter(Q(line=None) | Q(line=line), **wants)


def send_alert(alert: Alert) -> None:
    """Queue the alert for everyone who wants its line's alerts, unless its boards are synthetic."""
    if not alert.synthetic:
        Delivery.objects.bulk_create(
            Delivery(destination=to, alert=alert) for to in _destinations(alert.line, gets_alerts=True)
        )


def report_readers(line: Line) -> QuerySet[Destination]:
    """Return the mail addresses that want the line's shift reports. A destination with a secret is a webhook."""
    return _destinations(line, gets_reports=True, secret="")


def send_report(report: Report, line: Line) -> None:
    """Queue the report for the line's readers."""
    Delivery.objects.bulk_create(Delivery(destination=to, report=report) for to in report_readers(line))


def _pause(attempts: int) -> timedelta:
    """Return how long a delivery waits after that many attempts."""
    return timedelta(minutes=RETRY_MINUTES[min(attempts, len(RETRY_MINUTES)) - 1] if attempts else 0)


def deliver_due() -> None:
    """Make the attempts that are due, and any that is put off too far because the clock has been set back."""
    now = clock.now()
    is_due = Q(due_at__lte=now)
    for attempts in range(len(RETRY_MINUTES) + 1):
        is_due |= Q(attempts=attempts, due_at__gt=now + _pause(attempts) + _CLOCK_TOLERANCE)
    for delivery in Delivery.objects.filter(is_due).order_by("attempts", "id")[:_AT_ONCE]:
        attempt(delivery)


def attempt(delivery: Delivery) -> str | None:
    """Send a delivery, and return what went wrong. The next attempt is set first, so one cut short is made again."""
    own = Delivery.objects.filter(pk=delivery.pk)
    unclaimed = own.filter(attempts=delivery.attempts, sent_at=None)
    if not unclaimed.update(attempts=F("attempts") + 1, due_at=clock.now() + _pause(delivery.attempts + 1)):
        return None
    send = _post if delivery.destination.secret else _mail
    try:
        send(delivery, Mill.current())
    except (OSError, HTTPException, ValueError) as error:
        cause = in_plain_words(error)
        logger.warning("Delivery %s failed: %s", delivery.pk, error)
        is_last = delivery.attempts >= len(RETRY_MINUTES) or not (delivery.alert_id or delivery.report_id)
        own.update(error=cause, **{"due_at": None} if is_last else {})
        return cause
    own.update(error="", due_at=None, sent_at=timezone.now())
    return None


class _NoMailServer(ValueError):
    """Mail cannot be sent until an administrator has named a server."""


def _mail(delivery: Delivery, mill: Mill) -> None:
    if not mill.mail_host:
        raise _NoMailServer("No mail server is set.")
    server = get_connection(
        "django.core.mail.backends.smtp.EmailBackend",
        host=mill.mail_host,
        port=mill.mail_port,
        username=mill.mail_user,
        password=mill.mail_password,
        use_tls=mill.mail_security == Mill.Security.STARTTLS,
        use_ssl=mill.mail_security == Mill.Security.TLS,
        timeout=_TIMEOUT_SECONDS,
    )
    words = message_of(delivery, mill.address)
    subject = " ".join(f"Timberweb: {words.subject}".split())
    message = EmailMessage(
        subject, words.mail_text, mill.mail_sender, [delivery.destination.address], connection=server
    )
    if report := delivery.report:
        message.attach(report.file_name, bytes(report.pdf), "application/pdf")
    message.send()


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **options: Any) -> None:
        """Follow no redirect, which then counts as a failure."""


def _post(delivery: Delivery, mill: Mill) -> None:
    body = json.dumps(message_of(delivery, mill.address).webhook_body).encode()
    now = str(int(time.time()))
    signature = hmac.new(delivery.destination.secret.encode(), f"{now}.".encode() + body, hashlib.sha256).hexdigest()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Timberweb",
        "Timberweb-Delivery": str(delivery.pk),
        "Timberweb-Timestamp": now,
        "Timberweb-Signature": f"sha256={signature}",
    }
    request = Request(delivery.destination.address, body, headers)
    build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS).close()
