"""What the command writes, and how it ends when it cannot."""

import csv
import io
import json
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from plyodds.cli.output import Format, print_rows, writing
from plyodds_common.errors import InputError
from tests.support.builders import SHORT_PGN

FULL_DISK = Path("/dev/full")
needs_full_disk = pytest.mark.skipif(not FULL_DISK.exists(), reason="there is no /dev/full")


def printed(row, form):
    print_rows([f"c{n}" for n in range(len(row))], [row], form, file=(text := io.StringIO()))
    return text.getvalue()


def test_csv_keeps_text_as_text_and_numbers_as_numbers():
    formulas = ["=1+1", " @SUM(A1)", "+cmd|x", "-2+3", "\t=1"]
    text = printed([*formulas, "a\r=1", "1-0", "-0.5", -0.5, math.nan], Format.CSV)
    _, row = csv.reader(io.StringIO(text, newline=""))
    assert row == [*(f"'{each}" for each in formulas), "a\n=1", "1-0", "-0.5", "-0.5", ""]


def test_json_holds_no_nan():
    text = printed([math.nan, [1.5, {"deep": -math.inf}], "=1"], Format.JSON)
    assert json.loads(text) == [{"c0": None, "c1": [1.5, {"deep": None}], "c2": "=1"}]


def test_a_name_cannot_steer_the_terminal():
    assert printed(["a\x1b[2Jb"], Format.TABLE).splitlines()[-1] == "a [2Jb"


@needs_full_disk
def test_a_full_disk_is_one_line(tmp_path):
    with pytest.raises(InputError, match="/dev/full: No space left"), writing(FULL_DISK) as file:
        file.write("row")
    (tmp_path / "a.pgn").write_text(SHORT_PGN)
    command = [sys.executable, "-m", "plyodds", "price", tmp_path / "a.pgn", "--tier", "ratings"]
    with FULL_DISK.open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    message = "error: cannot write the output: No space left on device\n"
    assert (done.returncode, done.stderr) == (2, message)


@pytest.mark.parametrize("library", ["typer", "chess"])
def test_ctrl_c_while_a_library_is_imported_is_one_line(tmp_path, library):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, sys\n"
        "def interrupt(event, arguments):\n"
        f"    if event == 'import' and arguments[0] == {library!r}:\n"
        "        try: signal.raise_signal(signal.SIGINT)\n"
        "        except KeyboardInterrupt: raise ImportError('failed to load')\n"
        "sys.addaudithook(interrupt)\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "plyodds", "standings", tmp_path],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (130, "Interrupted\n")
