"""Missing wood is cut in a new installation, and lasts through a confirmation, an export and training."""

import json

import numpy as np
import pytest
from django.core.management import call_command

from benchmarks import breaking
from inspection.models import Board, DefectClass
from inspection.vision.classes import MEASURED_CLASSES
from tests.actions import upload, work
from tests.boards import encode, face
from training.engine.heads import plan_heads
from training.labelled_boards import patch_classes

from .editing import Tab, judgement

pytestmark = pytest.mark.usefixtures("one_grade")


def test_a_broken_board_is_cut_and_stays_so_once_confirmed_and_exported(manager, tmp_path):
    broken = breaking.Board(face(knots=()), np.random.default_rng(0))
    breaking.splintered_end(broken, 150)
    broken.paint(breaking.oval(broken.start + 300, broken.top + 40, 60, 60))
    upload(manager, {"B1.jpg": encode(broken.pixels)})
    work()
    board = Board.objects.get()
    before = judgement(board)
    assert (before[0], "hole from" in before[2]) == ("trim", True)
    assert "Broken end" in manager.get(board.get_absolute_url()).content.decode()

    Tab(manager, board).confirm()
    assert judgement(board) == before
    call_command("export_labels", format="coco", out=tmp_path)
    coco = json.loads((tmp_path / "labels.coco.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert {"through_hole", "broken_end"} <= {names[label["category_id"]] for label in coco["annotations"]}


def test_no_network_learns_missing_wood_however_many_labels_it_has(db):
    classes = [row.value for row in DefectClass.objects.all()]
    heads = plan_heads(classes, dict.fromkeys([*MEASURED_CLASSES, "crack"], 1000))
    assert [head.name for head in heads] == ["crack"]
    assert patch_classes(combined=True) == ["roller_marks", "other_damage"]
