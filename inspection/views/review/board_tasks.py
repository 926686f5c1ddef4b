"""What the board page says about the work in hand: its place in the queue or the audit, and what to look at."""

from typing import Any

from inspection.grading.verdict import OUTCOME_TITLES, SURE_SCORE, hangs_on
from inspection.grading.wording import place_in_words
from inspection.judging.declared import declared_of
from inspection.judging.verdicts import corrected_result, judge_board
from inspection.labels.revisions import newest_revision
from inspection.mill.classes import defect_classes
from inspection.models import Board, QueuePlace, Verdict
from inspection.review.audits import TRIAL_BOARDS, done_audits, due_boards, previous_board
from inspection.review.review_queue import waiting_places


def audit_context(board: Board, is_fetched_ahead: bool) -> dict[str, Any]:
    """Return a board's place in its line's audit, and its neighbours there.

    A page that is fetched ahead is shown once the board before it is done, so it counts that one.
    """
    line, previous = board.batch.line, previous_board(board)
    counted = [board.pk, previous.pk] if previous and is_fetched_ahead else [board.pk]
    number = done_audits(line).exclude(board__in=counted).count() + len(counted)
    is_last = line.is_on_trial and number >= TRIAL_BOARDS
    following = None if is_last else due_boards(line).filter(lot__gt=board.lot).first()
    return {"previous": previous, "next": following, "number": number, "trial": TRIAL_BOARDS}


def queue_context(board: Board) -> dict[str, Any]:
    """Return a board's place in the day's queue, and its neighbours there.

    Going on passes over the boards that are done. Going back does not, so that a slip can be mended.
    """
    place = QueuePlace.objects.filter(board=board).first()
    following = waiting_places().filter(pk__gt=place.pk if place else 0).exclude(board=board)
    before = QueuePlace.objects.filter(pk__lt=place.pk if place else 0, board__deleted_at=None).last()
    after = following.first()
    return {
        "place": place,
        "previous": before and before.board,
        "next": after and after.board,
        "left": following.count(),
    }


def uncertain_finding(verdict: Verdict) -> dict[str, Any] | None:
    """Describe the finding that the verdict hangs on, with its index in the verdict's result."""
    result = verdict.result
    rules, batch = verdict.rules.value, verdict.inspection.board.batch
    if verdict.override_id or (finding := hangs_on(result, rules, declared_of(batch, rules))) is None:
        return None
    title, place = defect_classes()(finding.defect).title.lower(), place_in_words(finding.start_mm, finding.end_mm)
    facts = [finding.face] if len(result.faces) > 1 else []
    if finding.strength is not None:
        facts.append(f"strength {finding.strength:.1f}")
    facts.append(f"only {finding.score:.0%} sure" if finding.score < SURE_SCORE else "close to the limit")
    return {"index": result.findings.index(finding), "text": f"{title} {place} ({', '.join(facts)})"}


def verdict_by_imported_labels(board: Board, verdict: Verdict) -> dict[str, str] | None:
    """Describe the verdict of imported labels that the board does not follow yet, if it is another one."""
    revision = newest_revision(board)
    if revision is None or revision.corrects or not revision.is_about_damage or verdict.override_id:
        return None
    classes = defect_classes()
    result = corrected_result(board, verdict.inspection, revision.images, classes)[0]
    theirs = judge_board(board, result, verdict.rules, classes)
    if (theirs.outcome, theirs.pieces) == (verdict.outcome, verdict.value.pieces):
        return None
    return {"title": OUTCOME_TITLES[theirs.outcome], "reason": theirs.reason}
