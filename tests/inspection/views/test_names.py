"""One name is one thing, in any case, with its accents encoded in either way, and with stray spaces."""

import unicodedata
from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from inspection.intake.lines.production_runs import declare
from inspection.intake.new_boards import line_named
from inspection.mill.species import species_named
from inspection.models import (
    Alert,
    Batch,
    Board,
    DefectClass,
    Destination,
    Line,
    Roller,
    RuleSet,
    Species,
    Spelling,
    User,
)
from tests.inspection.mill import MONDAY, batch, result, store
from tests.timberweb.operations.test_access import client_of

from .pages import open_form

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("one_grade")]

NAME = "Östra Trä"
OTHERS = ["östra trä", "ÖSTRA TRÄ", unicodedata.normalize("NFD", NAME), " Östra \xa0Trä\u200b"]
SHARED = "supplier", "product", "customer", "declared_species", "shift"


def test_batches_lines_and_species_get_the_first_spelling():
    for text in (NAME, *OTHERS):
        batch(line=text, **dict.fromkeys(SHARED, text))
        assert species_named(text).name == NAME
    assert set(Batch.objects.values_list("line__name", *SHARED)) == {(NAME,) * 6}
    assert Line.objects.count() == 1


@pytest.mark.parametrize("text", OTHERS)
def test_filters_find_a_name_by_any_spelling(manager, text):
    store(batch(line=NAME, supplier=NAME, product=NAME, customer=NAME, declared_species=NAME), result())
    store(batch(supplier="Other"), result())
    robot = client_of("viewer", by_token=True)
    for name in ("supplier", "product", "species"):
        assert len(manager.get("/boards", {name: text}).context["page"]) == 1, name
    for name in ("supplier", "product", "line"):
        assert len(robot.get("/api/v1/boards", {name: text}).json()["results"]) == 1, name
    for name in ("supplier", "customer", "line", "declared_species"):
        assert len(robot.get("/api/v1/batches", {name: text}).json()["results"]) == 1, name


def test_saying_what_ran_in_another_spelling_moves_no_board():
    into = batch(supplier=NAME, is_stream=True, time=MONDAY)
    store(into, result())
    assert declare(into.line, {"supplier": OTHERS[1]}, MONDAY, MONDAY.replace(hour=9), None) == 0
    assert set(into.line.production_runs.values_list("supplier", flat=True)) == {NAME, ""}


def test_correcting_a_batchs_spelling_corrects_it_everywhere(manager):
    first, _, other = batch(supplier="acme"), batch(supplier="acme"), batch(supplier="Other")
    open_form(manager, f"/batches/{first.pk}/details", "supplier").send({"supplier": "Acme"})
    open_form(manager, f"/batches/{other.pk}/details", "supplier").send({"supplier": "ACME"})
    assert set(Batch.objects.values_list("supplier", flat=True)) == {"Acme"}


@pytest.mark.parametrize("text", OTHERS)
def test_no_form_makes_a_namesake(manager, text):
    line = line_named(NAME)
    line.rollers.create(name=NAME, diameter_mm=220, teeth=50)
    RuleSet.objects.create(name=NAME)
    DefectClass.objects.filter(name="crack").update(title=NAME)
    species_named(NAME)
    User.objects.create(username="Östra")
    password = {"password1": "spruce and pine", "password2": "spruce and pine"}
    attempts = [
        ("/lines", "name", {}),
        ("/rollers/new", "name", {"diameter_mm": "200", "teeth": "40"}),
        ("/rules/new", "name", {}),
        ("/rules/classes", f"form-{DefectClass.objects.count()}-title", {}),
        ("/rules/species", f"form-{Species.objects.count()}-title", {}),
        ("/system/users", "username", password | {"username": text.split()[0]}),
    ]
    for address, name, rest in attempts:
        answer = open_form(manager, address, name).send({name: text} | rest)
        assert answer.status_code == 200, address


def test_a_roller_may_have_the_name_of_the_one_that_it_replaced(manager):
    typed = {"name": "Infeed", "diameter_mm": "220", "teeth": "50"}
    line_named()
    for name in ("removed_at", "fitted_at"):
        open_form(manager, "/rollers/new", "teeth").send(typed | {name: ["2026-06-01", "14:00"]})
    assert Roller.objects.count() == 2


def test_an_address_gets_no_message_twice(manager):
    one, other = line_named("One"), line_named("Two")
    for address, line in (("eero@example.com", one.pk), ("Eero@Example.com", one.pk), ("eero@example.com", "")):
        open_form(manager, "/alerts/delivery", "add").send({"address": address, "line": line}, "add")
    assert Destination.objects.count() == 1
    open_form(manager, "/alerts/delivery", "add").send({"address": "eero@example.com", "line": other.pk}, "add")
    assert Destination.objects.count() == 2


def test_the_migration_joins_what_was_stored_in_several_spellings():
    """Migrations see plain text columns, so their models can store what an older release did."""
    apps = MigrationLoader(connection).project_state(("inspection", "0030_limits_on_missing_wood")).apps
    lines, batches, species, rule_sets = (
        apps.get_model("inspection", name)._base_manager for name in ("Line", "Batch", "Species", "RuleBook")
    )
    (board,) = store(batch(), result())
    stray, real, second = (
        lines.create(name=text, confirmed_at=MONDAY if n else None) for n, text in enumerate(OTHERS[:3])
    )
    for line, supplier in ((stray, "ACME"), (real, "Acme "), (real, "Acme "), (second, "acme")):
        batches.create(name="Monday", line=line, supplier=supplier)
    for line in (stray, real):
        Alert.objects.create(line_id=line.pk, key="rate", first_seen_at=MONDAY, raised_at=MONDAY)
    kept, twin = (species.create(name=text, title=text) for text in (NAME, OTHERS[2]))
    Board.objects.update(species=twin.name)
    board.verdict.species_id = twin.pk
    board.verdict.save()
    rule_sets.create(name="STANDARD")
    Spelling.objects.all().delete()

    for step in import_module("inspection.migrations.0023_one_spelling_per_name").Migration.operations:
        step.code(apps, None)

    stored = Batch.objects.exclude(supplier="").order_by("pk").values_list("line__name", "supplier")
    assert list(stored) == [*[("ÖSTRA TRÄ", "Acme")] * 3, ("Östra Trä (2)", "Acme")]
    assert list(Alert.objects.order_by("pk").values_list("line", "ended_at")) == [(real.pk, MONDAY), (real.pk, None)]
    assert batch(supplier="ACME").supplier == "Acme"
    assert Board.objects.values_list("species", "verdict__species").get() == (NAME, kept.pk)
    assert [rule_set.name for rule_set in RuleSet.objects.all()] == ["Standard", "STANDARD (2)"]
