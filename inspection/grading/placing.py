"""Put the chosen pieces of one board where they are easiest and safest to cut."""

import numpy as np

from .fitting import Fitter
from .grades import Piece
from .solving import Solutions


def placed_pieces(fitter: Fitter, solutions: Solutions) -> tuple[Piece, ...]:
    """Give the pieces of the fitter's only board, in order along it."""
    first, last = int(fitter.from_mm[0]), int(fitter.until_mm[0])
    pieces = solutions.pieces(0)
    if len(pieces) == 1:
        return (_place(fitter, pieces[0], first, last),)
    return pieces  # two lie as early as they can, so where nothing is between them one cut parts them


def _place(fitter: Fitter, piece: Piece, first_mm: int, last_mm: int) -> Piece:
    """A piece that keeps one of the board's ends needs only one cut. Otherwise the slack is shared, as a margin."""
    places = []
    for fit in fitter.fits(fitter.rules.rank(piece.grade)):
        _, starts, ends = fit.barriers.stretches(fitter.from_mm, fitter.until_mm)
        is_roomy = ends - starts >= piece.length_mm
        for start, end in zip(starts[is_roomy].tolist(), ends[is_roomy].tolist(), strict=True):
            latest = end - piece.length_mm
            tried = np.arange(start, latest + 1)
            tried = tried[fit.next_start(np.zeros_like(tried), tried, np.full_like(tried, piece.length_mm)) == tried]
            if not len(tried):
                continue
            at_an_end = [x for x in (first_mm, last_mm - piece.length_mm) if x in (tried[0], tried[-1])]
            place = at_an_end[0] if at_an_end else int(tried[(len(tried) - 1) // 2])
            places.append((bool(at_an_end), len(tried), -place))
    start_mm = -max(places)[2]
    return Piece(start_mm, start_mm + piece.length_mm, piece.grade)
