"""Hold the counts, the yield, the value and the loss of any set of boards, and what one cause costs them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from inspection.units import long_metres, money


@dataclass(frozen=True)
class Totals:
    """What some boards come to. Lengths and money are of judged boards only."""

    boards: int = 0
    accept: int = 0
    trim: int = 0
    reject: int = 0
    review: int = 0
    damaged: int = 0
    listed: int = 0  # boards that have a price list
    priced: int = 0  # those of them that also have the sizes that it needs
    measured: int = 0  # boards whose volume is known
    synthetic: int = 0
    length_mm: int = 0
    lost_mm: int = 0
    lost_m3: float = 0.0
    lost_money: float = 0.0
    sold_mm: int = 0
    sold_m3: float = 0.0
    value_money: float = 0.0
    sound_mm: int = 0  # what would be sold if no board had a defect
    forgone_mm: float = 0.0  # the lost value, as a length of such flawless timber

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(one + two for one, two in zip(vars(self).values(), vars(other).values(), strict=True)))

    def without_money(self) -> "Totals":
        return replace(self, listed=0, priced=0, lost_money=0.0, value_money=0.0)

    @property
    def judged(self) -> int:
        return self.accept + self.cut

    @property
    def cut(self) -> int:
        return self.trim + self.reject

    @property
    def waiting(self) -> int:
        return self.boards - self.judged - self.review

    @property
    def unpriced(self) -> int:
        return self.judged - self.priced

    @property
    def unmeasured(self) -> int:
        return self.judged - self.measured

    @property
    def kept_share(self) -> float | None:
        """Return the yield: the share of the judged length that is kept."""
        return 1 - self.lost_mm / self.length_mm if self.length_mm else None

    @property
    def recovery(self) -> float | None:
        """Return the value recovery: the boards' value, as a share of what they would fetch with no defect."""
        if self.is_priced and self.value_money + self.lost_money:
            return self.value_money / (self.value_money + self.lost_money)
        return 1 - self.forgone_mm / self.sound_mm if self.sound_mm else None

    @property
    def loss(self) -> "Cost":
        """Return the value that they lose to all causes together."""
        return Cost(self.judged, self.priced, self.forgone_mm, self.lost_money)

    def weight_of(self, cost: "Cost") -> float:
        """Return a cost in the unit in which the boards' causes are compared."""
        return cost.cost_money if self.is_mostly_priced else cost.cost_mm

    @property
    def is_mostly_priced(self) -> bool:
        """Say whether enough boards have a price for causes to be compared in money, and not as lengths."""
        return self.priced > self.unpriced

    @property
    def is_priced(self) -> bool:
        """Say whether every judged board has a price, so that money tells the whole loss."""
        return bool(self.priced) and not self.unpriced


@dataclass(frozen=True)
class Cost:
    """What some boards would be worth more without one cause, in money and as a length of flawless timber.

    The shared loss is what the cause would cost besides, were it not for the boards' other defects.
    """

    boards: int = 0
    priced: int = 0
    cost_mm: float = 0.0
    cost_money: float = 0.0
    shared_mm: float = 0.0
    shared_money: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(one + two for one, two in zip(vars(self).values(), vars(other).values(), strict=True)))

    def times(self, factor: float) -> "Cost":
        """Return the cost with its amounts multiplied."""
        amounts = self.cost_mm, self.cost_money, self.shared_mm, self.shared_money
        return Cost(self.boards, self.priced, *(factor * amount for amount in amounts))

    def in_words(self, currency: str) -> str:
        """Write it in money, or else as the length of flawless timber that is worth as much."""
        if self.priced:
            return (
                f"{money(self.cost_money)}\N{NO-BREAK SPACE}{currency}{' or more' if self.priced < self.boards else ''}"
            )
        return f"{long_metres(self.cost_mm)}\N{NO-BREAK SPACE}m" if self.cost_mm else "nothing"

    def without_money(self) -> "Cost":
        return replace(self, priced=0, cost_money=0.0, shared_money=0.0)

    @property
    def shared(self) -> "Cost":
        """Return the shared loss as a cost of its own."""
        return Cost(self.boards, self.priced, self.shared_mm, self.shared_money)


def added(parts: Iterable[Totals]) -> Totals:
    """Return the sum of any number of totals."""
    return Totals(*map(sum, zip(*(vars(part).values() for part in parts), strict=True)))
