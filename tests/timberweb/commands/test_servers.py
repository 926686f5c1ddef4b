"""On real PostgreSQL, Redis and S3 servers. Each machine is a data folder of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.boards import six_files
from tests.installation import ROOT, Installation, wait_for
from tests.servers import ARE_INSTALLED, Servers
from tests.training.models import blind_to_marks, model_zip

from .stored import all_that_is_stored, fill

pytestmark = [
    pytest.mark.skipif(
        not (ARE_INSTALLED or os.environ.get("CI")), reason="PostgreSQL, Redis or SeaweedFS is not installed"
    ),
    pytest.mark.usefixtures("one_grade"),
]


@pytest.fixture(scope="module")
def servers():
    with tempfile.TemporaryDirectory() as folder, Servers(Path(folder)) as started:
        yield started


def test_machines_that_share_nothing_but_the_servers(servers, tmp_path):
    shared = servers.new_environment()
    with Installation(tmp_path / "web", **shared) as web, Installation(tmp_path / "worker", **shared) as worker:
        worker.launch("--only", "worker", "--queue", "inspection")  # both find an empty database
        web.start("--only", "web")
        token = web.set_up_line()

        def verdict(name):
            status, board = web.post(token, six_files(name, marks_mm=(2250, 2500)))
            assert status in (201, 202)
            query = f"SELECT outcome FROM inspection_verdict v, inspection_board b WHERE b.id = {board['id']}"
            return wait_for(lambda: web.query(f"{query} AND v.id = b.verdict_id"))[0][0]

        assert verdict("first") == "trim"
        ((role, device, queues),) = web.query("SELECT role, device, queues FROM inspection_heartbeat")
        assert (role, device[:3], queues) == ("worker", "CPU", "inspection")

        (tmp_path / "model.zip").write_bytes(model_zip(blind_to_marks))
        key = web.shell(f"""if True:
            from django.conf import settings
            from training.runs import extractions
            from training.catalogue import model_files
            from training.catalogue import promotion
            extractions.extract(Board.objects.get())
            promotion.promote("damage", model_files.from_zip(open({str(tmp_path / "model.zip")!r}, "rb"), ""), None)
            print(settings.SECRET_KEY)
        """)
        assert verdict("promoted") == "accept"
        assert worker.shell("from django.conf import settings; print(settings.SECRET_KEY)") == key

        servers.redis.kill()
        try:
            assert verdict("without Redis") == "accept"
        finally:
            servers.redis.start()
        assert web.query("SELECT state FROM inspection_job WHERE queue = 'patches'") == [("waiting",)]
        assert not [*tmp_path.glob("*/files"), *tmp_path.glob("*/*.sqlite3")]

    refused = Installation(tmp_path / "astray", **shared | {"S3_URL": ""}).manage("start", "--only", "worker")
    assert "does not hold the files of this database" in refused.stderr


@pytest.mark.slow
def test_a_mill_moves_up_and_back_by_backup_and_restore(servers, installation, tmp_path):
    fill(installation, tmp_path)
    before = all_that_is_stored(installation)
    large, small = Installation(tmp_path / "large", **servers.new_environment()), Installation(tmp_path / "small")
    for source, target in ((installation, large), (large, small)):
        file = target.data.with_suffix(".tar")
        for done in (source.manage("backup", file), target.manage("restore", file)):
            assert done.returncode == 0, done.stderr
        assert all_that_is_stored(target) == before
    assert large.shell("print(Batch.objects.create(line=Line.objects.get()).pk)") == "2"

    assert large.manage("migrate", "timberweb", "zero").returncode == 0
    upgraded = large.manage("restore", "--check", file)
    (kept,) = (large.data / "backups").iterdir()
    assert (upgraded.returncode, str(kept) in upgraded.stderr) == (0, True)
    assert small.manage("restore", kept, "--replace").returncode == 0
    assert small.shell("print(Batch.objects.count())") == "2"


def test_a_store_that_is_away_is_not_taken_for_a_file_that_is_gone(servers):
    from django.core.files.base import ContentFile

    from inspection.jobs.outages import StoreUnavailable
    from timberweb.stores.s3 import BucketStorage

    right = {name.removeprefix("S3_").lower(): key for name, key in servers.s3.keys.items()} | {
        "endpoint_url": f"http://127.0.0.1:{servers.s3.port}",
        "bucket_name": servers.s3.BUCKET,
        "region_name": "us-east-1",
    }
    store, large = BucketStorage(**right), os.urandom(20_000_000)  # which goes in parts
    store.save("large", ContentFile(large))
    assert store.open("large").read() == large
    store.delete("large")
    with pytest.raises(FileNotFoundError):
        store.open("large")
    for wrong in ({"bucket_name": "other"}, {"secret_key": "mistyped"}):
        with pytest.raises(StoreUnavailable, match=r"Cannot use the file store http://127\.0\.0\.1"):
            BucketStorage(**right | wrong).open("large")


# These depend most on the database's own SQL and locks.
CORE_TESTS = (
    "inspection/analytics/test_rollers.py",
    "inspection/analytics/test_summing.py",
    "inspection/analytics/test_sums.py",
    "inspection/analytics/test_true_costs.py",
    "inspection/decisions/test_sending.py",
    "inspection/intake/test_api.py",
    "inspection/jobs",
    "inspection/storage/test_retention.py",
    "inspection/views/test_search.py",
    "timberweb/operations/test_audit_log.py",
)


def run_on_postgresql(servers, *arguments):
    environment = os.environ | {"TEST_DATABASE_URL": servers.new_environment()["DATABASE_URL"]}
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_the_core_database_tests_pass_on_postgresql(servers):
    done = run_on_postgresql(servers, *(f"tests/{path}" for path in CORE_TESTS))
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_all_database_tests_pass_on_postgresql(servers):
    # Their imports take seconds, and they have next to nothing to do with the database.
    others = "browser", "inspection/vision", "inspection/grading", "training/test_[!p]*", "training/test_pa[!g]*"
    ignored = [f"--ignore={path}" for pattern in others for path in (ROOT / "tests").glob(pattern)]
    done = run_on_postgresql(servers, *ignored)
    assert done.returncode == 0, done.stdout
