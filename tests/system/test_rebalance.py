"""Engine workers that come and go in mid-round, on real Kafka and Redis."""

import re

from tests.support.builders import demo_games, plyodds
from tests.support.deployment import Deployment
from tests.support.tiny_net import write_onnx

EVENT = "demo-synthetic"


def test_no_board_is_lost_when_a_worker_joins_and_another_is_killed(kafka, redis_port, tmp_path):
    def published(name):
        counted = r'published_total\{topic="analyses"\} (\d+)'
        return sum(map(int, re.findall(counted, deployed.get(name, "/metrics")[1])))

    def analyses(kind):
        return [each for each in deployed.read("analyses", EVENT) if each[kind]]

    settings = {"engines": 1, "deep_nodes": "[]", "focus_boards": 0, "worker": "stockfish"}
    with Deployment(kafka, redis_port, tmp_path, **settings) as deployed:
        deployed.start("engine", label="first")
        deployed.start("engine", label="net", worker="lc0", net=write_onnx(tmp_path / "tiny.onnx"))
        assert plyodds("watch", EVENT, "11.1.2", kafka=kafka).returncode == 0
        deployed.wait_until_healthy("first", "net")
        deployed.start("ingest", "--speed", "600", "--tables", "3")
        deployed.wait_for(lambda: published("first") > 10, "the first worker")
        deployed.start("engine", label="second")
        deployed.wait_for(lambda: published("second"), "the second worker to get its share")
        deployed.processes.pop("first").kill()
        wanted = {
            (f"11.{1 + n // 4}.{1 + n % 4}", ply)
            for n, game in enumerate(demo_games(12))
            for ply in range(len(game.parse().play.moves))
        }
        deployed.wait_for(
            lambda: wanted <= {(each["game"], each["ply"]) for each in analyses("search")},
            "every ply",
        )
        assert {each["game"] for each in analyses("net")} == {"11.1.2"}
