"""Write the audit log, noting who made each change and by which door."""

import logging
import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial

from django.core.management import get_commands
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from inspection.api.access import is_for_api

from .models import Change

logger = logging.getLogger(__name__)

_ITSELF = "Timberweb itself"
_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)


def noting_the_request(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        before = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(before)

    return middleware


def client_address(request: HttpRequest) -> str | None:
    """The web server has already put there what a trusted proxy says. A header that anyone can send is not read."""
    return request.META.get("REMOTE_ADDR")


def record(subject: str, text: str, link: str = "") -> None:
    username, door = _origin()
    Change.objects.create(username=username, door=door[:300], subject=subject, text=text, link=link)
    transaction.on_commit(partial(logger.info, "%s (%s)", text, ", ".join(filter(None, (username, door)))))


def _origin() -> tuple[str, str]:
    if (request := _request.get()) is None:
        command = "".join(sys.argv[1:2])
        return "", f"command {command}" if command != "start" and command in get_commands() else _ITSELF
    if request.method in ("GET", "HEAD"):  # the first rules and model are stored when they are first read
        return "", _ITSELF
    return request.user.get_username(), f"{'API' if is_for_api(request) else 'page'}, from {client_address(request)}"
