"""Give a board its grade and cuts by a mill's rules, or ask for a look."""

from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from inspection.vision.classes import Classes, defect_class
from inspection.vision.extents import HUNDREDTHS
from inspection.vision.reasons import Code, sentences
from inspection.vision.results import BoardResult, Finding
from inspection.vision.units import metres

from .boards import BoardTable
from .fitting import Fitter
from .grades import UNDECLARED, Declared, Piece, Rules
from .obstacles import Obstacle, decisive, find_obstacles, whole_span
from .placing import placed_pieces
from .solving import DIVERSIONS, Diversion, solve, solve_with
from .wording import faults_in_words, listed, obstacle_in_words, pieces_in_words, sound_in_words, strength_limits

Outcome = Literal["accept", "trim", "reject", "review"]
OUTCOME_TITLES: dict[Outcome, str] = {"accept": "Accept", "trim": "Trim", "reject": "Reject", "review": "Needs a look"}
DECIDED = "accept", "trim", "reject"

UNMEASURED_STRENGTH = 99.0  # of labelled marks that cannot be measured: they break every limit of strength
_END_TOLERANCE_MM = 50
SURE_SCORE = 0.8  # a finding with a lower score might as well be absent
_STRENGTH_MARGIN = 0.25  # marks this near a limit of strength might as well lie on its other side
_WORTH_A_LOOK = 0.15  # of a sound board's value; a doubt that moves less between grades is not worth a person's time


@dataclass(frozen=True)
class Judgement:
    """A verdict on one board, with its reason in words and what decided it."""

    outcome: Outcome
    reason: str
    keep_mm: tuple[int, int] | None = None  # of a trim, from the start of its first piece to the end of its last
    faults: tuple[int, ...] = ()  # the findings that are cut away or keep a piece out of the next grade, by index
    rule: str = ""  # the one that decided, in words
    decider: int | None = None  # and the finding
    pieces: tuple[Piece, ...] = ()  # what is sold, in order along the board
    grade: str | None = None  # of the most valuable piece
    value: float = 0.0  # price times metres, with the chips
    diverted: Diversion = ""

    def kept_mm(self, length_mm: int) -> int:
        """Return how much of a board of this length is not lost to defects."""
        if self.outcome == "accept":
            return length_mm
        return sum(end - start for start, end in self.spans_mm)

    @property
    def spans_mm(self) -> list[tuple[int, int]]:
        """List the parts that are kept. A trim that a person set, or an older release, may have no graded pieces."""
        return [(piece.start_mm, piece.end_mm) for piece in self.pieces] or ([self.keep_mm] if self.keep_mm else [])

    def cuts_mm(self, result: BoardResult) -> list[int]:
        """Return where to saw, unless an accepted board only has its far end brought to length.

        The far end needs no cut if a piece reaches it, give or take the measuring error.
        """
        spans = self.spans_mm
        if not spans or (self.outcome == "accept" and len(spans) == 1 and not spans[0][0]):
            return []
        cuts = sorted({place for span in spans for place in span} - {0})
        at_the_end = cuts[-1] == result.seen_mm and cuts[-1] >= (result.length_mm or 0) - _END_TOLERANCE_MM
        is_sound = all(result.findings[index].end_mm <= cuts[-1] for index in self.faults)
        return cuts[:-1] if at_the_end and is_sound else cuts


def judge(
    result: BoardResult, rules: Rules, classes: Classes = defect_class, declared: Declared = UNDECLARED
) -> Judgement:
    """Give the verdict on a board. One that has any review reason, or no measured length, is never accepted."""
    # A board that is far under its declared width needs no look if a rule says what to do with it.
    if result.length_mm is None or any(one.code is not Code.WIDTH_NOT_AS_DECLARED for one in result.review_reasons):
        return _review(result)
    fitter = Fitter(BoardTable([result.extents], [declared]), rules)
    solutions = solve_with(fitter, rules.products)
    diverted, value = DIVERSIONS[solutions.diversions[0]], float(solutions.value[0])
    if result.review_reasons and diverted != "under_width":
        return _review(result)
    if diverted:
        rule, reason = _diversion_in_words(diverted, result, declared)
        return Judgement("reject", reason, rule=rule, value=value, diverted=diverted)
    outcome, pieces = cast(Outcome, solutions.outcomes[0]), placed_pieces(fitter, solutions)
    keep_mm = (pieces[0].start_mm, pieces[-1].end_mm) if outcome == "trim" else None
    verdict = Judgement(outcome, "", keep_mm, pieces=pieces, grade=rules.main_grade(pieces), value=value)
    return _with_reason(verdict, result, fitter, classes)


def _review(result: BoardResult) -> Judgement:
    return Judgement("review", sentences(result.review_reasons) or "The board could not be measured.")


def _diversion_in_words(diverted: Diversion, result: BoardResult, declared: Declared) -> tuple[str, str]:
    if diverted == "under_width":
        sizes = f"{result.width_mm:.1f} mm across, but {declared.width_mm:g} mm is declared"
        return "Under the declared width", f"Diverted: the board measures {sizes}."
    return "Not the declared species", f"Diverted: it is {result.extents.species}, but {declared.species} is declared."


def cut_away(fitter: Fitter, pieces: tuple[Piece, ...]) -> tuple[Obstacle, ...]:
    """List what keeps the whole board out of the lowest grade that it is sold in, or else out of the nearest above."""
    rules = fitter.rules
    lowest = max((rules.rank(piece.grade) for piece in pieces), default=len(rules.grades) - 1)
    found = (find_obstacles(fitter, grade, whole_span(fitter.table)) for grade in range(lowest, -1, -1))
    return next(filter(None, found), ())


