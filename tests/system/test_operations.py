"""Signing in, topics, lag, and the files under deploy/."""

import asyncio
import re
import shutil
import subprocess

import pytest
import trustme

from plyodds_common.bus.kafka import KafkaBus
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import UnreachableError
from plyodds_common.messages import topics
from plyodds_common.settings import Settings
from plyodds_common.store.keys import cache_key, snapshot_key
from plyodds_common.store.memory import MemoryStore
from plyodds_common.store.redis import RedisStore
from scripts import test_servers
from tests.support.builders import collect, game, plyodds, started, until
from tests.support.deployment import COMPOSE, ROOT, environment_of
from tests.support.servers import free_ports, kafka_server, redis_cli, redis_server


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder, authority, (port,) = tmp_path_factory.mktemp("secured"), trustme.CA(), free_ports(1)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    # Java reads only this encoding of a key.
    to_pkcs8 = ["openssl", "pkcs8", "-topk8", "-nocrypt"]
    key = subprocess.run(to_pkcs8, input=issued.private_key_pem.bytes(), capture_output=True).stdout
    (folder / "broker.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
    with kafka_server(folder, secured=(port, folder / "broker.pem")):
        user = {"kafka_user": "ann", "kafka_password": "secret"}
        yield {"kafka": f"127.0.0.1:{port}", "kafka_ca": folder / "ca.pem", **user}


def test_topics_are_created_once(secured):
    assert "plyodds.games.v1" in plyodds("topics", **secured).stderr
    assert "none were missing" in plyodds("topics", **secured).stderr


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
async def test_kafka_is_reached_with_sasl_over_tls(secured, mechanism):
    bus = KafkaBus(Settings(**secured, kafka_sasl=mechanism))
    inbox = collect(bus, topics.GAMES, start="now")
    async with started(bus):
        await bus.publish(topics.GAMES, sent := game("e4"))
        await until(lambda: inbox == [sent])


@pytest.mark.parametrize("wrong", [{"kafka_password": "hunter2"}, {"kafka_ca": None}])
async def test_a_wrong_password_or_an_unknown_certificate_is_refused(secured, wrong):
    with pytest.raises(UnreachableError, match="user, password and certificate") as refusal:
        await KafkaBus(Settings(**secured | wrong, kafka_tls=True)).start()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("kind", ["memory", "kafka"])
async def test_a_stuck_consumer_is_named_with_its_lag_until_it_moves_again(secured, kind):
    bus, freed = MemoryBus() if kind == "memory" else KafkaBus(Settings(**secured)), asyncio.Event()
    slow = bus.subscribe("slow", start="now").on(topics.GAMES, lambda _: freed.wait())
    async with started(bus):
        for revision in range(5):
            await bus.publish(topics.GAMES, game(revision=revision))
        await until(lambda: (slow.waiting, bus.stuck_groups(0.1)) == (5, ["slow"]))
        assert await bus.healthy()
        freed.set()
        await until(lambda: (slow.waiting, bus.stuck_groups(0)) == (0, []))


def test_an_unreachable_kafka_or_redis_gets_one_clear_message(secured, redis_port):
    (closed,) = free_ports(1)
    for missing, settings in (
        ("Kafka", {"kafka": f"127.0.0.1:{closed}", "redis": f"redis://127.0.0.1:{redis_port}"}),
        ("Redis", secured | {"redis": f"redis://:secret@127.0.0.1:{closed}"}),
    ):
        done = plyodds("service", "pricer", "--port", 0, **settings)
        (message,) = done.stderr.splitlines()
        assert (done.returncode, message.split()[:4]) == (2, ["error:", "cannot", "reach", missing])
        assert f"127.0.0.1:{closed}" in message
        assert "secret" not in message


async def test_redis_takes_a_password(tmp_path):
    with redis_server(tmp_path, password="secret") as port:
        with pytest.raises(UnreachableError, match=r"(?i)password"):
            await RedisStore(f"redis://127.0.0.1:{port}", "wrong").start()
        store = RedisStore(f"redis://127.0.0.1:{port}", "secret")
        await store.put(snapshot_key("e", "status"), b"value")
        assert await store.get(snapshot_key("e", "status")) == b"value"
        await store.stop()


async def test_snapshots_come_back_after_a_flush_and_only_caches_expire(redis_port):
    store = RedisStore(f"redis://127.0.0.1:{redis_port}")
    prices, cache = snapshot_key("e", "prices"), cache_key("e", "probes")
    async with started(store):
        await until(lambda: redis_cli(redis_port, "dbsize") == "1")
        for key in (prices, cache):
            await store.put_field(key, "g", b"kept")
        assert [int(redis_cli(redis_port, "ttl", key.name)) > 0 for key in (prices, cache)] == [
            False,
            True,
        ]
        redis_cli(redis_port, "flushall")
        await until(lambda: redis_cli(redis_port, "hget", prices.name, "g") == "kept")


async def test_caches_in_memory_are_bounded_but_snapshots_and_those_in_use_are_kept():
    store = MemoryStore()
    keys = [snapshot_key("e", "prices"), *(cache_key("e", str(n)) for n in range(5000))]
    for key in keys:
        await store.put_field(key, "field", b"x")
        await store.get_fields(keys[2], ["field"])
    assert [bool(await store.get_all(keys[n])) for n in (0, 1, 2, -1)] == [True, False, True, True]


def test_promtool_passes_the_configuration_and_every_alert_can_fire():
    promtool = test_servers.prometheus("promtool")
    for words in (
        "check config deploy/prometheus/prometheus.yml",
        "test rules tests/system/alerts_test.yml",
    ):
        command = [promtool.path, *words.split()]
        done = subprocess.run(command, cwd=ROOT, env=promtool.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_images_are_pinned_and_checked_and_ports_are_on_loopback():
    for name, service in COMPOSE["services"].items():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+", service["image"]), name
        assert "healthcheck" in service, name
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ())), name


def test_compose_passes_on_every_setting_in_plyodds_env_and_the_secrets_in_dot_env(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    names = ("KAFKA", "KAFKA_PASSWORD", "REDIS", "REDIS_PASSWORD", "LICHESS_TOKEN", "ALERT_WEBHOOK")
    own = {f"PLYODDS_{name}": "own" for name in (*names, "LOG_FORMAT")}
    (tmp_path / "deploy/plyodds.env").write_text("".join(f"{name}=own\n" for name in own))
    for service in (each for each in COMPOSE["services"].values() if "build" in each):
        assert own.items() <= environment_of(service, {}, tmp_path).items()
        from_dot_env = environment_of(service, dict.fromkeys(names, "dot"))
        assert {from_dot_env[f"PLYODDS_{name}"] for name in names} == {"dot"}
