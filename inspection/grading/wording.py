"""Put findings, obstacles and pieces into the sentences of a verdict."""

import math
from collections.abc import Sequence

from inspection.vision.classes import Classes
from inspection.vision.extents import TENTHS
from inspection.vision.results import BoardResult, Finding
from inspection.vision.units import metres

from .grades import Piece, Rules
from .limits import SIZES, Limit
from .obstacles import Obstacle

_NAMED_IN_REASON = 3
_SHORTEST_STRETCH_MM = 50  # anything shorter is said to be at one place


def place_in_words(start_mm: float, end_mm: float) -> str:
    if end_mm - start_mm < _SHORTEST_STRETCH_MM:
        return f"at {metres(start_mm)} m"
    return f"from {metres(start_mm)} to {metres(end_mm)} m"


def listed(phrases: Sequence[str]) -> str:
    """Join phrases with commas and a last "and"."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def pieces_in_words(pieces: Sequence[Piece]) -> str:
    return listed([f"{metres(piece.length_mm)} m of {piece.grade}" for piece in pieces])


def faults_in_words(result: BoardResult, faults: Sequence[int], decider: int, classes: Classes) -> str:
    """Name the finding that decided and the largest others, in order along the board."""
    named = sorted(faults, key=lambda index: (index != decider, -result.findings[index].size_mm))[:_NAMED_IN_REASON]
    phrases = []
    for finding in sorted((result.findings[index] for index in named), key=lambda finding: finding.start_mm):
        place = place_in_words(finding.start_mm, finding.end_mm)
        notes = [finding.face] if len(result.faces) > 1 else []
        if finding.strength is not None:
            notes.append(f"strength {finding.strength:.1f}")
        phrases.append(f"{classes(finding.defect).title.lower()} {place}" + (f" ({', '.join(notes)})" if notes else ""))
    phrases = list(dict.fromkeys(phrases))  # two knots may stand side by side
    if others := len(faults) - len(phrases):
        phrases.append(f"{others} more")
    return _sentence(listed(phrases))


def obstacle_in_words(obstacle: Obstacle, result: BoardResult, classes: Classes) -> str:
    """Say what was found, where, what it measures, and what the grade allows."""
    limit, findings = obstacle.limit, [result.findings[index] for index in obstacle.findings]
    worst, others = findings[0], len(findings) - 1
    if obstacle.measured is None or not obstacle.is_joint:
        what, place = classes(worst.defect).title, place_in_words(worst.start_mm, worst.end_mm)
        amount = _size_in_words(worst, obstacle)
        more = f", and {others} more" if others else ""
    else:
        names = {finding.defect for finding in findings}
        is_knots = len(limit.classes) > 1 and all(classes(name).is_knot for name in limit.classes)
        what = "Knots" if is_knots else Limit(tuple(name for name in limit.classes if name in names)).title(classes)
        place = place_in_words(min(one.start_mm for one in findings), max(one.end_mm for one in findings))
        amount, more = limit.amount(_rounded_up(obstacle.measured, obstacle.allowed)), ""
    face = f" ({obstacle.face})" if len(result.faces) > 1 else ""
    # Sizes are measured in tenths, so a limit that is rounded down to one allows just the same.
    most = math.floor(round(obstacle.allowed * TENTHS, 3)) / TENTHS if limit.measure in SIZES else obstacle.allowed
    allowed = "none" if obstacle.measured is None else limit.amount(most)
    return f"{what} {place}{face}: {amount}{more}. {obstacle.grade} allows {' '.join([allowed, *limit.conditions])}."


def _size_in_words(finding: Finding, obstacle: Obstacle) -> str:
    if obstacle.limit.measure == "strength" and finding.strength is None:
        return "of unknown strength"
    if obstacle.measured is not None:
        return obstacle.limit.amount(obstacle.measured)
    return f"{finding.graded_size_mm:.0f} mm" if finding.strength is None else f"strength {finding.strength:.1f}"


def _rounded_up(measured: float, allowed: float) -> float:
    """Round a total to a whole number, unless it would then seem to be allowed."""
    return round(measured) if round(measured) > allowed else max(round(measured, 1), allowed + 0.1)


def sound_in_words(result: BoardResult, rules: Rules) -> str:
    """Word the reason for accepting a board that nothing keeps out of the best grade."""
    marks = "No roller marks"
    if runs := [finding for finding in result.findings if finding.strength is not None]:
        run = max(runs, key=lambda finding: finding.strength or 0)
        edges = [edge for edge in strength_limits(run, rules.limits) if edge >= (run.strength or 0)]
        marks = f"Roller marks that the rules allow (strength {run.strength:.1f})"
        if edges:
            marks = f"Only light roller marks (strength {run.strength:.1f}; up to {min(edges):.1f} is tolerated)"
    return f"{marks}, and no defect that must be cut away."


def strength_limits(finding: Finding, limits: Sequence[Limit]) -> list[float]:
    """List the strengths at which these limits begin to hold a finding against its board."""
    own = [
        limit
        for limit in limits
        if finding.defect in limit.classes
        and finding.size_mm >= limit.from_mm
        and limit.face.casefold() in ("", finding.face.casefold())
    ]
    counted_above = [limit.above_strength for limit in own if limit.above_strength is not None]
    return counted_above + [limit.most for limit in own if limit.measure == "strength"]
