"""Each fault in a paced replay of 24 boards, on real Kafka and Redis: `make chaos`."""

import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from plyodds_common.messages import topics
from plyodds_dashboard.journal.writer import FILE_NAME, read_journal
from tests.support import faults
from tests.support.servers import redis_cli, wait_for

pytestmark = [pytest.mark.chaos, pytest.mark.timeout(600)]

TABLES = 6
PROGRAM = [sys.executable, "-m", "plyodds"]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    faults.undisturbed(folder, TABLES, PROGRAM)
    return faults.outcome(folder)


@pytest.mark.parametrize("name", faults.FAULTS)
def test_a_fault_changes_no_price_and_loses_nothing(name, expected, tmp_path):
    with faults.deployment(tmp_path) as deployed:
        deployed.start("ingest", "--speed", 330, "--tables", TABLES)
        faults.wait_for_play(deployed)
        before = faults.journalled(tmp_path / "data")
        faults.FAULTS[name](deployed)
        seconds = faults.recovery_seconds(deployed)
        print(f"\n{name}: recovered in {seconds:.1f} s")
        faults.wait_for_the_end(deployed, faults.winner())
        deployed.wait_for(lambda: faults.outcome(tmp_path / "data") == expected, "every price", 180)
        assert before <= faults.journalled(tmp_path / "data")
        assert redis_cli(deployed.redis_port, "hlen", f"plyodds:v1:{faults.EVENT}:prices") == "400"
        faults.assert_no_signal_was_stale(deployed)
    assert seconds <= 30


def first_after(moment, messages):
    times = (datetime.fromisoformat(each["produced_at"]) for each in messages)
    return (min(at for at in times if at > moment) - moment).total_seconds()


def test_the_embedded_process_is_killed_and_started_again_on_its_folder(expected, tmp_path):
    command = [*PROGRAM, "demo", "--tables", str(TABLES), "--speed", "max", "--no-serve"]
    with subprocess.Popen(
        [*command, "--data", tmp_path], env=os.environ, stderr=subprocess.DEVNULL
    ) as first:
        wait_for(lambda: (tmp_path / f"{FILE_NAME}-wal").exists(), "the journal")
        wait_for(lambda: any(p["ply"] > 20 for p in read_journal(tmp_path, topics.PRICES)), "play")
        before = faults.journalled(tmp_path)
        first.kill()
    killed_at = datetime.now(UTC)
    faults.undisturbed(tmp_path, TABLES, PROGRAM)
    seconds = max(
        first_after(killed_at, read_journal(tmp_path, topic))
        for topic in (topics.PRICES, topics.FORECASTS, topics.SIGNALS)
    )
    print(f"\nkill-embedded: recovered in {seconds:.1f} s")
    assert seconds <= 30
    assert before <= faults.journalled(tmp_path)
    assert faults.outcome(tmp_path) == expected
