"""One round at full speed: in one process, and then as six on a real Kafka and Redis.

Both are timed from the first move to the last price, so neither pays for starting up.

Usage: python -m benchmarks.whole_round EVENT ROUND [TABLES [kafka|embedded]]
"""

import contextlib
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

from benchmarks.peak_memory import cpu_ms, measure
from plyodds_common.messages import topics
from plyodds_dashboard.journal.writer import read_journal
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.replay.script import Script, write_script
from tests.support.deployment import Deployment
from tests.support.servers import kafka_server, redis_server


def seconds_of_play(data: Path, script: Script) -> float:
    prices = [each for each in read_journal(data, topics.PRICES) if each["ply"]]
    assert len({(each["game"], each["ply"]) for each in prices}) == script.plies
    times = [datetime.fromisoformat(each["produced_at"]) for each in prices]
    return (max(times) - min(times)).total_seconds()


def embedded(arguments: list[str], script: Script, folder: Path) -> float:
    command = [sys.executable, "-m", "plyodds", "replay", *arguments, "--no-serve"]
    _, _, megabytes = measure([*command, "--data", str(folder)], subprocess.DEVNULL)
    seconds = seconds_of_play(folder, script)
    print(f"embedded: {script.plies:,} plies in {seconds:.0f} s and {megabytes:.0f} MB")
    return seconds


def on_kafka(arguments: list[str], script: Script, folder: Path) -> float:
    with (
        kafka_server(folder) as kafka,
        redis_server(folder) as redis,
        Deployment(kafka, redis, folder) as deployed,
    ):
        deployed.start_consumers()
        deployed.start("ingest", *arguments)
        deployed.wait_until_healthy("ingest")
        before = cpu_ms()
        while not (status := deployed.snapshot(script.event, "status")).get("finished"):
            print(f"{status.get('games_finished', 0)} games over", end="\r", file=sys.stderr)
            with contextlib.suppress(subprocess.TimeoutExpired):
                deployed.processes["ingest"].wait(3)
                sys.exit((folder / "ingest.log").read_text())
        used = cpu_ms() - before
    seconds = seconds_of_play(folder / "data", script)
    costs = ", ".join(f"{name} {ms / script.plies:.1f}" for name, ms in used.most_common())
    print(f"on Kafka: {script.plies:,} plies in {seconds:.0f} s; ms of CPU a ply: {costs}")
    return seconds


def main(event: str, number: str, tables: str = "512", only: str = "") -> None:
    script = write_script(load_event(Path(event)), int(number), int(tables))
    arguments, times = [event, "--round", number, "--tables", tables, "--speed", "max"], []
    for name, run in ("embedded", embedded), ("kafka", on_kafka):
        if only in ("", name):
            with tempfile.TemporaryDirectory() as folder:
                times.append(run(arguments, script, Path(folder)))
    if not only:
        print(f"Kafka takes {times[1] / times[0]:.2f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
