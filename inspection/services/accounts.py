"""The first account. Its link is signed, lasts a day, and is void once any account exists."""

from datetime import timedelta

from django.core import signing
from django.db import transaction

from ..models import DefectClass, User

_SALT = "first-account"
_LIFETIME = timedelta(days=1)


def first_account_token() -> str | None:
    return None if User.objects.exists() else signing.TimestampSigner(salt=_SALT, sep=".").sign("new")


def is_valid_token(token: str) -> bool:
    try:
        signing.TimestampSigner(salt=_SALT, sep=".").unsign(token, _LIFETIME)
    except signing.BadSignature:
        return False
    return not User.objects.exists()


@transaction.atomic
def create_first_account(user: User) -> bool:
    """False if someone else was quicker."""
    DefectClass.objects.select_for_update().first()  # there is no user row to lock yet, and any fixed row will do
    if User.objects.exists():
        return False
    user.is_superuser = True
    user.save()
    return True
