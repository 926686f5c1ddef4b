"""Fill an empty installation with months of boards, two a second for two shifts a day, on three lines in turn.

The boards are synthetic variations of a few real ones. Each has a summary and marks of its own. It shares its
inspection and verdict with the variation that it copies, since ten million inspections would take 80 GB.
"""

import math
import random
from contextlib import contextmanager
from dataclasses import replace
from datetime import time, timedelta

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from inspection.grading.template import TEMPLATE
from inspection.judging.rule_sets import save_rules
from inspection.models import Batch, Board, Inspection, Line, Mark, RuleSet, Shift, Summary, User
from inspection.storage.model_store import damage_model
from inspection.vision.classes import MEASURED_CLASSES
from inspection.vision.results import Identification
from tests.actions import work
from tests.inspection import mill

from .measuring import SCALE

SHIFT_BOARDS = 57_600
_BATCH_BOARDS = SHIFT_BOARDS // 2
_VARIATIONS, _PACKAGE_BOARDS = 400, 200
_PITCHES_MM = 13.8, 19.2, 26.5
_SPECIES = "pine", "pine", "pine", "spruce", None
_SIZES_MM = (47, 150), (22, None), (None, 150)  # each line's thickness and width
_RECENT = timedelta(days=7)  # the boards that the review queue looks at


def fill(incoming, count):
    """Store about `count` boards. The last two batches are a tenth of a shift and a whole one, with their own rules."""
    rules = replace(TEMPLATE, currency="€")
    draw = random.Random(0)
    save_rules(rules, None)
    for name in ("Tenth", "Shift"):
        save_rules(rules, None, RuleSet.objects.create(name=name, products=[name]))
    call_command("import_boards", str(incoming), *SCALE)
    work()
    for name, hour in (("Early", 6), ("Late", 14)):
        Shift.objects.create(name=name, starts=time(hour), ends=time(hour + 8), weekdays=list(range(7)))
    real = list(Board.objects.all())
    plan = _plan(count)
    start = plan[0][0]
    lines = _lines(start)
    variations = {}
    with transaction.atomic():
        for line in lines:
            results = [_varied(draw.choice(real).verdict, draw) for _ in range(_VARIATIONS)]
            for is_recent in (False, True):
                own = mill.store(mill.batch(line.name, name="Samples"), *results, time=start - timedelta(1))
                variations[line, is_recent] = own[0].pk
                Inspection.objects.filter(board=own[0]).update(anomaly=1.5)
                Inspection.objects.filter(board__in=own).update(created_at=timezone.now() if is_recent else start)
        Inspection.objects.update(model=damage_model(), face_count=2)
    with places(draw), without_indexes(Board, Mark):
        for begins, line_number, size, product in plan:
            batch = _batch(lines, line_number, begins, product or f"Product {draw.randrange(6)}", draw)
            _copy_boards(batch, size, variations[batch.line, begins > timezone.now() - _RECENT])
    Batch.objects.update(created_at=start)  # or the installation would count as new
    reset_ids(Board)


