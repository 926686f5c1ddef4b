"""Put the chosen pieces of one board where they are easiest and safest to cut."""

import numpy as np

from .fitting import Fitter
from .grades import Piece
from .solving import Solutions


def placed_pieces(fitter: Fitter, solutions: Solutions) -> tuple[Piece, ...]:
    """Give the pieces of the fitter's only board, in order along it."""
    first_mm, last_mm, kerf_mm = int(fitter.from_mm[0]), int(fitter.until_mm[0]), fitter.rules.kerf_mm
    pieces = solutions.pieces(0)
    if len(pieces) < 2:
        return tuple(_place(fitter, piece, first_mm, last_mm) for piece in pieces)
    second = _place(fitter, pieces[1], pieces[0].end_mm + kerf_mm, last_mm)
    return _place(fitter, pieces[0], first_mm, second.start_mm - kerf_mm), second


def _place(fitter: Fitter, piece: Piece, first_mm: int, last_mm: int) -> Piece:
    """A piece at either end of its room needs only one cut. Otherwise the slack is shared, as a margin."""
    places = []
    for fit in fitter.fits(fitter.rules.rank(piece.grade)):
        _, starts, ends = fit.barriers.stretches(np.array([first_mm]), np.array([last_mm]))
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
