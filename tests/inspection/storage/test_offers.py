"""A page offers nothing that its reader's role may not do, and nothing that the content security policy blocks."""

from html.parser import HTMLParser
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from django.urls import resolve
from django.utils import timezone

from inspection.models import Alert, Batch, Board, Destination, Job, Line, Roller, TrainedModel, User
from tests.actions import upload, work
from tests.boards import encode, face
from tests.inspection.mill import marks, result, store
from tests.inspection.review.editing import Tab
from tests.timberweb.operations.test_access import client_of
from timberweb.operations.access import ACCESS
from training.models import Promotion, Run

pytestmark = pytest.mark.usefixtures("one_grade")

SECRET_ADDRESS = "foreman@mill.example"


class Offers(HTMLParser):
    """Each link, and each button that sends a form, as a method and an address."""

    def __init__(self, page):
        super().__init__()
        self.found, self.inline, self.form = [], [], {}
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        is_code = tag == "script" and "src" not in attrs and attrs.get("type") != "application/json"
        if is_code or tag == "style" or any(name == "style" or name.startswith("on") for name in attrs):
            self.inline.append(tag)
        if tag == "form":
            self.form = attrs
        elif tag == "a" and attrs.get("href"):
            self.found.append(("GET", attrs["href"]))
        elif tag == "button" and self.form.get("method") == "post" and attrs.get("type") != "button":
            self.found.append(("POST", attrs.get("formaction") or self.form.get("action", "")))

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = {}


@pytest.fixture
def mill(manager):
    upload(manager, {"a.jpg": encode(face(900)), "broken.jpg": b"no image"})
    work()
    for complete in (False, True):
        Tab(manager, Board.objects.get()).save(complete=complete)
    Line.objects.update(confirmed_at="2026-01-01T00:00Z")
    Batch.objects.update(synthetic=True)
    Job.objects.update(state="failed")
    starter = TrainedModel.objects.get()
    other = TrainedModel.objects.create(task="damage", name="Other", digest="0", card=starter.card)
    Promotion.objects.create(model=starter, previous=other)
    Run.objects.create(task="damage", network="strip", minutes=1, seed=0, cancelled=True)
    line, now = Line.objects.get(), timezone.now()
    Roller.objects.create(line=line, name="Feed", diameter_mm=220, teeth=50).log.create(done_at=now, note="Ground")
    store(Batch.objects.get(), result(marks(1000, 2000)), time=now)
    alert = Alert.objects.create(line=line, kind="pitch", pitch_mm=13.8, first_seen_at=now, raised_at=now)
    Destination.objects.create(address=SECRET_ADDRESS).deliveries.create(alert=alert, error=SECRET_ADDRESS)


@pytest.mark.parametrize("role", ["viewer", "reviewer", "manager"])
def test_following_every_link(mill, role):
    client, user = client_of(role), User.objects.get(username=role)
    waiting, seen, wrong = ["/batches", "/jobs"], set(), set()
    while waiting:
        page = client.get(here := waiting.pop(), follow=True)
        assert page.status_code == 200, here
        if not page["Content-Type"].startswith("text/html"):
            continue
        assert SECRET_ADDRESS not in page.text, here
        offers, here = Offers(page.content.decode()), page.request["PATH_INFO"]
        wrong |= {(here, "inline", tag) for tag in offers.inline}
        for method, link in offers.found:
            target = urlsplit(urljoin(here, link))
            name = resolve(target.path).view_name
            needed = ACCESS[name].role_for(method, parse_qs(target.query, keep_blank_values=True))
            if needed and not user.has_role(needed):
                wrong.add((here, method, name))
            elif method == "GET" and target.path not in seen and name not in ("model-download", "labels-export"):
                seen.add(target.path)
                waiting.append(target.geturl())
    assert len(seen) > 12
    assert not wrong, sorted(wrong)
