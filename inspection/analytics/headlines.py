"""Work out the headline figures, each with its change from the period before and its target."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from django.utils import timezone

from inspection import units

from .board_query import BoardQuery
from .overview import Overview
from .periods import midnight, period_before
from .selection import Selection
from .totals import Totals


@dataclass(frozen=True)
class Figure:
    """One of the figures that a mill goes by. `of` gives None for boards that do not tell it."""

    title: str
    of: Callable[[Totals], float | None]
    write: Callable[[float], str]
    unit: str  # empty for a share
    target: str = ""  # the field of `Targets`
    lacking: Callable[[Totals], int] = lambda part: 0  # counts the boards that it leaves out
    is_loss: bool = False  # less is better

    @property
    def heading(self) -> str:
        """Return its title with its unit, for the head of a column."""
        return f"{self.title}, {self.unit}" if self.unit else self.title

    def text(self, totals: Totals) -> str:
        """Return its value for these boards without the unit, or a dash."""
        value = self.of(totals)
        return "–" if value is None else self.write(value)


def _produced_m3(part: Totals) -> float | None:
    return part.sold_m3 if part.measured else None


def _value(part: Totals) -> float | None:
    return part.value_money if part.priced else None


def _lost_value(part: Totals) -> float | None:
    return part.lost_money if part.priced else None


def figures(whole: Totals, currency: str) -> list[Figure]:
    """Return the figures that the boards have. Volume waits for a thickness, and money for the mill's prices."""
    shown = [
        Figure("Value recovery", lambda part: part.recovery, units.percent, "", "recovery_percent"),
        Figure("Yield", lambda part: part.kept_share, units.percent, "", "yield_percent"),
    ]
    if whole.measured:
        shown.append(Figure("Produced", _produced_m3, units.cubic, "m³", "produced_m3", attrgetter("unmeasured")))
    else:
        shown.append(Figure("Produced", lambda part: part.sold_mm, units.long_metres, "m"))
    if whole.priced:
        unpriced = attrgetter("unpriced")
        shown.append(Figure("Value", _value, units.money, currency, "value_money", unpriced))
        shown.append(Figure("Lost value", _lost_value, units.money, currency, "lost_money", unpriced, is_loss=True))
    return shown


@dataclass(frozen=True)
class Headline:
    """A figure's value, with what it is held against."""

    figure: Figure
    value: float | None
    before: float | None
    target: float | None

    @property
    def text(self) -> str:
        return "–" if self.value is None else self.figure.write(self.value)

    @property
    def before_text(self) -> str:
        return self._with_unit(self.before)

    @property
    def change(self) -> str:
        """Return the change from the period before: in points for a share, and otherwise in per cent."""
        if self.value is None or self.before is None:
            return ""
        if not self.figure.unit:
            return f"{units.points(self.value - self.before)} points"
        if not self.before:
            return "Up" if self.value else f"{units.points(0)}%"
        return f"{units.points(self.value / self.before - 1)}%"

    @property
    def is_better(self) -> bool | None:
        """Say whether the change is for the better, or return None if it is too small to show."""
        if self.value is None or self.before is None or self.change.startswith(units.points(0)):
            return None
        return (self.value < self.before) == self.figure.is_loss

    @property
    def target_text(self) -> str:
        return self._with_unit(self.target)

    def _with_unit(self, value: float | None) -> str:
        return "" if value is None else f"{self.figure.write(value)} {self.figure.unit}".strip()

    @property
    def is_on_target(self) -> bool:
        if self.value is None or self.target is None:
            return False
        is_shown_alike = self.figure.write(self.value) == self.figure.write(self.target)
        return is_shown_alike or (self.value < self.target) == self.figure.is_loss


def earlier_selection(query: BoardQuery) -> Selection | None:
    """Return the same filters in the period before. A choice with no start, or of one batch, has none."""
    chosen, times = query.chosen, query.tally.times
    if not (chosen.since and times) or chosen.batch:
        return None
    before = period_before(chosen.since, chosen.until or midnight(times[1], 1), timezone.now())
    return before and chosen.but(since=before[0], until=before[1])


def headlines(shown: Overview, earlier: Totals) -> list[Headline]:
    """Return the headline figures of some boards, given the totals of the period before."""
    whole, found = shown.totals, []
    for figure in figures(whole, shown.currency):
        is_comparable = earlier.judged and bool(figure.lacking(earlier)) == bool(figure.lacking(whole))
        before = figure.of(earlier) if is_comparable else None
        found.append(Headline(figure, figure.of(whole), before, _target(figure, shown)))
    return found


def _target(figure: Figure, shown: Overview) -> float | None:
    """Return a figure's target. That of an amount is for whole shifts, so a part of the output has none."""
    target = getattr(shown.targets, figure.target) if figure.target else None
    if target is None or not figure.unit:
        return target and target / 100
    is_whole = shown.query.chosen.is_whole_output and not figure.lacking(shown.totals)
    return target * shown.shifts.worked() if is_whole else None
