"""The deployed bus: Kafka, through FastStream."""

import asyncio
import logging
from typing import Any

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import KafkaError, KafkaTimeoutError, TopicAlreadyExistsError, for_code
from faststream import AckPolicy
from faststream.kafka import KafkaBroker
from faststream.kafka import Topic as KafkaTopic

from plyodds_common import topics
from plyodds_common.bus import Bus, Subscription
from plyodds_common.errors import UnreachableError
from plyodds_common.retry import until_reachable
from plyodds_common.topics import Topic

_MAX_MESSAGE_BYTES = 8 * 2**20
_CONNECT_SECONDS = 20
_BATCH = 200


class KafkaBus(Bus):
    def __init__(self, servers: str) -> None:
        super().__init__()
        self._servers = servers
        self._failure: asyncio.Queue[UnreachableError] = asyncio.Queue()
        self._started = asyncio.Event()
        self._broker = KafkaBroker(
            servers.split(","),
            enable_idempotence=True,
            max_request_size=_MAX_MESSAGE_BYTES,
            logger=None,
            apply_types=False,
            graceful_timeout=3,
        )
        # aiokafka logs each failed attempt; we report an outage once.
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)

    async def send(self, topic: Topic[Any], key: str, body: bytes) -> None:
        await until_reachable(
            "Kafka", lambda: self._broker.publish(body, topic.name, key=key.encode()), _is_outage
        )

    async def start(self) -> None:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self._create_topics()
        except (KafkaError, OSError, ValueError) as error:
            raise UnreachableError(
                f"cannot reach Kafka at {self._servers} ({str(error) or 'no answer'}); "
                "start it, or set PLYODDS_KAFKA to its host:port"
            ) from error
        for subscription in self._subscriptions:
            self._attach(subscription)
        await self._broker.start()
        for subscription, subscriber in zip(
            self._subscriptions, self._broker.subscribers, strict=True
        ):
            if subscription.start == "now":
                await _fix_position(subscriber)

    async def run(self) -> None:
        self._started.set()
        raise await self._failure.get()

    async def stop(self) -> None:
        await self._broker.stop()

    async def healthy(self) -> bool:
        return await self._broker.ping(timeout=2)

    async def _create_topics(self) -> None:
        admin = AIOKafkaAdminClient(bootstrap_servers=self._servers.split(","))
        try:
            await admin.start()
            replicas = min(3, len((await admin.describe_cluster())["brokers"]))
            existing = set(await admin.list_topics())
            wanted = [_new_topic(t, replicas) for t in topics.ALL if t.name not in existing]
            if wanted:
                reply = await admin.create_topics(wanted)
                for name, code, *_ in reply.topic_errors:
                    if code not in (0, TopicAlreadyExistsError.errno):
                        raise UnreachableError(
                            f"Kafka refused to create {name}: {for_code(code).__name__}"
                        )
        finally:
            await admin.close()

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
                for record in records:
                    await self._deliver(subscription, record.topic, record.value or b"")
            except UnreachableError as error:
                self._failure.put_nowait(error)
                raise


async def _records(message: Any) -> list[Any]:
    return list(message.raw_message)


async def _fix_position(subscriber: Any) -> None:
    """Look up the end of the topic now, or what is sent before the first fetch is skipped."""
    for partition in subscriber.consumer.assignment():
        await subscriber.consumer.position(partition)


def _new_topic(topic: Topic[Any], replicas: int) -> Any:
    configs = {"max.message.bytes": str(_MAX_MESSAGE_BYTES)}
    if topic.compacted:
        configs["cleanup.policy"] = "compact"
    return NewTopic(topic.name, topic.partitions, replicas, topic_configs=configs)


def _is_outage(error: Exception) -> bool:
    return isinstance(error, KafkaTimeoutError) or getattr(error, "retriable", False)
