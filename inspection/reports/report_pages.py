"""Write the parts that reports share, and the list of boards to pull."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Count
from django.utils import timezone

from inspection.analytics.board_query import BoardQuery
from inspection.analytics.listing import for_listing
from inspection.analytics.overview import lines_on_trial
from inspection.analytics.pareto import Cause
from inspection.analytics.totals import Cost, Totals
from inspection.formats.pdf import Document
from inspection.models import Board, Line, Mill, Report, RuleSetVersion
from inspection.units import clock, long_metres, money, percent
from inspection.vision.image_files.naming import natural_key


def begin(report: Report, query: BoardQuery) -> Document:
    """Start a report's document, and say if its boards are synthetic or their figures provisional."""
    mill = Mill.current()
    issued = f"Issued {clock(timezone.now())}" + (f" by {report.author.username}" if report.author else "")
    synthetic = query.totals.synthetic > 0
    footer = " · ".join(filter(None, ["Synthetic boards" if synthetic else "", issued, mill.name, "Timberweb"]))
    document = Document(report.get_kind_display(), report.subject, footer)
    if synthetic:
        document.text("This report holds synthetic boards. Its figures say nothing about real wood.")
    if on_trial := lines_on_trial(query):
        names = ", ".join(map(str, on_trial))
        document.text(f"Provisional: no audit has yet measured the inspection on {names}.", muted=True)
    if query.awaits_costs:
        document.text(
            "The costs of older boards are still being worked out, so those of single causes may change.", muted=True
        )
    return document


def causes_table(document: Document, whole: Totals, causes: Sequence[Cause], total_title: str) -> None:
    """Add the causes of the whole's loss, with what their costs mean."""

    def write(cost: Cost) -> str:
        return money(cost.cost_money) if whole.is_mostly_priced else long_metres(cost.cost_mm)

    rows = [
        [one.title, f"{one.cost.boards:,}" if one.cost.boards else "", percent(one.share), write(one.cost)]
        for one in causes
    ]
    unit = Mill.current().currency if whole.is_mostly_priced else "m"
    columns = [("Cause", 3.0), (">Boards", 1), (">Share", 1), (f">Cost, {unit}", 1.3)]
    document.table(columns, [*rows, [total_title, "", "", write(whole.loss)]], has_total=True)
    meaning = "A cause's cost is how much more the boards would be worth without it."
    if not whole.is_mostly_priced:
        meaning += " In metres, it is the length of flawless timber that is worth as much."
    document.text(meaning, muted=True)


def name_gaps(document: Document, whole: Totals) -> None:
    """Say how many boards are missing from the sums of money and volume."""
    gaps = [
        ("price", whole.priced and whole.unpriced),
        ("thickness, so no volume", whole.measured and whole.unmeasured),
    ]
    for what, count in gaps:
        if count:
            document.text(f"{count:,} of the judged boards have no {what}.", muted=True)


def name_rules(document: Document, query: BoardQuery) -> None:
    """Say which rules the boards were judged by."""
    used = RuleSetVersion.objects.filter(pk__in=query.tally.by_kind("rules").keys() - {None}).select_related("rule_set")
    if used:
        document.text(
            f"Judged by the mill's own rules ({'; '.join(map(str, used))}), and by no grading standard.", muted=True
        )


def write_pull_list(report: Report, query: BoardQuery, ids: list[int]) -> bytes:
    """Return the PDF that lists the boards with those ids, by package."""
    document = begin(report, query)
    document.text("Every board that is not accepted, package by package, in the order of their positions.")
    counts = _packages(query)
    lines = Line.objects.in_bulk()
    is_one_line = len({line for line, _ in counts}) == 1
    packages: dict[tuple[int, str], list[Board]] = defaultdict(list)
    for board in for_listing(Board.objects.filter(pk__in=ids)).order_by("position", "id"):
        packages[board.batch.line_id, board.package].append(board)
    columns = [
        ("", 0.4),
        (">Position", 1.1),
        ("Board", 1.6),
        ("Captured", 1.4),
        ("Verdict", 1.4),
        ("Why, and where to cut", 5.6),
    ]
    sound = []
    for line, package in sorted(counts, key=lambda key: (key[0], not key[1], natural_key(key[1]))):
        place = "" if is_one_line else f" ({lines[line]})"
        if own := packages[line, package]:
            name = f"Package {package}" if package else "In no package"
            document.heading(f"{name}{place}: {len(own):,} of {counts[line, package]:,} boards")
            document.table(columns, [_to_pull(board) for board in own])
        elif package:
            sound.append(package + place)
    if sound:
        document.heading("Nothing to pull")
        document.text(", ".join(sound))
    return document.finish()


def _packages(query: BoardQuery) -> Counter[tuple[int, str]]:
    """Return how many boards each package has, by its line and name."""
    rows = query.boards.values_list("batch__line", "package").annotate(Count("pk"))
    return Counter({(line, package): count for line, package, count in rows})


def _to_pull(board: Board) -> list[str]:
    verdict = [str(board.current), board.current.reason] if board.current else ["Waiting", "Not yet inspected."]
    return ["☐", "" if board.position is None else str(board.position), board.name, clock(board.captured_at), *verdict]
