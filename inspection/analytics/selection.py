"""Describe a choice of boards. It lives in the URL, so that every figure can link to the boards behind it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.db.models import F, Model, Q
from django.db.models.lookups import GreaterThan
from django.urls import reverse
from django.utils import timezone

from inspection.analysis.diagnosis import STRENGTH_LEVELS
from inspection.analytics.sums.columns import WAITING
from inspection.analytics.sums.marks import MARK_SETS, UNMEASURED, marks_from, stronger_than
from inspection.formats.values.times import last_moment
from inspection.grading.verdict import DECIDED, OUTCOME_TITLES
from inspection.models import Batch, Line

# Conditions are on the names in `sums.columns.KINDS`.
IS_JUDGED = Q(outcome__in=DECIDED)
STATES: dict[str, tuple[str, Q]] = {
    **{str(name): (title, Q(outcome=name)) for name, title in OUTCOME_TITLES.items()},
    WAITING: ("Waiting", Q(outcome=WAITING)),
    "judged": ("Judged", IS_JUDGED),
    "cut": ("Trimmed or rejected", Q(outcome__in=("trim", "reject"))),
    "damaged": ("Mechanically damaged", Q(is_damaged=True)),
    "unpriced": ("Judged, with no price", IS_JUDGED & Q(is_priced=False)),
    "thin": ("Judged, with no thickness", IS_JUDGED & Q(is_measured=False)),
}
# The words for each of `sums.marks.MARK_SETS`.
MARKS = {
    "": "with marks",
    "faults": "with damage",
    "deciding": "that lose value to marks",
    **{
        stronger_than(level): f"with marks stronger than {level:g} or other mechanical damage"
        for level in STRENGTH_LEVELS
    },
}
EVERY_BOARD = "all"  # as `Selection.search`: read every board, however long that takes
SOURCE_PATTERN = rf"^([0-9]+(-[0-9]+)*|[0-9]+\.[0-9]+~[0-9]+\.[0-9]+|{UNMEASURED})$"


@dataclass(frozen=True)
class Selection:
    """The filters that choose some boards. An empty one lets every board pass."""

    since: datetime | None = None
    until: datetime | None = None
    line: Line | None = None
    shift: str = ""
    supplier: str = ""
    species: str = ""
    product: str = ""
    customer: str = ""
    grade: str = ""
    batch: Batch | None = None
    verdict: str = ""
    name: str = ""
    search: str = ""  # `EVERY_BOARD`, or empty for the quick search
    reason: str = ""  # a cause of loss
    # These four choose the boards that have such a mark.
    source: str = ""
    marks: str = ""
    face: str = ""
    cell: int | None = None

    def but(self, **changes: Any) -> "Selection":
        """Return a copy with these filters changed."""
        return replace(self, **changes)

    @property
    def is_whole_output(self) -> bool:
        """Say whether it takes all that its lines made in its time and shift."""
        return self == Selection(self.since, self.until, self.line, self.shift)

    @property
    def is_by_marks(self) -> bool:
        return bool(self.source or self.marks or self.cell is not None)

    @property
    def of_marks(self) -> Q:
        """Return the condition for the marks that it asks for."""
        on_face = Q(face=self.face) if self.face else Q()
        in_cell = Q() if self.cell is None else Q(GreaterThan(F("cells").bitand(1 << self.cell), 0))
        return marks_from(self.source) & MARK_SETS[self.marks] & on_face & in_cell

    @property
    def values(self) -> dict[str, Any]:
        """Return its filters as the parameters of a URL."""
        values = {name: _in_url(value) for name, value in vars(self).items() if value not in (None, "")}
        return values | ({"until": _end_in_url(self.until)} if self.until else {})

    @property
    def query(self) -> str:
        """Return its filters as the query of a URL."""
        return urlencode(self.values, safe=":")

    def url(self, page: str = "boards", *arguments: object) -> str:
        """Return the address of a page, by default the list of boards, with these filters."""
        return f"{reverse(page, args=arguments)}?{self.query}".rstrip("?")


def _in_url(value: object) -> object:
    if isinstance(value, datetime):
        local = timezone.localtime(value)  # of an hour that daylight saving repeats, the second needs its offset
        is_whole = not (local.second or local.microsecond)
        shown = local if local.fold else local.replace(tzinfo=None)
        return shown.isoformat(timespec="minutes" if is_whole else "auto")
    return value.pk if isinstance(value, Model) else value


def _end_in_url(end: datetime) -> str:
    """Return the last minute of the period, as a person would type it, or else its exact end, with seconds."""
    local, last = timezone.localtime(end), timezone.localtime(last_moment(end))
    is_plain = not (local.second or local.microsecond or local.fold) and local.utcoffset() == last.utcoffset()
    return f"{last:%Y-%m-%dT%H:%M}" if is_plain else local.isoformat()
