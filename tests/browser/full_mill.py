"""A small installation in which every page has something to show."""

import json
from datetime import time, timedelta
from urllib.parse import urlencode

from django.core.management import call_command
from django.utils import timezone

from inspection.accounts.tokens import create_token
from inspection.alerts.incidents import watch_line
from inspection.models import Alert, Board, Destination, Job, Line, Shift, User, Watch
from inspection.packages.contents import package_url
from inspection.reports.issuing import issue_batch_report
from inspection.review.review_causes import groups
from tests import boards
from tests.actions import work
from tests.inspection.mill import BLURRED, batch, finding, marks, result, store
from tests.training.models import blind_to_marks, model_zip, send_model
from training.models import Run

LENGTH_MM = 1900
LONG_NAME = "Pohjois-Karjalan_Puutavara_ja_Sahausosuuskunta"  # with nowhere to break a line


def fill(manager, folder):
    """Returns the addresses to which no link leads."""
    _photographed_boards(folder)
    send_model(manager, model_zip(blind_to_marks))
    board, user = Board.objects.earliest("pk"), User.objects.get(username="maija")
    manager.post(f"/boards/{board.pk}/patches")
    work()
    line = _running_line(folder)
    issue_batch_report(board.batch, user)
    create_token("Sorter", user)
    Shift.objects.create(name="Early", starts=time(6), ends=time(14), weekdays=list(range(7)))
    Destination.objects.create(address=f"{LONG_NAME}@example.com", line=line)
    Job.objects.create(kind="inspect", state="failed", error="the disk is full", attempts=5, due_at=timezone.now())
    curve = [[seconds, 1 / seconds, 2 / seconds] for seconds in (20, 40, 60)]
    Run.objects.create(task="damage", network="strip", minutes=1, seed=0, cancelled=True, curve=curve)
    pages_of_board = (f"/boards/{board.pk}{page}" for page in ("", "?edit", "/patches"))
    group = "/review/group?" + urlencode({"cause": groups()[0].cause})
    of_line = (f"{line.get_absolute_url()}{page}" for page in ("", "/decisions/record"))
    return [*pages_of_board, *of_line, group, package_url("P2"), f"/batches/{board.batch_id}", "/search?q=b"]


def _photographed_boards(folder):
    """Import a labelled test board with two faces and roller marks, and a training board."""
    marked, label = boards.face(LENGTH_MM, marks_mm=(1600, 1850)), ("roller_marks", (1600, 59, 250, 32))
    images = {
        "B1_top_1.jpg": (marked, [label]),
        "B1_bottom_1.jpg": (boards.face(LENGTH_MM, seed=1), []),
        "B2.jpg": (boards.face(LENGTH_MM, seed=2), [("dead_knot", (500, 50, 20, 20))]),
    }
    manifest = "file,split,package\nB1_top_1.jpg,test,P1\nB1_bottom_1.jpg,test,P1\nB2.jpg,train,P1\n"
    files = {name: boards.encode(pixels) for name, (pixels, _) in images.items()}
    files |= {"boards.csv": manifest.encode(), "labels.json": json.dumps(boards.coco(images)).encode()}
    boards.write(folder, files)
    call_command("import_boards", folder / "boards.csv", "--labels", folder / "labels.json", *boards.SCALE_OPTION)


def _running_line(folder):
    """Store a few hours of a line that is set up, with a roller, an alert and boards of every verdict."""
    goods = {"supplier": LONG_NAME, "product": "Cladding", "width_mm": 150, "thickness_mm": 50}
    own = batch("Saw line", is_stream=True, **goods)
    now, line = timezone.now(), own.line
    kinds = (
        result(),
        result(marks(3900, 4800)),
        result(marks(300, 4600, pitch=19.0)),
        result(finding("crack", 100, 900)),
        result(review_reasons=BLURRED),
    )
    store(own, *kinds * 4, time=now - timedelta(hours=4), step=timedelta(minutes=10), package="P2")
    Line.objects.filter(pk=line.pk).update(confirmed_at=now)
    Watch.objects.create(line=line, folder=str(folder))
    roller = line.rollers.create(name="Infeed", diameter_mm=158, teeth=36, face="top")
    roller.log.create(done_at=now - timedelta(hours=2), note="Greased")
    watch_line(line, now, replay=True)
    words = {"title": "Damage is rising", "detail": "8 of the last 20 boards have roller marks."}
    examples = list(own.boards.values_list("pk", flat=True)[:3])
    Alert.objects.create(
        line=line, kind="rate", key="seen", first_seen_at=now, raised_at=now, examples=examples, **words
    )
    return line
