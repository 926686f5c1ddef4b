"""What the summary tables must come to, worked out board by board."""

from collections import Counter, defaultdict

import numpy as np

from inspection.analysis.cells import ACROSS, ALONG
from inspection.analytics.totals import Totals
from inspection.mill.shifts import shift_at
from inspection.models import Board


def outcome(board):
    return "waiting" if board.job_id else board.summary.outcome


def totals_of(board):
    state, batch = outcome(board), board.batch
    counts = {"boards": 1, "synthetic": int(batch.synthetic)} | ({} if state == "waiting" else {state: 1})
    if state in ("waiting", "review"):
        return Totals(**counts)
    own = board.summary
    section = batch.thickness_mm and (batch.width_mm or own.width_mm) * batch.thickness_mm / 1e6
    factor = None if own.sound_worth is None else section if own.per_cubic_metre else 1
    return Totals(
        **counts,
        damaged=own.is_damaged,
        listed=own.sound_worth is not None,
        priced=factor is not None,
        measured=section is not None,
        length_mm=own.length_mm,
        lost_mm=own.lost_mm,
        lost_m3=own.lost_mm / 1000 * (section or 0),
        lost_money=(own.lost_worth or 0) * (factor or 0),
        sold_mm=own.sold_mm,
        sold_m3=own.sold_mm / 1000 * (section or 0),
        value_money=own.value_money or 0,
        sound_mm=own.sound_mm,
        forgone_mm=own.sound_mm * own.lost_share,
    )


def marks_of(board, chosen):
    def is_from_source(mark):
        if chosen.source == "unmeasured":
            return mark.pitch_mm is None and mark.strength is not None
        if "~" in chosen.source:
            low, high = map(float, chosen.source.split("~"))
            return not mark.rollers and low <= (mark.pitch_mm or -1) <= high
        return chosen.source in ("", mark.rollers)

    def is_in_set(mark):
        if chosen.marks.startswith("above-"):
            return mark.strength is None or mark.strength > float(chosen.marks.removeprefix("above-"))
        return {"": True, "faults": mark.is_fault, "deciding": mark.decides}[chosen.marks]

    return [
        mark
        for mark in board.marks.all()
        if not board.job_id
        and is_from_source(mark)
        and is_in_set(mark)
        and chosen.face in ("", mark.face)
        and (chosen.cell is None or mark.cells >> chosen.cell & 1)
    ]


def is_chosen(board, chosen):
    batch, own, name = board.batch, totals_of(board), chosen.name.casefold()
    states = vars(own) | {state: getattr(own, state) for state in ("waiting", "judged", "cut", "unpriced")}
    species = board.summary.species.name if board.summary.species else batch.declared_species
    return (
        (chosen.since is None or chosen.since <= board.captured_at)
        and (chosen.until is None or board.captured_at < chosen.until)
        and chosen.line in (None, batch.line)
        and chosen.batch in (None, batch)
        and (not chosen.shift or chosen.shift == (shift_at(board.captured_at).name or batch.shift))
        and chosen.supplier in ("", batch.supplier)
        and chosen.customer in ("", batch.customer)
        and (not chosen.grade or (own.judged and chosen.grade == board.summary.grade))
        and chosen.species.casefold() in ("", species.casefold())
        and (states | {"": True, "thin": own.unmeasured})[chosen.verdict]
        and (not chosen.reason or (own.judged and chosen.reason in board.summary.costs))
        and (name in board.name.casefold() or name == board.package.casefold())
        and (not chosen.is_by_marks or marks_of(board, chosen))
    )


def every_board():
    """In the order of the board list."""
    return list(Board.objects.select_related("batch__line", "summary__species").prefetch_related("marks"))


def cost_of(board, cost_share, shared_share):
    """Returns the lengths and the money of `Cost`."""
    own = totals_of(board)
    sound = np.array([own.sound_mm, own.value_money + own.lost_money])
    return np.concatenate([cost_share * sound, shared_share * sound])


def causes(boards):
    costs = defaultdict(lambda: np.zeros(4))
    for board in boards:
        for cause, shares in board.summary.costs.items() if totals_of(board).judged else ():
            costs[cause] += cost_of(board, *shares)
    return costs


def pieces(boards):
    return Counter(
        (board.batch.thickness_mm, board.batch.width_mm, grade, length_mm)
        for board in boards
        if totals_of(board).judged
        for grade, length_mm, _ in board.summary.pieces
    )


def damage_by_cell(boards, chosen):
    hits = Counter(
        hit
        for board in boards
        for hit in {
            (mark.face, cell)
            for mark in marks_of(board, chosen)
            for cell in range(ALONG * ACROSS)
            if mark.is_fault and mark.cells >> cell & 1
        }
    )
    return {face: [hits[face, cell] for cell in range(ALONG * ACROSS)] for face, _ in hits}
