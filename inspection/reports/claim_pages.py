"""Write a supplier claim."""

from collections.abc import Sequence

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.outturn import NO_GRADE
from inspection.analytics.pareto import cause_title, ranked
from inspection.formats.pdf import Document
from inspection.mill.classes import defect_classes
from inspection.models import Board, Mill, Report
from inspection.storage import pictures
from inspection.units import clock
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.units import counted, metres

from .claims import Claim, ClaimedBoard
from .report_pages import begin, causes_table, name_gaps, name_rules

_MOST_PICTURED = 12


def write_claim(report: Report, query: BoardQuery, claim: Claim, note: str, repeated: int) -> bytes:
    """Return the PDF of a claim, of whose boards `repeated` are in an earlier claim too."""
    document, currency = begin(report, query), Mill.current().currency
    delivered, whole = query.totals, claim.totals
    if note:
        document.text(note)
    document.figures(
        [
            (f"{len(claim.boards):,}", f"of {counted(delivered.judged, 'board')} judged"),
            (whole.loss.in_words(currency), "Claimed" if whole.priced else "Claimed, as a length of flawless timber"),
        ]
    )
    document.text("The claim is for how much more the boards would be worth without the defects that it names.")
    if claim.shared.cost_mm:
        shared = claim.shared.in_words(currency)
        document.text(f"It leaves out {shared} that would be lost anyway, for other causes on the same boards.")
    if delivered.review:
        document.text(f"Boards that could not be judged, and are left out of this claim: {delivered.review:,}.")
    if repeated:
        document.text(f"Boards that are in an earlier claim as well: {repeated:,}.")
    document.heading("What is claimed")
    causes_table(document, whole, ranked(claim.causes.items(), whole), "Total")
    name_gaps(document, whole)
    name_rules(document, query)
    document.heading("Pictures of the largest losses")
    largest = sorted(claim.boards, key=lambda one: -whole.weight_of(one.cost))[:_MOST_PICTURED]
    boards = Board.with_deleted.select_related("verdict__inspection").in_bulk([one.id for one in largest])
    for one in largest:
        _exhibit(document, boards[one.id], one)
    document.heading("Boards claimed")
    _listed(document, claim.boards, currency)
    return document.finish()


def _listed(document: Document, boards: Sequence[ClaimedBoard], currency: str) -> None:
    classes = defect_classes()
    columns = [("Board", 2), ("Captured", 2.2), ("Package", 1.4), ("Defects", 2), ("Gives", 1.9), ("Would give", 1.9)]
    rows = [
        [
            *(one.name, clock(one.captured_at), one.package),
            ", ".join(cause_title(name, classes) for name in one.causes),
            *(_in_words(one.pieces), _in_words(one.pieces_without), one.cost.in_words(currency)),
        ]
        for one in boards
    ]
    document.table([*columns, (">Claimed", 1.4)], rows)


def _in_words(pieces: Sequence[tuple[str, int]]) -> str:
    return " and ".join(f"{grade}, {metres(length_mm)} m" for grade, length_mm in pieces) or NO_GRADE


def _exhibit(document: Document, board: Board, claimed: ClaimedBoard) -> None:
    """Add the pictures of one claimed board and of its worst claimed defect, or a note that they are gone."""
    assert board.verdict
    result, verdict = board.verdict.result, board.verdict.value
    title = f"Board {board.name}, {clock(board.captured_at)}"
    text = f"{verdict.reason} Without the claimed defects it would give {_in_words(claimed.pieces_without)}."
    own = [index for index, finding in enumerate(result.findings) if finding.defect in claimed.causes]
    detail = None
    try:
        if own:
            worst = max(own, key=lambda n: (n == verdict.decider, n in verdict.faults, result.findings[n].size_mm))
            finding = result.findings[worst]
            face = [face.name for face in result.faces].index(finding.face)
            detail = pictures.crop(result, face, pictures.frame_around(finding.box_mm))
        document.exhibit(title, text, pictures.preview(result, verdict), detail)
    except UnreadableImage:
        small = pictures.stand_in_wood(board.verdict.inspection_id, result)
        if small.is_blank:
            document.text(f"{title}: its images are no longer kept.", muted=True)
        else:
            document.exhibit(title, text, pictures.preview(result, verdict, small), None)
