"""A slice of the demo through six processes on real Kafka and Redis, with faults on the way.

They are installed as the Dockerfile installs them, and started as docker-compose.yml starts them.
"""

import json
import os
import re
import signal
import subprocess
import sys
import urllib.parse

import pytest
import yaml

from plyodds.runtime.wiring import DEMO
from plyodds_common.messages import Request
from scripts import test_servers
from tests.support import faults
from tests.support.builders import demo_games, stamp
from tests.support.deployment import COMPOSE, ROOT, install
from tests.support.faults import EVENT, SERVICES
from tests.support.servers import free_ports, redis_cli, running

pytestmark = pytest.mark.timeout(1200)

QUICK = (
    "kill-ingest",
    "poison",
    "repeat-backwards",
    "flush-redis-under-a-dead-pricer",
    "fill-the-disk",
)
TABLES = 2


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return install(tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="module")
def expected(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert "100.0%" in faults.undisturbed(folder, TABLES, program)
    return faults.outcome(folder)


@pytest.fixture(scope="module")
def deployed(program, expected, tmp_path_factory):
    with faults.deployment(tmp_path_factory.mktemp("deployed"), program) as deployed:
        deployed.start("ingest", "--speed", 400, "--tables", TABLES)
        faults.wait_for_play(deployed)
        deployed.before = faults.journalled(deployed.folder / "data")
        for name in QUICK:
            faults.FAULTS[name](deployed)
            deployed.wait_until_healthy(*SERVICES)
        deployed.processes["simulator"].send_signal(signal.SIGTERM)
        assert deployed.processes["simulator"].wait(60) == 0
        deployed.start_again("simulator")
        deployed.wait_until_healthy("simulator")
        deployed.winner = faults.winner()
        faults.wait_for_the_end(deployed, deployed.winner)
        yield deployed


def test_the_faults_change_no_price_and_lose_nothing(deployed, expected):
    journal = deployed.folder / "data"
    deployed.wait_for(lambda: faults.outcome(journal) == expected, "every price", 300)
    assert deployed.before <= faults.journalled(journal)
    faults.assert_no_signal_was_stale(deployed)


def test_redis_cli_reads_the_results(deployed):
    leader = deployed.snapshot(EVENT, "forecast")["teams"][0]
    assert (leader["team"], leader["p_win"]) == (deployed.winner, 1)
    assert deployed.snapshot(EVENT, "signals", deployed.winner)["model"] == 1
    assert deployed.snapshot(EVENT, "prices", "11.1.1")["result"] == demo_games(1)[0].result
    assert redis_cli(deployed.redis_port, "hlen", f"plyodds:v1:{EVENT}:prices") == "400"
    assert deployed.snapshot(EVENT, "projection")["teams"]
    assert deployed.snapshot(EVENT, "status")["games"] == 400


def test_a_plain_client_reads_every_ply_and_the_dead_letters(deployed):
    priced = {(p["game"], p["ply"]) for p in deployed.read("prices", EVENT) if p["tier"] == "light"}
    assert priced == {
        (f"11.{1 + n // 4}.{1 + n % 4}", ply)
        for n, game in enumerate(demo_games(4 * TABLES))
        for ply in range(1, len(game.parse().play.moves) + 1)
    }
    letters = deployed.read("dead-letters", "")
    assert {each["body"] for each in letters} == {"not json", '{"event": 1}'}
    assert {each["group"] for each in letters} >= set(SERVICES) - {"ingest"}


def test_the_example_consumer_prints_signals(deployed):
    example = [sys.executable, "-u", ROOT / "examples/signals.py"]
    env = os.environ | {"PLYODDS_KAFKA": deployed.kafka}
    with subprocess.Popen(example, env=env, stdout=subprocess.PIPE, text=True) as process:
        line = process.stdout.readline()
        process.kill()
    assert re.fullmatch(r"synthetic .+: model [\d.]+%, .+\n", line)


def test_a_what_if_is_answered_on_the_replies_topic(deployed):
    question = Request(**stamp(event=EVENT), id="q", pins=(), runs=100)
    deployed.send("requests", (EVENT, question.model_dump_json().encode()))
    (reply,) = deployed.wait_for(lambda: deployed.read("replies", EVENT), "a reply")
    assert (reply["id"], reply["teams"][0]["team"]) == ("q", deployed.winner)


def test_every_service_is_healthy_and_logs_json(deployed):
    built = {name for name, service in COMPOSE["services"].items() if "build" in service}
    assert built - {"engine-gpu", "topics"} == set(deployed.processes)
    for name in SERVICES:
        health = json.loads(deployed.get(name, "/healthz")[1])
        assert health == {"bus": True, "store": True, "stuck": []}
        lines = (deployed.folder / f"{name}.log").read_text().splitlines()
        assert any("is up" in each["message"] for each in [*map(json.loads, lines)])


def test_prometheus_scrapes_every_service_and_can_answer_grafanas_queries(deployed, tmp_path):
    config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    (job,) = config["scrape_configs"]
    assert set(SERVICES) < set(job.pop("dns_sd_configs")[0]["names"])
    job["static_configs"] = [
        {"targets": [f"127.0.0.1:{deployed.ports[name]}"], "labels": {"__meta_dns_name": name}}
        for name in SERVICES
    ]
    config |= {"global": {"scrape_interval": "200ms"}, "rule_files": []}
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    program, (deployed.ports["prometheus"],) = test_servers.prometheus(), free_ports(1)
    command = [
        program.path,
        f"--config.file={tmp_path}/prometheus.yml",
        f"--storage.tsdb.path={tmp_path}/db",
        f"--web.listen-address=127.0.0.1:{deployed.ports['prometheus']}",
    ]

    def query(text):
        status, body = deployed.get("prometheus", f"/api/v1/query?query={urllib.parse.quote(text)}")
        return json.loads(body)["data"]["result"] if status == 200 else None

    panels = json.loads((ROOT / "deploy/grafana/dashboards/plyodds.json").read_text())["panels"]
    with running(command, tmp_path / "log", program.env):
        deployed.wait_for(
            lambda: len(query("count_over_time(up[1m]) > 2 and up == 1") or ()) == 6, "scrapes"
        )
        assert {each["metric"]["service"] for each in query("up")} == set(SERVICES)
        found = {p["title"]: [query(t["expr"]) for t in p["targets"]] for p in panels}
    assert [title for title, results in found.items() if None in results] == []
    assert {title for title, results in found.items() if not any(results)} <= {
        "Alerts firing",
        "Signals withheld in 5 minutes",
    }


def test_the_installed_demo_is_small_and_training_names_its_extra(program, tmp_path):
    assert sum(path.stat().st_size for path in DEMO.parent.iterdir()) < 2e6
    train = subprocess.run([*program, "train", "."], cwd=tmp_path, capture_output=True, text=True)
    assert (train.returncode, "lab extra" in train.stderr) == (2, True)
