"""Create and check the links that open a line's operator screen with no account."""

import secrets

from inspection.models import Line, ScreenLink, User

from .tokens import digest_of


def create_screen_link(line: Line, name: str, author: User | None) -> str:
    """Create a link and return its secret, of which only a digest is kept."""
    secret = secrets.token_urlsafe(24)
    line.screen_links.create(name=name, created_by=author, digest=digest_of(secret))
    return secret


def line_opened_by(secret: str) -> Line | None:
    """Return the line whose screen the secret opens, unless the link has been revoked."""
    link = ScreenLink.objects.select_related("line").filter(digest=digest_of(secret), revoked_at=None).first()
    return link.line if link else None
