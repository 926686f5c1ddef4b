"""Our workbook is opened by LibreOffice, and shows what the CSV file holds."""

import csv
import io
import shutil
import subprocess

import pytest

from tests.inspection.mill import BLURRED, batch, marks, result, store

pytestmark = pytest.mark.usefixtures("one_grade")

PROGRAM = shutil.which("soffice")
# Commas, double quotes and UTF-8; every text is quoted, and numbers and times are written as they are shown.
AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,true"


def table(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.mark.skipif(not PROGRAM, reason="LibreOffice is not installed")
def test_libreoffice_reads_numbers_times_and_text_from_the_workbook(manager, tmp_path):
    own = batch(supplier="=1+1", product="Žďár <b> & _x0041_", thickness_mm=50)
    store(own, result(), result(marks(3000, 4000)), result(review_reasons=BLURRED), package="00123")
    (tmp_path / "boards.xlsx").write_bytes(manager.get("/boards.xlsx").getvalue())
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run([PROGRAM, profile, "--headless", "--convert-to", AS_SHOWN, "boards.xlsx"], cwd=tmp_path, check=True)
    shown = (tmp_path / "boards.csv").read_text("utf-8")
    assert all(cell in shown for cell in ('"=1+1"', '"00123"', ",1850,", ",2026-06-01 11:00:10,"))
    for read, written in zip(
        table(shown), table(manager.get("/boards.csv").getvalue().decode("utf-8-sig")), strict=True
    ):
        assert list(read) == list(written)
        for name, text in written.items():
            same_text = read[name].casefold() == text.removeprefix("'").casefold()  # it writes FALSE
            assert same_text or float(read[name]) == pytest.approx(float(text)), name
