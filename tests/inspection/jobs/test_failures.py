"""What a page says about a failure is never the text of a library's exception."""

import errno
import socket
from smtplib import SMTPAuthenticationError, SMTPRecipientsRefused
from urllib.error import HTTPError, URLError

import pytest
from django.db import OperationalError

from inspection.jobs.failures import UNEXPECTED, in_plain_words
from inspection.jobs.outages import StoreUnavailable
from inspection.vision.image_files.file_kinds import UnreadableImage


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyError("top"), UNEXPECTED),
        (ValueError("operands could not be broadcast together with shapes (3,) (4,)"), UNEXPECTED),
        (URLError(socket.gaierror(-2, "Name or service not known")), "the host name is not known"),
        (URLError(TimeoutError("timed out")), "no answer came in time"),
        (HTTPError("http://mill/hook", 404, "Not Found", {}, None), "the server answered 404 Not Found"),
        (SMTPAuthenticationError(535, b"Wrong password"), "the mail server answered 535: Wrong password"),
        (SMTPRecipientsRefused({"a@b": (550, b"No")}), "the mail server refuses that address"),
        (OSError(errno.ENOSPC, "No space left on device"), "the disk is full"),
        (PermissionError(errno.EACCES, "Permission denied", "/data/x"), "permission denied"),
        (OperationalError("FATAL: terminating connection"), "the database does not answer"),
        (StoreUnavailable("EndpointConnectionError(...)"), "the file store does not answer"),
        (UnreadableImage("The file is cut short."), "The file is cut short"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_failure_is_put_in_plain_words(error, words):
    assert in_plain_words(error) == words
