"""Real Redis and Kafka servers on free loopback ports."""

import asyncio
import base64
import itertools
import logging
import os
import random
import socket
import subprocess
import time
import urllib.error
import urllib.request
import uuid
import warnings
from contextlib import contextmanager, suppress

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from scripts import test_servers

logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # each attempt while Kafka starts

PIDS = {}  # of each server that was started, by what it gave its user

_WORKERS = "PYTEST_XDIST_WORKER_COUNT"
_ONE_USER = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="secret";'
_SCRAM = ("SCRAM-SHA-256", "SCRAM-SHA-512")
_SCRAM_LOGIN = "org.apache.kafka.common.security.scram.ScramLoginModule required;"


def _ports_of_this_process():
    """Below those that the kernel hands out, which another socket may get before a server binds.

    Each of pytest's workers has its own, so they cannot race either.
    """
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = list(range(20_000 + worker, 32_000, int(os.environ.get(_WORKERS, 1))))
    random.Random().shuffle(ports)  # two runs on one machine should seldom meet
    return itertools.cycle(ports)


_PORTS = _ports_of_this_process()


def free_ports(count):
    return list(itertools.islice(filter(_is_free, _PORTS), count))


def _is_free(port):
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def wait_for(condition, what, seconds=120):
    """Poll until `condition` gives something true, and return it."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


@contextmanager
def running(command, log, env=None):
    with log.open("a") as output:
        process = subprocess.Popen(command, env=env, stdout=output, stderr=subprocess.STDOUT)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def redis_cli(port, *words):
    program = test_servers.redis("redis-cli")
    command = [program.path, "-h", "127.0.0.1", "-p", str(port), "--raw", *words]
    return subprocess.run(command, env=program.env, capture_output=True, text=True).stdout.strip()


@contextmanager
def redis_server(folder, port=None, password=None):
    port = port or free_ports(1)[0]
    program = test_servers.redis()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--dir", folder, "--save", ""]
    options += ["--appendonly", "yes", "--requirepass", password or ""]

    def answers():
        return redis_cli(port, "ping").startswith(("PONG", "NOAUTH"))

    with _server([program.path, *options], folder / "redis.log", program.env, answers) as pid:
        PIDS[port] = pid
        yield port


@contextmanager
def kafka_server(folder, ports=None, secured=None):
    """Given the same folder and ports, it is the same broker again.

    `secured` is a port and a PEM file of key and certificate, for a listener with SASL over TLS.
    """
    port, controller = ports or free_ports(2)
    properties = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "controller.listener.names": "CONTROLLER",
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
        "log.dirs": folder / "kafka-data",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "group.initial.rebalance.delay.ms": 0,
    }
    if secured:
        for name in ("listeners", "advertised.listeners"):
            properties[name] += f",SASL_SSL://127.0.0.1:{secured[0]}"
        properties["listener.security.protocol.map"] += ",SASL_SSL:SASL_SSL"
        properties |= {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": secured[1],
            "sasl.enabled.mechanisms": ",".join(["PLAIN", *_SCRAM]),
            "listener.name.sasl_ssl.plain.sasl.jaas.config": _ONE_USER,
            **{
                f"listener.name.sasl_ssl.{m.lower()}.sasl.jaas.config": _SCRAM_LOGIN for m in _SCRAM
            },
        }
    config = folder / "server.properties"
    config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    java = test_servers.java()
    jvm = [
        java.path,
        "-Xmx512m",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        f"{test_servers.kafka_jars()}/*",
    ]
    cluster = "A" + base64.urlsafe_b64encode(uuid.uuid4().bytes).decode()[1:22]
    formatting = [*jvm, "kafka.tools.StorageTool", "format", "-t", cluster, "-c", config]
    formatting += [f"--add-scram={m}=[name=ann,password=secret]" for m in _SCRAM if secured]
    if not (folder / "kafka-data").exists():
        subprocess.run(formatting, env=java.env, check=True, capture_output=True)
    address, log = f"127.0.0.1:{port}", folder / "kafka.log"
    command = [*jvm, "kafka.Kafka", config]
    with _server(command, log, java.env, lambda: asyncio.run(_has_a_broker(address))) as pid:
        PIDS[address] = pid
        yield address


@contextmanager
def _server(command, log, env, answers, tries=2):
    """Its process id, once it answers. Its start is not under test, so it has a second try."""
    for tries_left in reversed(range(tries)):
        with running(command, log, env) as process:
            with suppress(AssertionError):
                wait_for(lambda: process.poll() is not None or answers(), log.stem)
            if answers():
                yield process.pid
                return
            failure = f"{log.stem} (exit status {process.poll()}): {log.read_text()[-3000:]}"
            assert tries_left, failure
            warnings.warn(failure, stacklevel=1)


async def _has_a_broker(address):
    admin = AIOKafkaAdminClient(bootstrap_servers=address)
    try:
        await admin.start()
        return bool((await admin.describe_cluster())["brokers"])
    except KafkaError:
        return False
    finally:
        await admin.close()


def fetch(url, headers=None, body=None, timeout=None):
    """The status and text, or nothing if the server is not there."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError):
        try:
            with direct.open(
                urllib.request.Request(url, body, headers or {}), timeout=timeout
            ) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()
    return None, ""
