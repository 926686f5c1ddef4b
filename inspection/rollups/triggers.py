"""The database itself notes each board that changes, so no way of writing can leave a rollup wrong."""

from collections.abc import Iterator

from django.db import connection
from django.db.models import Model

from ..models import Audit, Batch, Board, ChangedBoard, Image, Inspection, Mark, Summary, Verdict

_PREFIX = "note_change_"


def _triggers() -> Iterator[tuple[str, str, str]]:
    """Each one's event, condition, and a query for the boards concerned."""

    def boards_with(column: str) -> str:
        return f"SELECT id FROM {Board._meta.db_table} WHERE {column} = NEW.id"

    model: type[Model]
    for model, key in ((Board, "id"), (Summary, "board_id"), (Mark, "board_id"), (Audit, "board_id")):
        yield f"INSERT ON {model._meta.db_table}", "TRUE", f"SELECT NEW.{key}"
        yield f"DELETE ON {model._meta.db_table}", "TRUE", f"SELECT OLD.{key}"
    for model, columns, boards in (
        (Board, " OF batch_id, name, package, captured_at, reviewed_at, job_id, verdict_id", "SELECT NEW.id"),
        (Summary, "", "SELECT NEW.board_id"),
        (Mark, "", "SELECT NEW.board_id"),
        (Verdict, "", boards_with("verdict_id")),
        (Inspection, "", "SELECT NEW.board_id"),
    ):
        yield f"UPDATE{columns} ON {model._meta.db_table}", "TRUE", boards
    resized = " OR ".join(
        f"COALESCE(OLD.{size}, -1) <> COALESCE(NEW.{size}, -1)" for size in ("width_mm", "thickness_mm")
    )
    yield f"UPDATE ON {Batch._meta.db_table}", resized, boards_with("batch_id")
    for event, row in (("INSERT", "NEW"), ("UPDATE", "NEW"), ("UPDATE", "OLD"), ("DELETE", "OLD")):
        is_gone = f"{row}.removed_at IS NOT NULL AND {row}.board_id IS NOT NULL"
        yield f"{event} ON {Image._meta.db_table}", is_gone, f"SELECT {row}.board_id"


def _installed() -> list[str]:
    own_schema = "tgname FROM pg_trigger WHERE pg_table_is_visible(tgrelid)"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {'name FROM sqlite_master' if connection.vendor == 'sqlite' else own_schema}")
        return [name for (name,) in cursor.fetchall() if name.startswith(_PREFIX)]


def are_installed() -> bool:
    return len(_installed()) == len(list(_triggers()))


def install() -> None:
    remove()
    with connection.cursor() as cursor:
        for number, (event, condition, boards) in enumerate(_triggers()):
            name, action = f"{_PREFIX}{number}", f"BEGIN INSERT INTO {ChangedBoard._meta.db_table} (board_id) {boards};"
            if connection.vendor == "sqlite":
                action += " END"
            else:
                function = f"FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {action} RETURN NULL; END $$"
                cursor.execute(f"CREATE OR REPLACE {function}")
                action = f"EXECUTE FUNCTION {name}()"
            cursor.execute(f"CREATE TRIGGER {name} AFTER {event} FOR EACH ROW WHEN ({condition}) {action}")


def remove() -> None:
    """Before tables are altered or filled anew. `upkeep.set_up` then makes every rollup again."""
    with connection.cursor() as cursor:
        for name in _installed():
            cursor.execute(f"DROP TRIGGER {name}" if connection.vendor == "sqlite" else f"DROP FUNCTION {name} CASCADE")
