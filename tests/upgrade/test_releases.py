"""Each `.sql` file is the database of a release, with synthetic boards, and its `.json` what that release exported."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

VISIT_EVERY_PAGE = """
from django.test import Client
from inspection.models import *
from inspection.analytics.board_query import BoardQuery
from inspection.analytics.selection import Selection
from inspection.analytics.rollers.sources import sources
from training.models import *
client = Client(SERVER_NAME="localhost")
assert all(user.is_administrator for user in User.objects.all())
client.force_login(User.objects.create_user("new", role="manager"), "django.contrib.auth.backends.ModelBackend")
from inspection.judging.backfills import go_on
go_on()
assert Summary.objects.count() == Board.with_deleted.count()
cut_by_rules = Board.objects.filter(verdict__outcome__in=["trim", "reject"], verdict__override=None)
assert all(board.verdict.rule for board in cut_by_rules)
assert all(len(version.value.grades) == 1 for version in RuleSetVersion.objects.all())
assert b"stronger than" in client.get(RuleSet.objects.first().get_absolute_url()).content
from inspection.judging.verdicts import judge_board
from inspection.mill.classes import defect_classes
for board in Board.objects.filter(verdict__override=None):
    old, again = board.verdict.value, judge_board(board, board.verdict.result, board.verdict.rules, defect_classes())
    assert (again.outcome, again.pieces, again.grade) == (old.outcome, old.pieces, old.grade), (old, again)
pages = [row.get_absolute_url() for rows in (Batch, Board, Run, TrainedModel) for row in rows.objects.all()]
for page in [*pages, "/", "/rollers", "/batches", "/boards", "/models", "/models/train", "/models/comparison"]:
    assert client.get(page).status_code == 200, page
from inspection.analytics.sums.upkeep import add_up
unsummed = BoardQuery(Selection()).totals
add_up()
assert BoardSum.objects.exists() and not StaleSpan.objects.exists()
assert BoardQuery(Selection()).totals.boards == unsummed.boards
assert BoardQuery(Selection()).totals.lost_mm == sum(board.summary.lost_mm for board in Board.objects.all())
"""
HAS_LIMITS_ON_MISSING_WOOD = """
from inspection.vision.classes import MEASURED_CLASSES
from inspection.grading.limits import Limit
from dataclasses import replace
for rule_set in RuleSet.objects.all():
    before, newest = list(rule_set.versions.order_by("number"))[-2:]
    (grade,) = before.value.grades
    limits = (*grade.limits, *(Limit((name,)) for name in MEASURED_CLASSES))
    assert newest.value == replace(before.value, grades=(replace(grade, limits=limits),))
    assert not Verdict.objects.filter(rules=newest).exists()
assert DefectClass.objects.filter(name__in=MEASURED_CLASSES).count() == len(MEASURED_CLASSES)
"""
OWN_CHECKS = {
    "0.1.0": HAS_LIMITS_ON_MISSING_WOOD
    + """
assert b"1 test board" in client.get("/models/comparison").content
assert [row.name for row in Species.objects.all()] == ["PINE"] == list({board.species for board in Board.objects.all()})
""",
    "0.3.0": HAS_LIMITS_ON_MISSING_WOOD
    + """
(source,), whole = sources(BoardQuery(Selection())), BoardQuery(Selection()).totals
assert (source.title, source.damaged, whole.judged, round(whole.lost_money, 2)) == ("Infeed", 1, 3, 0.85)
""",
    "0.4.0": HAS_LIMITS_ON_MISSING_WOOD
    + """
(source,), whole = sources(BoardQuery(Selection())), BoardQuery(Selection()).totals
assert (source.title, source.damaged, whole.boards, whole.review, whole.lost_mm) == ("Infeed", 2, 7, 2, 500)
assert round(whole.lost_money, 2) == 0.5
assert b"Looked at the infeed" in client.get(Alert.objects.get().get_absolute_url()).content
assert Alert.objects.get().notes.get().author == Alert.objects.get().acknowledged_by
from inspection.alerts.incidents import keep_watch
keep_watch()
assert client.get("/alerts").status_code == 200
assert b"Cleaned" in client.get(Roller.objects.get().get_absolute_url()).content
assert client.get(Report.objects.get().get_absolute_url()).getvalue().startswith(b"%PDF")
""",
    "0.5.0": """
