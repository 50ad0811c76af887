"""A slice of the demo through six processes, on real Kafka and Redis."""

import json
import signal

import pytest

from plyodds.wiring import DEMO
from plyodds_common.events import Request
from plyodds_ingest.event import load_event
from plyodds_simulator.standings import standings
from tests.builders import demo_games, plyodds, rows_of, stamp
from tests.deployment import COMPOSE, Deployment
from tests.servers import free_ports, redis_server

EVENT = "demo-synthetic"
CONSUMERS = ("engine", "pricer", "simulator", "market", "dashboard")


@pytest.fixture(scope="module")
def deployment(kafka, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployed")
    with redis_server(folder) as port, Deployment(kafka, port, folder, runs=10_000) as deployed:
        for name in CONSUMERS:
            deployed.start(name)
        deployed.wait_until_healthy(*CONSUMERS)
        deployed.send("games", f"{EVENT}/11.1.1", b"not json")
        deployed.start("ingest", "--speed", "max", "--tables", "2")
        deployed.wait_for(
            lambda: deployed.snapshot(EVENT, "prices", "11.1.1").get("ply", 0) > 10, "play"
        )
        for name in ("pricer", "simulator"):
            deployed.processes[name].send_signal(signal.SIGTERM)
            assert deployed.processes[name].wait() == 0
            deployed.start(name)
        winner = standings(load_event(DEMO).tournament)[0].team
        deployed.wait_for(
            lambda: deployed.snapshot(EVENT, "signals", winner).get("state") == "after-11",
            "the end",
        )
        yield deployed, winner


def test_redis_cli_reads_the_results(deployment):
    deployed, winner = deployment
    forecast = deployed.snapshot(EVENT, "forecast")
    assert (forecast["state"], forecast["teams"][0]["team"], forecast["teams"][0]["p_win"]) == (
        "after-11",
        winner,
        1,
    )
    assert deployed.snapshot(EVENT, "signals", winner)["model"] == 1
    assert deployed.snapshot(EVENT, "prices", "11.1.1")["result"] == demo_games(1)[0].result
    assert deployed.snapshot(EVENT, "projection")["teams"]
    assert deployed.snapshot(EVENT, "status")["games"] == 400


def test_a_plain_client_reads_every_ply_despite_restarts_and_a_bad_message(deployment):
    deployed, _ = deployment
    priced = {(p["game"], p["ply"]) for p in deployed.read("prices", EVENT) if p["tier"] == "light"}
    assert priced == {
        (f"11.{1 + n // 4}.{1 + n % 4}", ply)
        for n, game in enumerate(demo_games(8))
        for ply in range(1, len(game.parse().play.moves) + 1)
    }
    letters = deployed.read("dead-letters", "")
    assert {(letter["group"], letter["body"]) for letter in letters} == {
        (group, "not json") for group in ("engine", "pricer", "dashboard")
    }


def test_the_journal_has_the_prices_that_one_process_gives(deployment, tmp_path):
    deployed, _ = deployment
    assert (
        plyodds(
            "demo", "--tables", 2, "--speed", "max", "--no-serve", "--data", tmp_path, runs=1000
        ).returncode
        == 0
    )

    def prices(folder):
        return sorted(
            list(row.values())[:7] for row in rows_of("export", "prices", "--data", folder)
        )

    embedded = prices(tmp_path)
    deployed.wait_for(lambda: len(prices(deployed.folder / "data")) >= len(embedded), "the journal")
    assert prices(deployed.folder / "data") == embedded


def test_a_what_if_is_answered_on_the_replies_topic(deployment):
    deployed, winner = deployment
    question = Request(**stamp(event=EVENT), id="q", pins=(), runs=100)
    deployed.send("requests", EVENT, question.model_dump_json().encode())
    (reply,) = deployed.wait_for(lambda: deployed.read("replies", EVENT), "a reply")
    assert (reply["id"], reply["teams"][0]["team"]) == ("q", winner)


def test_every_service_has_metrics_and_health(deployment):
    deployed, _ = deployment
    ours = {name for name, service in COMPOSE["services"].items() if "build" in service}
    ours.remove("engine-gpu")
    assert ours == set(deployed.processes)
    for name in ours:
        assert json.loads(deployed.get(name, "/healthz")[1]) == {
            "bus": True,
            "store": True,
            "stuck": [],
        }
        assert (
            f'plyodds_messages_consumed_total{{group="{name}' in deployed.get(name, "/metrics")[1]
        )


def test_an_unreachable_kafka_or_redis_gets_one_clear_message(kafka, redis_port):
    (closed,) = free_ports(1)
    for missing, settings in (
        ("Kafka", {"kafka": f"127.0.0.1:{closed}", "redis": f"redis://127.0.0.1:{redis_port}"}),
        ("Redis", {"kafka": kafka, "redis": f"redis://:secret@127.0.0.1:{closed}"}),
    ):
        done = plyodds("service", "pricer", "--port", 0, **settings)
        (message,) = done.stderr.splitlines()
        assert (done.returncode, message.split()[:4]) == (2, ["error:", "cannot", "reach", missing])
        assert f"127.0.0.1:{closed}" in message
        assert "secret" not in message
