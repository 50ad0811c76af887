"""The deployed form as plain processes, each started just as docker-compose.yml starts it."""

import asyncio
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from tests.support.servers import fetch, free_ports, redis_cli, running, wait_for

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
CONSUMERS = ("engine", "pricer", "simulator", "market", "dashboard")


def copy_context(target):
    """What `COPY .` takes."""
    ignored = [line.removeprefix("**/") for line in (ROOT / ".dockerignore").read_text().split()]
    everywhere = shutil.ignore_patterns("__pycache__", "node_modules")

    def left_out(parent, names):
        rule = shutil.ignore_patterns(*ignored) if Path(parent) == ROOT else everywhere
        return rule(parent, names)

    shutil.copytree(ROOT, target, ignore=left_out)


def install(folder):
    """Do the Dockerfile's COPY and pip install, with uv for pip, and return its entry point."""
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    copy_context(folder / "src")
    step = re.search(r"RUN (pip install .*?) &&", dockerfile)[1].replace("--no-cache-dir", "")
    uv, venv = Path(sys.executable).with_name("uv"), folder / "venv"
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, venv], check=True)
    words = step.replace("/src", str(folder / "src")).split()
    subprocess.run([uv, *words, "-q", "--compile-bytecode", "-p", venv], check=True)
    shutil.rmtree(folder / "src")
    return [venv / "bin" / json.loads(re.search(r"ENTRYPOINT (.*)", dockerfile)[1])[0]]


def interpolated(text, variables):
    return re.sub(r"\$\{(\w+):-(.*?)\}", lambda found: variables.get(found[1]) or found[2], text)


def environment_of(service, variables, root=ROOT):
    """As compose makes it: each `env_file` in turn, and then `environment`."""
    lines = (
        line for name in service["env_file"] for line in (root / name).read_text().splitlines()
    )
    given = dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
    given |= service.get("environment", {})
    return {key: interpolated(value, variables) for key, value in given.items()}


class Deployment(ExitStack):
    """Only the addresses differ from compose's: everything is on a free port of 127.0.0.1."""

    def __init__(self, kafka, redis_port, folder, program=None, **settings):
        super().__init__()
        self.kafka, self.redis_port, self.folder = kafka, redis_port, folder
        self.processes, self.ports, self._started_as = {}, {}, {}
        self._program = program or [sys.executable, "-m", "plyodds"]
        self._settings = {"host": "127.0.0.1", "data": folder / "data"} | settings

    def start(self, name, *arguments, label=None, **settings):
        """`arguments` are what EVENT would hold; `label` tells several of one service apart."""
        label, service = label or name, COMPOSE["services"][name]
        variables = {
            "KAFKA": self.kafka,
            "REDIS": f"redis://127.0.0.1:{self.redis_port}",
            "EVENT": shlex.join(map(str, arguments)),
        }
        self.ports[label] = free_ports(1)[0]
        words = service["command"].replace("8400", str(self.ports[label]))
        env = environment_of(service, variables)
        env |= {f"PLYODDS_{k.upper()}": str(v) for k, v in (self._settings | settings).items()}
        command = [*self._program, *shlex.split(interpolated(words, variables))]
        self._started_as[label] = command, self.folder / f"{label}.log", os.environ | env
        self.start_again(label)

    def start_again(self, label):
        self.processes[label] = self.enter_context(running(*self._started_as[label]))

    def start_consumers(self, *event):
        self.start("topics")
        assert self.processes.pop("topics").wait() == 0, (self.folder / "topics.log").read_text()
        for name in CONSUMERS:
            self.start(name, *event)
        self.wait_until_healthy(*CONSUMERS)

    def api(self, path):
        status, body = self.get("dashboard", f"/api/v1/{path}")
        return json.loads(body) if status == 200 else {}

    def wait_until_healthy(self, *names):
        for name in names:
            self.wait_for(lambda name=name: self.get(name, "/healthz")[0] == 200, name)

    def wait_for(self, condition, what, seconds=200):
        def checked():
            for name, process in self.processes.items():
                assert process.poll() is None, (self.folder / f"{name}.log").read_text()
            return condition()

        return wait_for(checked, what, seconds)

    def get(self, name, path):
        return fetch(f"http://127.0.0.1:{self.ports[name]}{path}", timeout=10)

    def snapshot(self, event, name, field=None):
        """What redis-cli gives for a key, or for one field of a hash."""
        key = f"plyodds:v1:{event}:{name}"
        return json.loads(
            redis_cli(self.redis_port, *(["hget", key, field] if field else ["get", key])) or "{}"
        )

    def read(self, topic, event):
        """Every message of an event, as a plain aiokafka client sees it."""
        return asyncio.run(self._read(f"plyodds.{topic}.v1", f"{event}".encode()))

    def send(self, topic, *keys_and_bodies):
        async def produce():
            async with AIOKafkaProducer(bootstrap_servers=self.kafka) as producer:
                for key, body in keys_and_bodies:
                    await producer.send_and_wait(f"plyodds.{topic}.v1", body, key.encode())

        asyncio.run(produce())

    async def _read(self, topic, prefix):
        found = []
        async with AIOKafkaConsumer(
            topic, bootstrap_servers=self.kafka, auto_offset_reset="earliest"
        ) as consumer:
            for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
                while await consumer.position(partition) < end:
                    batch = await consumer.getmany(partition, timeout_ms=1000)
                    found += [r.value for r in batch.get(partition, []) if r.key.startswith(prefix)]
        return [json.loads(body) for body in found]
