"""The deployed bus: Kafka, through FastStream."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from aiokafka import TopicPartition
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import KafkaError, KafkaTimeoutError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.kafka import Topic as KafkaTopic

from plyodds_common.bus.base import Bus, Subscription
from plyodds_common.bus.kafka_admin import MAX_MESSAGE_BYTES, create_topics, security_of
from plyodds_common.errors import UnreachableError
from plyodds_common.messages.topics import Topic
from plyodds_common.runtime.retry import until_reachable
from plyodds_common.settings import Settings

_ACCOUNT_SECONDS = 1
_PATIENCE_SECONDS = 2


def group_id(group: str) -> str:
    return f"plyodds.{group}"


class KafkaBus(Bus):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._readers: list[_Reader] = []
        self._failure: asyncio.Queue[UnreachableError] = asyncio.Queue()
        self._started = asyncio.Event()
        self._broker = KafkaBroker(
            settings.kafka.split(","),
            security=security_of(settings),
            enable_idempotence=True,
            max_request_size=MAX_MESSAGE_BYTES,
            logger=None,
            apply_types=False,
            graceful_timeout=3,
        )

    async def send(self, topic: Topic[Any], key: str, body: bytes) -> None:
        await until_reachable(
            "Kafka", lambda: self._broker.publish(body, topic.name, key=key.encode()), _is_outage
        )

    async def start(self) -> None:
        await create_topics(self._settings)
        self._readers = [self._attach(each) for each in self._subscriptions if not each.gate]
        await self._broker.start()
        for reader in self._readers:
            if reader.subscription.start == "now":
                await reader.fix_position()

    async def run(self) -> None:
        self._started.set()
        accounts = [asyncio.create_task(reader.keep_accounts()) for reader in self._readers]
        accounts += [
            asyncio.create_task(self._join_later(s, s.gate)) for s in self._subscriptions if s.gate
        ]
        try:
            raise await self._failure.get()
        finally:
            for task in accounts:
                task.cancel()

    async def stop(self) -> None:
        await asyncio.gather(*(reader.commit() for reader in self._readers))
        await self._broker.stop()

    async def healthy(self) -> bool:
        return await self._broker.ping(timeout=2)

    async def _join_later(self, subscription: Subscription, gate: asyncio.Event) -> None:
        await gate.wait()
        reader = self._attach(subscription)
        await until_reachable("Kafka", reader.subscriber.start, lambda e: isinstance(e, KafkaError))
        self._readers.append(reader)
        await reader.keep_accounts()

    def _attach(self, subscription: Subscription) -> "_Reader":
        resumes = subscription.start == "resume"
        # Not in batches: FastStream sleeps between those, which would add to every hop.
        subscriber = self._broker.subscriber(
            *(KafkaTopic(name, declare=False) for name in subscription.routes),
            group_id=group_id(subscription.group) if resumes else None,
            # FastStream's default acknowledges a message before it is handled.
            ack_policy=AckPolicy.MANUAL,
            auto_offset_reset="latest" if subscription.start == "now" else "earliest",
            # Range assignment gives one member the same partitions of every topic.
            partition_assignment_strategy=(RangePartitionAssignor,),
            session_timeout_ms=6000,  # the least that brokers allow: a dead member holds on so long
            heartbeat_interval_ms=1000,
            decoder=_record,
        )
        reader = _Reader(subscription, subscriber)

        @subscriber
        async def handle(record: Any) -> None:
            await self._started.wait()
            if reader.failed:
                return
            try:
                await self._deliver(subscription, record.topic, record.value or b"")
            except UnreachableError as error:
                reader.failed = True
                self._failure.put_nowait(error)
            else:
                reader.handled[TopicPartition(record.topic, record.partition)] = record.offset + 1

        return reader


@dataclass
class _Reader:
    subscription: Subscription
    subscriber: Any
    handled: dict[Any, int] = field(default_factory=dict)  # by partition: the offset to commit
    failed: bool = False

    async def keep_accounts(self) -> None:
        while True:
            await asyncio.sleep(_ACCOUNT_SECONDS)
            await self.commit()
            await self._count_lag()

    async def commit(self) -> None:
        """Only what has been handled. If this fails, those messages may come again."""
        consumer, handled, self.handled = self.subscriber.consumer, self.handled, {}
        if handled and self.subscription.start == "resume":
            async with _if_possible():
                await consumer.commit(
                    {p: handled[p] for p in consumer.assignment() & handled.keys()}
                )

    async def _count_lag(self) -> None:
        """The brokers are asked, since a consumer that has stopped fetching sees no backlog."""
        consumer, subscription = self.subscriber.consumer, self.subscription
        async with _if_possible():
            ends = await consumer.end_offsets(list(consumer.assignment()))
            behind = [max(end - await consumer.position(part), 0) for part, end in ends.items()]
            subscription.note_waiting(sum(behind) + subscription.handling)

    async def fix_position(self) -> None:
        """Look up the end of the topic now, or what is sent before the first fetch is skipped."""
        for partition in self.subscriber.consumer.assignment():
            await self.subscriber.consumer.position(partition)


@contextlib.asynccontextmanager
async def _if_possible() -> AsyncIterator[None]:
    with contextlib.suppress(KafkaError, OSError, ValueError):  # an outage, or a rebalance
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield


async def _record(message: Any) -> Any:
    return message.raw_message


def _is_outage(error: Exception) -> bool:
    return isinstance(error, KafkaTimeoutError) or getattr(error, "retriable", False)
