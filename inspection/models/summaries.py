"""The tables of what each board's current verdict comes to. All of it can be worked out again."""

from django.db import models
from django.urls import reverse

from inspection.analysis.diagnosis import MeasuredMarks

from .boards import Board
from .changes import NotingChanges, NotingUpdates, Summed, SummedRow
from .rules import RuleSetVersion
from .species import Species

# These are the causes of loss that are no class of defect.
OVERRIDDEN = "(overridden)"
DIVERTED = "(diverted)"
SHARED = "(shared)"  # what stays lost if any one cause is taken away


class Summary(SummedRow):
    """A board's current verdict as the lengths and money that the figures add up.

    Its sound value is what it would fetch with no defect. Shares are shares of that, so they need no prices.
    """

    board = models.OneToOneField(Board, models.CASCADE, primary_key=True, related_name="summary")
    rules = models.ForeignKey(RuleSetVersion, models.PROTECT, related_name="+", db_index=False)
    outcome = models.CharField(max_length=6)
    species = models.ForeignKey(Species, models.PROTECT, null=True, related_name="+", db_index=False)
    length_mm = models.IntegerField()  # these three are 0 for a board that was not measured or needs a look
    lost_mm = models.IntegerField()
    width_mm = models.FloatField()
    reason = models.CharField(max_length=200, blank=True)  # the cause that costs it most
    is_damaged = models.BooleanField()  # mechanically, against the rules
    # Price times metres, if there are prices. Its batch's cross-section turns a price per cubic metre into money.
    sound_worth = models.FloatField(null=True)
    lost_worth = models.FloatField(null=True)
    per_cubic_metre = models.BooleanField(default=False)
    # The rest is null in a summary from before grades, until a worker gets to it.
    grade = models.CharField(max_length=200, null=True)  # noqa: DJ001
    pieces = models.JSONField(null=True)  # the grade, length and share of each that is sold
    sound_pieces = models.JSONField(null=True)  # the grade and length of each that it would give with no defect
    sold_mm = models.IntegerField(null=True)
    sound_mm = models.IntegerField(null=True)
    lost_share = models.FloatField(null=True)
    costs = models.JSONField(null=True)  # by cause, the share that it costs and the share that it shares with others
    # The id of the price list that its costs go by. It is null while they wait to be worked out, or out again.
    costed_by = models.BigIntegerField(null=True)

    objects = NotingChanges.as_manager()

    def __str__(self) -> str:
        return f"Summary of {self.board_id}"

    @property
    def value_money(self) -> float | None:
        """What the board fetches, or None without the prices and sizes that it takes to tell."""
        return None if self.sound_worth is None else self.in_money(self.sound_worth - (self.lost_worth or 0))

    def in_money(self, worth: float | None) -> float | None:
        """Return a price times metres as money, as `judging.amounts.in_money` does in SQL."""
        if worth is None or not self.per_cubic_metre:
            return worth
        batch = self.board.batch
        return batch.thickness_mm and worth * (batch.width_mm or self.width_mm) * batch.thickness_mm / 1e6


class Mark(Summed):
    """A mechanical finding that breaks the rules, or a tolerated run of marks that stands for others like it."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="marks")
    index = models.IntegerField()  # among its verdict's findings
    defect = models.CharField(max_length=200)
    face = models.TextField()
    is_fault = models.BooleanField()
    decides = models.BooleanField()  # the board would be worth more without the marks of its source
    cells = models.BigIntegerField()  # a bit for each cell of its face that it touches
    length_mm = models.FloatField()
    across_mm = models.FloatField()  # its middle
    strength = models.FloatField(null=True)  # none unless its class is periodic
    pitch_mm = models.FloatField(null=True)
    repeat_mm = models.FloatField(null=True)
    rollers = models.TextField(blank=True)  # the ids of those that fit, joined by hyphens
    # One mark of each source has that source's shares, as in `Summary.costs`. They are null before grades.
    cost_share = models.FloatField(null=True)
    shared_share = models.FloatField(null=True)

    objects = NotingUpdates.as_manager()  # marks are added and deleted only with their board's summary

    def __str__(self) -> str:
        return f"Finding {self.index} of board {self.board_id}"

    def get_absolute_url(self) -> str:
        return reverse("evidence", args=[self.board_id, self.index])

    @property
    def run(self) -> MeasuredMarks:
        return MeasuredMarks(self.pitch_mm, self.repeat_mm, self.face, self.across_mm, self.board.captured_at)


class Backfill(models.Model):
    """Summaries that are being brought up to date, from the newest board back."""

    class Kind(models.TextChoices):
        SUMMARIES = "summaries"
        PRICES = "prices"
        ROLLERS = "rollers"
        CLASSES = "classes"
        COSTS = "costs"

    kind = models.CharField(max_length=10, choices=Kind, primary_key=True)
    up_to = models.BigIntegerField()  # the id of the next board

    class Meta:
        db_table = "inspection_restatement"

    def __str__(self) -> str:
        return self.kind
