"""A board's history says what each step changed."""

import re

import pytest
from django.core.management import call_command

from tests.boards import write

from .editing import Tab

pytestmark = pytest.mark.usefixtures("one_grade")


def test_each_row_has_its_change_and_its_verdict(manager, board, tmp_path):
    call_command("import_labels", write(tmp_path, {"classes.txt": b"resin", "B1_top_1.txt": b"0 0.5 0.5 0.02 0.02"}))
    tab = Tab(manager, board)
    tab.found("roller")[0]["state"] = "rejected"
    tab.save()
    tab.found("knot")[0].update(state="label", defect="marrow")
    tab.save(species="pine")
    resin = tab.found("resin")[0]
    resin["outline"] = [value + 10 for value in resin["outline"]]
    tab.save()
    tab.confirm()
    manager.post(f"/boards/{board.pk}/clear")
    blind = Tab(manager, board, "audit")
    blind.draw("crack", (100, 60, 300, 3))
    blind.save()
    expected = [
        (r"Added resin pocket at 0\.\d\d m \(top\)\. Checked for 1 more class\.", "trim"),
        (r"Dismissed roller marks from 2\.\d\d to 2\.\d\d m \(top\)\.", "accept"),
        (r"Made pith at 0\.39 m \(top\) of what was \w+ knot\. Species: none → pine\.", "accept"),
        (r"Moved or resized resin pocket at .*", "accept"),
        (r"Confirmed .*× \w+ knot\. Marked the board as checked\.", "accept"),
        (r".*Went back to the model's .*roller marks.*not checked\. Species: pine → none\.", "trim"),
        (r"Audit in progress: added crack from 0\.10 to 0\.40 m \(top\)\.", "trim"),
    ]
    steps = manager.get(f"/boards/{board.pk}/history").context["steps"]
    for step, (text, outcome) in zip(reversed(steps), expected, strict=True):
        assert re.fullmatch(text, " ".join(step.changes)), step.changes
        assert step.verdict.outcome == outcome
