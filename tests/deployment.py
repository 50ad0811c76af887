"""The deployed form as plain processes, each started just as docker-compose.yml starts it."""

import asyncio
import json
import os
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import yaml
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from tests.servers import free_ports, redis_cli, running, wait_for

COMPOSE = yaml.safe_load((Path(__file__).parent.parent / "docker-compose.yml").read_text())


class Deployment(ExitStack):
    def __init__(self, kafka, redis_port, folder, **settings):
        super().__init__()
        self.kafka, self.redis_port, self.folder = kafka, redis_port, folder
        self.processes, self.ports = {}, {}
        self._env = os.environ | {
            "PLYODDS_KAFKA": kafka,
            "PLYODDS_REDIS": f"redis://127.0.0.1:{redis_port}",
            "PLYODDS_DATA": str(folder / "data"),
            **{f"PLYODDS_{name.upper()}": str(value) for name, value in settings.items()},
        }

    def start(self, name, *arguments, label=None, **settings):
        """`label` tells several of one service apart."""
        label = label or name
        self.ports[label] = free_ports(1)[0]
        words = [*COMPOSE["services"][name]["command"].split()[:2], *arguments]
        command = [sys.executable, "-m", "plyodds", *words, "--port", str(self.ports[label])]
        env = self._env | {f"PLYODDS_{k.upper()}": str(value) for k, value in settings.items()}
        self.processes[label] = self.enter_context(
            running(command, self.folder / f"{label}.log", env)
        )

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
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://127.0.0.1:{self.ports[name]}{path}", timeout=10) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""
        except OSError:
            return None, ""

    def snapshot(self, event, name, field=None):
        """What redis-cli gives for a key, or for one field of a hash."""
        key = f"plyodds:v1:{event}:{name}"
        return json.loads(
            redis_cli(self.redis_port, *(["hget", key, field] if field else ["get", key])) or "{}"
        )

    def read(self, topic, event):
        """Every message of an event, as a plain aiokafka client sees it."""
        return asyncio.run(self._read(f"plyodds.{topic}.v1", f"{event}".encode()))

    def send(self, topic, key, body):
        async def produce():
            async with AIOKafkaProducer(bootstrap_servers=self.kafka) as producer:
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
