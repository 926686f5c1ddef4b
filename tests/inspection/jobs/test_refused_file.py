"""An S3 server on the loopback refuses one object, or all of them."""

from datetime import timedelta
from http.server import BaseHTTPRequestHandler

import pytest
from django.utils import timezone

from inspection.jobs.tasks import run_in_turn
from inspection.judging.inspecting import queue_boards
from inspection.models import Batch, Board, Image, Job, Line, Watch
from inspection.storage import originals
from inspection.storage.retention import remove_expired
from tests.actions import upload, work
from tests.boards import encode, face, write
from tests.inspection.alerts.servers import serving
from tests.inspection.intake.channels import Folder, make_line
from timberweb.stores.s3 import BucketStorage

FILES = {f"B{seed}.jpg": encode(face(900, seed=seed)) for seed in range(3)}
STORED = {originals.digest(data): data for data in FILES.values()}
REFUSED = originals.digest(FILES["B1.jpg"])


class Bucket(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        if self.server.refuses(name):
            status, body = 403, b"<Error><Code>AccessDenied</Code></Error>"
        else:
            status, body = (200, STORED[name]) if name in STORED else (404, b"<Error><Code>NoSuchKey</Code></Error>")
        self.send_response(status)
        self.end_headers()
        if self.command == "GET" or status != 200:
            self.wfile.write(body)

    do_HEAD = do_DELETE = do_GET

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture
def bucket(manager, monkeypatch):
    upload(manager, FILES)
    with serving(Bucket) as server:
        keys = {"access_key": "mill", "secret_key": "secret", "region_name": "us-east-1"}
        store = BucketStorage(endpoint_url=f"http://127.0.0.1:{server.port}", bucket_name="mill", **keys)
        monkeypatch.setattr(originals, "default_storage", store)
        server.refuses = lambda name: False
        yield server


@pytest.mark.parametrize("is_second_inspection", [False, True])
def test_a_refused_image_holds_up_no_other_board(bucket, is_second_inspection):
    if is_second_inspection:
        work()
        queue_boards(list(Board.objects.all()))
    bucket.refuses = REFUSED.__eq__
    work()
    verdicts = {board.name: board.current for board in Board.objects.all()}
    assert {name for name, verdict in verdicts.items() if verdict.outcome == "review"} == {"B1"}
    assert "the file store refuses an image" in verdicts["B1"].reason


def test_a_store_that_refuses_everything_is_waited_for(bucket):
    bucket.refuses = lambda name: True
    run_in_turn(Job.objects.get().pk)
    assert list(Job.objects.values_list("state", "attempts")) == [("waiting", 0)]


def test_an_image_that_cannot_be_stored_holds_up_no_other_board_of_its_folder(bucket, tmp_path, monkeypatch):
    folder, streamed = Folder(tmp_path / "share", make_line(), monkeypatch), Board.objects.filter(batch__is_stream=True)
    write(folder.path, FILES)
    bucket.refuses = REFUSED.__eq__
    folder.wait(100)
    assert sorted(streamed.values_list("name", flat=True)) == ["B0", "B2"]
    folder.wait(100)
    assert "The board of B1.jpg waits in the folder" in Watch.objects.get().problem
    bucket.refuses = lambda name: False
    folder.wait(100)
    folder.wait(1)
    assert (streamed.count(), Watch.objects.get().problem) == (3, "")


def test_an_image_that_cannot_be_deleted_keeps_no_other(bucket):
    work()
    bucket.refuses = REFUSED.__eq__
    Line.objects.update(keep_uploaded_days=1)
    Batch.objects.update(created_at=timezone.now() - timedelta(2))
    Image.objects.update(stored_at=timezone.now() - timedelta(2))
    remove_expired()
    assert Image.objects.get(removed_at=None).sha256 == REFUSED
