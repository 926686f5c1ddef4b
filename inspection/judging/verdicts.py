"""Work out a board's current verdict from its inspection, a person's corrections and any override."""

import threading
from dataclasses import replace
from typing import cast

from cachetools import TTLCache, cached
from django.db import transaction

from inspection.grading import verdict as judging
from inspection.grading.given_verdicts import given_pieces
from inspection.grading.grades import Declared, Rules
from inspection.grading.misjudgement import misjudgement
from inspection.labels.annotation_state import Item, accepted_findings, board_items
from inspection.labels.revisions import Images, newest_revision
from inspection.mill.classes import defect_classes
from inspection.mill.species import species_named
from inspection.models import Audit, Board, Inspection, Override, RuleSetVersion, User, Verdict
from inspection.storage import originals
from inspection.vision.classes import Classes
from inspection.vision.defects.findings import to_finding
from inspection.vision.geometry import bounds, clip_outline
from inspection.vision.imaging.face import DEFAULT_MM_PER_PX, prepare_face
from inspection.vision.imaging.strip import Strip
from inspection.vision.pipeline import load_pictures
from inspection.vision.reasons import Code
from inspection.vision.results import BoardResult, Finding, Identification, pack
from inspection.vision.units import metres

from .declared import declared_of
from .override_spans import kept_span
from .review_state import live_override, settle_review, why_lapsed
from .summaries import summarise


def judge_board(board: Board, result: BoardResult, rules: RuleSetVersion, classes: Classes) -> judging.Judgement:
    """Judge a result of a stored board, with the size and species that its batch declares."""
    return judging.judge(result, rules.value, classes, declared_of(board.batch, rules.value))


def record_verdict(inspection: Inspection, result: BoardResult, rules: RuleSetVersion, classes: Classes) -> Verdict:
    """Store the model's own verdict. It becomes current, with any corrections that the board has."""
    declared = declared_of(inspection.board.batch, rules.value)
    verdict = judging.judge(result, rules.value, classes, declared)
    row = _save(inspection, rules, result, verdict, cause=_cause(result, verdict, rules, declared))
    Board.objects.filter(pk=inspection.board_id).update(verdict=row)
    if inspection.board.revisions.exists() or inspection.board.overrides.exists():
        settle_verdict(inspection.board_id)
    else:
        summarise(inspection.board, row, result, classes)
    return row


@transaction.atomic
def settle_verdict(board_id: int) -> None:
    """Bring the verdict, the audit's score and the review state up to date, by the inspection's own rules."""
    board = (
        Board.with_deleted.select_for_update(of=["self"])
        .select_related("verdict__inspection", "batch")
        .get(pk=board_id)
    )
    if board.verdict is None:
        return
    own, inspection = board.verdict.models_own, board.verdict.inspection
    classes = defect_classes()
    newest = newest_revision(board)
    revision = newest if newest and newest.corrects else None
    override = live_override(board, inspection)
    row, result = own, inspection.result
    settle_review(board, inspection, result, own.rules.value)
    if newest and newest.blind_answer and newest.is_audited:
        _score_audit(board, own, newest.blind_answer["images"], classes)
    if revision or override:
        if revision:
            result = corrected_result(board, inspection, revision.images, classes, revision.species)[0]
        verdict = judge_board(board, result, own.rules, classes)
        if override:
            verdict = _overridden(verdict, override, inspection, own.rules.value)
        packed = pack(result) if revision else None
        row = _save(
            inspection, own.rules, result, verdict, revision=revision, override=override, packed=packed, cause=own.cause
        )
    Board.with_deleted.filter(pk=board.pk).update(verdict=row)
    summarise(board, row, result, classes)


@transaction.atomic
def override_verdict(
    board: Board, author: User, outcome: str, reason: str, keep_mm: tuple[int, int] | None, grade: str = ""
) -> None:
    """Set a person's verdict in place of the rules'. An empty outcome takes an override back."""
    start_mm, end_mm = keep_mm or (None, None)
    board.overrides.create(
        signature=board.signature,
        author=author,
        outcome=outcome,
        grade=grade,
        reason=reason,
        keep_start_mm=start_mm,
        keep_end_mm=end_mm,
    )
    settle_verdict(board.pk)


def corrected_result(
    board: Board, inspection: Inspection, images: Images, classes: Classes, labelled_species: str = ""
) -> tuple[BoardResult, list[str]]:
    """Return the result as a revision's `images` correct it, and the id that each finding has in the editor."""
    result = inspection.result
    items = board_items(inspection, result, images)
    accepted = {key: replace(one, score=1.0) for key, one in accepted_findings(inspection, result, items).items()}
    findings = {
        key: item.finding or accepted.get(key) or _as_finding(board, inspection, item, classes)
        for key, item in items.items()
        if item.state != "rejected"
    }
    faces = [face.name for face in result.faces]
    keys = sorted(findings, key=lambda key: (faces.index(findings[key].face), findings[key].start_mm))
    species = result.species
    if labelled_species:
        species = Identification("named", labelled_species, 1.0, species.votes if species else ())
    return replace(result, findings=tuple(findings[key] for key in keys), species=species), keys


