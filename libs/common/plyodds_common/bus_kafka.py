"""The deployed bus: Kafka, through FastStream."""

import asyncio
import contextlib
from collections import Counter
from typing import Any

from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import KafkaError, KafkaTimeoutError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.kafka import Topic as KafkaTopic

from plyodds_common.bus import Bus, Subscription
from plyodds_common.errors import UnreachableError
from plyodds_common.kafka_admin import MAX_MESSAGE_BYTES, create_topics, security_of
from plyodds_common.retry import until_reachable
from plyodds_common.settings import Settings
from plyodds_common.topics import Topic

_LAG_SECONDS = 2
_BATCH = 200


class KafkaBus(Bus):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._in_hand = Counter[str]()  # by group: fetched, and not yet handled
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
        for subscription in self._subscriptions:
            self._attach(subscription)
        await self._broker.start()
        for subscription, consumer in self._consumers():
            if subscription.start == "now":
                await _fix_position(consumer)

    async def run(self) -> None:
        self._started.set()
        counting = [asyncio.create_task(self._keep_counting(*each)) for each in self._consumers()]
        try:
            raise await self._failure.get()
        finally:
            for task in counting:
                task.cancel()

    async def stop(self) -> None:
        await self._broker.stop()

    async def healthy(self) -> bool:
        return await self._broker.ping(timeout=2)

    def _consumers(self) -> list[tuple[Subscription, Any]]:
        subscribers: Any = self._broker.subscribers
        return list(zip(self._subscriptions, (s.consumer for s in subscribers), strict=True))

    async def _keep_counting(self, subscription: Subscription, consumer: Any) -> None:
        """The brokers are asked, since a consumer that has stopped fetching sees no backlog."""
        while True:
            await asyncio.sleep(_LAG_SECONDS)
            with contextlib.suppress(KafkaError, OSError, ValueError):  # an outage, or a rebalance
                async with asyncio.timeout(_LAG_SECONDS):
                    ends = await consumer.end_offsets(list(consumer.assignment()))
                    behind = [end - await consumer.position(part) for part, end in ends.items()]
                in_hand = self._in_hand[subscription.group]
                subscription.note_waiting(sum(max(each, 0) for each in behind) + in_hand)

    def _attach(self, subscription: Subscription) -> None:
        resumes = subscription.start == "resume"
        subscriber = self._broker.subscriber(
            *(KafkaTopic(name, declare=False) for name in subscription.routes),
            group_id=f"plyodds.{subscription.group}" if resumes else None,
            # FastStream's default acknowledges a message before it is handled.
            ack_policy=AckPolicy.NACK_ON_ERROR if resumes else AckPolicy.MANUAL,
            auto_offset_reset="latest" if subscription.start == "now" else "earliest",
            # Range assignment gives one member the same partitions of every topic.
            partition_assignment_strategy=(RangePartitionAssignor,),
            batch=True,  # one commit for all that was waiting
            max_records=_BATCH,
            decoder=_records,
        )

        @subscriber
        async def handle(records: Any) -> None:
            await self._started.wait()
            try:
                self._in_hand[subscription.group] = len(records)
                for record in records:
                    await self._deliver(subscription, record.topic, record.value or b"")
                    self._in_hand[subscription.group] -= 1
            except UnreachableError as error:
                self._failure.put_nowait(error)
                raise


async def _records(message: Any) -> list[Any]:
    return list(message.raw_message)


async def _fix_position(consumer: Any) -> None:
    """Look up the end of the topic now, or what is sent before the first fetch is skipped."""
    for partition in consumer.assignment():
        await consumer.position(partition)


def _is_outage(error: Exception) -> bool:
    return isinstance(error, KafkaTimeoutError) or getattr(error, "retriable", False)
