"""Whatever stops, nothing stays actionable: market and dashboard on real Kafka and Redis."""

import json
import os
import signal
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from aiokafka.errors import KafkaError
from playwright.sync_api import expect

from tests.market.harness import ODDS, live
from tests.support.browser import chromium
from tests.support.builders import SHORT_PGN, forecast, heartbeat, round_messages, swiss
from tests.support.deployment import ROOT, Deployment
from tests.support.mocks.polymarket import Polymarket, contract
from tests.support.mocks.server import served
from tests.support.servers import PIDS, kafka_server, redis_cli, redis_server, running

pytestmark = pytest.mark.timeout(400)

SAFE_AFTER_SECONDS = 15  # a lease ends at a time of day, however slow the machine is


def send(deployed, topic, message):
    deployed.send(topic, (message.key, live(message).model_dump_json().encode()))


@contextmanager
def beating(deployed):
    stopped = threading.Event()

    def beat():
        while not stopped.wait(1):
            with suppress(KafkaError):
                send(deployed, "status", heartbeat(0))

    threading.Thread(target=beat, daemon=True).start()
    yield
    stopped.set()


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    folder, venue = tmp_path_factory.mktemp("leases"), Polymarket()
    venue.list_event("w", contract("North", "1"))
    venue.set_book("1", ["0.70"], ["0.72"])
    (folder / "live.toml").write_text('id = "test"\nlichess = ["TourOne1"]\npolymarket = ["w"]')
    with served(venue.routes()) as url, kafka_server(folder) as kafka, redis_server(folder) as port:
        settings = {
            **{"gamma_url": url, "clob_url": url, "clob_socket_url": f"ws{url[4:]}/ws"},
            **{"alert_webhook": f"{url}/alerts", "alert_persist_seconds": 0},
        }
        with Deployment(kafka, port, folder, **settings) as deployed:
            deployed.venue, deployed.pids = venue, {"kafka": PIDS[kafka], "redis": PIDS[port]}
            deployed.start("dashboard")
            deployed.start("market", folder / "live.toml")
            deployed.wait_until_healthy("dashboard", "market")
            send(deployed, "rounds", round_messages(swiss())[0])
            send(deployed, "forecasts", odds := forecast(ODDS, state="pre"))
            redis_cli(port, "set", "plyodds:v1:test:forecast", live(odds).model_dump_json())
            with beating(deployed):
                yield deployed


def in_redis(deployed):
    return deployed.snapshot("test", "signals", "North")


def in_the_api(deployed):
    return deployed.api("signals").get("North", {})


def wait_until_actionable(deployed):
    for read in (in_redis, in_the_api):
        deployed.wait_for(lambda read=read: read(deployed).get("actionable") == "sell", "a signal")


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("name", ["market", "redis", "kafka"])
def test_nothing_is_actionable_soon_after_a_part_freezes_and_all_is_again_after(deployed, name):
    wait_until_actionable(deployed)
    with frozen(deployed.pids.get(name) or deployed.processes[name].pid):
        time.sleep(SAFE_AFTER_SECONDS)
        lapsed = in_the_api(deployed)
        assert (lapsed["actionable"], lapsed["stake"], lapsed["gap"]) == (None, None, None)
        assert not any(team["quote"] and team["quote"]["actionable"] for team in race(deployed))
        assert deployed.api("event")["market"] == "disconnected"
        assert name == "redis" or not in_redis(deployed).get("actionable")
    wait_until_actionable(deployed)


def race(deployed):
    return deployed.api("race")["teams"]


def test_the_page_and_the_example_take_a_signal_back_when_the_market_is_killed(deployed, tmp_path):
    example, log = [sys.executable, "-u", ROOT / "examples/signals.py"], tmp_path / "log"
    env = os.environ | {"PLYODDS_KAFKA": deployed.kafka}
    with chromium() as browser, running(example, log, env):
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{deployed.ports['dashboard']}")
        table = expect(page.locator(".standings"))
        table.to_contain_text("Sell", timeout=120_000)
        deployed.wait_for(lambda: log.read_text().endswith("North: model 60.0%, sell\n"), "sell")
        deployed.processes.pop("market").kill()
        table.to_contain_text("nothing has confirmed it", timeout=120_000)
        table.not_to_contain_text("Sell")
        expect(page.locator(".status")).to_contain_text("Polymarket disconnected", timeout=120_000)
        deployed.wait_for(lambda: log.read_text().endswith("lapsed\n"), "the example")
    deployed.start_again("market")
    wait_until_actionable(deployed)


def test_other_markets_stand_by_or_keep_to_their_own_event(deployed):
    book = {"asset_id": "North", "bids": [{"price": 0.1, "size": 999}]}
    book["asks"] = [{"price": 0.12, "size": 999}]
    (books := deployed.folder / "old.jsonl").write_text(json.dumps(book))
    (other := deployed.folder / "other.pgn").write_text(SHORT_PGN)
    deployed.start("market", deployed.folder / "live.toml", label="second")
    deployed.start("market", other, "--round", 1, "--books", books, label="other")
    deployed.start("market", "--books", books, label="any")
    deployed.wait_until_healthy("second", "other", "any")
    deployed.wait_for(lambda: "standing by" in (deployed.folder / "second.log").read_text(), "it")
    first = deployed.processes.pop("market")
    first.terminate()
    assert first.wait(60) == 0
    ended = len(deployed.read("signals", "test"))
    deployed.wait_for(lambda: len(deployed.read("signals", "test")) > ended + 2, "the second")
    wait_until_actionable(deployed)
    signals = deployed.read("signals", "")
    assert {each["bid"] for each in signals} <= {0.7, None}
    assert any(each["withheld"] == "lapsed" for each in signals)
    assert len({alert["id"] for alert in deployed.venue.alerts}) == 1


def test_a_clean_stop_withdraws_every_signal_at_once(deployed):
    wait_until_actionable(deployed)
    markets = [name for name in ("other", "any", "market", "second") if name in deployed.processes]
    for process in map(deployed.processes.pop, markets):
        process.terminate()
        assert process.wait(60) == 0
    assert in_redis(deployed)["withheld"] == deployed.read("signals", "test")[-1]["withheld"]
    assert (in_redis(deployed)["withheld"], in_redis(deployed)["actionable"]) == ("lapsed", None)
    assert not deployed.snapshot("test", "markets")["connected"]
    assert redis_cli(deployed.redis_port, "ttl", "plyodds:v1:test:signals") == "-1"