whole = BoardQuery(Selection()).totals
assert (whole.boards, whole.accept, whole.trim, whole.reject, whole.lost_mm) == (12, 3, 5, 3, 4700)
assert round(whole.lost_money, 2) == 3.6
titles = dict(DefectClass.objects.values_list("name", "title"))
assert (titles["live_knot"], titles["knot_with_crack"]) == ("Sound knot", "Split knot")  # the mill chose the second
from urllib.parse import urlencode
from django.http import QueryDict
from inspection.forms.rules.page import RulesForms
from tests.actions import work
from tests.inspection.views.pages import open_form
from inspection.intake.changes.batch_rules import apply_rule_set
def verdicts():
    return {board.name: (board.verdict.outcome, board.verdict.value.pieces) for board in Board.objects.all()}
before = verdicts()
assert before["planed"] == ("trim", ((0, 900, "Standard"),)) and before["waved"] == ("accept", before["planed"][1])
for rule_set in RuleSet.objects.all():
    sent = QueryDict(urlencode(open_form(client, rule_set.get_absolute_url(), "name").values, doseq=True))
    forms = RulesForms(sent, rule_set, rule_set.newest.value, [])
    assert forms.is_valid() and forms.rules() == rule_set.newest.value  # the page shows all that a set holds
    apply_rule_set(rule_set, Batch.objects.filter(boards__verdict__rules__rule_set=rule_set).distinct())
work()
assert not Board.objects.filter(verdict__pieces=None).exists() and verdicts() == before
assert round(BoardQuery(Selection()).totals.lost_money, 2) == 3.6
""",
}


def holds(new, old):
    """Keys may have been added."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("dump", sorted(Path(__file__).parent.glob("*.sql")), ids=lambda file: file.stem)
def test_what_a_release_stored_opens_whole(installation, dump):
    installation.data.mkdir()
    with closing(sqlite3.connect(installation.data / "timberweb.sqlite3")) as database:
        database.executescript(dump.read_text(encoding="utf-8"))
    assert holds(installation.results(), json.loads(dump.with_suffix(".json").read_text()))
    done = installation.manage("shell", "--no-imports", "-c", VISIT_EVERY_PAGE + OWN_CHECKS[dump.stem])
    assert done.returncode == 0, done.stderr


def test_a_backup_of_a_release_is_restored_whole(installation, tmp_path):
    folder = Path(__file__).parent
    (file := tmp_path / "backup.tar").write_bytes(lzma.decompress((folder / "backup-0.4.0.tar.xz").read_bytes()))
    done = installation.manage("restore", file)
    assert done.returncode == 0, done.stderr
    assert "are paused" in done.stdout  # it has a watched folder
    assert holds(installation.results(), json.loads((folder / "0.4.0.json").read_text()))
    assert len(list((installation.data / "files/images").glob("*/*/*"))) == 7


def test_a_monitor_from_before_strength_levels_goes_on_with_its_incident(installation):
    state = {"chart": [[0, 50, 1, True]], "cameras": {}, "boards": 50, "incidents": {"rate": [3600, 50]}}
    installation.data.mkdir()
    with closing(sqlite3.connect(installation.data / "timberweb.sqlite3")) as database, database:
        database.executescript((Path(__file__).parent / "0.4.0.sql").read_text(encoding="utf-8"))
        database.execute("UPDATE inspection_alert SET key = 'rate', ended_at = NULL")
        database.execute(
            "INSERT INTO inspection_linemonitor (line_id, last_board, state) "
            "SELECT line_id, 0, ? FROM inspection_alert",
            [json.dumps(state)],
        )
    script = """if True:
        from inspection.analysis.monitor import Monitor
        monitor = Monitor.load(LineMonitor.objects.get().state)
        print(*monitor.incidents, *monitor.damage.charts, Alert.objects.get().last_seen_at.timestamp())
    """
    assert installation.shell(script) == "rate 2.5 3.5 5.0 3600.0"