def _plan(count):
    """Return each batch's start, line, size and product, oldest first. Goods change in the middle of each shift."""
    last_day = timezone.localtime().replace(hour=6, minute=0, second=0, microsecond=0) - timedelta(1)
    batches = math.ceil((count - SHIFT_BOARDS * 11 // 10) / _BATCH_BOARDS)
    first_day = last_day - timedelta(math.ceil(batches / 4))
    usual = [(first_day + timedelta(n // 4, hours=n % 4 * 4), n // 2 % 3, _BATCH_BOARDS, "") for n in range(batches)]
    return [
        *usual,
        (last_day, 0, SHIFT_BOARDS // 10, "Tenth"),
        (last_day + timedelta(hours=8), 0, SHIFT_BOARDS, "Shift"),
    ]


def _lines(start):
    """Create three lines. The last is on trial, and has no rollers in its register."""
    lines = [Line.objects.get_or_create(name=f"Line {number}")[0] for number in (1, 2, 3)]
    author = User.objects.create_user("maija")
    for line in lines[:2]:
        Line.objects.filter(pk=line.pk).update(proven_at=start)
        for name, diameter_mm in (("Infeed", 158), ("Outfeed", 220)):
            roller = line.rollers.create(name=name, diameter_mm=diameter_mm, teeth=36)
            for day in range(3, (timezone.now() - start).days, 8):
                roller.log.create(done_at=start + timedelta(day, 1000), note="Cleaned", author=author)
    return lines


def _varied(verdict, draw):
    """Return a variation of a real board's result.

    It keeps a random share of its findings, so that all grades occur, and marks move a little in pitch. One in five
    gets more marks, of any strength. A few have a hole to cut away, and a few cannot be judged.
    """
    result = verdict.result
    shift = draw.gauss(1, 0.006)
    kept_share = draw.random()
    findings = [
        replace(one, pitch_mm=one.pitch_mm and round(one.pitch_mm * shift, 2))
        for one in result.findings
        if draw.random() < kept_share
    ]
    if draw.random() < 0.2:
        pitch_mm = draw.choice(_PITCHES_MM) * shift if draw.random() < 0.8 else draw.uniform(8, 45)
        start, face = draw.uniform(0, result.length_mm - 900), draw.choice(result.faces).name
        strength = round(draw.uniform(2, 6.5), 1)
        where = {"face": face, "across": draw.uniform(0, 120), "repeat": draw.choice([None, None, 497.0])}
        findings.append(mill.marks(start, start + draw.uniform(100, 900), round(pitch_mm, 2), strength, **where))
    if draw.random() < 0.06:
        start = draw.uniform(0, result.length_mm - 1500)
        findings.append(mill.finding(MEASURED_CLASSES[0], start, start + draw.choice([40, 1500]), result.faces[0].name))
    name = draw.choice(_SPECIES)
    reasons = mill.BLURRED if draw.random() < 0.02 else ()
    return replace(
        result, findings=tuple(findings), species=name and Identification("named", name, 0.99), review_reasons=reasons
    )


def _batch(lines, line_number, begins, product, draw):
    line, (thickness_mm, width_mm) = lines[line_number], _SIZES_MM[line_number]
    return Batch.objects.create(
        name=f"{line}, {begins:%Y-%m-%d %H:%M}",
        line=line,
        time=begins,
        is_stream=True,
        supplier=f"Supplier {draw.randrange(12)}",
        product=product,
        customer=f"Customer {draw.randrange(5)}",
        declared_species=draw.choice(["Pine", "Spruce", ""]),
        thickness_mm=thickness_mm,
        width_mm=width_mm,
        **lines[0].cameras,
    )


@contextmanager
def places(draw):
    """Make a temporary table that says which variation stands at each place in a batch."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE places (place int PRIMARY KEY, variation int, draw float)")
        rows = [(place, draw.randrange(_VARIATIONS), draw.random()) for place in range(SHIFT_BOARDS)]
        cursor.executemany("INSERT INTO places VALUES (%s, %s, %s)", rows)
        cursor.execute("ANALYZE places")
    yield
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE places")


@contextmanager
def without_indexes(*models):
    """Drop the models' indexes for a while, except those that find one row.

    Building an index at the end is much quicker than adding to it row by row.
    """
    listing = {
        "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = %s AND sql IS NOT NULL",
        "postgresql": "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s",
    }
    with connection.cursor() as cursor:
        indexes = []
        for model in models:
            cursor.execute(listing[connection.vendor], [model._meta.db_table])
            indexes += [(name, sql) for name, sql in cursor.fetchall() if not ("UNIQUE" in sql or "board_id" in sql)]
        for name, _ in indexes:
            cursor.execute(f'DROP INDEX "{name}"')
        yield
        for _, sql in indexes:
            cursor.execute(sql)


@transaction.atomic
def _copy_boards(batch, size, first_variation):
    """Fill a batch with copies of the variations whose ids begin at `first_variation`."""
    first_id = Board.with_deleted.aggregate(last=Max("id"))["last"] + 1
    own = {
        "id": f"{first_id} + place",
        "board_id": f"{first_id} + place",
        "batch_id": str(batch.pk),
        "captured_at": moment_at_place(batch.time),
        "name": f"'B' || ({10**8 + first_id} + place)",
        "package": f"'P{batch.pk}-' || (place / {_PACKAGE_BOARDS})",
        "position": f"place % {_PACKAGE_BOARDS} + 1",
        "lot": "draw",
    }
    for model, key in ((Board, "id"), (Summary, "board_id"), (Mark, "board_id")):
        originals = f"old.{key} BETWEEN {first_variation} AND {first_variation + _VARIATIONS}"
        condition = f"old.{key} = {first_variation} + variation AND {originals} AND place < {size}"
        copy_rows(model, own, condition, with_ids=model is Board)


def moment_at_place(start):
    """Return SQL for the time of the board at each place, at two boards a second."""
    second = f"{start.timestamp():.0f} + place / 2"
    return f"datetime({second}, 'unixepoch')" if connection.vendor == "sqlite" else f"to_timestamp({second})"


def copy_rows(model, own, condition, with_ids=False):
    """Copy each `old` row to each place that meets the condition. `own` has SQL for the columns that differ."""
    names = [field.column for field in model._meta.concrete_fields if with_ids or field.column != "id"]
    table, quoted = model._meta.db_table, ", ".join(f'"{name}"' for name in names)
    values = ", ".join(own.get(name, f'old."{name}"') for name in names)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL session_replication_role = replica")  # which skips the checks of foreign keys
        cursor.execute(
            f"INSERT INTO {table} ({quoted}) SELECT {values} FROM places CROSS JOIN {table} old "
            f"WHERE {condition} ORDER BY place"
        )


def reset_ids(*models):
    """Make new rows get ids after those that were copied."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
