"""The real server answers the manual's examples, and requests that are made up from the schema."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.boards import six_files, write
from tests.installation import ROOT, Installation

pytestmark = pytest.mark.usefixtures("one_grade")

EXAMPLES = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("api") / "data") as installation:
        token = installation.set_up_line()
        installation.start()
        yield installation, token


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
def test_every_example_in_the_manual(served, tmp_path):
    installation, token = served
    write(tmp_path, six_files("B001", marks_mm=(2200, 2500)) | six_files("B002"))
    environment = {"PATH": os.environ["PATH"], "TIMBERWEB": installation.url, "TOKEN": token}
    waited, queued, polled, trimmed, marks, *lists, figures, tally = (
        json.loads(subprocess.check_output(["sh", "-c", example], cwd=tmp_path, env=environment))
        for example in EXAMPLES
    )
    assert (waited["verdict"], queued["id"], polled["verdict"]) == ("trim", 2, "accept")
    assert [board["board"] for board in trimmed["results"]] == ["B001"]
    assert [finding["class"] for finding in marks["results"]] == ["roller_marks"]
    assert [len(page["results"]) for page in lists] == [1, 1, 0]
    assert (figures["judged"], sum(row["pieces"] for row in tally["rows"])) == (2, 2)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(served, tmp_path):
    installation, token = served
    checks = "not_a_server_error,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{installation.url}/api/schema", "--checks", checks]
    command += ["--header", f"Authorization: Bearer {token}", "--max-examples", "20", "--seed", "0"]
    done = subprocess.run([*command, "--phases", "coverage,fuzzing"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in installation.log.read_text()) == (0, False), done.stdout[-5000:]
