"""Each fault in a paced replay of 24 boards, on real Kafka and Redis: `make chaos`."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

import pytest

from plyodds.runtime.wiring import DEMO
from plyodds_common.messages import topics
from plyodds_dashboard.journal.writer import FILE_NAME, read_journal
from tests.support import faults
from tests.support.builders import plyodds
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


@contextmanager
def replicated(folder, speed):
    """The demo as an added event, on two of every service but the dashboard."""
    with faults.deployment(folder, own_event=["--added-only"]) as deployed:
        deployed.start("ingest", "--added-only")
        for name in sorted(set(faults.SERVICES) - {"dashboard"}):
            deployed.start(name, "--added-only", label=f"second {name}")
        deployed.wait_until_healthy(*deployed.processes)
        add(deployed, DEMO, speed)
        faults.wait_for_play(deployed)
        yield deployed


def add(deployed, event, speed):
    done = plyodds(
        "event", "add", event, "--speed", speed, "--tables", TABLES, kafka=deployed.kafka
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def assert_it_ends_as_if_undisturbed(deployed, expected, event=faults.EVENT):
    def ended():
        return deployed.snapshot(event, "forecast").get("state") == "after-11"

    deployed.wait_for(ended, "the end", 400)
    deployed.wait_for(
        lambda: faults.outcome(deployed.folder / "data", event) == expected, "every price", 180
    )
    in_redis = redis_cli(deployed.redis_port, "hvals", f"plyodds:v1:{event}:prices").splitlines()
    assert [json.loads(each)["tier"] for each in in_redis] == ["result"] * 400


def test_every_service_is_restarted_in_turn_under_load(expected, tmp_path):
    with replicated(tmp_path, speed=150) as deployed:
        for label in list(deployed.processes):
            faults.stop(label, deployed)
            deployed.start_again(label)
            deployed.wait_until_healthy(label)
        assert not deployed.snapshot(faults.EVENT, "status")["finished"]
        print(f"\nrolling-restart: recovered in {faults.recovery_seconds(deployed):.1f} s")
        assert_it_ends_as_if_undisturbed(deployed, expected)
        faults.assert_no_signal_was_stale(deployed)


def test_frozen_replicas_wake_after_losing_their_partitions(expected, tmp_path):
    def plies():
        key = f"plyodds:v1:{faults.EVENT}:prices"
        prices = map(json.loads, redis_cli(deployed.redis_port, "hvals", key).splitlines())
        return {each["game"]: each["ply"] for each in prices}

    with replicated(tmp_path, speed=200) as deployed:
        simulator = faults.owner(deployed, "simulator", "effective_runs", faults.EVENT)
        frozen = {label: deployed.processes.pop(label) for label in ("engine", "pricer", simulator)}
        for process in frozen.values():
            process.send_signal(signal.SIGSTOP)
        try:
            faults.owner(deployed, "simulator", "effective_runs", faults.EVENT)
            at_takeover = sum(plies().values())
            deployed.wait_for(lambda: sum(plies().values()) > at_takeover + 200, "the others' work")
            latest = plies()
        finally:
            for process in frozen.values():
                process.send_signal(signal.SIGCONT)
        deployed.processes |= frozen
        for _ in range(100):
            before, latest = latest, plies()
            assert all(latest[game] >= ply for game, ply in before.items())
        print(f"\nfrozen-replicas: recovered in {faults.recovery_seconds(deployed):.1f} s")
        assert_it_ends_as_if_undisturbed(deployed, expected)
        faults.assert_no_signal_was_stale(deployed)


def test_three_events_at_once_each_end_as_they_would_alone(expected, tmp_path):
    with replicated(tmp_path, speed=330) as deployed:
        events = [faults.EVENT]
        for name in ("spring", "autumn"):
            file = shutil.copytree(DEMO.parent, tmp_path / name) / DEMO.name
            file.write_text(file.read_text().replace('"demo"', f'"{name}"'))
            events.append(add(deployed, file, 330))
        for event in events:
            assert_it_ends_as_if_undisturbed(deployed, expected, event)
            winner = partial(deployed.snapshot, event, "signals", faults.winner())
            deployed.wait_for(lambda signal=winner: signal().get("model") == 1, "its last signal")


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
