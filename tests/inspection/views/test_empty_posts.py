"""An empty POST to any address gets an answer, and never a server error."""

import re

import pytest
from django.apps import apps
from django.db import transaction
from django.urls import reverse

from inspection.accounts.tokens import create_token
from inspection.api.access import takes_token
from inspection.models import Alert, Board, DefectClass, Destination, Example, Line, Report, Roller, TrainedModel, User
from inspection.packages.assigning import assign_package
from tests import boards
from tests.actions import upload, work
from tests.inspection.mill import MONDAY
from tests.inspection.review.editing import Tab
from tests.timberweb.operations.test_access import client_of, routes
from training.comparison.comparisons import compare
from training.models import Run

# The table whose id an address takes, where the name of the part does not say it.
TABLES = {
    "rule_set": "RuleSet",
    "assignment": "PackageAssignment",
    "entry": "Maintenance",
    "model": "TrainedModel",
    "revision": "LabelRevision",
    "token": "ApiToken",
}


@pytest.fixture
def one_of_everything(manager):
    upload(manager, {"B1.jpg": boards.encode(boards.face(900, marks_mm=(300, 600)))})
    work()
    board, line, model = Board.objects.get(), Line.objects.get(), TrainedModel.objects.get()
    Tab(manager, board).save(complete=True)
    Board.objects.update(split="test")
    compare("damage")
    Run.objects.create(task="damage", network="strip", minutes=1, seed=0)
    TrainedModel.objects.create(task="damage", name="Other", digest="0", card=model.card)
    Roller.objects.create(line=line, name="Infeed", diameter_mm=220, teeth=50).log.create(done_at=MONDAY, note="Oiled")
    Alert.objects.create(line=line, kind="damage", key="damage", first_seen_at=MONDAY, raised_at=MONDAY)
    Destination.objects.create(address="eero@example.com")
    Example.objects.create(defect=DefectClass.objects.first(), jpeg=b"")
    Report.objects.create(kind="claim", subject="Acme", pdf=b"")
    assign_package("P1", [board.pk], User.objects.get())
    create_token("Sorter", User.objects.get())


def address_of_a_row(route):
    tables = {table.__name__.casefold(): table for table in apps.get_models()}
    values = dict.fromkeys(route.pattern.regex.groupindex, "0")
    for name in values:
        noun = route.name.removesuffix("-detail") if name == "pk" else name.removesuffix("_id")
        if (table := tables.get(TABLES.get(noun, noun).casefold())) and (row := table._default_manager.last()):
            values[name] = str(row.pk)
        if (converter := route.pattern.converters.get(name)) and not re.fullmatch(converter.regex, values[name]):
            values[name] = converter.regex.split("|")[0]
    return reverse(route.name, kwargs=values)


@pytest.mark.parametrize("fields", [{}, {"confirmed": "yes"}], ids=["nothing", "only a yes"])
def test_no_address_fails_on_an_empty_post(one_of_everything, fields):
    statuses = {}
    for route in routes():
        with transaction.atomic():
            client = client_of("administrator", by_token=takes_token(route.callback))
            client.raise_request_exception = False
            statuses[route.name] = client.post(address_of_a_row(route), fields).status_code
            transaction.set_rollback(True)
    assert {name: status for name, status in statuses.items() if status >= 500} == {}
    assert (statuses["rule-set"], statuses["model"], statuses["roller-edit"]) == (200, 200, 200)
