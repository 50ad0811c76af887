"""The deployed bus: Kafka, through aiokafka."""

import asyncio
import contextlib
import math
import time
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError, MessageSizeTooLargeError

from plyodds_common.bus.base import Bus
from plyodds_common.bus.kafka_admin import MAX_MESSAGE_BYTES, connection_of, create_topics
from plyodds_common.bus.kafka_reader import SESSION_SECONDS, Reader
from plyodds_common.errors import UnreachableError
from plyodds_common.messages.topics import M, Topic
from plyodds_common.runtime.retry import until_reachable
from plyodds_common.runtime.tasks import until_one_fails
from plyodds_common.settings import Settings

_TICK_SECONDS = 0.25
_FROZEN_SECONDS = SESSION_SECONDS - 1  # the last heartbeat may be a second older
_DOUBT_SECONDS = 2.5  # for the next heartbeat to be answered
_PATIENCE_SECONDS = 2


class KafkaBus(Bus):
    """A bus on Kafka. A group's offsets are committed each second, and only once handled."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings, self._connection = settings, connection_of(settings)
        self._readers: list[Reader] = []
        self._producer: Any = None

    async def send(self, topic: Topic[Any], key: str, body: bytes) -> None:
        try:
            await until_reachable(
                "Kafka",
                lambda: self._producer.send_and_wait(topic.name, body, key.encode()),
                _is_outage,
            )
        except MessageSizeTooLargeError:
            raise  # the one refusal that is the message's fault
        except KafkaError as error:  # after which an idempotent producer cannot go on
            raise UnreachableError(f"Kafka refuses messages on {topic.name}: {error}") from error

    async def start(self) -> None:
        await create_topics(self._settings)
        self._producer = AIOKafkaProducer(
            **self._connection, enable_idempotence=True, max_request_size=MAX_MESSAGE_BYTES
        )
        self._readers = [Reader(each, self._connection) for each in self._subscriptions]
        try:
            await self._producer.start()
            for reader in self._readers:
                if not reader.subscription.gate:
                    await reader.start()
        except KafkaError as error:
            raise UnreachableError(
                f"cannot use Kafka at {self._settings.kafka}: {error}"
            ) from error

    async def run(self) -> None:
        work = [self._watch_for_freezes(), *map(self._read, self._readers)]
        await until_one_fails(work)

    async def stop(self) -> None:
        await asyncio.gather(*(reader.stop() for reader in self._readers))
        if self._producer:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._producer.stop(), _PATIENCE_SECONDS)

    async def healthy(self) -> bool:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return bool(await self._producer.client.force_metadata_update())
        except (KafkaError, OSError):
            return False

    async def _read(self, reader: Reader) -> None:
        if gate := reader.subscription.gate:
            await gate.wait()
            await until_reachable("Kafka", reader.start, lambda e: isinstance(e, KafkaError))
        await until_one_fails([reader.run(self._deliver), reader.commit_for_ever()])

    async def _watch_for_freezes(self) -> None:
        """A process that wakes after its groups gave up on it must not speak before it knows."""
        ticked, sure_at = time.monotonic(), math.inf
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            before, ticked = ticked, time.monotonic()
            if ticked - before > _FROZEN_SECONDS:
                sure_at = ticked + _DOUBT_SECONDS
                for reader in self._readers:
                    reader.doubt()
            elif ticked >= sure_at:
                sure_at = math.inf
                for reader in self._readers:
                    reader.be_sure()


async def publish_once(settings: Settings, topic: Topic[M], message: M) -> None:
    """For a command that has one thing to tell a deployment."""
    bus = KafkaBus(settings)
    try:
        await bus.start()
        await bus.publish(topic, message)
    finally:
        await bus.stop()


def _is_outage(error: Exception) -> bool:
    return isinstance(error, KafkaTimeoutError) or getattr(error, "retriable", False)
