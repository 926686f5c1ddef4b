"""Time the pages, API lists, tables and reports over many boards, which are variations of a few real ones.

python -m benchmarks.results FOLDER --fill INCOMING [--boards 1000000] [--postgresql]
python -m benchmarks.results FOLDER [--only pages]

The first fills a new folder, and the second times the installation in it.
"""

import argparse
import gc
import os
import statistics
import time
from contextlib import ExitStack
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlencode

import psutil

from .measuring import measured

_LEAST_REQUESTS = 10
_SLOW_MS = 1000  # a page that takes longer is not repeated
_ALL_TIME = "since=2000-01-01"


def addresses():
    """Return the addresses of several varieties of each kind of page, by the name of the kind."""
    from django.utils import timezone

    from inspection.analytics.overview import COMPARED
    from inspection.analytics.periods import PERIODS
    from inspection.models import Batch, Board, Roller
    from inspection.review.review_causes import groups
    from inspection.views.review.boards import BOARDS_PER_PAGE

    count = Board.objects.latest("pk").pk
    shift = Batch.objects.get(product="Shift")
    roller = Roller.objects.first()
    middle = Board.objects.get(pk=count // 3)
    since, until = (f"{timezone.localtime(middle.captured_at + timedelta(days)):%Y-%m-%dT%H:%M:%S}" for days in (0, 20))
    period, source = f"since={since}&until={until}", f"source={roller.pk}"
    of_batches = "line=2", "shift=Late", "supplier=Supplier+3", "product=Product+1&line=1", "species=spruce"
    of_batches = *of_batches, "customer=Customer+2", "grade=G2-2"
    of_boards = (
        *(f"verdict={name}" for name in ("accept", "reject", "review", "waiting", "damaged", "unpriced", "thin")),
        *("reason=roller_marks", source, f"{source}&marks=deciding", "line=3&source=13.40~14.19&marks=faults"),
        *("marks=faults&face=top&cell=17", f"batch={shift.pk}", period, f"{period}&species=pine&verdict=cut"),
    )
    filters, times = (*of_batches, *of_boards), ("", _ALL_TIME, period, f"batch={shift.pk}")
    last_week = f"since={timezone.now() - timedelta(7):%Y-%m-%dT%H:%M}"
    of_api = (
        *("", f"after={count - 500}", "limit=200", "verdict=review"),
        *("line=line+2", "supplier=nobody", "grade=G2-2", "species=spruce"),
        *(period, last_week, f"batch={shift.pk}", f"board={middle.name}", f"package={middle.package}&verdict=accept"),
    )
    ids = range(count // 10, count, count // 10)
    return {
        "dashboard, usual two weeks": ["/", *(f"/?{query}" for query in of_batches)],
        "dashboard, all time": [f"/?{_ALL_TIME}"],
        "dashboard, filtered": [f"/?{_ALL_TIME}&{query}" for query in of_batches]
        + [f"/?{query}" for query in times[2:]],
        "dashboard, one click": [f"/?period={name}" for name in PERIODS],
        "dashboard, side by side": [f"/?{_ALL_TIME}&by={name}" for name in COMPARED],
        "tally": [f"/tally?{query}" for query in (*times, f"{_ALL_TIME}&grade=G2-2")],
        "board list": ["/boards"],
        "board list, deep pages": [
            f"/boards?page={pk // 25}&{query}" for pk in ids for query in ("", "verdict=judged")
        ],
        "board list, filtered": [f"/boards?{query}" for query in filters],
        "board list, a board or package": [f"/boards?name={text}" for text in (middle.name, middle.package)],
        "board list, part of a name": [
            f"/boards?name={text}" for text in ("77", "nothing", f"77&{period}", "77&line=2")
        ],
        "board list, marks and more": [
            f"/boards?{source}&{query}"
            for query in ("verdict=trim", "reason=roller_marks", "name=77", f"verdict=accept&{period}")
        ],
        "board list, sorted": [
            f"/boards?view=table&sort={order}&{query}"
            for order in ("-time", "name", "grade", "-value")
            for query in ("", "line=2", "verdict=reject", f"batch={shift.pk}")
        ],
        "board page, in a sorted list": [f"/boards/{count}?sort={order}" for order in ("-time", "name", "-value")],
        "packages, and one package": ["/packages", f"/packages/show?name={middle.package}"],
        "board page": [f"/boards/{pk}" for pk in ids],
        "board page, in a filtered list": [f"/boards/{middle.pk}?{query}" for query in filters],
        "batches, and a shift's batch": ["/batches", "/batches?page=9", f"{shift.get_absolute_url()}?page=2000"],
        "all rollers": [f"/rollers?{query}" for query in (*times, f"{_ALL_TIME}&page=2")],
        "one roller": [f"{roller.get_absolute_url()}?{query}" for query in times],
        "unmatched marks": [f"/rollers/unnamed?line=3&source=13.40~14.19&{query}" for query in times[:3]],
        "review queue": ["/review"],
        "one cause of review, any page": [
            f"/review/group?{urlencode({'cause': group.cause, 'page': page})}"
            for group in groups()
            for page in (1, group.count // BOARDS_PER_PAGE + 1)
        ],
        "lines, alerts, rules, reports": ["/lines", "/lines/1", "/alerts", "/rules/1", "/reports"],
        "API boards": [f"/api/v1/boards?{query}" for query in of_api],
        "API findings": [f"/api/v1/findings?{query}" for query in of_api if "limit" not in query],
        "API figures and tally": [
            f"/api/v1/{name}?{query}"
            for name in ("figures", "tally")
            for query in ("", period, "grade=G2-2&by=supplier")
        ],
        "API batches": [f"/api/v1/batches?{query}" for query in ("", "limit=200", "line=line+2", last_week)],
    }


def time_pages(client):
    """Print the median and the 95th percentile of each kind of page, with its queries and its slowest variety."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext
    from django.urls import reverse

    def milliseconds(url):
        start = time.perf_counter()
        assert client.get(url).status_code == 200, url
        return 1000 * (time.perf_counter() - start)

    def queries(url):
        with CaptureQueriesContext(connection) as captured:
            milliseconds(url)
        return len(captured)

    pages = addresses()
    reverse("home")  # which imports all the views
    gc.freeze()  # as the web process does
    print(f"the first dashboard of all time that a process shows: {milliseconds(f'/?{_ALL_TIME}'):.0f} ms")
    print(f"{'ms':34}{'median':>8}{'95%':>6}{'queries':>9}  slowest")
    for name, urls in pages.items():
        counts = [queries(url) for url in urls]
        requests = len(urls) if milliseconds(urls[0]) > _SLOW_MS else max(_LEAST_REQUESTS, len(urls))
        taken = [(milliseconds(url), url) for url in islice(cycle(urls), max(2, requests))]
        cuts = statistics.quantiles([ms for ms, _ in taken], n=20, method="inclusive")
        median, slow = cuts[9], cuts[18]
        print(f"{name:34}{median:8.0f}{slow:6.0f}{f'{min(counts)}-{max(counts)}':>9}  {max(taken)[1]}")


def time_work(client):
    """Time the what-if, the tables and the reports, each for a tenth of a shift and for a whole one."""
    from inspection.models import Batch, Report, RuleSet
    from tests.inspection.views.pages import open_form

    def once(name, request, *arguments):
        with measured(f"{size:,}: {name}", {"peak": psutil.Process()}):
            assert request(*arguments).status_code in (200, 302)

    print(f"memory before: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
    for name in ("Tenth", "Shift"):
        batch = Batch.objects.get(product=name)
        rule_set = RuleSet.objects.get(name=name)
        issued = Report.objects.count()
        size = batch.boards.count()
        form = open_form(client, rule_set.get_absolute_url(), "what_if")
        draft = {"ignored_mm": 12, "tried_on": 60_000}
        once("what if", form.send, draft, "what_if")
        once("what if, cutting in two", form.send, draft | {"cuts_in_two": "on"}, "what_if")
        once("CSV", client.get, f"/boards.csv?batch={batch.pk}")
        once("Excel", client.get, f"/boards.xlsx?batch={batch.pk}")
        once("batch report", client.post, "/reports", {"kind": "batch", "batch-batch": batch.pk})
        part = {"batch": batch.pk, "until": (batch.time + timedelta(seconds=size / 20)).isoformat()}
        claim = {"supplier": batch.supplier, "reasons": ["crack", "knot_missing", "roller_marks"]}
        for kind, fields in (("pull", part), ("claim", part | claim)):
            form = {"kind": kind} | {f"{kind}-{key}": value for key, value in fields.items()}
            once(f"{kind} report for a tenth of them", client.post, "/reports", form)
        assert Report.objects.count() == issued + 3


def signed_in():
    """Return a client that is signed in to the pages and has a token for the API."""
    from django.test import Client

    from inspection.accounts.tokens import create_token
    from inspection.models import User

    user = User.objects.get()
    client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {create_token('Benchmark', user)}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def open_installation(stack, folder, on_postgresql):
    """Set Django up for the folder's data, migrated. The stack stops any server that this starts."""
    folder.mkdir(exist_ok=True)
    os.environ |= {"TIMBERWEB_DATA": str(folder / "data"), "DATABASE_URL": "", "TIMBERWEB_BACKUP_BEFORE_UPGRADE": "no"}
    if on_postgresql:
        from tests.servers import Postgres

        folder.chmod(0o711)
        server = Postgres(folder / "postgres", durable=True)
        server.start()
        stack.callback(server.stop)
        os.environ["DATABASE_URL"] = server.url("postgres")
    from timberweb.installation import prepare

    prepare()


def keep_line_running():
    """Bring the sums up to date but for the last minute's boards, as a worker does while a line is running."""
    from inspection.analytics.sums.upkeep import add_up
    from inspection.models import Board

    add_up()
    newest = Board.objects.latest("pk")
    newest.batch.boards.filter(captured_at__gt=newest.captured_at - timedelta(minutes=2)).update(reviewed_at=None)
    with patch("django.utils.timezone.now", return_value=newest.captured_at):
        add_up()
    print(f"{newest.pk:,} boards")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fill", type=Path, metavar="INCOMING")
    parser.add_argument("--boards", type=int, default=1_000_000, help="at least 250,000")
    parser.add_argument("--postgresql", action="store_true", help="starts a server with its default settings")
    parser.add_argument("--sum-again", action="store_true", help="quickly, after a migration that changes the sums")
    parser.add_argument("--only", choices=["pages", "work"])
    options = parser.parse_args()
    if bool(options.fill) == (options.folder / "data").exists():
        parser.error("Give --fill with a new folder, and leave it out with one that has been filled.")
    with ExitStack() as stack:
        open_installation(stack, options.folder.resolve(), options.postgresql or (options.folder / "postgres").exists())
        from .copied_sums import sum_boards
        from .filling import fill

        if options.fill:
            with measured("filling", {}):
                fill(options.fill, options.boards)
                sum_boards()
            return
        if options.sum_again:
            sum_boards()
        keep_line_running()
        for part, measure in (("pages", time_pages), ("work", time_work)):
            if options.only in (None, part):
                measure(signed_in())


if __name__ == "__main__":
    main()
