"""Write the report of a package, which answers a customer's claim. It goes out of the mill, so it names no price."""

from collections import Counter
from collections.abc import Sequence

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.dimension_tally import tally_by_dimension
from inspection.formats.pdf import Document
from inspection.grading.grades import Piece
from inspection.grading.wording import listed, pieces_in_words
from inspection.judging.explaining import Grounds, grounds_of
from inspection.mill.classes import defect_classes
from inspection.models import Board, Report, RuleSetVersion
from inspection.packages.contents import stacked
from inspection.storage import pictures
from inspection.units import clock, cubic, long_metres
from inspection.vision.classes import Classes
from inspection.vision.units import counted, metres

from .report_pages import begin

_MOST_REASONS = 4  # for one board


def write_package_report(report: Report, query: BoardQuery, note: str) -> bytes:
    """Return the PDF of a package: its tally, the rules in force, and each board with its picture."""
    document, totals, classes = begin(report, query), query.totals, defect_classes()
    rows = stacked(query).select_related("batch", "verdict__inspection", "verdict__revision")
    boards = list(rows.prefetch_related("verdict__rules__rule_set", "verdict__inspection__model"))
    grounds = {board: grounds_of(board, board.verdict, classes) for board in boards if board.verdict}
    _introduce(document, boards, note)
    figures = [(f"{totals.boards:,}", "Boards"), (long_metres(totals.sold_mm), "Length sold, m")]
    document.figures([*figures, (cubic(totals.sold_m3), "Volume, m³")] if not totals.unmeasured else figures)
    if ungraded := sum(not (board.verdict and board.verdict.value.pieces) for board in boards):
        document.text(f"The tally leaves out {counted(ungraded, 'board')} with no grade or no length to sell.")
    _tally(document, query)
    document.heading("Rules in force")
    for rules, count in Counter(board.verdict.rules for board in boards if board.verdict).items():
        _rules(document, rules, count, classes)
    if gaps := Counter(sentence for one in grounds.values() for sentence in one.unchecked):
        document.heading("What was not checked")
        for sentence, count in gaps.items():
            document.text(sentence if count == len(boards) else f"{sentence} This holds for {counted(count, 'board')}.")
    document.heading("The boards")
    document.text(
        "Under each board are the findings that were cut off, or that keep it out of the next grade up. The picture "
        "outlines those and any damage. Wood that is not sold is darker.",
        muted=True,
    )
    for board, own in grounds.items():
        _board(document, board, own)
    return document.finish()


def _introduce(document: Document, boards: Sequence[Board], note: str) -> None:
    facts = []
    for title, field in (("Customer", "customer"), ("Product", "product"), ("Declared species", "declared_species")):
        if names := sorted({getattr(board.batch, field) for board in boards} - {""}):
            facts.append(f"{title}: {listed(names)}.")
    times = sorted(board.captured_at for board in boards)
    first, last = clock(times[0]), clock(times[-1])
    facts.append(f"Photographed {first}." if first == last else f"Photographed from {first} to {last}.")
    document.text(" ".join(facts))
    if note:
        document.text(note)


def _tally(document: Document, query: BoardQuery) -> None:
    for dimension in tally_by_dimension(query):
        document.heading(f"Tally: {dimension.title}")
        lengths = [(f">{metres(mm)}" if mm else ">Other", 1.0) for mm in dimension.lengths_mm]
        rows = [
            [line.title, *(str(count or "") for count in line.counts), f"{line.pieces:,}", long_metres(line.total_mm)]
            for line in (*dimension.lines, dimension.total)
        ]
        document.table([("Grade; length, m", 2.4), *lengths, (">Pieces", 1.3), (">Metres", 1.5)], rows, True)


def _rules(document: Document, version: RuleSetVersion, boards: int, classes: Classes) -> None:
    rules = version.value
    sentences = [f"{version}, of {clock(version.created_at)}, graded {counted(boards, 'board')}."]
    if rules.ignored_mm:
        sentences.append(f"Findings of {rules.ignored_mm:g} mm or less do not count.")
    if rules.end_trim_mm:
        sentences.append(f"{rules.end_trim_mm} mm is sawn off each end.")
    if rules.pith_face:
        sentences.append("The pith face may be one grade worse.")
    document.text(" ".join([*sentences, "These are the mill's own rules, and no certified grading."]))
    for grade in rules.grades:
        limits = " ".join(f"{limit.describe(classes)}." for limit in grade.limits)
        document.exhibit(grade.name, limits or "It has no limits.", None, None)


def _board(document: Document, board: Board, grounds: Grounds) -> None:
    assert board.verdict
    verdict, pieces = board.verdict, board.verdict.value.pieces
    position = "" if board.position is None else f"Position {board.position}, "
    sold = pieces_in_words([Piece(0, length_mm, grade) for grade, length_mm in verdict.sold])
    title = f"{position}board {board.name}: {sold or 'no grade'}"
    facts = [f"{verdict}.", f"Photographed {clock(board.captured_at)}."]
    facts += [f"{piece.grade} from {metres(piece.start_mm)} to {metres(piece.end_mm)} m." for piece in pieces]
    if verdict.revision_id:
        facts.append("A person has gone over its findings.")
    reasons = [reason.text for reason in grounds.explanation.deciding]
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [f"It is over {counted(len(reasons) - _MOST_REASONS, 'more limit')}."]
    picture = pictures.lasting_preview(verdict) if verdict.inspection.face_count else None
    lines = [" ".join(facts), *(reasons or [verdict.reason])]
    document.exhibit(title[0].upper() + title[1:], "\n".join(lines), picture, None)
