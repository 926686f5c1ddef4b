"""Create and check the tokens by which programs sign in to the API."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from inspection.models import ApiToken, User

_NOTED_EVERY = timedelta(minutes=1)


def create_token(name: str, user: User) -> str:
    """Create a token and return its secret, of which only a digest is kept."""
    secret = f"tw_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(name=name, user=user, digest=digest_of(secret))
    return secret


def use_token(secret: str) -> ApiToken | None:
    """Return the valid token that has this secret, if there is one, and note that it was used."""
    valid = ApiToken.objects.filter(digest=digest_of(secret), revoked_at=None, user__is_active=True)
    token, now = valid.select_related("user").first(), timezone.now()
    if token and (token.used_at is None or abs(now - token.used_at) > _NOTED_EVERY):
        valid.update(used_at=now)
    return token


def digest_of(secret: str) -> str:
    """Return what is stored in place of a random secret."""
    return hashlib.sha256(secret.encode()).hexdigest()
