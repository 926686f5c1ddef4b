"""Find boards by a text in their name, or by their package, in any case."""

import re

from django.db.models import Q

from inspection.models import Board
from inspection.models.boards import is_named

MOST_BOARDS_SEARCHED = 500_000  # no index finds a part of a name, so such a search reads every board


def whole_names(text: str) -> Q | None:
    """Return the condition for boards whose name or package is the text, which an index finds.

    It is None if there are no such boards, or if the installation is small enough to search within all names.
    """
    if not Board.with_deleted.filter(pk__gt=MOST_BOARDS_SEARCHED).exists():
        return None
    boards = Board.objects.filter(Q(is_named(text)) | in_package(text)).order_by()
    return Q(pk__in=boards.values("pk")) if boards.exists() else None


def in_package(text: str) -> Q:
    """Return the condition for a package's boards, in the form that their index serves."""
    return Q(package__in={text, text.upper(), text.lower()})


def parts_of_names(text: str) -> Q:
    """Return the condition for boards with the text anywhere in their name, or as their package."""
    return containing("name", text) | being("package", text)


def containing(field: str, text: str) -> Q:
    """Return the condition that a field has the text anywhere in it, in any case."""
    return Q(**{f"{field}__icontains": text} if text.isascii() else {f"{field}__regex": _in_any_case(text)})


def being(field: str, text: str) -> Q:
    """Return the condition that a field is the text, in any case."""
    return Q(**{f"{field}__iexact": text} if text.isascii() else {f"{field}__regex": f"^{_in_any_case(text)}$"})


def _in_any_case(text: str) -> str:
    """Return a pattern for the text. SQLite, and PostgreSQL in some locales, know the case of English letters only."""
    cases = ({letter, letter.lower(), letter.upper()} for letter in text)
    return "".join(f"(?:{'|'.join(map(re.escape, sorted(own)))})" for own in cases)
