"""A backup holds the machine's address, but no restored installation sends to it by itself."""

from tests.installation import Installation

_SENDING = """if True:
    from inspection.decisions.record import queue_test
    line = Line.objects.create(name="Line 1")
    Output.objects.create(line=line, host="127.0.0.1", port=1, is_on=True, fallback_bin=9)
    queue_test(line)
"""


def test_even_a_restore_that_resumes_switches_decisions_off(installation, tmp_path):
    installation.shell(_SENDING)
    assert installation.manage("backup", tmp_path / "mill.tar").returncode == 0
    copy = Installation(tmp_path / "copy")
    assert "switches it on" in copy.manage("restore", tmp_path / "mill.tar", "--resume").stdout
    assert copy.query("SELECT host, is_on FROM inspection_output") == [("127.0.0.1", False)]
    assert copy.query("SELECT state FROM inspection_decision") == [("off",)]
    assert installation.query("SELECT is_on FROM inspection_output") == [(True,)]
