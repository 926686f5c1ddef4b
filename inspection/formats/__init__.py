"""Files that users bring and take away: manifests, labels and results. Runs without Django."""


class BadFile(Exception):
    """The message names the file, the cause and what to do."""