def _as_finding(board: Board, inspection: Inspection, item: Item, classes: Classes) -> Finding:
    plain = Finding(item.shape.defect, item.face, 1.0, item.shape.outline.round(1))
    if classes(plain.defect).kind != "periodic":
        return plain
    measured = None
    if strip := _strip(board, inspection, item.face):
        # Found marks are measured up to the strip's edge. Cut off at the board's, the same marks come out stronger.
        height, width = strip.pixels.shape[:2]
        outline = clip_outline(strip.to_mm.inverse().apply(plain.outline_mm), (0, 0, width, height))
        if len(outline) > 2 and min(bounds(outline)[2:]) > 1:
            measured = to_finding(strip, item.face, plain.defect, outline, 1.0, True)
    return measured or replace(plain, strength=judging.UNMEASURED_STRENGTH)


@cached(
    TTLCache(maxsize=8, ttl=300),
    key=lambda board, inspection, face: (inspection.signature, inspection.created_at, face),
    lock=threading.Lock(),
)
def _strip(board: Board, inspection: Inspection, face: str) -> Strip | None:
    read = originals.reader(board.images.all())
    pictures = load_pictures(board.files.faces.get(face, []), read, board.setup.view(face).white)
    mm_per_px = inspection.model.card["mm_per_px"] if inspection.model else DEFAULT_MM_PER_PX
    return prepare_face(pictures, board.setup, face, mm_per_px).strip


def _overridden(
    verdict: judging.Judgement, override: Override, inspection: Inspection, rules: Rules
) -> judging.Judgement:
    """Put a person's verdict in the place of the rules'. With no grade of its own, it has theirs or else the lowest."""
    reason = f"Set by {override.author.username}: {override.reason}"
    if lapse := why_lapsed(override, inspection, rules):
        return judging.Judgement("review", f"{lapse} {reason}", None, verdict.faults)
    if keep := kept_span(override, inspection):
        reason += f" (keep {metres(keep[0])} to {metres(keep[1])} m)"
    grade = override.grade or verdict.grade or rules.grades[-1].name
    pieces = given_pieces(rules, override.outcome, grade, keep, inspection.length_mm)
    is_unmeasured = override.outcome == "accept" and inspection.length_mm is None  # it is sold, in an unknown length
    return judging.Judgement(
        cast(judging.Outcome, override.outcome),
        reason,
        keep,
        verdict.faults,
        pieces=pieces,
        grade=grade if pieces or is_unmeasured else None,
        value=rules.value_of(pieces, inspection.length_mm or 0),
    )


def _save(
    inspection: Inspection, rules: RuleSetVersion, result: BoardResult, verdict: judging.Judgement, **fields: object
) -> Verdict:
    start_mm, end_mm = verdict.keep_mm or (None, None)
    return Verdict.objects.create(
        inspection=inspection,
        rules=rules,
        outcome=verdict.outcome,
        reason=verdict.reason,
        keep_start_mm=start_mm,
        keep_end_mm=end_mm,
        grade=verdict.grade,
        pieces=verdict.pieces,
        worth=verdict.value,
        diverted=verdict.diverted,
        faults=verdict.faults,
        rule=verdict.rule,
        decider=verdict.decider,
        species=species_named(result.species.name) if result.species and result.species.name else None,
        **fields,
    )


def _cause(result: BoardResult, verdict: judging.Judgement, rules: RuleSetVersion, declared: Declared) -> str:
    """Name the board's first review reason, or else the class of the unsure finding that its verdict hangs on."""
    if verdict.outcome != "review":
        finding = judging.hangs_on(result, rules.value, declared)
        return finding.defect if finding else ""
    return (result.review_reasons[0].code if result.review_reasons else Code.NOT_MEASURED).name


def _score_audit(board: Board, own: Verdict, answer: Images, classes: Classes) -> None:
    """Score the model against the auditor's blind answer, whatever has been done to the labels since."""
    truth = corrected_result(board, own.inspection, answer, classes)[0]
    right = judge_board(board, truth, own.rules, classes)
    if right.outcome == "review":
        return
    cost = misjudgement(own.value, right, truth, own.rules.value, declared_of(board.batch, own.rules.value))
    is_bad = cost.faulty_mm > 0
    is_misjudged = cost.missed_mm > 0 if is_bad else right.outcome == "accept" and own.outcome != "accept"
    Audit.objects.filter(board=board).exclude(done_at=None).update(
        model=own.inspection.model,
        is_bad=is_bad,
        is_misjudged=is_misjudged,
        has_right_grade=cost.right_grade if cost.graded else None,
        value=cost.value if cost.graded else None,
        labels_value=cost.labels_value if cost.graded else None,
    )
