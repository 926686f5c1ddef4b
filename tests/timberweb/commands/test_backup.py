import hashlib
import io
import json
import shutil
import sqlite3
import tarfile
import threading
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from tests.installation import ROOT, Installation
from tests.upgrade.test_releases import holds
from timberweb.backups import archive

from .stored import all_that_is_stored, fill

pytestmark = pytest.mark.usefixtures("one_grade")

HEADER = archive.Header("0.2.0", "2027-01-01T06:00:00+00:00", [])


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    fill(installation := Installation(folder / "data"), folder)
    return installation


@pytest.fixture
def mill(filled, tmp_path):
    return Installation(shutil.copytree(filled.data, tmp_path / "mill"))


def test_nothing_is_overwritten_unasked(mill, tmp_path):
    file, before = tmp_path / "backup.tar", all_that_is_stored(mill)
    file.write_text("last week's")
    assert ("--overwrite" in mill.manage("backup", file).stderr, file.read_text()) == (True, "last week's")
    assert mill.manage("backup", file, "--overwrite").returncode == 0

    mill.shell("User.objects.create(username='olli')")
    next((mill.data / "files/images").glob("*/*/*")).write_bytes(b"decayed")
    assert "damaged in the store: 1" in mill.manage("backup", tmp_path / "later.tar").stderr
    refused = mill.manage("restore", file)
    assert (refused.returncode, "not empty (boards: 4)" in refused.stderr) == (1, True)
    assert mill.manage("restore", file, "--replace").returncode == 0
    assert all_that_is_stored(mill) == before
    (replaced,) = (mill.data / "backups").iterdir()
    assert b"olli" in replaced.read_bytes()


def test_unlabelled_images_can_be_left_out_and_their_results_stay(mill, installation, tmp_path):
    assert mill.manage("backup", tmp_path / "small.tar", "--labelled-only").returncode == 0
    assert installation.manage("restore", tmp_path / "small.tar").returncode == 0
    assert len(list((installation.data / "files/images").glob("*/*/*"))) == 3
    results = installation.results()
    assert (len(results["boards"]), results) == (4, mill.results())


def test_a_backup_shows_one_moment_while_rows_are_written_and_holds_no_session(mill, tmp_path):
    done = threading.Event()

    def write_pairs():
        with closing(sqlite3.connect(mill.data / "timberweb.sqlite3", timeout=60)) as database:
            database.executescript("""
                CREATE TABLE first (filling); CREATE TABLE second (filling);
                INSERT INTO django_session VALUES ('a key that signs in', '', '2100-01-01');
            """)
            while not done.wait(0.002):
                with database:
                    for table in ("first", "second"):
                        database.execute(f"INSERT INTO {table} VALUES (randomblob(3000))")

    (writer := threading.Thread(target=write_pairs)).start()
    status = mill.manage("backup", tmp_path / "backup.tar").returncode
    done.set()
    writer.join()
    with tarfile.open(tmp_path / "backup.tar") as tar, closing(sqlite3.connect(":memory:")) as copy:
        copy.deserialize(content := tar.extractfile("database.sqlite3").read())
        first, second = (copy.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("first", "second"))
    assert (status, first) == (0, second)
    assert first > 0
    assert b"a key that signs in" not in content


def test_an_upgrade_backs_the_database_up_and_a_later_release_restores_that(installation, tmp_path):
    installation.data.mkdir()
    with closing(sqlite3.connect(installation.data / "timberweb.sqlite3")) as database:
        database.executescript((ROOT / "tests/upgrade/0.1.0.sql").read_text(encoding="utf-8"))
        (steps,) = database.execute("SELECT count(*) FROM django_migrations").fetchone()
    assert "It was backed up as" in installation.manage("alive", "worker").stderr
    (file,) = (installation.data / "backups").iterdir()
    with file.open("rb") as opened:
        assert len(archive.verify(opened, file).migrations) == steps
    later = Installation(tmp_path / "later")
    assert later.manage("restore", file).returncode == 0
    assert holds(later.results(), json.loads((ROOT / "tests/upgrade/0.1.0.json").read_text()))


def written(header=HEADER, **files):
    writer = archive.Writer(buffer := io.BytesIO(), header)
    for name, content in ({"files/a": b"first" * 999, "files/b": b"second" * 999} | files).items():
        writer.add(name, io.BytesIO(content))
    writer.finish()
    return buffer.getvalue()


def without(data, name):
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        entry = tar.getmember(name)
    return data[: entry.offset] + data[entry.offset_data + -(-entry.size // 512) * 512 :]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a Timberweb backup"),
        (b"hello" * 999, "not a Timberweb backup"),
        (written()[:9000], "is damaged"),
        (without(written(), archive.SUMMARY), "its end is missing"),
        (without(written(), "files/a"), "a file is missing"),
        (written().replace(b"second", b"Second", 1), "files/b has changed"),
        (written(**{"files/../../x": b""}), "does not belong in it"),
        (written(archive.Header("9.0", "", [], format_version=2)), r"a later Timberweb \(9.0\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_foreign_file_is_refused(data, cause):
    with pytest.raises(archive.BackupError, match=f"^monday.tar .*{cause}"):
        archive.verify(io.BytesIO(data), Path("monday.tar"))


def test_what_a_later_release_wrote_is_left_alone(installation, tmp_path):
    (file := tmp_path / "later.tar").write_bytes(written(archive.Header("9.0", "", [["inspection", "9000_later"]])))
    assert "later Timberweb (9.0)" in installation.manage("restore", file).stderr
    installation.query("INSERT INTO django_migrations VALUES (9000, 'inspection', '9000_later', '2100-01-01')")
    assert "Upgrade this machine too" in installation.manage("start", "--only", "worker").stderr


def test_memory_does_not_grow_with_the_number_of_files(tmp_path):
    def peak_bytes(count):
        with (tmp_path / "backup.tar").open("w+b") as file:
            tracemalloc.start()
            writer = archive.Writer(file, HEADER)
            for number in range(count):
                writer.add(hashlib.sha256(bytes(number)).hexdigest(), io.BytesIO(b"image"))
            writer.finish()
            archive.verify(file, tmp_path)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return peak

    assert peak_bytes(1000) < peak_bytes(10) + 100_000


def test_a_good_backup_is_not_replaced_by_one_that_lacks_what_matters(mill, installation, tmp_path):
    (file := tmp_path / "backup.tar").write_text("last week's")
    for image in (mill.data / "files/images").glob("*/*/*"):
        image.unlink()
    assert "missing from it: 3" in mill.manage("backup", file, "--overwrite").stderr
    shutil.rmtree(mill.data / "files")
    for source, cause in ((mill, "does not hold the files"), (installation, "is empty")):
        done = source.manage("backup", file, "--overwrite")
        assert (done.returncode, cause in done.stderr, file.read_text()) == (1, True, "last week's")
    (mill.data / "timberweb.sqlite3").write_bytes(b"decayed" * 999)
    assert "To restore a backup, first move" in mill.manage("restore", file).stderr
