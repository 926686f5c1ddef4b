"""What a run has to learn from, and whether that is enough."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import QuerySet

from inspection.formats.manifest import SPLITS
from inspection.mill.species import species_titles
from inspection.models import Batch, DefectClass
from inspection.vision.nets.networks import STRIP
from training.engine.heads import MIN_BOARDS_PER_SPECIES, MIN_LABELS
from training.labelled_boards import damage_labels, patch_classes, species_labels
from training.models import Run

ADVISED_BOARDS_PER_SPECIES = 25
_NO_LABELS = {
    "damage": "No boards are labelled. Correct some under Review, or import labels there.",
    "species": "No boards are labelled with their species. Open a batch whose species you know, and press "
    "“Use as species labels”. That takes a batch of each species to learn from, and a second one to test on.",
}


@dataclass(frozen=True)
class ClassCounts:
    """One class, with its number of training labels and what the run will make of it."""

    title: str
    train: int
    outlook: str


@dataclass(frozen=True)
class DatasetSummary:
    """The labelled boards and classes of a run, and what keeps it from starting, if anything."""

    boards: dict[str, int]  # by split
    rows: list[ClassCounts]
    obstacle: str


def summarise_dataset(run: Run, batches: Collection[Batch] | QuerySet[Batch]) -> DatasetSummary:
    """Count the labels that a run would get from these batches. The run need not be saved."""
    boards = dict.fromkeys(SPLITS, 0)
    counts: dict[str, Counter[str]] = {split: Counter() for split in SPLITS}
    if run.task == "species":
        labels = [(split, {species: 1}) for _, species, split in species_labels(batches)]
    else:
        revisions = damage_labels(batches).exclude(board__split="test", is_checked=False)
        labels = list(revisions.values_list("board__split", "counts"))
    for split, own in labels:
        boards[split] += 1
        counts[split].update(own)
    judge = _species if run.task == "species" else _strip if run.network == STRIP else _patches
    rows, obstacle = judge(run, counts)
    if lacking := [split for split in ("train", "val") if not boards[split]]:
        obstacle = f"No labelled board is in the {lacking[0]} split. Label more boards."
    return DatasetSummary(boards, rows if labels else [], obstacle if labels else _NO_LABELS[run.task])


def _outlook(count: int, needed: int, unit: str, is_known: bool) -> str:
    if is_known:
        return "Learns from your labels" if count else "Not labelled: the model keeps what it knows"
    return "New: will be learned" if count >= needed else f"Too scarce: needs {needed} training {unit}"


def _strip(run: Run, counts: dict[str, Counter[str]]) -> tuple[list[ClassCounts], str]:
    known, train = run.start.classes if run.start else [], counts["train"]
    rows = [
        ClassCounts(row.title, train[row.name], _outlook(train[row.name], MIN_LABELS, "labels", row.name in known))
        for row in DefectClass.objects.all()
        if row.name in known or train[row.name] or counts["val"][row.name]
    ]
    is_enough = known or max(train.values(), default=0) >= MIN_LABELS
    return rows, "" if is_enough else f"No class has {MIN_LABELS} labels on training boards. Label more boards."


def _patches(run: Run, counts: dict[str, Counter[str]]) -> tuple[list[ClassCounts], str]:
    taken, train = patch_classes(run.combined), counts["train"]
    rows = [
        ClassCounts(
            row.title, train[row.name], "Counts as damage" if row.name in taken else "Not found by this network"
        )
        for row in DefectClass.objects.all()
        if row.name in taken or train[row.name]
    ]
    return rows, "" if any(train[name] for name in taken) else "No training board has such damage labelled."


def _species(run: Run, counts: dict[str, Counter[str]]) -> tuple[list[ClassCounts], str]:
    known, train, titles = run.start.classes if run.start else [], counts["train"], species_titles()
    rows = []
    for name in sorted({*known, *train, *counts["val"], *counts["test"]}, key=str.casefold):
        notes = [_outlook(train[name], MIN_BOARDS_PER_SPECIES, "boards", name in known)]
        if name in known and train[name] < MIN_BOARDS_PER_SPECIES and run.trains_in_full:
            notes.append("To keep it, the trunk stays frozen")
        if MIN_BOARDS_PER_SPECIES <= train[name] < ADVISED_BOARDS_PER_SPECIES:
            notes.append(f"Scarce: {ADVISED_BOARDS_PER_SPECIES} boards or more do better")
        if train[name] and not counts["test"][name]:
            notes.append("Cannot be tested: label another batch of it")
        rows.append(ClassCounts(titles(name), train[name], ". ".join(notes)))
    learned = {name for name, count in train.items() if count >= MIN_BOARDS_PER_SPECIES}
    is_enough = learned and len(learned.union(known)) > 1
    return rows, "" if is_enough else f"Fewer than two species have {MIN_BOARDS_PER_SPECIES} training boards."
