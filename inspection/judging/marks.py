"""Choose which of a board's mechanical findings are stored as marks, and tell which of them have one source."""

from collections.abc import Iterator, Sequence

from inspection.analysis.cells import cells_of
from inspection.analysis.diagnosis import RollerShape, fitting, is_same_pitch
from inspection.models import Board, Mark, Roller
from inspection.vision.classes import Classes
from inspection.vision.results import BoardResult, Finding


def all_marks(board: Board, result: BoardResult, faults: set[int], classes: Classes) -> list[Mark]:
    """Return every mechanical finding as a mark that is not saved and has no cost, the longest first."""
    mechanical = [(index, one) for index, one in enumerate(result.findings) if classes(one.defect).kind != "natural"]
    marks = [
        _as_mark(board, result, index, finding, index in faults)
        for index, finding in sorted(mechanical, key=lambda pair: -pair[1].size_mm)
    ]
    if any(mark.pitch_mm for mark in marks):
        rollers = [roller.shape for roller in Roller.objects.filter(line=board.batch.line_id)]
        for mark in marks:
            mark.rollers = matching(mark, rollers)
    return marks


def _as_mark(board: Board, result: BoardResult, index: int, finding: Finding, is_fault: bool) -> Mark:
    _, across_mm, length_mm, width_mm = finding.box_mm
    return Mark(
        board=board,
        index=index,
        defect=finding.defect,
        face=finding.face,
        is_fault=is_fault,
        decides=False,
        cells=cells_of(finding, next(face for face in result.faces if face.name == finding.face)),
        length_mm=length_mm,
        across_mm=across_mm + width_mm / 2,
        strength=finding.strength,
        pitch_mm=finding.pitch_mm,
        repeat_mm=finding.repeat_mm,
        cost_share=0,
        shared_share=0,
    )


def matching(mark: Mark, rollers: Sequence[RollerShape]) -> str:
    """Return the ids of the rollers that could have made the mark, joined by hyphens."""
    return "-".join(map(str, fitting(mark.run, rollers)))


def by_source(marks: Sequence[Mark]) -> list[list[Mark]]:
    """Group one board's marks by what one repair would take away, and keep their order within each group."""
    groups: list[list[Mark]] = []
    for mark in marks:
        if own := next((group for group in groups if _have_one_source(mark, group[0])), None):
            own.append(mark)
        else:
            groups.append([mark])
    return groups


def _have_one_source(one: Mark, other: Mark) -> bool:
    if one.rollers or other.rollers:
        return one.rollers == other.rollers
    if one.pitch_mm and other.pitch_mm:
        return is_same_pitch(one.pitch_mm, other.pitch_mm)
    return not (one.pitch_mm or other.pitch_mm) and one.defect == other.defect


def worst(marks: Sequence[Mark]) -> Mark:
    """Return the mark that bears the cost of these marks' source."""
    return max(marks, key=lambda mark: (mark.is_fault, mark.strength or 0))


def telling(source: Sequence[Mark]) -> Iterator[Mark]:
    """Yield a source's faults, and the marks that stand for its tolerated ones, which come by the dozen.

    Those are the longest and the strongest on each face, so the rules change nothing in what a board tells of a roller.
    """
    for face in dict.fromkeys(mark.face for mark in source):
        own = [mark for mark in source if mark.face == face]
        strongest = max(own, key=lambda mark: mark.strength or 0)
        yield from (mark for mark in own if mark.is_fault or mark is own[0] or mark is strongest)
