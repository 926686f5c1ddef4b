"""Work out a board's summary and marks from its current verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..cells import cells_of
from ..diagnosis import RollerShape, fitting, is_same_pitch
from ..models import Board, Mark, Roller, RuleSet, Summary, Verdict
from ..models.summaries import OVERRIDDEN
from ..vision.classes import Classes
from ..vision.results import BoardResult, Finding


def summarise(board: Board, verdict: Verdict, result: BoardResult, classes: Classes) -> None:
    """Call it in the transaction that makes the verdict current."""
    length_mm = round(result.length_mm or 0) * (verdict.outcome != "review")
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
        width_mm=result.width_mm or 0 if length_mm else 0,
        reason=reason,
        is_damaged=any(mark.is_fault for mark in marks),
    )
    priced = verdict.rules.price_list()
    summary.sound_worth, summary.lost_worth, summary.per_cubic_metre = worth(priced, length_mm, summary.lost_mm)
    summary.save()
    Mark.objects.filter(board=board).delete()
    Mark.objects.bulk_create(marks)


def worth(priced: RuleSet, length_mm: int, lost_mm: int) -> tuple[float | None, float | None, bool]:
    """What the board would fetch if sound, what its faults take from that, and whether by the cubic metre."""
    if not (priced.prices and length_mm):
        return None, None, False
    sound = priced.value.worth(length_mm)
    return sound, sound - priced.value.worth(length_mm - lost_mm), priced.per_cubic_metre


def _marks(board: Board, verdict: Verdict, result: BoardResult, classes: Classes) -> list[Mark]:
    faces, faults = (
        {face.name: face for face in result.faces},
        set(verdict.faults if verdict.outcome != "accept" else ()),
    )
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
    """Every mechanical fault. Of tolerated marks, which come by the dozen, the longest of each pitch and face."""
    mechanical = [(index, f) for index, f in enumerate(result.findings) if classes(f.defect).kind != "natural"]
    pitches: dict[str, list[float]] = defaultdict(list)
    for index, run in sorted(mechanical, key=lambda pair: (pair[0] not in faults, -pair[1].size_mm)):
        is_new = run.pitch_mm and not any(is_same_pitch(run.pitch_mm, known) for known in pitches[run.face])
        if index in faults or is_new:
            pitches[run.face] += filter(None, [run.pitch_mm])
            yield index, run


def matching(mark: Mark, rollers: Sequence[RollerShape]) -> str:
    return "-".join(map(str, fitting(mark.run, rollers)))
