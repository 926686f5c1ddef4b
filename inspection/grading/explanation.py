"""Explain a board's grade as plain values: what decided it, what else it could have given, and what was not checked."""

from collections.abc import Collection
from dataclasses import dataclass

from inspection.vision.classes import MEASURED_CLASSES, Classes, defect_class
from inspection.vision.results import BoardResult, edges_among

from .boards import BoardTable
from .fitting import Fitter
from .grades import EITHER_FACE, UNDECLARED, Declared, Piece, Rules
from .obstacles import Obstacle
from .placing import placed_pieces
from .solving import solve_with
from .verdict import Judgement, cut_away, held_down
from .wording import listed, obstacle_in_words, pieces_in_words


@dataclass(frozen=True)
class Solution:
    """One way to sell a board."""

    pieces: tuple[Piece, ...]
    value: float  # price times metres, with the chips

    def __str__(self) -> str:
        return pieces_in_words(self.pieces)


@dataclass(frozen=True)
class Reason:
    """An obstacle, and the same in words."""

    obstacle: Obstacle
    text: str


@dataclass(frozen=True)
class Explanation:
    """Why a board got its grade and length."""

    cut_away: tuple[Reason, ...] = ()  # why it is not sold whole
    next_grade: str | None = None  # the one above its most valuable piece's, or the lowest if it has none
    why_not: tuple[Reason, ...] = ()  # empty if that grade is only not sold in this length, or pays less for it
    in_next_grade: Solution | None = None  # the best that the board would give in that grade
    runner_up: Solution | None = None

    @property
    def deciding(self) -> tuple[Reason, ...]:
        return tuple(dict.fromkeys(self.cut_away + self.why_not))


def explain(
    result: BoardResult,
    rules: Rules,
    verdict: Judgement,
    classes: Classes = defect_class,
    declared: Declared = UNDECLARED,
) -> Explanation:
    """Explain the verdict that `judge` gave with the same arguments."""
    if verdict.outcome == "review" or verdict.diverted:
        return Explanation()
    fitter = Fitter(BoardTable([result.extents], [declared]), rules)

    def in_words(obstacles: tuple[Obstacle, ...]) -> tuple[Reason, ...]:
        ordered = sorted(obstacles, key=lambda obstacle: (verdict.decider not in obstacle.involved, -obstacle.excess))
        return tuple(Reason(obstacle, obstacle_in_words(obstacle, result, classes)) for obstacle in ordered)

    cut = () if verdict.outcome == "accept" else in_words(cut_away(fitter, verdict.pieces))
    if (main := rules.main_piece(verdict.pieces)) is None:
        return Explanation(cut, cut[0].obstacle.grade if cut else None, cut)
    rank = rules.rank(main.grade)
    by_grade = [_best_of(fitter, grade) for grade in range(len(rules.grades))]
    others = [one for one in by_grade if one and _products(one.pieces) != _products(verdict.pieces)]
    runner_up = max(others, key=lambda one: one.value, default=None) or _best_of(fitter, rank, main.length_mm)
    if not rank:
        return Explanation(cut, runner_up=runner_up)
    return Explanation(
        cut, rules.grades[rank - 1].name, in_words(held_down(fitter, main)), by_grade[rank - 1], runner_up
    )


def _products(pieces: tuple[Piece, ...]) -> list[tuple[str, int]]:
    return sorted((piece.grade, piece.length_mm) for piece in pieces)


def _best_of(fitter: Fitter, grade: int, other_than_mm: int = 0) -> Solution | None:
    products = [one for one in fitter.rules.products if one.grade == grade and one.length_mm != other_than_mm]
    solutions = solve_with(fitter, products)
    pieces = placed_pieces(fitter, solutions)
    return Solution(pieces, float(solutions.value[0])) if pieces else None


def unfound_classes(rules: Rules, found_classes: Collection[str]) -> list[str]:
    """List the classes that the rules limit, but that neither a model of these classes nor geometry can find."""
    return [name for name in rules.limited_classes if name not in found_classes and name not in MEASURED_CLASSES]


def unseen_sides(sides: Collection[str], rules: Rules) -> list[str]:
    """Name the sides that a board has or that the rules speak of, and that are not among these."""
    edges, known = edges_among(sides), {"", EITHER_FACE, *(side.casefold() for side in sides)}
    unseen = ["the other face"] if len(sides) - len(edges) == 1 else []
    unseen += {0: ["the edges"], 1: ["one edge"]}.get(len(edges), [])
    named = dict.fromkeys([*(limit.face for limit in rules.limits), rules.pith_face])
    return unseen + [f"a face named {name}" for name in named if name.casefold() not in known]


def unchecked(
    result: BoardResult,
    rules: Rules,
    found_classes: Collection[str] | None,
    classes: Classes = defect_class,
    declared: Declared = UNDECLARED,
) -> list[str]:
    """Say in sentences what the rules ask for but could not be checked. `found_classes` are the model's, if known."""
    unseen = unseen_sides([side.name for side in result.faces], rules)
    sentences = [f"Not photographed: {listed(unseen)}."] if unseen and result.faces else []
    if found_classes is not None and (lacking := unfound_classes(rules, found_classes)):
        sentences.append(f"Not looked for: {listed([classes(name).title.lower() for name in lacking])}.")
    missing_wood = {finding.defect for finding in result.findings}.intersection(MEASURED_CLASSES)
    if unlimited := sorted(missing_wood.difference(rules.limited_classes)):
        sentences.append(
            f"Found, but no grade limits it: {listed([classes(name).title.lower() for name in unlimited])}."
        )
    if rules.divert_under_width_mm is not None and not declared.width_mm:
        sentences.append("The width was not checked, since none is declared.")
    if rules.divert_wrong_species and not (declared.species and result.species and result.species.name):
        why = "it could not be told" if declared.species else "none is declared"
        sentences.append(f"The species was not checked, since {why}.")
    return sentences
