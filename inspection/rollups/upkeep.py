"""Keep the stored blocks close to the boards."""

from itertools import islice
from typing import Any
from uuid import uuid4

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Count, F

from ..models import Board, ChangedBoard, Rollup
from . import triggers
from .blocks import pack
from .reading import read_block

BLOCK_BOARDS = 16_384
_DELETED_AT_ONCE = 10_000


def roll_up(least_boards: int = 1) -> None:
    """Makes anew each block in which that many boards have changed."""
    changed = ChangedBoard.objects.values_list(F("board_id") / BLOCK_BOARDS).annotate(
        count=Count("board_id", distinct=True)
    )
    for number, _ in changed.filter(count__gte=least_boards):
        _make(number)


def _make(number: int) -> None:
    """It holds no lock while it reads. A board that changes meanwhile keeps its note, and the first maker wins."""
    ids, own = (number * BLOCK_BOARDS, (number + 1) * BLOCK_BOARDS - 1), Rollup.objects.filter(number=number)
    stamp = own.values_list("stamp", flat=True).first()
    notes = iter(list(ChangedBoard.objects.filter(board_id__range=ids).values_list("pk", flat=True)))
    sums, boards = pack(read_block("range", ids))
    new = {"stamp": uuid4().hex, "sums": sums, "boards": boards}
    with transaction.atomic():
        if own.filter(stamp=stamp).update(**new) if stamp else own.get_or_create(number=number, defaults=new)[1]:
            while some := list(islice(notes, _DELETED_AT_ONCE)):
                ChangedBoard.objects.filter(pk__in=some).delete()


def set_up() -> None:
    """Without the triggers no rollup can be trusted, as after an upgrade or in a backup from another database."""
    if triggers.are_installed():
        return
    with transaction.atomic():
        triggers.install()
        for model in (Rollup, ChangedBoard):
            model.objects.all().delete()
        for (number,) in Board.with_deleted.order_by().values_list(F("id") / BLOCK_BOARDS).distinct():
            _make(number)


def before_migrating(plan: list[Any], **_: Any) -> None:
    if plan:
        triggers.remove()


def after_migrating(**_: Any) -> None:
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        set_up()
