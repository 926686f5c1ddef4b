"""Say in plain words why something failed. The text of a library's exception belongs in the log."""

import socket
import ssl
from http.client import HTTPException
from smtplib import SMTPNotSupportedError, SMTPRecipientsRefused, SMTPResponseException, SMTPServerDisconnected
from urllib.error import HTTPError, URLError

from django.utils.encoding import force_str

from .outages import FileRefused, StoreUnavailable, is_disk_full, is_server_away

UNEXPECTED = "an unexpected error, which Timberweb's log describes"

_OWN_PACKAGES = "inspection", "training", "timberweb"  # whose exceptions are worded for users
_WORDS: dict[type[BaseException], str] = {  # the first that fits counts
    FileRefused: "the file store refuses an image",
    StoreUnavailable: "the file store does not answer",
    MemoryError: "the computer ran out of memory",
    socket.gaierror: "the host name is not known",
    ConnectionRefusedError: "the connection was refused, so the host or the port may be wrong",
    TimeoutError: "no answer came in time",
    ssl.SSLError: "no encrypted connection could be made on that port",
    ConnectionError: "the connection was cut",
    HTTPException: "the answer was not that of a web server",
    SMTPRecipientsRefused: "the mail server refuses that address",
    SMTPNotSupportedError: "the mail server offers no STARTTLS, or takes no sign-in",
    SMTPServerDisconnected: "the mail server closed the connection, or did not answer in time",
}


def in_plain_words(error: BaseException) -> str:
    """Return the cause of an error as a clause that can follow "It failed:", with no full stop."""
    if is_disk_full(error):
        return "the disk is full"
    if isinstance(error, URLError) and isinstance(error.reason, Exception):
        error = error.reason
    if words := _answer_in(error) or next((words for kind, words in _WORDS.items() if isinstance(error, kind)), None):
        return words
    if is_server_away(error):
        return "the database does not answer"
    if type(error).__module__.partition(".")[0] in _OWN_PACKAGES and str(error):
        return str(error).removesuffix(".")
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else UNEXPECTED


def _answer_in(error: BaseException) -> str | None:
    if isinstance(error, HTTPError):
        return f"the server answered {error.code} {error.reason}"
    if isinstance(error, SMTPResponseException):
        return f"the mail server answered {error.smtp_code}: {force_str(error.smtp_error, errors='replace')}"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the server's certificate is not trusted: {error.verify_message}"
    return None
