"""Create or upgrade the data folder, before any command that uses it."""

import os
import secrets
import sys

import django
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from .data_folder import DATA_DIR, SECRET_KEY_FILE


def prepare() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "timberweb.settings"
    try:
        DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(DATA_DIR / "set-up.lock"):
            _make_secret_key()
            django.setup()
            _migrate()
    except OSError as error:
        sys.exit(
            f"Cannot use the data folder {DATA_DIR}: {error.strerror}. Set TIMBERWEB_DATA to a folder you can write to."
        )
    except OperationalError as error:
        sys.exit(f"Cannot use the database: {error}")


def _make_secret_key() -> None:
    if not SECRET_KEY_FILE.exists() or not SECRET_KEY_FILE.stat().st_size:
        SECRET_KEY_FILE.touch(mode=0o600)
        SECRET_KEY_FILE.write_text(secrets.token_urlsafe(50))


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)
