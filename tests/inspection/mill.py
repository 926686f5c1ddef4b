"""Stored boards with given findings, and no images."""

from datetime import UTC, datetime, timedelta

import pytest

from inspection.forms.rules.rows import column_key
from inspection.intake.new_boards import line_named
from inspection.judging.rule_sets import rules_by_goods, save_rules
from inspection.judging.verdicts import record_verdict
from inspection.mill.classes import defect_classes
from inspection.models import Batch, Board, Inspection, RuleSet
from inspection.vision.geometry import Affine, corners
from inspection.vision.reasons import Code, ReviewReason
from inspection.vision.results import BoardResult, Face, Finding, Identification, Placement, pack
from tests.one_grade import one_grade_rules

MONDAY = datetime(2026, 6, 1, 8, tzinfo=UTC)
BLURRED = (ReviewReason(Code.BLURRED, "Blurred."),)


@pytest.fixture(autouse=True)
def in_finland(settings):
    settings.TIME_ZONE = "Europe/Helsinki"


def finding(defect, start, end, face="top", across=50):
    return Finding(defect, face, 0.9, corners((start, across, end - start, 10)))


def marks(start, end, pitch=13.8, strength=5.0, face="top", across=50, repeat=None):
    return Finding("roller_marks", face, 0.9, corners((start, across, end - start, 10)), strength, pitch, repeat)


def result(*findings, top=4850, bottom=4850, species=None, **rest):
    images = (Placement("0", "B.jpg", top, 150, Affine(), 0, top),)
    faces = Face("top", top, 150, images), Face("bottom", bottom, 150, images)
    named = species and Identification("named", species, 0.99)
    return BoardResult(faces, findings, has_scale=True, species=named, **rest)


def batch(line="Line 1", **fields):
    return Batch.objects.create(line=line_named(line), **{"name": "Monday"} | fields)


def customer_who_tolerates(strength):
    """Returns a batch for a new customer, whose rules allow roller marks up to that strength."""
    name, limits = f"Up to {strength}", [{"defect": "roller_marks", "above_strength": strength}]
    save_rules(one_grade_rules(limits, [1800]), None, RuleSet.objects.create(name=name, customers=[name]))
    return batch(customer=name)


def store(into, *results, time=MONDAY, step=timedelta(seconds=10), **fields):
    rules, classes, boards = rules_by_goods()(into), defect_classes(), []
    for number, one in enumerate(results):
        values = {"name": f"B{number}", "position": number + 1} | fields
        board = Board.objects.create(batch=into, captured_at=time + number * step, **values)
        inspection = Inspection.objects.create(
            board=board, setup={}, length_mm=one.length_mm, width_mm=one.width_mm, face_count=0, packed=pack(one)
        )
        board.verdict = record_verdict(inspection, one, rules, classes)
        boards.append(board)
    return boards


def rules_form(limits, lengths, **fields):
    """Fills in the page of a set of one grade.

    Each of `limits` has a row's `defect`, how many are allowed `per_metre`, and its other boxes. `lengths` maps each
    length to its price, or to nothing.
    """
    column = column_key("Standard")
    rows = {
        "grade": [{"column": column, "place": 0, "name": "Standard", "price": 1}],
        "limit": [
            row | {"classes": row["defect"], "measure": "count_per_metre", column: row.get("per_metre", "none")}
            for row in limits
        ],
        "length": [{"length_mm": mm, column: price} for mm, price in lengths.items()],
    }
    form = {"name": "Standard", "prices_are": "m3" if any(lengths.values()) else "relative", "currency": "€"} | fields
    for prefix, own in rows.items():
        form |= {f"{prefix}-TOTAL_FORMS": len(own), f"{prefix}-INITIAL_FORMS": 0}
        form |= {f"{prefix}-{n}-{name}": value for n, row in enumerate(own) for name, value in row.items()}
    return form
