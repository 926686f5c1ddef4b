"""The tables of inspections, of the verdicts on them, and of people's overrides."""

from collections import Counter
from functools import cached_property
from typing import cast

from django.conf import settings
from django.db import models

from inspection.grading import verdict
from inspection.grading.given_verdicts import given_pieces
from inspection.grading.grades import Piece
from inspection.grading.solving import Diversion
from inspection.grading.true_costs import Sold, as_sold
from inspection.vision.results import BoardResult, Finding, unpack

from .boards import Board
from .labels import LabelRevision
from .rules import RuleSetVersion
from .species import Species
from .trained_models import TrainedModel


class Inspection(models.Model):
    """What the models found on a board at one time.

    It never changes. A board has over a hundred findings, so they are one packed value and not rows.
    """

    board = models.ForeignKey(Board, models.CASCADE, related_name="inspections")
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True)  # none if the inspection was given up
    species_model = models.ForeignKey(TrainedModel, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    signature = models.CharField(max_length=64, blank=True)  # of its board then
    setup = models.JSONField()
    length_mm = models.FloatField(null=True)
    width_mm = models.FloatField(null=True)
    face_count = models.IntegerField()
    anomaly = models.FloatField(default=0, db_column="oddity")  # from 1 up, its wood is unlike any in training
    packed = models.BinaryField()

    def __str__(self) -> str:
        return f"Inspection {self.pk}"

    @property
    def result(self) -> BoardResult:
        return unpack(bytes(self.packed))


class Override(models.Model):
    """A person's verdict, in place of the rules'. It lapses if the board's images change."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="overrides")
    signature = models.CharField(max_length=64)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT)
    created_at = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(max_length=6, blank=True)  # empty takes the last one back
    grade = models.CharField(max_length=40, blank=True, default="", db_default="")  # empty leaves it to the rules
    reason = models.TextField(blank=True)
    keep_start_mm = models.IntegerField(null=True)
    keep_end_mm = models.IntegerField(null=True)

    def __str__(self) -> str:
        return f"Override {self.pk}"


class Verdict(models.Model):
    """What is to be done with an inspected board.

    An inspection's first verdict is the model's own. Later ones take in corrections and overrides.
    """

    inspection = models.ForeignKey(Inspection, models.CASCADE, related_name="verdicts")
    rules = models.ForeignKey(RuleSetVersion, models.PROTECT)
    created_at = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(max_length=6, choices=list(verdict.OUTCOME_TITLES.items()))
    reason = models.TextField()
    keep_start_mm = models.IntegerField(null=True)
    keep_end_mm = models.IntegerField(null=True)
    # These four are null in a verdict from before there were grades, so read them through `value`.
    grade = models.CharField(max_length=40, null=True)  # noqa: DJ001 - of the most valuable piece, if there is one
    pieces = models.JSONField(null=True)  # the start, end and grade of each that is sold
    worth = models.FloatField(null=True)  # price times metres, at the prices of `rules`
    diverted = models.CharField(max_length=20, null=True)  # noqa: DJ001 - the code of the rule that did so
    faults = models.JSONField()  # indexes into the findings of `result`
    rule = models.TextField(blank=True)  # the one that decided, in words
    decider = models.IntegerField(null=True)  # and the index of the finding
    revision = models.ForeignKey(LabelRevision, models.CASCADE, null=True, related_name="+")
    override = models.ForeignKey(Override, models.CASCADE, null=True, related_name="+")
    packed = models.BinaryField(null=True)  # the corrected result, if there is a revision
    species = models.ForeignKey(Species, models.PROTECT, null=True, related_name="+")  # none if unsure or unknown
    cause = models.CharField(max_length=300, blank=True)  # why it is worth a review, alike for boards with one cause

    def __str__(self) -> str:
        return self.get_outcome_display()

    @cached_property
    def result(self) -> BoardResult:
        """The result that was judged, with any corrections."""
        return unpack(bytes(self.packed)) if self.packed else self.inspection.result

    @property
    def is_confirmation(self) -> bool:
        """Whether it follows a person's labels, and those say just what the model had found."""
        return bool(self.revision_id) and _what_was_found(self.result) == _what_was_found(self.inspection.result)

    @property
    def deciding_finding(self) -> Finding | None:
        return None if self.decider is None else self.result.findings[self.decider]

    @property
    def models_own(self) -> "Verdict":
        """The verdict on the same inspection before any correction or override."""
        is_changed = self.revision_id or self.override_id
        return self.inspection.verdicts.order_by("id")[0] if is_changed else self

    @property
    def value(self) -> verdict.Judgement:
        """The whole verdict. One from before there were grades is in the only grade of its rules."""
        keep = None
        if self.keep_start_mm is not None and self.keep_end_mm is not None:
            keep = self.keep_start_mm, self.keep_end_mm
        if self.pieces is None:
            rules, length_mm = self.rules.value, self.inspection.length_mm
            pieces = given_pieces(rules, self.outcome, rules.grades[0].name, keep, length_mm)
            grade, worth = rules.main_grade(pieces), rules.value_of(pieces, length_mm or 0)
        else:
            pieces, grade, worth = tuple(map(Piece._make, self.pieces)), self.grade, self.worth or 0.0
        return verdict.Judgement(
            cast(verdict.Outcome, self.outcome),
            self.reason,
            keep,
            tuple(self.faults),
            self.rule,
            self.decider,
            pieces,
            grade,
            worth,
            cast(Diversion, self.diverted or ""),
        )

    @property
    def sold(self) -> list[Sold]:
        """The grade of each piece and the length that it sells as, which is less if a person chose an odd one."""
        return as_sold(self.value.pieces, self.rules.value)


def _what_was_found(result: BoardResult) -> tuple[Counter[tuple[str, str, bytes]], str | None]:
    """Return a result's findings and species, without how sure anyone is of them."""
    findings = Counter((one.defect, one.face, one.outline_mm.tobytes()) for one in result.findings)
    return findings, result.species.name if result.species else None
