import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from inspection import inspect_command
from inspection.grading.rule_files import NamedRules
from inspection.judging import inspecting, rule_sets
from inspection.vision.inspector import Inspector
from inspection.vision.nets.model_folder import STARTER_FOLDER
from inspection.vision.nets.runtime import load_model

from .installation import Installation, one_grade_folder
from .one_grade import one_grade_rules

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"

# A test process takes the next file when it is free, so the longest go first and both processes end together.
_LONGEST = "commands/test_servers", "browser/", "training/", "commands/", "intake/test_api_server"
# Their time goes into pictures, pages and other programs, so they are not repeated on PostgreSQL.
_ON_SQLITE_ONLY = (
    "alerts/test_secure_deliveries",
    "commands/test_import_and_export",
    "decisions/test_protocols",
    "browser/",
    "intake/test_calibration",
    "intake/test_every_channel",
    "intake/test_face_directions",
    "intake/test_frozen_camera",
    "intake/test_mending",
    "intake/test_mix_ups",
    "intake/test_zip",
    "jobs/test_refused_file",
    "judging/test_rule_page",
    "reports/test_workbook",
    "review/test_confirming",
    "review/test_label_files",
    "review/test_missing_wood",
    "storage/test_offers",
    "views/intake/",
    "views/test_forms",
)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What torch and the rest import stays for good, and searching it for garbage would slow every test."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    def rank(test):
        return next((place for place, part in enumerate(_LONGEST) if f"/{part}" in test.nodeid), len(_LONGEST))

    if os.environ.get("TEST_DATABASE_URL"):
        items[:] = filter(_is_about_the_database, items)
    items.sort(key=rank)


def _is_about_the_database(test):
    """Those whose time goes into networks and pictures run on one database only."""
    fixtures = set(test.fixturenames)
    uses_it = test.get_closest_marker("django_db") or fixtures & {"db", "transactional_db"}
    return (
        uses_it and not fixtures & {"paced", "real_data"} and not any(part in test.nodeid for part in _ON_SQLITE_ONLY)
    )


@pytest.fixture(scope="session")
def real_data():
    if not (SHARED / "data").is_dir():
        pytest.skip("the real boards are not in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def inspector():
    return Inspector(load_model(STARTER_FOLDER))


@pytest.fixture(autouse=True)
def own_work_folder(settings, tmp_path_factory):
    """Each test's database counts from 1 again, and a run must not find another test's snapshot."""
    settings.WORK_DIR = tmp_path_factory.mktemp("work")


@pytest.fixture(autouse=True)
def pictures_may_be_reused(request, monkeypatch):
    """Drawing a board is slow, so tests send one picture under many names. Only those that ask see it as a repeat."""
    if "repeats_are_found" not in request.fixturenames:
        monkeypatch.setattr(inspecting, "boards_with_same_pictures", lambda board: {})
        monkeypatch.setattr(inspect_command, "with_repeats", lambda result, other_boards: result)


@pytest.fixture
def repeats_are_found():
    """Makes a picture under several board names need a look, as it does outside the tests."""


@pytest.fixture
def one_grade(monkeypatch):
    """Starts the test's database, and any `installation`, with a set "Standard" of one grade and not the template."""
    monkeypatch.setattr(rule_sets, "INITIAL_RULES", NamedRules("Standard", one_grade_rules()))
    monkeypatch.setattr(Installation, "empty_folder", staticmethod(one_grade_folder))


@pytest.fixture
def manager(client, django_user_model):
    """A signed-in client."""
    client.force_login(
        django_user_model.objects.get_or_create(username="maija")[0], "django.contrib.auth.backends.ModelBackend"
    )
    return client


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path / "data") as made:
        yield made
