"""How a record of the server's log is written."""

import logging
import re
from datetime import datetime

_SCREEN_LINK = re.compile(r"(?<=/screen/)[\w-]{20,}")


class LineFormatter(logging.Formatter):
    """Indents all but a record's first line, so that a line break in a board's name cannot pass for another record.

    The secret of a link to the operator's screen is left out, since the path of every request that fails is logged.
    """

    def format(self, record: logging.LogRecord) -> str:
        text = _SCREEN_LINK.sub("SECRET", super().format(record))
        return "\n  ".join(text.splitlines()).replace("\x1b", "\\x1b")

    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:
        return datetime.fromtimestamp(record.created).astimezone().isoformat(" ", "seconds")
