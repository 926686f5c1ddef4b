"""The end of a period includes its minute, and a date alone is the whole day, wherever a period is given."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.http import QueryDict

from inspection.analytics.selection import Selection
from inspection.forms.boards import read_selection
from inspection.models import Batch, Board, Report, Roller
from tests.inspection.mill import batch, marks, result, store
from tests.timberweb.operations.test_access import client_of

from .pages import open_form

pytestmark = pytest.mark.usefixtures("one_grade")

FINLAND = ZoneInfo("Europe/Helsinki")
ENDS = [(["2026-06-01", "23:59"], 2), (["2026-06-01", ""], 2), (["2026-06-01", "23:58"], 1), (["2026-06-02T00:00"], 3)]


@pytest.fixture(autouse=True)
def around_midnight(db, settings):
    """Three boards, at 23:58:30, 23:59:30 and 00:00:30."""
    settings.TIME_ZONE = FINLAND.key
    first = datetime(2026, 6, 1, 23, 58, 30, tzinfo=FINLAND)
    into = batch(is_stream=True, time=first + timedelta(minutes=1), supplier="Acme")
    store(into, *[result(marks(3000, 4000))] * 3, time=first, step=timedelta(minutes=1))


@pytest.mark.parametrize(("until", "count"), ENDS)
def test_the_filters_of_pages_and_of_the_api(manager, until, count):
    assert len(manager.get("/boards", {"since": "2026-06-01", "until": until}).context["page"]) == count
    robot, query = client_of("viewer", by_token=True), {"since": "1970-01-01", "until": "T".join(filter(None, until))}
    assert len(robot.get("/api/v1/boards", query).json()["results"]) == count
    assert len(robot.get("/api/v1/batches", query).json()["results"]) == (count > 1)


def test_a_time_with_seconds_is_an_exact_end():
    answer = client_of("viewer", by_token=True).get("/api/v1/boards", {"until": "2026-06-01T20:59:30Z"})
    assert len(answer.json()["results"]) == 1


@pytest.mark.parametrize(("until", "count"), ENDS[:3])
def test_a_correction_of_what_ran(manager, until, count):
    form = open_form(manager, Batch.objects.get().line.get_absolute_url(), "correct")
    form.send({"past-start": ["2026-06-01", ""], "past-end": until, "past-supplier": "Other"}, "correct")
    assert Board.objects.filter(batch__supplier="Other").count() == count


def test_a_report_keeps_the_period_of_the_filter_and_prints_it_as_typed(manager):
    form = open_form(manager, "/reports?since=2026-06-01&until=2026-06-01", "pull-until")
    assert form["pull-until"] == "2026-06-01, 23:59"
    form.send(button=form.buttons[0])
    assert "from 2026-06-01 00:00 to 2026-06-01 23:59" in str(Report.objects.get())


def test_a_rollers_last_day_stays_as_typed(manager):
    typed = {"name": "Infeed", "diameter_mm": "220", "teeth": "50", "removed_at": ["2026-06-01", ""]}
    page = open_form(manager, "/rollers/new", "teeth").send(typed).url
    open_form(manager, f"{page}/edit", "teeth").send()
    assert Roller.objects.get().removed_at == datetime(2026, 6, 2, tzinfo=FINLAND)


@pytest.mark.parametrize("night", [datetime(2026, 3, 29, tzinfo=UTC), datetime(2026, 10, 25, tzinfo=UTC)])
def test_a_link_means_the_period_that_it_was_made_for_also_when_clocks_change(night):
    for seconds in (*range(-3600, 3 * 3600, 1800), 15, 3600.25):
        end = night + timedelta(seconds=seconds)
        chosen, problems = read_selection(QueryDict(Selection(until=end).url().partition("?")[2]))
        assert (chosen.until.timestamp(), problems) == (end.timestamp(), [])
