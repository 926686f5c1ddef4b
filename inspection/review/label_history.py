"""Say what each revision of a board's labels changed, and which verdict the board then had."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from inspection.grading.wording import place_in_words
from inspection.labels.annotation_state import Item, board_items, labelled_items
from inspection.labels.revisions import Images
from inspection.mill.classes import defect_classes
from inspection.mill.species import species_titles
from inspection.models import Board, Inspection, LabelRevision, Verdict
from inspection.vision.classes import Classes
from inspection.vision.results import BoardResult

from .corrections import species_on_arrival

_NAMED_ONE_BY_ONE = 2  # more changes of one kind are counted by class


@dataclass(frozen=True)
class HistoryEntry:
    """One revision, with what it changed and the verdict that followed."""

    revision: LabelRevision
    changes: list[str]  # sentences
    verdict: Verdict | None  # none if the board had not been inspected


def history_entries(board: Board, revisions: Sequence[LabelRevision]) -> list[HistoryEntry]:
    """Describe consecutive revisions, given newest first. Each is read on the inspection that the board then had."""
    if not revisions:
        return []
    earlier = board.revisions.filter(pk__lt=revisions[-1].pk).order_by("id").last()
    earlier = earlier or LabelRevision(images={}, counts={}, species=species_on_arrival(board))
    inspections, classes = list(board.inspections.order_by("id")), defect_classes()
    verdicts = list(Verdict.objects.filter(inspection__board=board).defer("packed").order_by("id"))
    described = []
    for before, after in zip([*revisions[1:], earlier], revisions, strict=True):
        past = [one for one in inspections if one.created_at <= after.created_at] or inspections[:1]
        inspection = past[-1] if past else None
        changes = [*_damage_changes(before, after, inspection, classes), *_other_changes(before, after)]
        described.append(
            HistoryEntry(after, changes or ["No label changed."], _verdict_after(after, inspection, verdicts))
        )
    return described


def _verdict_after(revision: LabelRevision, inspection: Inspection | None, rows: list[Verdict]) -> Verdict | None:
    """Labels that correct nothing leave the verdict to the model, or to an override that held then."""
    own = [row for row in rows if inspection and row.inspection_id == inspection.pk]
    if followed := next((row for row in own if row.revision_id == revision.pk), None):
        return followed
    overrides = revision.board.overrides.filter(created_at__lte=revision.created_at)
    override_id = overrides.order_by("id").values_list("pk", flat=True).last()
    return next((row for row in own if override_id and row.override_id == override_id), own[0] if own else None)


def _other_changes(before: LabelRevision, after: LabelRevision) -> Iterator[str]:
    if before.is_audited != after.is_audited:
        yield "Finished the audit." if after.is_audited else "Took the audit's answer back."
    elif before.is_complete != after.is_complete:
        yield "Marked the board as checked." if after.is_complete else "Marked the board as not checked."
    elif added := len(_checked(after) - _checked(before)):
        yield f"Checked for {added} more class{'es' if added > 1 else ''}."
    if before.species != after.species:
        titles = species_titles()
        yield f"Species: {titles(before.species) or 'none'} → {titles(after.species) or 'none'}."


def _checked(revision: LabelRevision) -> set[str]:
    return {name for image in revision.images.values() for name in image["checked"]}


def _damage_changes(
    before: LabelRevision, after: LabelRevision, inspection: Inspection | None, classes: Classes
) -> Iterator[str]:
    if inspection is None or not inspection.face_count:
        if before.images != after.images:
            yield f"Labels: {sum(before.counts.values())} → {sum(after.counts.values())}."
        return
    result = inspection.result
    if before.images != after.images:
        old, new = (board_items(inspection, result, one.images) for one in (before, after))
        yield from _sentences(old, new, result, classes)
    elif after.is_blind:
        old, new = (labelled_items(result, _answer(one)) for one in (before, after))
        yield from (f"Audit in progress: {text[0].lower()}{text[1:]}" for text in _sentences(old, new, result, classes))


def _answer(revision: LabelRevision) -> Images:
    return revision.blind_answer["images"] if revision.blind_answer else {}


def _sentences(old: Mapping[str, Item], new: Mapping[str, Item], result: BoardResult, classes: Classes) -> list[str]:
    by_verb = defaultdict(list)
    for before, after in _changed_pairs(old, new):
        item = after or before
        assert item
        by_verb[_verb(before, after, classes)].append(item)
    return [verb.replace("…", _listed(items, result, classes), 1) + "." for verb, items in by_verb.items()]


def _changed_pairs(old: Mapping[str, Item], new: Mapping[str, Item]) -> Iterator[tuple[Item | None, Item | None]]:
    """Yield each changed item as it was and as it is.

    An imported label's id is only its place in a list, so what is unchanged is known by its appearance.
    """

    def appearance(item: Item) -> object:
        return item.face, item.shape.defect, item.state, item.shape.outline.round(1).tobytes()

    same = set(map(appearance, old.values())) & set(map(appearance, new.values()))
    gone, come = ({key: item for key, item in items.items() if appearance(item) not in same} for items in (old, new))
    for key in gone | come:
        before, after = gone.get(key), come.get(key)
        if not (before and after and before.state == after.state and before.is_like(after)):
            yield before, after


def _verb(before: Item | None, after: Item | None, classes: Classes) -> str:
    """Return a sentence with "…" in the place of the items."""
    if after is None:
        assert before
        return {"label": "Removed …", "open": "Dropped the model's …", "rejected": "Took back the dismissal of …"}[
            before.state
        ]
    if after.state == "rejected":
        return "Dismissed …"
    if after.state == "open":
        return "Went back to the model's …"
    if before is None:
        return "Added …"
    if before.shape.defect != after.shape.defect:
        return f"Made … of what was {classes(before.shape.defect).title.lower()}"
    return "Confirmed …" if before.is_like(after) else "Moved or resized …"


def _listed(items: list[Item], result: BoardResult, classes: Classes) -> str:
    titles = [classes(item.shape.defect).title.lower() for item in items]
    if len(items) > _NAMED_ONE_BY_ONE:
        return ", ".join(f"{count} × {title}" for title, count in Counter(titles).most_common())
    phrases = []
    for title, item in zip(titles, items, strict=True):
        start_mm, _, length_mm, _ = item.shape.box
        place = f" {place_in_words(start_mm, start_mm + length_mm)}" if result.has_scale else ""
        phrases.append(f"{title}{place} ({item.face})" if len(result.faces) > 1 else f"{title}{place}")
    return " and ".join(phrases)
