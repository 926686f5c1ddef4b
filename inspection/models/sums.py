"""The tables of boards added up ahead of time. All of it can be worked out again."""

from typing import ClassVar

from django.db import models
from django.utils import timezone

from .boards import Batch


class Detail(models.IntegerChoices):
    """How finely the rows of a layered table divide their period's boards."""

    WHOLE = 0
    SPECIES = 1
    SPECIES_AND_GRADE = 2


class SumPeriod(models.Model):
    """The boards of one batch in a quarter of an hour, or in a day.

    Its sums never change. A new period takes its place, and it is kept a while for the pages that are reading it.
    """

    batch = models.ForeignKey(Batch, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    day = models.DateField()  # by the mill's clock when it was made
    is_day = models.BooleanField()
    start = models.DateTimeField()  # the time of its first board
    end = models.DateTimeField()  # just after its last
    made_at = models.DateTimeField(default=timezone.now)  # none of its boards has changed since, unless it is noted
    retired_at = models.DateTimeField(null=True)  # also set while its sums are being written

    class Meta:
        indexes = [
            models.Index(fields=["batch", "day"], name="periods_by_day"),
            models.Index(fields=["retired_at"], condition=models.Q(retired_at__isnull=False), name="retired_periods"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["batch", "day"], condition=models.Q(is_day=True, retired_at=None), name="one_period_a_day"
            )
        ]

    def __str__(self) -> str:
        return f"Batch {self.batch_id} from {self.start} to {self.end}"


class Sums(models.Model):
    """The boards of a period that are alike in the columns `KEYS`. The other columns add them up."""

    KEYS: ClassVar[tuple[str, ...]]

    period = models.ForeignKey(SumPeriod, models.CASCADE, related_name="+", db_index=False)
    found_species = models.BigIntegerField(null=True)
    first_id = models.BigIntegerField()
    last_id = models.BigIntegerField()
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"Sums of period {self.period_id}"


class Amounts(Sums):
    """Sums that have a column for each of `analytics.sums.columns.AMOUNTS`."""

    boards = models.IntegerField()
    accept = models.IntegerField()
    trim = models.IntegerField()
    reject = models.IntegerField()
    review = models.IntegerField()
    damaged = models.IntegerField()
    listed = models.IntegerField()
    priced = models.IntegerField()
    measured = models.IntegerField()
    length_mm = models.BigIntegerField()
    lost_mm = models.BigIntegerField()
    lost_m3 = models.FloatField()
    lost_money = models.FloatField()
    sold_mm = models.BigIntegerField()
    sold_m3 = models.FloatField()
    value_money = models.FloatField()
    sound_mm = models.BigIntegerField()
    forgone_mm = models.FloatField()

    class Meta:
        abstract = True


class Layered(models.Model):
    """Sums that are stored once for each `Detail`, so that a question reads no more rows than its filters need."""

    detail = models.SmallIntegerField(choices=Detail)
    grade = models.CharField(max_length=200)

    class Meta:
        abstract = True


class Costs(models.Model):
    """The columns that hold a `Cost`."""

    cost_mm = models.FloatField()
    cost_money = models.FloatField()
    shared_mm = models.FloatField()
    shared_money = models.FloatField()

    class Meta:
        abstract = True


class BoardSum(Amounts):
    """The boards of a period that have one kind of verdict. Every board is in exactly one of its period's rows."""

    KEYS = "found_species", "outcome", "grade", "rules", "is_damaged", "is_priced", "is_measured"

    outcome = models.CharField(max_length=7)
    grade = models.CharField(max_length=200)
    rules = models.BigIntegerField(null=True)
    is_damaged = models.BooleanField()
    is_priced = models.BooleanField()
    is_measured = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["period"], name="board_sums_by_period")]


class CauseSum(Amounts, Layered, Costs):
    """The boards that lose value to one cause."""

    KEYS = "found_species", "grade", "cause"

    cause = models.CharField(max_length=200)

    class Meta:
        indexes = [models.Index(fields=["period", "detail"], name="cause_sums_by_period")]


class PieceSum(Sums, Layered):
    """The pieces of one grade and length. A rejected board is one piece of no grade."""

    KEYS = "found_species", "grade", "piece_grade", "piece_mm"

    piece_grade = models.CharField(max_length=200)
    piece_mm = models.IntegerField()  # 0 for a rejected board, and for one whose summary is from before grades
    pieces = models.IntegerField()
    length_mm = models.BigIntegerField()
    volume_m3 = models.FloatField()
    money = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["period", "detail"], name="piece_sums_by_period")]


class OfSource(models.Model):
    """The columns that say where marks come from. `analytics.sums.marks` explains their values."""

    source = models.TextField()
    low_tenth = models.IntegerField()
    high_tenth = models.IntegerField()

    class Meta:
        abstract = True


class SourceSum(Amounts, Layered, Costs, OfSource):
    """The boards that have a mark of one set, such as the faults, from one source."""

    KEYS = "found_species", "grade", "marks", "source", "low_tenth", "high_tenth"

    marks = models.CharField(max_length=20)
    runs = models.IntegerField()
    pitch_sum_mm = models.FloatField()
    repeats = models.IntegerField()  # runs with a longer repeat
    repeat_sum_mm = models.FloatField()
    strengths = models.IntegerField()  # boards whose marks have a measured strength
    strength_sum = models.FloatField()  # of the strongest run on each

    class Meta:
        indexes = [models.Index(fields=["period", "detail", "marks", "source"], name="source_sums_by_period")]


class CellSum(Sums, Layered, OfSource):
    """How many boards have damage from one source in each cell of a face."""

    KEYS = "found_species", "grade", "face", "source", "low_tenth", "high_tenth"

    face = models.TextField()
    counts = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["period", "detail", "source"], name="cell_sums_by_period")]


class OpenSum(Sums):
    """The boards that can be reviewed and have not been."""

    KEYS = "found_species", "inspected_at", "needs_look", "cause", "is_anomalous"

    inspected_at = models.DateTimeField()  # the start of that day in UTC
    needs_look = models.BooleanField()
    cause = models.CharField(max_length=300)
    is_anomalous = models.BooleanField()
    boards = models.IntegerField()
    highest_anomaly = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["period", "inspected_at"], name="open_sums_by_period")]
