"""The main menu shows what a user may open, where the user is, and what waits."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from inspection.jobs.periodic import periodic_tasks
from inspection.models import Alert, Job, User
from inspection.review.review_queue import plan_today
from tests.inspection.mill import BLURRED, MONDAY, batch, result, store
from timberweb.operations.navigation import menu_for

pytestmark = pytest.mark.django_db


def titles(links, **wanted):
    return [link.title for link in links if wanted.items() <= vars(link).items()]


@pytest.mark.parametrize(
    ("path", "section", "page"),
    [
        ("/", "Results", "Dashboard"),
        ("/boards/7/history", "Boards", "All boards"),
        ("/review/book", "Review", "Defect book"),
        ("/lines/3/setup", "Set-up", "Lines"),
        ("/lines/tokens", "System", "API tokens"),
    ],
)
def test_the_nearest_page_above_an_address_is_current(path, section, page):
    menu = menu_for(User(role="administrator"), path)
    assert (titles(menu.sections, is_current=True), titles(menu.pages, is_current=True)) == ([section], [page])


def test_a_section_leads_to_the_first_page_that_the_user_may_open():
    menu = menu_for(User(role="viewer"), "/jobs")
    assert "Review" not in titles(menu.sections)
    assert (menu.sections[-1].url, titles(menu.pages)) == ("/jobs", ["Jobs", "API tokens"])


def test_waiting_work_is_counted_on_its_section():
    store(own := batch(), result(), result(review_reasons=BLURRED), result(review_reasons=BLURRED))
    assert plan_today in periodic_tasks  # so the count does not wait for someone to open the queue
    plan_today()
    for key, acknowledged_at in (("new", None), ("seen", MONDAY)):
        times = {"first_seen_at": MONDAY, "raised_at": MONDAY, "acknowledged_at": acknowledged_at}
        Alert.objects.create(line=own.line, key=key, **times)
    for days in (0, 3):
        Job.objects.create(state="failed", due_at=timezone.now() - timedelta(days))
    waiting = {link.title: link.waiting for link in menu_for(User(role="manager"), "/").sections}
    assert waiting == {"Results": 1, "Boards": 0, "Review": 2, "Set-up": 0, "System": 1}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL rightly scans a table that is this short")
def test_counting_never_reads_all_boards():
    with CaptureQueriesContext(connection) as queries:
        menu_for(User(role="administrator"), "/")
    plans = [connection.cursor().execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall() for query in list(queries)]
    scanned = {step[-1].split()[1] for plan in plans for step in plan if step[-1].startswith("SCAN")}
    assert scanned == {"inspection_alert", "inspection_queueplace"}
