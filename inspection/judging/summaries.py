"""Work out a board's summary and marks from its current verdict."""

from collections.abc import Iterator, Sequence

from inspection.analysis.cells import cells_of
from inspection.analysis.diagnosis import STRENGTH_LEVELS, RollerShape, fitting, is_same_pitch
from inspection.formats.values.names import name_key
from inspection.models import Board, Mark, Mill, Roller, RuleSetVersion, Summary, Verdict
from inspection.models.summaries import OVERRIDDEN
from inspection.vision.classes import Classes
from inspection.vision.results import BoardResult, Finding


def summarise(board: Board, verdict: Verdict, result: BoardResult, classes: Classes) -> None:
    """Store the board's summary and marks. Call this in the transaction that makes the verdict current."""
    length_mm = _counted_length_mm(verdict, result)
    marks = _marks(board, verdict, result, classes) if length_mm else []
    reason = ""
    if verdict.outcome in ("trim", "reject"):
        reason = OVERRIDDEN if verdict.decider is None else result.findings[verdict.decider].defect
    summary = Summary(
        board=board,
        rules=verdict.rules,
        outcome=verdict.outcome,
        species_id=verdict.species_id,
        length_mm=length_mm,
        lost_mm=max(0, length_mm - verdict.value.kept_mm(length_mm)),
        width_mm=(result.width_mm or 0) if length_mm else 0,
        reason=reason,
        is_damaged=any(mark.is_fault for mark in marks),
    )
    priced = counted_prices(verdict.rules)
    summary.sound_worth, summary.lost_worth, summary.per_cubic_metre = worth(priced, length_mm, summary.lost_mm)
    summary.save()
    Mark.objects.filter(board=board).delete()
    Mark.objects.bulk_create(marks)


def marked_findings(verdict: Verdict, result: BoardResult, classes: Classes) -> set[int]:
    """Return the indexes of the findings that `summarise` stores as marks."""
    if not _counted_length_mm(verdict, result):
        return set()
    return {index for index, _ in _telling(result, _faults(verdict), classes)}


def _counted_length_mm(verdict: Verdict, result: BoardResult) -> int:
    return 0 if verdict.outcome == "review" else round(result.length_mm or 0)


def _faults(verdict: Verdict) -> set[int]:
    return set(verdict.faults if verdict.outcome != "accept" else ())


def counted_prices(rules: RuleSetVersion) -> RuleSetVersion | None:
    """Return the price list of the boards that this version judged, unless it is in another currency than the mill's.

    So all stored money is in one currency, and can be added up.
    """
    priced = rules.price_list()
    return priced if priced.has_prices and name_key(priced.currency) == name_key(Mill.current().currency) else None


def worth(priced: RuleSetVersion | None, length_mm: int, lost_mm: int) -> tuple[float | None, float | None, bool]:
    """Return what the board would fetch if sound, what its faults take from that, and whether by the cubic metre."""
    if not (priced and length_mm):
        return None, None, False
    sound = _worth(priced, length_mm)
    return sound, sound - _worth(priced, length_mm - lost_mm), priced.per_cubic_metre


def _worth(priced: RuleSetVersion, sound_mm: int) -> float:
    """Return what a sound piece fetches. One shorter than all that are sold has the price of the shortest."""
    grade = priced.value.grades[0]
    lengths_mm = [length_mm for length_mm in grade.prices if length_mm <= sound_mm]
    worths = (length_mm * grade.prices[length_mm] for length_mm in lengths_mm)
    return max(worths, default=sound_mm * grade.prices[min(grade.prices)]) / 1000


def _marks(board: Board, verdict: Verdict, result: BoardResult, classes: Classes) -> list[Mark]:
    faces = {face.name: face for face in result.faces}
    faults = _faults(verdict)
    marks = [
        Mark(
            board=board,
            index=index,
            defect=finding.defect,
            face=finding.face,
            is_fault=index in faults,
            decides=index == verdict.decider,
            cells=cells_of(finding, faces[finding.face]),
            length_mm=finding.box_mm[2],
            across_mm=finding.box_mm[1] + finding.box_mm[3] / 2,
            strength=finding.strength,
            pitch_mm=finding.pitch_mm,
            repeat_mm=finding.repeat_mm,
        )
        for index, finding in _telling(result, faults, classes)
    ]
    if any(mark.pitch_mm for mark in marks):
        rollers = [roller.shape for roller in Roller.objects.filter(line=board.batch.line_id)]
        for mark in marks:
            mark.rollers = matching(mark, rollers)
    return marks


def _telling(result: BoardResult, faults: set[int], classes: Classes) -> Iterator[tuple[int, Finding]]:
    """Yield every mechanical fault, and the findings that stand for the tolerated ones, which come by the dozen.

    Those are the longest of each pitch and face, and its strongest if that reaches a higher level. Findings with no
    pitch are grouped by class. So the rules change nothing in what a board tells of its rollers.
    """
    mechanical = [(index, f) for index, f in enumerate(result.findings) if classes(f.defect).kind != "natural"]
    groups: list[list[tuple[int, Finding]]] = []
    for index, finding in sorted(mechanical, key=lambda pair: -pair[1].size_mm):
        if own := next((group for group in groups if _are_alike(finding, group[0][1])), None):
            own.append((index, finding))
        else:
            groups.append([(index, finding)])
    for group in groups:
        longest, strongest = group[0], max(group, key=lambda pair: _levels_reached(pair[1]))
        yield from (pair for pair in group if pair[0] in (longest[0], strongest[0]) or pair[0] in faults)


def _are_alike(one: Finding, other: Finding) -> bool:
    if one.pitch_mm and other.pitch_mm:
        return one.face == other.face and is_same_pitch(one.pitch_mm, other.pitch_mm)
    return not (one.pitch_mm or other.pitch_mm) and one.defect == other.defect


def _levels_reached(finding: Finding) -> int:
    return sum(finding.strength is None or finding.strength > level for level in STRENGTH_LEVELS)


def matching(mark: Mark, rollers: Sequence[RollerShape]) -> str:
    """Return the ids of the rollers that could have made the mark, joined by hyphens."""
    return "-".join(map(str, fitting(mark.run, rollers)))
