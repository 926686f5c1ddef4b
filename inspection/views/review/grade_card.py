"""What the head of a board's page says: its grade, length and value, and why it is not more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from inspection.grading.explanation import Explanation, Reason, Solution
from inspection.grading.grades import Piece
from inspection.judging.explaining import Grounds
from inspection.models import Board, Verdict
from inspection.vision.classes import Classes
from inspection.vision.results import Finding


@dataclass(frozen=True)
class Point:
    """One reason as the page lists it."""

    text: str
    colour: str
    finding: int  # the index of the one to show when the reason is pressed


@dataclass(frozen=True)
class Alternative:
    """Another way to sell the board, and how its value compares with the chosen one's."""

    solution: Solution
    share: float  # of the chosen value
    money: float | None

    @property
    def comparison(self) -> str:
        percent = round(100 * abs(1 - self.share))
        return f"{percent}% {'less' if self.share < 1 else 'more'}" if percent else "about the same"


def card_context(board: Board, verdict: Verdict, grounds: Grounds, classes: Classes) -> dict[str, Any]:
    """Return what `boards/_verdict.html` needs besides the board and its verdict."""
    explanation, findings = grounds.explanation, verdict.result.findings

    def points(reasons: Sequence[Reason]) -> list[Point]:
        firsts = [reason.obstacle.findings[0] for reason in reasons]
        return [
            Point(reason.text, classes(findings[index].defect).colour, index)
            for reason, index in zip(reasons, firsts, strict=True)
        ]

    runner_up, in_next_grade = _alternatives(board, verdict, [explanation.runner_up, explanation.in_next_grade])
    return {
        "judgement": verdict.value,
        "cuts_mm": verdict.value.cuts_mm(verdict.result),
        "cut_away": points([one for one in explanation.cut_away if one not in explanation.why_not]),
        "next_grade": explanation.next_grade,
        "why_not": points(explanation.why_not),
        "in_next_grade": in_next_grade,
        "runner_up": runner_up,
        "unchecked": grounds.unchecked,
    }


def _alternatives(board: Board, verdict: Verdict, solutions: Sequence[Solution | None]) -> list[Alternative | None]:
    """Value other solutions at the prices that the board's own value is shown in, which may be newer than its rules."""
    prices, length_mm = verdict.rules.price_list().value, verdict.result.length_mm or 0
    chosen = prices.value_of(verdict.value.pieces, length_mm)
    chosen_money = board.summary.value_money if hasattr(board, "summary") else None

    def compared(solution: Solution) -> Alternative:
        share = prices.value_of(solution.pieces, length_mm) / chosen
        return Alternative(solution, share, None if chosen_money is None else chosen_money * share)

    return [compared(solution) if solution and chosen else None for solution in solutions]


def finding_tags(verdict: Verdict, explanation: Explanation) -> dict[int, tuple[str, str]]:
    """Return the words and the tone for each finding that bears on the verdict, by its index."""
    findings, judgement = verdict.result.findings, verdict.value
    if not explanation.deciding:
        spans = judgement.spans_mm
        outside = [index for index in judgement.faults if spans and not _is_within(findings[index], spans)]
        return dict.fromkeys(judgement.faults, ("over a limit", "warning")) | dict.fromkeys(
            outside, ("cut away", "bad")
        )
    tags = {}
    for reason in explanation.deciding:
        for index in reason.obstacle.findings:
            if not judgement.pieces:
                tags[index] = "fits no grade", "bad"
            elif not _is_within(findings[index], judgement.pieces):
                tags[index] = "cut away", "bad"
            elif reason in explanation.why_not:
                tags[index] = f"rules out {reason.obstacle.grade}", "warning"
    return tags


def _is_within(finding: Finding, spans: Sequence[tuple[int, int] | Piece]) -> bool:
    """Tell whether the finding's middle stays on what is kept."""
    return any(span[0] < (finding.start_mm + finding.end_mm) / 2 < span[1] for span in spans)
