"""Report what the audit of a line shows, and what follows from it."""

import math
from dataclasses import dataclass

from inspection.analysis.estimates import Rate, Ratio
from inspection.labels.revisions import newest_revision
from inspection.mill.line_queries import on_line
from inspection.models import Board, LabelRevision, Line
from inspection.storage.model_store import damage_model

from .audits import COUNTED_AUDITS, TRIAL_BOARDS, done_audits, due_boards
from .corrections import is_audit_closed

TOLERATED = 0.1  # of bad boards passed, and of good boards cut
FEWEST_IN_GRADE = 0.7  # of boards; two graders also differ on a knot that lies near a limit
_FIRST_BOARDS, _FURTHER_BOARDS = 40, 20  # to label for a retraining
_MOST_DUE = 999


@dataclass(frozen=True)
class AuditReport:
    """How often the model at work has misjudged a line's audited boards, and how far the audit has got."""

    line: Line
    done: int
    due: int
    passes_bad: Rate
    cuts_good: Rate
    right_grade: Rate
    value: Ratio  # of the model's verdicts to the labels'
    to_label: int
    last: Board | None  # the one that was audited last, while its answer can still be changed

    @property
    def trial_left(self) -> int:
        """How many more boards must be audited to end the line's trial."""
        return 0 if self.line.proven_at else max(0, TRIAL_BOARDS - self.done)

    @property
    def misgrades(self) -> bool:
        """Tell whether it is sure that too few boards get their grade."""
        return self.right_grade.interval[1] < FEWEST_IN_GRADE

    @property
    def should_retrain(self) -> bool:
        return self.misgrades or max(self.passes_bad.value, self.cuts_good.value) > TOLERATED

    @property
    def to_audit(self) -> int | None:
        """How many more boards would take both intervals clear of the tolerated rate; None if that is out of reach."""
        measured, needs = self.passes_bad.total + self.cuts_good.total, []
        for rate in (self.passes_bad, self.cuts_good):
            if not rate.total or (total := rate.total_to_settle(TOLERATED, COUNTED_AUDITS)) is None:
                return None
            needs.append(math.ceil((total - rate.total) * measured / rate.total))
        return max(needs)


def audit_report(line: Line) -> AuditReport:
    """Report from audit boards alone, as the model at work judged them."""
    audits = done_audits(line)
    rows = list(audits.filter(model=damage_model())[:COUNTED_AUDITS])
    bad, good = ([row.is_misjudged for row in rows if row.is_bad == is_bad] for is_bad in (True, False))
    graded = [row for row in rows if row.has_right_grade is not None]
    labelled = LabelRevision.objects.filter(
        on_line(line, "board__batch"), is_checked=True, board__split="train", board__deleted_at=None
    )
    to_label = max(_FIRST_BOARDS - labelled.values("board").distinct()[:_FIRST_BOARDS].count(), _FURTHER_BOARDS)
    due = due_boards(line)[: _MOST_DUE if line.proven_at else TRIAL_BOARDS].count()
    last = next((one.board for one in audits[:1] if not is_audit_closed(newest_revision(one.board))), None)
    return AuditReport(
        line,
        audits.count(),
        due,
        Rate(sum(bad), len(bad)),
        Rate(sum(good), len(good)),
        Rate(sum(bool(row.has_right_grade) for row in graded), len(graded)),
        Ratio([(row.value or 0, row.labels_value or 0) for row in graded]),
        to_label,
        last,
    )
