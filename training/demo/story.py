"""Two weeks on a line, in which one roller goes bad, raises an alert and is repaired.

Its boards repeat the pictures of those already inspected, so their findings are the model's and cost no time.
"""

import random
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from inspection.alerts.incidents import acknowledge, watch_line
from inspection.analysis.diagnosis import is_same_pitch
from inspection.analytics.selection import Selection
from inspection.grading.template import TEMPLATE
from inspection.intake.new_boards import line_named
from inspection.judging.rule_sets import save_rules
from inspection.judging.verdicts import record_verdict
from inspection.mill.classes import defect_classes
from inspection.models import Batch, Board, Inspection, Line, Mill, Roller, RuleSet, RuleSetVersion
from inspection.reports.issuing import issue_batch_report, issue_pull_list
from inspection.vision.classes import Classes
from inspection.vision.results import BoardResult, pack

from .wood import WIDTH_MM

LINE, PRODUCT = "Synthetic saw line", "Synthetic 47 × 150"
THICKNESS_MM = 47
USUAL_PITCH_MM, BAD_PITCH_MM = 13.8, 19.0
DAYS, BOARDS_PER_SHIFT = 14, 36
_SHIFTS = ("Morning", 6), ("Evening", 14)
_SUPPLIERS = "Synthetic supplier North", "Synthetic supplier South", "Synthetic supplier East"
_GOES_BAD, _REPAIRED = timedelta(days=7, hours=9), timedelta(days=11, hours=5)
_USUAL_SHARES = {"sound": 0.96, "damaged": 0.04, "bad": 0.0}
_BAD_SHARES = {"sound": 0.53, "damaged": 0.02, "bad": 0.45}
_CHIPS_PRICE = 35  # of a cubic metre


@transaction.atomic
def tell(originals: list[Board]) -> None:
    """Store the two weeks' batches, rollers, alerts and reports, with boards that repeat the originals."""
    line, chance, classes = line_named(LINE), random.Random(0), defect_classes()
    start = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(DAYS)
    bad = register_rollers(line)
    rules = priced_rules()
    samples = [(board, board.verdict.inspection.result) for board in originals if board.verdict]
    kinds = [_kind(result, classes) for _, result in samples]
    for number in range(DAYS * len(_SHIFTS)):
        shift, hour = _SHIFTS[number % len(_SHIFTS)]
        begins, like = start + timedelta(number // len(_SHIFTS), hours=hour), chance.choice(originals).batch
        batch = _batch(line, like, shift, begins, chance.choice(_SUPPLIERS))
        alike = [board.batch.declared_species == like.declared_species for board, _ in samples]
        own = [kind if is_alike else "" for kind, is_alike in zip(kinds, alike, strict=True)]
        for place in range(BOARDS_PER_SHIFT):
            moment = begins + timedelta(hours=8) * (place + 0.5) / BOARDS_PER_SHIFT
            shares = _BAD_SHARES if _GOES_BAD <= moment - start < _REPAIRED else _USUAL_SHARES
            (drawn,) = chance.choices(samples, [shares.get(kind, 0) / own.count(kind) + 1e-9 for kind in own])
            board = Board(batch=batch, name=f"SYN{number + 1:02}{place + 1:02}", captured_at=moment)
            board.package, board.position = f"SYN-{number + 1}{'ABC'[3 * place // BOARDS_PER_SHIFT]}", place % 12 + 1
            repeat_board(board, *drawn, rules, classes)
    bad.log.create(done_at=start + _REPAIRED, note="Worn bearing replaced, and the pressure reset")
    while watch_line(line, start + timedelta(DAYS), replay=True):
        pass
    for alert in line.alerts.filter(kind="rate"):
        acknowledge(alert, None, f"The marks fit {bad}. It is to be repaired at the next stop.")
        alert.notes.update(written_at=start + _GOES_BAD + timedelta(days=1))
    line.alerts.exclude(acknowledged_at=None).update(acknowledged_at=start + _GOES_BAD + timedelta(days=1))
    worst = line.batches.filter(time__gt=start + _GOES_BAD).earliest("time")
    issue_batch_report(worst, None)
    issue_pull_list(Selection(batch=worst), None)


def priced_rules() -> RuleSetVersion:
    """Return the rules of the synthetic product: the template's grades, with its prices taken as money."""
    rule_set, is_new = RuleSet.objects.get_or_create(
        name="Synthetic rules", defaults={"products": [PRODUCT], "synthetic": True}
    )
    if is_new:
        save_rules(replace(TEMPLATE, currency=Mill.current().currency, chips_price=_CHIPS_PRICE), None, rule_set)
    return rule_set.newest


def register_rollers(line: Line) -> Roller:
    """Register the line's rollers, and return the one that goes bad."""
    line.rollers.create(name="Infeed, upper", diameter_mm=158, teeth=36, face="top")
    line.rollers.create(name="Infeed, lower", diameter_mm=158, teeth=36, face="bottom")
    return line.rollers.create(name="Edger feed, upper", diameter_mm=200, teeth=33, face="top")


def _kind(result: BoardResult, classes: Classes) -> str:
    if any(finding.pitch_mm and is_same_pitch(finding.pitch_mm, BAD_PITCH_MM) for finding in result.findings):
        return "bad"
    return "sound" if all(classes(finding.defect).kind == "natural" for finding in result.findings) else "damaged"


def _batch(line: Line, like: Batch, shift: str, begins: datetime, supplier: str) -> Batch:
    goods = {"supplier": supplier, "product": PRODUCT, "declared_species": like.declared_species}
    return Batch.objects.create(
        name=f"Synthetic, {begins:%Y-%m-%d} {shift}",
        line=line,
        time=begins,
        shift=shift,
        source="generated",
        synthetic=True,
        width_mm=WIDTH_MM,
        thickness_mm=THICKNESS_MM,
        **goods,
        **like.cameras,
    )


def repeat_board(board: Board, original: Board, result: BoardResult, rules: RuleSetVersion, classes: Classes) -> None:
    """Save a board as a copy of an original, with its images and result, and judge it."""
    assert original.verdict
    board.split, board.signature = original.split, original.signature
    board.save()
    keys = {}
    for image in original.images.all():
        key, image.pk, image.batch, image.board = image.slot.key, None, board.batch, board
        image.path, image.board_name = image.path.replace(original.name, board.name), board.name
        image.save()
        keys[key] = image.slot
    faces = tuple(
        replace(face, images=tuple(replace(one, key=keys[one.key].key, name=keys[one.key].path) for one in face.images))
        for face in result.faces
    )
    species = result.species and replace(
        result.species, votes=tuple(replace(vote, key=keys[vote.key].key) for vote in result.species.votes)
    )
    result = replace(result, faces=faces, species=species)
    same = "model", "species_model", "signature", "setup", "length_mm", "width_mm", "face_count"
    values = {name: getattr(original.verdict.inspection, name) for name in same}
    record_verdict(Inspection.objects.create(board=board, packed=pack(result), **values), result, rules, classes)
