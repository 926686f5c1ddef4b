"""Make a block from the rows of its boards."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from django.db.models import Case, When

from ..models import Board, Mark
from ..queries.amounts import in_m3, in_money
from ..services.originals import intact
from ..vision.verdict import DECIDED
from .blocks import (
    QUARTER_MICROSECONDS,
    WAITING,
    Block,
    Boards,
    Column,
    Kind,
    Marks,
    Rows,
    Runs,
    coded,
    columns_of,
    narrow,
    number_kinds,
    per_kind,
)

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def read_block(lookup: str, ids: Any) -> Block:
    """Of the boards whose id passes that lookup. Whatever is read here needs a trigger."""
    open_since = Case(When(intact(), job=None, reviewed_at=None, audit=None, then="verdict__inspection__created_at"))
    amounts = "summary__length_mm", "summary__lost_mm", in_m3(), in_money("lost_worth")
    own = "pk", "batch", "captured_at", "name", "package", open_since, "verdict__cause", "verdict__inspection__oddity"
    of_kind = (
        *("job", "verdict__outcome", "verdict__species", "summary__reason", "summary__is_damaged"),
        *("summary__sound_worth", in_money("sound_worth"), "batch__thickness_mm", "summary__rules"),
    )
    wanted: tuple[Any, ...] = *amounts, *own, *of_kind
    boards = Board.with_deleted.filter(**{f"pk__{lookup}": ids}).order_by("id")
    columns = columns_of(list(boards.values_list(*wanted)), len(wanted))
    pks, batches, times, names, packages, inspected, causes, oddities = columns[4 : -len(of_kind)]

    kind = number_kinds(list(map(_kind, *columns[-len(of_kind) :])))
    is_judged = per_kind(lambda one: one.outcome in DECIDED).take(kind)
    length_mm, lost_mm, lost_m3, lost_money = np.nan_to_num(np.array(columns[:4], float)) * is_judged
    quarter, microsecond = np.divmod(np.array(list(map(microseconds, times)), np.int64), QUARTER_MICROSECONDS)
    keys, row = coded(zip(batches, quarter.tolist(), kind.tolist(), strict=True))
    sums = [np.bincount(row, column) for column in (length_mm, lost_mm, lost_m3, lost_money, None)]
    texts = [name.casefold().encode() + b"\0" for name in names]
    package_names, package = coded(packages)
    cause_words, cause = coded(text or "" for text in causes)
    table = Boards(
        length_mm=narrow(length_mm),
        lost_mm=narrow(lost_mm),
        lost_m3=lost_m3.copy(),
        lost_money=lost_money.copy(),
        id=narrow(pks),
        row=row,
        microsecond=narrow(microsecond),
        package=package,
        name_end=narrow(np.cumsum([len(text) for text in texts])),
        open_since=narrow([int(time.timestamp()) if time else 0 for time in inspected]),
        cause=cause,
        oddity=np.array([oddity or 0 for oddity in oddities], float),
    )
    is_done = per_kind(lambda one: one.outcome != WAITING).take(kind)
    places = {pk: (place, batches[place]) for place, pk in enumerate(pks) if is_done[place]}
    return Block(
        rows=Rows(*sums, *map(narrow, columns_of(keys, 3))),
        first_quarter=min(quarter.tolist(), default=0),
        last_quarter=max(quarter.tolist(), default=0),
        open_until=int(table.open_since.max(initial=0)),
        boards=table,
        names=np.frombuffer(b"".join(texts), np.uint8),
        packages=package_names,
        causes=cause_words,
        **_marks(lookup, ids, places),
    )


def _kind(
    job: int | None,
    outcome: str | None,
    species: int | None,
    reason: str | None,
    is_damaged: bool | None,
    worth: float | None,
    money: float | None,
    thickness_mm: float | None,
    rules: int | None,
) -> Kind:
    """A board that waits has no verdict that counts."""
    if job or not outcome:
        return Kind(WAITING, species, "", False, False, False, False, None)
    known = (outcome in DECIDED and value is not None for value in (worth, money, thickness_mm))
    return Kind(outcome, species, reason or "", bool(is_damaged), next(known), next(known), next(known), rules)


def _marks(lookup: str, ids: Any, places: dict[int, tuple[int, int]]) -> dict[str, Any]:
    """`places` has the place and the batch of each board whose marks count."""
    wanted = "board", "rollers", "pitch_mm", "strength", "index", "face", "is_fault", "decides", "cells", "repeat_mm"
    stored = Mark.objects.filter(**{f"board__id__{lookup}": ids}).values_list(*wanted)
    found = sorted(
        (*places[board], rollers, round(100 * (pitch_mm or 0)), strength is not None, *rest, repeat_mm or 0)
        for board, rollers, pitch_mm, strength, *rest, repeat_mm in stored
        if board in places
    )
    board, batch, rollers, pitch, is_periodic, index, faces, is_fault, decides, cells, repeat_mm = columns_of(found, 11)
    (roller_keys, roller), (face_names, face) = coded(rollers), coded(faces)
    keys, run = coded(zip(batch, roller.tolist(), pitch, is_periodic, strict=True))
    *numbers, periodic = columns_of(keys, 4)
    flags: list[Column] = [np.array(column, bool) for column in (periodic, is_fault, decides)]
    return {
        "runs": Runs(*map(narrow, numbers), flags[0]),  # type: ignore[call-arg]
        "marks": Marks(
            narrow(board),
            run,
            narrow(index),
            face,
            flags[1],
            flags[2],
            np.array(cells, "<i8"),
            np.array(repeat_mm, np.float32),
        ),
        "rollers": roller_keys,
        "faces": face_names,
    }
