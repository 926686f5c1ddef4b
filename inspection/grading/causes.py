"""Work out what boards would give without some of their findings. That is what those findings cost."""

from collections.abc import Collection, Sequence

import numpy as np

from inspection.vision.extents import Extents

from .boards import BoardTable
from .fitting import Fitter
from .grades import UNDECLARED, Declared, Rules
from .obstacles import find_obstacles, whole_span
from .solving import Solutions, solve


def without(board: Extents, left_out: Collection[int]) -> Extents:
    """Give a board as it would be without these findings, which are given by index."""
    return board.with_findings(np.delete(board.findings, list(left_out)))


def solutions_without(
    board: Extents, rules: Rules, choices: Sequence[Collection[int]], declared: Declared = UNDECLARED
) -> Solutions:
    """Solve a board once for each choice of findings to leave out. Fifty choices take hardly longer than one."""
    return solve(BoardTable([without(board, left_out) for left_out in choices], [declared] * len(choices)), rules)


def against_best_grade(board: Extents, rules: Rules, declared: Declared = UNDECLARED) -> set[int]:
    """Give the findings that keep the whole board out of the best grade."""
    table = BoardTable([board], [declared])
    obstacles = find_obstacles(Fitter(table, rules), 0, whole_span(table))
    return {index for obstacle in obstacles for index in obstacle.involved}
