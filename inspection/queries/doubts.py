"""Recent boards that are worth a review, by cause."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.utils import timezone

from ..models import Line, Species
from ..rollups.blocks import Column, Table, coded, per_kind
from ..rollups.ledger import Ledger
from .found import Found
from .selection import Selection

_RECENT = timedelta(days=7)


@dataclass(frozen=True)
class Group:
    cause: str
    ids: Column  # the newest or the oddest first

    @property
    def count(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class _Doubts(Table):
    id: Column
    batch: Column
    needs_look: Column
    cause: Column
    species: Column  # as found, if another was declared; otherwise 0
    oddity: Column


def groups() -> list[Group]:
    """Of recent boards that nobody has reviewed, with their images, most pressing first. One may be in several."""
    ledger, species, lines = Ledger(), Species.objects.in_bulk(), Line.objects.in_bulk()
    causes, declared = {"": 0}, {"": 0}
    declared_in = ledger.per_batch(lambda batch: declared.setdefault(batch.declared_species, len(declared)))
    differs = np.zeros((len(declared), max(species, default=0) + 2), bool)
    for pk, row in species.items():
        differs[:, pk] = [text.casefold() not in ("", row.name.casefold(), row.title.casefold()) for text in declared]
    doubts = _Doubts.joined(_doubts(ledger, causes, differs, declared_in))
    doubts = doubts.take(np.argsort(doubts.id, kind="stable")[::-1])
    needs_look, words, texts = doubts.needs_look > 0, list(causes), list(declared)

    def split(places: Column, keys: Column, name: Callable[[int], str]) -> list[Group]:
        own, ids = keys.take(places), doubts.id.take(places)
        found = (Group(name(key)[:500], ids[own == key]) for key in np.unique(own).tolist())
        return sorted(found, key=lambda group: (-group.count, group.cause))

    def mismatch(key: int) -> str:
        text, pk = divmod(key, differs.shape[1])
        return f"Declared as {texts[text]}, but seems to be {species[pk].title}"

    unsure, differing, odd = (
        np.flatnonzero(~needs_look & own) for own in (doubts.cause > 0, doubts.species > 0, doubts.oddity >= 1)
    )
    return [
        *split(np.flatnonzero(needs_look), doubts.cause, lambda key: f"Needs a look. {words[key]}"),
        *split(unsure, doubts.cause, lambda key: f"The verdict hangs on an unsure finding: {words[key]}"),
        *split(differing, declared_in.take(doubts.batch) * differs.shape[1] + doubts.species, mismatch),
        *split(
            odd.take(np.argsort(-doubts.oddity.take(odd), kind="stable")),
            ledger.line_of_batch.take(doubts.batch),
            lambda key: f"Wood unlike any in training, on {lines[key].name}",
        ),
    ]


def _doubts(ledger: Ledger, causes: dict[str, int], differs: Column, declared_in: Column) -> Iterator[_Doubts]:
    since = int((timezone.now() - _RECENT).timestamp())
    for block, own in Found(Selection(), ledger).blocks(
        [n for n, one in ledger.sums.items() if one.open_until >= since]
    ):
        rows, boards = block.rows, block.boards
        needs_look = per_kind(lambda kind: kind.outcome == "review").take(rows.kind)
        species = per_kind(lambda kind: kind.species or 0, int).take(rows.kind).clip(max=differs.shape[1] - 1)
        species *= differs[declared_in.take(rows.batch, mode="clip"), species]
        cause = coded(block.causes, causes)[1].take(boards.cause)
        is_doubtful = (needs_look | (species > 0)).take(boards.row) | (cause > 0) | (boards.oddity >= 1)
        places = np.flatnonzero(own & is_doubtful & (boards.open_since >= since))
        row = boards.row.take(places)
        yield _Doubts(
            boards.id[places], rows.batch[row], needs_look[row], cause[places], species[row], boards.oddity[places]
        )
