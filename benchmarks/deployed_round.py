"""A round as six processes on a real Kafka and Redis, read back by plain clients.

Usage: python -m benchmarks.deployed_round EVENT ROUND [BOOKS]
"""

import sys
import tempfile
import time
from pathlib import Path

from plyodds_ingest.event.loader import load_event
from plyodds_ingest.replay.script import write_script
from tests.support.deployment import Deployment
from tests.support.servers import kafka_server, redis_server


def main(event: str, number: str, books: list[str]) -> None:
    script = write_script(load_event(Path(event)), int(number))
    with (
        tempfile.TemporaryDirectory() as name,
        kafka_server(Path(name)) as kafka,
        redis_server(Path(name)) as redis,
        Deployment(kafka, redis, Path(name)) as deployed,
    ):
        deployed.start_consumers(*(["--books", *books] if books else []))
        began = time.monotonic()
        deployed.start("ingest", event, "--round", number, "--speed", "max")
        while deployed.snapshot(script.event, "forecast").get("state") != f"after-{number}":
            deployed.wait_for(lambda: True, "every process to be alive")
            over = deployed.snapshot(script.event, "status").get("games_finished", 0)
            print(f"\r{over} of {script.games} games over", end="", file=sys.stderr)
            time.sleep(5)
        print(f"\n{time.monotonic() - began:.0f} s")
        leader = deployed.snapshot(script.event, "forecast")["teams"][0]
        print(f"redis-cli: {leader['team']} has {leader['p_win']:.0%}")
        plies = {(p["game"], p["ply"]) for p in deployed.read("prices", script.event) if p["ply"]}
        print(f"aiokafka: {len(plies):,} of {script.plies:,} plies priced")
        for topic in ("forecasts", "signals", "dead-letters"):
            print(f"aiokafka: {len(deployed.read(topic, '')):,} {topic}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