def held_down(fitter: Fitter, piece: Piece) -> tuple[Obstacle, ...]:
    """List what keeps a piece out of the next grade up."""
    rank = fitter.rules.rank(piece.grade)
    return find_obstacles(fitter, rank - 1, (piece.start_mm, piece.end_mm)) if rank else ()


def _with_reason(verdict: Judgement, result: BoardResult, fitter: Fitter, classes: Classes) -> Judgement:
    rules = fitter.rules
    cut = () if verdict.outcome == "accept" else cut_away(fitter, verdict.pieces)
    by_value = sorted(verdict.pieces, key=rules.piece_value, reverse=True)
    lowering = [found for piece in by_value if (found := held_down(fitter, piece))]
    verdict = replace(verdict, faults=_involved(cut, *lowering))
    sentences = [f"{pieces_in_words(verdict.pieces)}."] if verdict.pieces and len(rules.grades) > 1 else []
    if cut:
        limit, decider = decisive(fitter, cut)
        verdict = replace(verdict, rule=limit.describe(classes), decider=decider)
        worst = next(one for one in cut if one.limit == limit and decider in one.involved)
        if worst.is_joint and len(rules.grades) > 1:  # most of these findings stay in the piece, so none is named
            sentences.append(obstacle_in_words(worst, result, classes))
        else:
            sentences.append(faults_in_words(result, _involved(cut), decider, classes))
    elif lowering:
        worst = max(lowering[0], key=lambda obstacle: obstacle.excess)
        verdict = replace(verdict, rule=worst.limit.describe(classes), decider=worst.findings[0])
        sentences.append(obstacle_in_words(worst, result, classes))
    elif verdict.outcome == "accept":
        sentences.append(_offcut_in_words(verdict.pieces, result, fitter, classes) or sound_in_words(result, rules))
    return replace(verdict, reason=" ".join(filter(None, [*sentences, _remedy(verdict, result, fitter)])))


def _offcut_in_words(pieces: tuple[Piece, ...], result: BoardResult, fitter: Fitter, classes: Classes) -> str:
    """Say what would lower the grade of an accepted board, if cutting it to length did not take care of that."""
    if not (pieces and (obstacles := cut_away(fitter, pieces))):
        return ""
    worst = max(obstacles, key=lambda obstacle: obstacle.excess)
    return f"{obstacle_in_words(worst, result, classes)} Cutting the board to length takes care of that."


def _involved(*found: tuple[Obstacle, ...]) -> tuple[int, ...]:
    return tuple(sorted({index for obstacles in found for obstacle in obstacles for index in obstacle.involved}))


def _remedy(verdict: Judgement, result: BoardResult, fitter: Fitter) -> str:
    rules, shortest = fitter.rules, metres(fitter.rules.shortest_mm)
    if cuts := verdict.cuts_mm(result):
        kept, whole = metres(sum(piece.length_mm for piece in verdict.pieces)), metres(result.length_mm or 0)
        return f"Cut at {listed(list(dict.fromkeys(map(metres, cuts))))} m, which leaves {kept} m of {whole} m."
    if verdict.pieces:
        return ""
    if verdict.outcome == "accept":
        trimmed = " once its ends are trimmed" if rules.end_trim_mm else ""
        return f"The board is shorter than {shortest} m{trimmed}, which is not damage."
    clear_mm = max(int(fitter.longest_mm(grade)[0]) for grade in range(len(rules.grades)))
    if clear_mm < rules.shortest_mm:
        return f"The longest clear piece is {metres(clear_mm)} m; the shortest allowed is {shortest} m."
    return "No piece of an allowed length meets a grade."


def hangs_on(result: BoardResult, rules: Rules, declared: Declared = UNDECLARED) -> Finding | None:
    """Return a finding that might as well be otherwise and would then change the verdict much, if there is one."""
    if not result.length_mm or result.review_reasons:
        return None
    extents, limited = result.extents, rules.limited_classes
    doubted, boards = [], [extents]
    for index, finding in enumerate(result.findings):
        if (strength := _across_near_limit(finding, rules)) is not None:
            rows = extents.findings.copy()
            rows["strength"][index] = round(strength * HUNDREDTHS)
        elif finding.score < SURE_SCORE and finding.defect in limited and finding.size_mm > rules.ignored_mm:
            rows = np.delete(extents.findings, index)
        else:
            continue
        doubted.append(finding)
        boards.append(extents.with_findings(rows))
    if not doubted:
        return None
    solutions = solve(BoardTable(boards, [declared] * len(boards)), rules)
    if len(rules.grades) > 1:
        matters = abs(solutions.value - solutions.value[0]) > _WORTH_A_LOOK * solutions.sound_value
    else:  # with no grade to fall back on, every doubt that changes the cut is about wood that is lost
        matters = (solutions.sold_mm != solutions.sold_mm[0]) | (solutions.outcome_codes != solutions.outcome_codes[0])
    return doubted[matters.argmax() - 1] if matters.any() else None


def _across_near_limit(finding: Finding, rules: Rules) -> float | None:
    """Return the strength that marks would have on the other side of a limit, if they lie near one."""
    if finding.strength is None:
        return None
    for limit in strength_limits(finding, rules.limits):
        if abs(finding.strength - limit) <= _STRENGTH_MARGIN:
            return limit if finding.strength > limit else limit + _STRENGTH_MARGIN
    return None


def summary(board: str, result: BoardResult, verdict: Judgement) -> str:
    """Put a board's verdict, reason and species in one line."""
    species = f" Species: {result.species.name or result.species.state}." if result.species else ""
    return f"{board}: {OUTCOME_TITLES[verdict.outcome]}. {verdict.reason}{species}"
