"""Fill an installation from a backup. Its database changes last and in one step, so a failure leaves it as it was."""

import io
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection

from inspection.decisions.record import switch_off
from inspection.mill import restore_pause
from inspection.models import Batch, Image, Line, Output, TrainedModel, User
from inspection.vision.threads import map_ahead
from timberweb.data_folder import DATA_DIR, DATABASE_FILE
from timberweb.processes.children import start_command
from timberweb.stores.storage import PARTIAL

from . import archive, tables
from .archive import BackupError
from .writing import other_files

_STORING_THREADS = 6  # they mostly wait for the disk or the store
_HELD_BYTES = 10_000_000


def is_empty() -> bool:
    """Return whether the installation holds no data.

    A first start leaves the starter model behind, and nothing that anyone would miss.
    """
    has_rows = any(
        rows.exists() for rows in (User.objects, Line.objects, Batch.with_deleted, TrainedModel.objects.all()[1:])
    )
    return not (has_rows or any(not name.startswith("models/") for name in other_files()))


def check(file: IO[bytes], path: Path) -> archive.Header:
    """Verify a backup, make sure that this release knows its migrations, and return its header."""
    header, known = archive.verify(file, path), tables.applied_migrations(connection)
    if any(migration not in known for migration in header.migrations):
        raise archive.too_new(path, header.release)
    return header


def restore(file: IO[bytes], path: Path, header: archive.Header, resume: bool = False) -> None:
    """Restore a file that has been checked. The installation is left paused, unless it is to resume the line's work.

    Its decisions are switched off in any case, since two installations must never drive one machine.
    """
    newest = Image.objects.last()
    try:
        with TemporaryDirectory(PARTIAL, dir=DATA_DIR) as name:
            database = Path(name) / DATABASE_FILE.name
            for _ in map_ahead(lambda held: _store(*held), _unpack(file, database, path, header), _STORING_THREADS):
                pass
            if Image.objects.last() != newest:  # a web process by itself gives no other sign of life
                raise BackupError("Boards have arrived meanwhile, so the database is as it was. Stop Timberweb first.")
            with tables.opened(database) as copy:
                (restore_pause.resume if resume else restore_pause.pause)(copy.alias)
                switch_off(Output.objects.using(copy.alias))
                tables.load_snapshot(copy)
    except (OSError, sqlite3.Error, DatabaseError) as error:
        raise BackupError(f"Cannot restore {path}: {error}. The database is as it was.") from None


def _unpack(file: IO[bytes], database: Path, path: Path, header: archive.Header) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the files that fit in memory, which any thread may store.

    The database and larger files are dealt with here.
    """
    for entry, content in archive.entries(file):
        name = entry.name.removeprefix(archive.FILES)
        if entry.name == archive.SUMMARY:
            break
        if entry.name == archive.DATABASE:
            with database.open("wb") as unpacked:
                shutil.copyfileobj(content, unpacked)
            if header.migrations != tables.applied_migrations(connection):
                _upgrade(database.parent, path)
        elif entry.name.startswith(archive.FILES) and entry.size > _HELD_BYTES:
            _store(name, content)
        elif entry.name.startswith(archive.FILES):
            yield name, io.BytesIO(content.read())


def _upgrade(folder: Path, path: Path) -> None:
    """Migrate the unpacked database as an embedded installation of its own.

    That takes another process, since migrations know only one database.
    """
    embedded = dict.fromkeys(("DATABASE_URL", "REDIS_URL", "S3_URL"), "")
    environment = embedded | {"TIMBERWEB_DATA": str(folder), "TIMBERWEB_BACKUP_BEFORE_UPGRADE": "no"}
    if start_command(["migrate", "--skip-checks"], quiet=True, environment=environment).wait():
        raise BackupError(f"The database in {path} could not be upgraded; the message above says why.")
    for file in filter(Path.is_file, (folder / "files").rglob("*")):  # such as a newer starter model
        with file.open("rb") as content:
            _store(file.relative_to(folder / "files").as_posix(), content)


def _store(name: str, content: IO[bytes]) -> None:
    """Store a file, in place of one of that name that differs, which may be the damaged one that is to be replaced."""
    if default_storage.exists(name):
        with default_storage.open(name) as stored:
            if archive.sha256(stored) == archive.sha256(content):
                return
        content.seek(0)
        default_storage.delete(name)
    default_storage.save(name, File(content, name))
